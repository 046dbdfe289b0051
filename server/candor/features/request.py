"""What is asked of Candor about one function."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from candor.core.attempt import Attempt
from candor.core.report import Report
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.target import Probe
from candor.languages.base import Function

# write:  judge the history's samples, and draw more only if they will not do.
# harder: draw more even if they would.
# given:  the model replays candidates that the user handed in, so no more can be had.
# prove:  draw only postconditions, and search the history's best candidate symbolically.
type Kind = Literal["write", "harder", "given", "prove"]


@dataclass(frozen=True)
class History:
    """What earlier requests about the same function have left."""

    samples: tuple[Sample, ...] = ()
    rounds: int = 0
    attempts: tuple[Attempt, ...] = ()
    # Calls that the user chose not to answer, and postconditions that they rejected.
    skipped: frozenset[str] = frozenset()
    # Inputs that are known to matter, such as a counterexample.
    inputs: tuple[Probe, ...] = ()
    # Whether those samples' verdict was the first, with no answer or second try before it.
    was_first: bool = True
    # What the model made of the calls that were put to it. It goes with the samples.
    likelihoods: Mapping[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    function: Function
    settings: Settings
    kind: Kind = "write"
    history: History = History()
    trusted: bool = True

    @property
    def is_given(self) -> bool:
        return self.kind == "given"

    @property
    def is_first(self) -> bool:
        """Only such a request takes the path that a calibration covers."""
        return not self.history.samples or (self.kind == "prove" and self.history.was_first)

    def after(self, report: Report) -> Request:
        """The same request, starting from what that report drew."""
        old = self.history
        new = History(
            report.samples,
            report.rounds,
            report.attempts,
            old.skipped,
            old.inputs,
            self.is_first,
            report.likelihoods,
        )
        return replace(self, history=new)
