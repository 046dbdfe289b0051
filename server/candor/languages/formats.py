"""What the pipeline needs to hold a function to a format, and to write it from one."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from candor.core.sampling import Sample
from candor.core.target import Candidate, Example, Probe, Rejected
from candor.core.value import Value


@dataclass(frozen=True)
class StatedFormat:
    """A `format:` that the user wrote, and that can be used."""

    parser: Candidate
    # It raises on a malformed input, whatever the signature says.
    reference: Candidate
    # Otherwise the function is held only to which inputs it accepts.
    judges_results: bool
    # What the function may return for a malformed input, and whether it may raise instead.
    refusals: tuple[Value, ...]
    may_raise: bool
    # They reach each alternative and break each constraint, the most telling first.
    probes: tuple[Probe, ...]
    # Why they may not, as a clause.
    doubt: str


class FormatPrompt(NamedTuple):
    """How to ask for a specification."""

    # For a model that continues the function's head, with what it may write and how that ends.
    prefill: str
    grammar: str
    end: str
    # For one that answers messages.
    request: str
    max_tokens: int


class FormatDifference(NamedTuple):
    """With neither a call nor a doubt, the two formats are equal."""

    # On the shortest input that tells them apart.
    probe: Probe | None
    # Why the comparison is not exact, as a clause.
    doubt: str


class Formats(Protocol):
    """The libraries behind it load only for a function that has or describes a format."""

    @property
    def decides(self) -> bool:
        """Whether it has a `format:` that leaves nothing for a model to write."""

    def gained(self, text: str, earlier_head: str) -> bool:
        """Whether that is its `format:` now, and was not in its earlier signature and docstring."""

    @property
    def stated(self) -> StatedFormat | None: ...

    @property
    def faults(self) -> list[tuple[Example, str]]:
        """The line that keeps its `format:` from being used, and why."""

    @property
    def prompt(self) -> FormatPrompt | None:
        """Only if the documentation describes a format in words."""

    def read(self, sample: Sample) -> Candidate | Rejected:
        """The parser that is compiled from a drawn specification."""

    def screened(self, candidate: Candidate) -> Candidate | Rejected:
        """Where specifications are drawn, a body's patterns must be as safe as theirs."""

    def covers(self, probe: Probe) -> bool:
        """Whether it is a call with one literal input, whose result a format decides."""

    def probes_of(self, parser: Candidate) -> list[Probe]:
        """As `StatedFormat.probes`, for a drawn specification."""

    def difference(self, a: Candidate, b: Candidate) -> FormatDifference: ...
