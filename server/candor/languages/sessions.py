"""What the pipeline needs from a language's side of the sandbox."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from candor.core.table import Outcome, Proof, Runner
from candor.core.target import Candidate, Example, Probe

if TYPE_CHECKING:
    from candor.languages.inputs.domain import Notation
    from candor.languages.inputs.hints import Declaration

# With fewer distinct results than this, the inputs are probably not valid ones.
ENOUGH_RESULTS = 2
# Stands for the project's suite as a whole, to say why it could not be used.
SUITE = Probe("suite", step=0, is_test=True)


class CallInTest(NamedTuple):
    """A call that a test made. Any call like it can be made again from inside that test."""

    call: str
    # What follows a call in a probe's source, to say where it is to be made.
    place: str
    # Some argument is no literal, and goes by the name of its parameter.
    has_objects: bool

    def probe(self, call: str) -> Probe:
        return Probe(call + self.place, is_test=True)

    def is_made_by(self, test: str) -> bool:
        """`test` is the name of a function or of a method."""
        return self.place.partition("[")[0].endswith(f"::{test.replace('.', '::')}")


class SandboxSession(Runner, Protocol):
    """The function's module, loaded in the sandbox."""

    @property
    def notation(self) -> Notation: ...

    def declaration(self) -> Declaration: ...

    def calls_in(self, examples: Sequence[Example]) -> list[tuple[Example, str]]:
        """Each one's call of the function, after the earlier statements that it rests on."""

    def close(self) -> None: ...


@runtime_checkable
class Prover(Protocol):
    """A session that has a symbolic engine."""

    def search(
        self,
        best: Candidate,
        conditions: Sequence[str],
        rivals: Sequence[Candidate],
        seconds: float,
        strict: bool = False,
    ) -> Proof:
        """Look for inputs on which it breaks a condition or parts from a rival.

        If `strict`, errors, output and changed arguments count too, and sameness can be proved.
        """


@runtime_checkable
class ProjectSession(Protocol):
    """A session that runs the project's tests, and swaps bodies in a module that stays loaded."""

    def calls_seen(self, outcome: Outcome) -> list[Example]:
        """The calls that one of the project's tests made."""

    def scouted(self, scouts: Sequence[Candidate], seed: int) -> list[str]:
        """Calls on which one of the `scouts` returns, found by trying what the project holds."""

    def import_fault(self, candidate: Candidate) -> str:
        """What newly fails when the module is imported as it would be saved, if anything."""


@runtime_checkable
class SuiteSession(Protocol):
    """A session that knows which of the project's tests execute the function."""

    def tests(self, body: Candidate | None) -> list[Probe]:
        """The most telling first: those that a `body` gets at once, or with none, all."""

    def outcomes_seen(self, body: Candidate) -> list[Outcome]:
        """Of tests that it passes, with the calls that they made."""

    def calls_in_tests(self, body: Candidate) -> list[CallInTest]: ...
