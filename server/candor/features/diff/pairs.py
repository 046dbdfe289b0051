"""Match each function with what it was, across renames and moves."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from candor.core.target import Source, Target
from candor.languages.base import Function
from candor.languages.choose import language_of

# How much of their code two functions must share to be one, if their names differ.
_RENAMED, _MOVED = 0.75, 0.4
_TOKEN = re.compile(r"[\w$]+|\S")


@dataclass(frozen=True, eq=False)
class Version:
    """A function in one version of the project."""

    source: Source
    target: Target

    def open(self) -> Function:
        return language_of(self.source.path).open(self.source, self.target)

    def among(self, texts: Mapping[Path, str]) -> Version:
        """With other texts for some of its project's files."""
        unsaved = {**self.source.unsaved, **texts}
        source = replace(self.source, unsaved=unsaved, version=f"mixed{self.source.version}")
        return Version(source, self.target) if texts else self

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.target.name_span.start) + 1

    @property
    def text(self) -> str:
        return self.target.span.of(self.source.text)

    @cached_property
    def code(self) -> str:
        """Without comments, documentation and layout."""
        return language_of(self.source.path).bare(self.text)

    @cached_property
    def signature(self) -> str:
        """From its parameters on."""
        text = self.source.text[self.target.name_span.end : self.target.signature.end]
        return re.sub(r"(?<=\() |,? (?=\))", "", " ".join(text.rstrip(":{ ").split()))

    @property
    def wrapper(self) -> list[str]:
        """Its decorators."""
        return re.findall(r"(?m)^\s*@(.*)", self.code.partition(f" {self.target.short_name}")[0])

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        own = self.target.short_name
        return tuple(token for token in _TOKEN.findall(self.code) if token != own)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.tokens)


@dataclass(frozen=True, eq=False)
class Pair:
    old: Version
    new: Version

    @property
    def is_edited(self) -> bool:
        return self.is_displaced or self.old.text != self.new.text

    @property
    def is_displaced(self) -> bool:
        old, new = self.old, self.new
        return (old.source.path, old.target.name) != (new.source.path, new.target.name)

    @property
    def has_same_code(self) -> bool:
        return not self.is_edited or (not self.is_displaced and self.old.code == self.new.code)

    def nested(self) -> list[Pair]:
        """The edited functions inside it."""
        inside = (versions_in(version.source, version.target) for version in (self.old, self.new))
        return [pair for pair in matched(*inside) if not pair.has_same_code]


def versions_in(source: Source, outer: Target | None = None) -> list[Version]:
    """The outermost functions of a file, or of those inside another."""
    found: list[Version] = []
    for target in language_of(source.path).targets(source.text):
        is_inside = not outer or (target != outer and outer.body.holds(target.name_span.start))
        is_nested = found and found[-1].target.body.holds(target.name_span.start)
        if is_inside and not is_nested and target.state != "declaration":
            found.append(Version(source, target))
    return found


def matched(before: Sequence[Version], now: Sequence[Version]) -> list[Pair]:
    """By file and name, then by name alone, and last by code."""
    waiting = defaultdict[object, list[Version]](list)
    for old in before:
        waiting[old.source.path, old.target.name].append(old)
    pairs, added = [], []
    for new in now:
        if namesakes := waiting[new.source.path, new.target.name]:
            # A property's getter and setter share a name, and either may be the one that is new.
            old = next((old for old in namesakes if old.signature == new.signature), namesakes[0])
            namesakes.remove(old)
            pairs.append(Pair(old, new))
        else:
            added.append(new)
    gone = [old for namesakes in waiting.values() for old in namesakes]
    taken: set[Version] = set()
    for _, pair in sorted(_alike(gone, added), key=lambda found: -found[0]):
        if taken.isdisjoint((pair.old, pair.new)):
            taken |= {pair.old, pair.new}
            pairs.append(pair)
    return pairs


def _alike(gone: Iterable[Version], added: Sequence[Version]) -> Iterator[tuple[float, Pair]]:
    for old in gone:
        kind = language_of(old.source.path).name == "Python", "." in old.target.name
        others = [
            new
            for new in added
            if (language_of(new.source.path).name == "Python", "." in new.target.name) == kind
        ]
        # Aligning tokens is slow, so only the likeliest few get that far.
        others.sort(key=lambda new: (not _is_namesake(old, new), _distance(old, new)))
        for new in others[:3]:
            ratio = SequenceMatcher(None, old.tokens, new.tokens, autojunk=False).ratio()
            is_namesake = _is_namesake(old, new)
            if ratio >= (_MOVED if old.target.name == new.target.name else _RENAMED):
                yield ratio + is_namesake, Pair(old, new)


def _is_namesake(old: Version, new: Version) -> bool:
    return old.target.short_name.strip("_") == new.target.short_name.strip("_")


def _distance(old: Version, new: Version) -> int:
    return len(old.vocabulary ^ new.vocabulary)
