"""What the pipeline needs from a language's side of the sandbox."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from candor.core.table import Outcome, Proof, Runner
from candor.core.target import Candidate, Example, Probe


class SandboxSession(Runner, Protocol):
    """The function's module, loaded in the sandbox."""

    def inputs(
        self, known: Sequence[Example], scouts: Sequence[Candidate], seed: int
    ) -> list[Probe]:
        """`scouts` may be run to find valid ones. Raises `CannotRunError` if none can be built."""

    def smaller(self, probe: Probe) -> list[Probe]:
        """Simpler inputs of its kind, simplest first."""

    def distant(self, probes: Sequence[Probe]) -> list[Probe]:
        """Inputs far from the given ones, which may not be valid."""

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
    ) -> Proof:
        """Look for inputs on which it breaks a condition or parts from a rival."""


@runtime_checkable
class ProjectSession(Protocol):
    """A session that runs the project's tests, and swaps bodies in a module that stays loaded."""

    def calls_seen(self, outcome: Outcome) -> list[Example]:
        """The calls that one of the project's tests made."""

    def import_fault(self, candidate: Candidate) -> str:
        """What newly fails when the module is imported as it would be saved, if anything."""
