"""Try combinations of values in the sandbox, and keep those that work."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from random import Random

from candor.core.table import Outcome
from candor.languages.inputs.values import interleaved
from candor.languages.python.inputs.calls import spell_arguments
from candor.languages.python.inputs.shapes import Shape

_MOST_PROBES = 6000
_MOST_ROUNDS = 6
# The count keeps a search repeatable; the clock only stops one on very slow code.
_MOST_SECONDS = 12
_LONGEST_SOURCE = 600
_TOKEN = re.compile(r"'\w+\.\w+'|\w+")
_VARIABLE = re.compile(r"\b(my_\w+?)_\d+_\b")
_PARTICULARS = re.compile(r"'[^']*'(?!$)|\w+ object|\d+")
_MISSING = re.compile(r"object has no attribute '(\w+)'")

Attempt = Callable[[list[str]], dict[str, Outcome]]
Spell = Callable[[str, str], str]


class InputSearch:
    """Values are expressions. One that takes statements to build is a variable defined here."""

    def __init__(self, attempt: Attempt, seed: int) -> None:
        self._attempt, self.random = attempt, Random(seed)
        self._setups: dict[str, list[str]] = {}
        self._ingredients: dict[str, list[str]] = {}
        self.outcomes: dict[str, Outcome] = {}
        # Attributes that values turned out to lack, which say what class was wanted.
        self.missing: set[str] = set()
        self._deadline = time.monotonic() + _MOST_SECONDS

    @property
    def is_spent(self) -> bool:
        return len(self.outcomes) > _MOST_PROBES or time.monotonic() > self._deadline

    def prepare(self, token: str, statements: list[str]) -> None:
        """Every probe that holds `token` begins with these."""
        self._setups[token] = statements

    def variable(self, label: str, value: str, steps: Sequence[str]) -> str:
        """Each step is the rest of a statement that begins with the variable."""
        name = f"my_{label.strip('_').lower()}_{len(self._setups)}_"
        self.prepare(name, [f"{name} = {value}", *(name + step for step in steps)])
        self._ingredients[name] = [v for text in (value, *steps) for v in self.ingredients(text)]
        return name

    def ingredients(self, source: str) -> list[str]:
        return self._ingredients.get(source, [])

    def whole(self, source: str) -> str:
        lines: list[str] = []
        seen: set[str] = set()

        def add(line: str) -> None:
            for token in _TOKEN.findall(line):
                if token in self._setups and token not in seen:
                    seen.add(token)
                    for statement in self._setups[token]:
                        add(statement)
            lines.append(line)

        add(source)
        text = "\n".join(lines)
        names: dict[str, str] = {}
        for found in _VARIABLE.finditer(text):
            taken = found[1] in names.values()
            names.setdefault(found[0], found[1] + str(len(names) + 1) * taken)
        return _VARIABLE.sub(lambda found: names[found[0]], text)

    def working(self, sources: Iterable[str], reaching: bool = False) -> list[str]:
        """The calls that return, each with a new outcome first."""
        wholes = {source: self.whole(source) for source in sources}
        wholes = {source: text for source, text in wholes.items() if len(text) <= _LONGEST_SOURCE}
        fresh = [text for text in dict.fromkeys(wholes.values()) if text not in self.outcomes]
        if fresh and (reaching or not self.is_spent):
            self.outcomes |= self._attempt(fresh)
        by_outcome: dict[object, list[str]] = {}
        for source, text in sorted(wholes.items(), key=lambda pair: len(pair[1]) // 40):
            outcome = self.outcomes.get(text)
            if outcome and outcome.kind == "returned" and (outcome.reached or not reaching):
                by_outcome.setdefault(outcome.result or outcome.value, []).append(source)
        return interleaved(list(by_outcome.values()))

    def has_run(self, source: str) -> bool:
        return self.whole(source) in self.outcomes

    def outcome(self, source: str) -> Outcome:
        return self.outcomes[self.whole(source)]

    def combine(
        self,
        spell: Spell,
        receivers: list[str],
        parameters: list[Shape],
        pools: list[list[str]],
        tries: int,
        bases: Sequence[list[str]] = (),
    ) -> dict[str, list[str]]:
        """Calls, each with its receiver and arguments: at random, or `bases` with one changed."""
        pools = [receivers, *pools]
        optional = [False, *(parameter["optional"] for parameter in parameters)]
        if not all(pool or may_omit for pool, may_omit in zip(pools, optional, strict=True)):
            return {}
        calls = {}
        chances = [1 / max(3, sum(optional)) if may_omit else 1 for may_omit in optional]
        for _ in range(tries):
            values = [self._pick(*pair) for pair in zip(pools, chances, strict=True)]
            at = self.random.randrange(len(pools))
            if bases and self.random.random() < 0.75:
                base = self.random.choice(bases)
                values = [*base[:at], self._pick(pools[at], 1), *base[at + 1 :]]
            # Asking an object for what was put into it finds more than asking at random.
            known = [value for part in values for value in self.ingredients(part)]
            for at in range(1, len(pools)) if known and self.random.random() < 0.4 else ():
                if values[at] and (fitting := [value for value in known if value in pools[at]]):
                    values[at] = self.random.choice(fitting)
            source = spell(values[0], spell_arguments(parameters, values[1:]))
            calls[source] = values
            self._ingredients.setdefault(source, [value for value in values[1:] if value])
        return calls

    def calls(
        self,
        spell: Spell,
        receivers: list[str],
        parameters: list[Shape],
        pools: list[list[str]],
        tries: int,
        reaching: bool = False,
    ) -> list[str]:
        """Try combinations until one works, then vary those that did, one place at a time."""
        tried: dict[str, list[str]] = {}
        found: list[str] = []
        for _ in range(_MOST_ROUNDS):
            bases = [tried[source] for source in found or self._one_of_each_failure(tried)]
            tried |= self.combine(spell, receivers, parameters, pools, tries, bases)
            had_found, found = bool(found), self.working(tried, reaching)
            if had_found or self.is_spent:
                break
        messages = (self.outcome(source).message for source in tried if self.has_run(source))
        self.missing |= {name for message in messages for name in _MISSING.findall(message)}
        return found

    def _one_of_each_failure(self, sources: Iterable[str]) -> list[str]:
        """A call that fails in a new way has got further than the many that fail at once."""
        failures = ((s, self.outcome(s).message) for s in sources if self.has_run(s))
        return list({_PARTICULARS.sub("", why): source for source, why in failures}.values())

    def _pick(self, pool: list[str], chance: float) -> str:
        """The likelier values come first in a pool."""
        if not pool or self.random.random() > chance:
            return ""
        return pool[int(len(pool) * self.random.random() ** 2)]
