"""The table of outcomes, candidates by probes, that every later step reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from candor.core.target import Candidate, Probe
from candor.core.value import Value, same

# A candidate runs no further after this many timeouts or crashes.
STRIKES = 3
# A probe runs no further once this many candidates timed out on it and none returned.
_TIMEOUTS_TO_RETIRE = 2


class Change(NamedTuple):
    # An expression for an argument, a field of one, or a file.
    place: str
    after: Value
    before: Value


class Effect(NamedTuple):
    """Something that the function tried to do, and the sandbox refused."""

    kind: str  # delete, write, process or network
    # Begins with a verb.
    detail: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """`blocked` means that the sandbox or the project stopped it: no fault of the candidate's."""

    kind: Literal["returned", "raised", "timeout", "crashed", "blocked"]
    value: Value = None
    # The exception's classes, most specific first.
    exception: tuple[str, ...] = ()
    message: str = ""
    # Raised by a `raise` or `assert` in the user's file, as opposed to by accident.
    deliberate: bool = False
    printed: str = ""
    changed: tuple[Change, ...] = ()
    reached: bool = True
    # The value or error as the language's own prompt would show it, where that is hard to tell.
    # For a project's test that failed: sentences on why it is put down to this function.
    echo: str = ""
    # `unprintable`: no value could print the expected output, so `expected` stands for it.
    doctest: Literal["", "passed", "failed", "unprintable"] = ""
    effects: tuple[Effect, ...] = ()
    # What the sandbox refused to any code during the call, which may be why it failed.
    hindrance: str = ""
    # The probe's expected value, if it has one that could be evaluated, and whether a custom
    # equality of that value accepts the result.
    expected: tuple[Value] | None = None
    accepted: bool = False
    # For a project's test: the arguments of the calls that it made, spelled, and whether it
    # failed at a statement that does not seem to depend on the function.
    calls: tuple[tuple[tuple[str, str], ...], ...] = ()
    unrelated: bool = False
    # The user's postconditions that could be checked on it, and the contract that it broke.
    checked: tuple[str, ...] = ()
    breach: str = ""
    # For each of the probe's conditions: negative if it failed, or else a bit for each of the
    # `spoiled` results that it rejected.
    scores: tuple[int, ...] = ()
    spoiled: int = 0
    # What ran of the candidate's body: its lines, counted from zero, and a number for each branch.
    lines: frozenset[int] = field(default=frozenset(), compare=False)
    branches: frozenset[int] = field(default=frozenset(), compare=False)
    # In a traced run: a number for each comparison of two quantities, and its two sides.
    compared: tuple[tuple[int, float, float], ...] = field(default=(), compare=False)

    @property
    def strikes(self) -> bool:
        return self.kind in ("timeout", "crashed")

    @property
    def result(self) -> tuple[object, ...] | None:
        """All that the function gave and did, if it was reached and returned."""
        if self.kind != "returned" or not self.reached:
            return None
        return self.value, self.printed, *((change.place, change.after) for change in self.changed)

    def agrees(self, other: Outcome) -> bool:
        """Exceptions of any class agree: which one to raise is rarely part of the intent."""
        if self is other or self.kind != "returned":
            return self.kind == other.kind
        return (
            other.kind == "returned"
            and same(self.value, other.value)
            and (self.value is not None or self.printed == other.printed)
            and len(self.changed) == len(other.changed)
            and all(
                a.place == b.place and same(a.after, b.after)
                for a, b in zip(self.changed, other.changed, strict=True)
            )
        )


@dataclass(frozen=True)
class Unloadable:
    """The candidate could not even be defined."""

    reason: str
    blocked: bool = False
    # It imports a package that is not installed, which in existing code may be an optional one.
    lacks_package: bool = False


class Proof(NamedTuple):
    """What a symbolic search found. Its inputs mean nothing until they have been run."""

    # Each condition, with the sizes that it covers, such as "lists of up to 4 items", if not all.
    proved: Mapping[str, str] = frozendict()
    inputs: tuple[Probe, ...] = ()


class Runner(Protocol):
    def run(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        *,
        strikes: int,
        again: bool = False,
        traced: bool = False,
    ) -> list[Outcome] | Unloadable:
        """Outcomes in order, from a clean state, ending early at the last of `strikes`.

        `again` varies chance, the clock, the time zone and the locale. `traced` is slower, and
        tells what the body compared.
        """


@dataclass
class Table:
    """A missing cell was not run."""

    runner: Runner
    rows: dict[Candidate, dict[Probe, Outcome]] = field(default_factory=dict)
    unloadable: dict[Candidate, Unloadable] = field(default_factory=dict)
    # Outcomes on inputs that are probably not valid. They are apart, to count against nobody.
    aside: dict[Candidate, dict[Probe, Outcome]] = field(default_factory=dict)

    def outcome(self, candidate: Candidate, probe: Probe) -> Outcome | None:
        return self.rows[candidate].get(probe) or self.aside.get(candidate, {}).get(probe)

    def set_aside(self, probe: Probe) -> None:
        for candidate, row in self.rows.items():
            if probe in row:
                self.aside.setdefault(candidate, {})[probe] = row.pop(probe)

    def fill_aside(self, candidate: Candidate, probes: Sequence[Probe]) -> None:
        """None is run twice into a timeout, since nothing hangs on these outcomes."""
        row = self.aside.setdefault(candidate, {})
        struck = {p for other in self.aside.values() for p, o in other.items() if o.strikes}
        if missing := [probe for probe in probes if probe not in row and probe not in struck]:
            result = self.runner.run(candidate, missing, strikes=1)
            row.update(() if isinstance(result, Unloadable) else zip(missing, result, strict=False))

    def fill(self, candidate: Candidate, probes: Sequence[Probe]) -> dict[Probe, Outcome]:
        row = self.rows.setdefault(candidate, {})
        strikes = STRIKES - sum(outcome.strikes for outcome in row.values())
        missing = [p for p in dict.fromkeys(probes) if p not in row and not self._retired(p)]
        if candidate in self.unloadable or strikes <= 0 or (row and not missing):
            return row
        result = self.runner.run(candidate, missing, strikes=strikes)
        if isinstance(result, Unloadable):
            self.unloadable[candidate] = result
        else:
            row.update(zip(missing, result, strict=False))
        return row

    def is_dropped(self, candidate: Candidate) -> bool:
        return sum(outcome.strikes for outcome in self.rows[candidate].values()) >= STRIKES

    def _retired(self, probe: Probe) -> bool:
        if probe.in_session:
            return False
        timeouts = 0
        for row in self.rows.values():
            if outcome := row.get(probe):
                if outcome.kind == "returned":
                    return False
                timeouts += outcome.kind == "timeout"
        return timeouts >= _TIMEOUTS_TO_RETIRE
