"""How likely a function is to use each name of its file, judged without its body."""

import math
import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from candor.core.target import Target
from candor.core.text import words_in
from candor.languages.python.syntax.outline import Outline

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_STEM = 6
# What each sign says by itself. `benchmarks/context.py` measures them together.
_MENTIONED, _UNUSED, _ALIKE_NAME, _ALIKE_HEAD = 0.6, 0.7, 0.3, 0.3


class _Function(NamedTuple):
    target: Target
    # Those of its name count twice.
    terms: Counter[str]
    uses: set[str]


class Relevance:
    def __init__(self, outline: Outline, target: Target, head: str) -> None:
        others = [one for one in _functions(outline) if not _overlap(one.target, target)]
        rest = outline.text[: target.body.start] + outline.text[target.body.end :]
        self._counts = Counter(re.findall(r"[^\W\d]\w*", rest))
        self._mentioned, self._terms = words_in(head), _terms(target.short_name, head)
        self._holders = Counter(term for one in others for term in one.terms)
        self._functions = len(others)
        # Functions that are described alike use the same things.
        self._likeness: dict[str, float] = defaultdict(float)
        self._shares: dict[str, float] = defaultdict(float)
        weights = []
        for one in others:
            likeness = self._cosine(one.terms)
            name = one.target.short_name
            self._likeness[name] = max(self._likeness[name], likeness)
            is_sibling = one.target.name.rpartition(".")[0] == target.name.rpartition(".")[0]
            weights.append((0.1 + likeness) ** 3 * (2 if is_sibling else 1))
        total = sum(weights)
        for one, weight in zip(others, weights, strict=True):
            for name in one.uses:
                self._shares[name] += weight / total

    def of(self, name: str, is_private: bool = False) -> float:
        """From 0 to 1. A private name that nothing else uses is there for this function."""
        parts = _parts(name)
        named = sum(self._rarity(part) for part in parts if part in self._terms)
        signs = (
            self._shares.get(name, 0),
            _MENTIONED * (name in self._mentioned),
            _UNUSED * (self._counts[name] == 1 and (is_private or bool(re.match("_[^_]", name)))),
            _ALIKE_NAME * (named / (sum(map(self._rarity, parts)) or 1)) ** 2,
            _ALIKE_HEAD * self._likeness.get(name, 0),
        )
        return 1 - math.prod(1 - sign for sign in signs)

    def _rarity(self, term: str) -> float:
        return math.log((2 + self._functions) / (1 + self._holders[term]))

    def _cosine(self, terms: Counter[str]) -> float:
        ours, theirs = (
            {t: n * self._rarity(t) for t, n in c.items()} for c in (self._terms, terms)
        )
        shared = sum(weight * theirs.get(term, 0) for term, weight in ours.items())
        return shared / (math.hypot(*ours.values()) * math.hypot(*theirs.values()) or 1)


def _overlap(one: Target, other: Target) -> bool:
    return one.span.holds(other.signature.start) or other.span.holds(one.signature.start)


@lru_cache(maxsize=4)
def _functions(outline: Outline) -> list[_Function]:
    text = outline.text
    return [
        _Function(t, _terms(t.short_name, text[t.signature.start : t.body.start]), uses)
        for t in outline.targets
        if t.state == "written"
        for uses in [words_in(t.body.of(text))]
    ]


def _terms(name: str, head: str) -> Counter[str]:
    return Counter([*_parts(head), *_parts(name), *_parts(name)])


def _parts(text: str) -> set[str]:
    """The beginnings of its words, so that `validate` and `validators` are one."""
    return {part.lower().removesuffix("s")[:_STEM] for part in _PART.findall(text)}
