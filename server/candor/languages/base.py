"""What the pipeline needs from a language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from candor.core.objective import Evaluation, Objective
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.target import Candidate, Contract, Example, Probe, Rejected, Source, Target
from candor.core.text import Edit, Span
from candor.languages.edits import Answers, Bodies, Exporter
from candor.languages.formats import Formats
from candor.languages.grounds import Grounds
from candor.languages.sessions import SandboxSession


@dataclass(frozen=True)
class Prefill:
    """How to start one kind of answer after the function's head, and how to see its end."""

    text: str
    find_end: Callable[[str], int | None]
    # The end of a body's indentation, which a model writes together with the first word.
    gap: str = " "


class Specification(Protocol):
    """What the user has said of the function."""

    @property
    def stated_examples(self) -> list[Example]: ...

    @property
    def examples(self) -> list[Example]:
        """The stated examples, then the project's tests, which take a search to find."""

    @property
    def prose_examples(self) -> list[Example]:
        """Guesses at examples told in words."""

    @property
    def contracts(self) -> list[Contract]: ...

    @property
    def unusable_contracts(self) -> list[tuple[Example, str]]: ...

    @property
    def promises_value(self) -> bool: ...

    @property
    def may_change_arguments(self) -> bool:
        """Whether it is a method, or its name or docstring speaks of changing something."""

    @property
    def has_intent(self) -> bool:
        """Whether words, tests, or a telling name say what it should do."""

    @property
    def is_typed(self) -> bool: ...

    def calls_for(self, effect: str) -> bool: ...

    def is_valid_input(self, probe: Probe) -> bool: ...

    def stands_alone(self, probe: Probe) -> bool:
        """Whether it uses no variable of an earlier example."""


class Prompting(Protocol):
    """What a model is shown, and what its replies mean."""

    @property
    def head(self) -> str:
        """All that the user has said and written of it, in the language's usual indentation."""

    def context(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        """At most about `budget` bytes of the code that belongs before `head`."""

    def loaded_texts(self) -> Mapping[Path, str]:
        """The project's files whose values a run may show."""

    def commented(self, text: str) -> str: ...

    def comments(self, text: str) -> list[Span]: ...

    def bare(self, candidate: Candidate) -> str:
        """The function with that body and no documentation, at no indentation."""

    @property
    def clauses(self) -> list[str]:
        """The statements of its documentation."""

    def body_prefill(self) -> Prefill: ...

    def call_prefill(self, topic: str) -> Prefill: ...

    def condition_prefill(self, clause: str, row: int) -> Prefill:
        """Each row begins differently."""

    def example(self, call: str, result: str | None) -> tuple[str, str]:
        """`head` with one more example, cut before its result. None stands for an error."""

    def read_candidate(self, sample: Sample) -> Candidate | Rejected: ...

    def read_calls(self, sample: Sample) -> list[Probe]:
        """Its text must hold whole lines, the prefill's last included."""

    def read_conditions(self, sample: Sample) -> list[str]:
        """Expressions over the arguments and `result`."""

    def weakenings(self, condition: str) -> list[str]:
        """Conditions that say a little less, for one that nearly holds."""

    def condition_templates(self) -> list[str]:
        """Postconditions that hold for many functions."""


class Scorer(Protocol):
    """Scores candidates against an objective that they cannot see."""

    @property
    def function(self) -> Function:
        """In a source without the objective."""

    def evaluate(self, candidate: Candidate, traced: bool = False) -> Evaluation:
        """Higher is better. Raises `CannotRunError` if the objective itself cannot run."""

    def knowledge(self, incumbent: Candidate, evaluation: Evaluation) -> str:
        """The routines around it, and how each depends on it, as JSON."""


@dataclass(frozen=True, eq=False)
class Function:
    """A target in a snapshot of its source. A language leaves out what it cannot do."""

    source: Source
    target: Target
    language: str
    spec: Specification
    prompting: Prompting
    bodies: Bodies
    answers: Answers
    # Raises `CannotRunError` without isolation.
    open_sandbox: Callable[[Settings, ProgressMonitor], SandboxSession]
    # Its body is partly written, and is completed at a cursor.
    is_draft: bool = False
    open_scorer: Callable[[Objective, Settings, ProgressMonitor], Scorer] | None = None
    exporter: Exporter | None = None
    grounds: Callable[[Settings, ProgressMonitor], Grounds] | None = None
    # Replaces an example's expected output.
    respell: Callable[[Example, str], list[Edit]] | None = None
    formats: Formats | None = None


class Language(Protocol):
    @property
    def name(self) -> str: ...

    def encoding_of(self, data: bytes) -> str: ...

    def targets(self, text: str) -> Sequence[Target]:
        """In order of appearance."""

    def first_error_line(self, text: str) -> int | None: ...

    def bare(self, code: str) -> str:
        """Without comments, documentation and layout. Equal results are the same program."""

    def open(
        self,
        source: Source,
        target: Target,
        cursor: int | None = None,
        borrowed: Sequence[Example] = (),
    ) -> Function:
        """With a `cursor`, the body is partly written and is completed there.

        It is held to the `borrowed` examples of a caller as well as to its own.
        """
