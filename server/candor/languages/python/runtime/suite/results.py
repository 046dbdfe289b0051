"""What a run of pytest showed: how each test ended, and which functions it executed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from candor.core.table import Outcome
from candor.languages.python.runtime.guest.node_ids import is_within

_MOST_CALLS = 12


@dataclass
class Case:
    """A test with one set of parameters. A file that cannot be collected has no `item`."""

    item: str
    # As in an `Outcome`, or `skipped`.
    kind: str
    message: str = ""
    hindrance: str = ""
    # It ran out of time, ended its process, or fails whatever any function does.
    unrelated: bool = False
    seconds: float = 0
    # For each function, a bit for each line that ran.
    ran: dict[str, int] = field(default_factory=dict)
    # The functions that the error passed through, outermost first.
    raised_in: list[str] = field(default_factory=list)
    # Those among them all that are not written yet.
    stubs: list[str] = field(default_factory=list)
    # A git revision at which it passes, and the functions that it executes and that differ there.
    passes_at: str = ""
    changed: list[str] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        return self.kind in ("raised", "blocked")

    def outcome(self, reached: bool) -> Outcome:
        if not self.has_failed:
            return Outcome("returned", reached=reached and self.kind == "returned")
        return Outcome(
            "raised" if self.kind == "raised" else "blocked",
            message=self.message,
            reached=reached,
            hindrance=self.hindrance,
            unrelated=self.unrelated,
        )


@dataclass
class Results:
    tests: dict[str, list[Case]] = field(default_factory=dict)
    # Functions that ran while a module was imported, which any test may feel.
    early: set[str] = field(default_factory=set)
    # The project's files of which any code ran.
    loaded: set[str] = field(default_factory=set)
    # Why the run did not come to its end.
    trouble: str = ""

    def cases(self) -> Iterator[tuple[str, Case]]:
        return ((test, case) for test, cases in self.tests.items() for case in cases)

    def of(self, test: str) -> list[Case]:
        """Its own cases, or else the failure of its file, or else those of the tests in it."""
        if test in self.tests:
            return self.tests[test]
        related = (t for t in self.tests if is_within(test, t) or is_within(t, test))
        return [case for other in related for case in self.tests[other]]

    def passes(self, test: str) -> bool:
        cases = self.of(test)
        return any(c.kind == "returned" for c in cases) and not any(c.has_failed for c in cases)


def merged(outcomes: Sequence[Outcome]) -> Outcome:
    """Of a test's cases. What reached the function tells most, and then a plain failure."""

    def weight(outcome: Outcome) -> tuple[bool, ...]:
        is_plain = outcome.kind == "raised" and not (outcome.hindrance or outcome.unrelated)
        return outcome.reached, outcome.kind != "returned", is_plain

    effects = tuple(dict.fromkeys(effect for outcome in outcomes for effect in outcome.effects))
    calls = tuple(call for outcome in outcomes for call in outcome.calls)[:_MOST_CALLS]
    return replace(max(outcomes, key=weight), effects=effects, calls=calls)
