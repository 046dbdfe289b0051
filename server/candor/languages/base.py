"""What the pipeline needs from a language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from candor.core.objective import Evaluation, Objective
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Kind, Sample
from candor.core.settings import Settings
from candor.core.table import Outcome, Proof, Runner
from candor.core.target import Candidate, Contract, Example, Probe, Rejected, Source, Target
from candor.core.text import Edit, Span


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

    def prefill(self, kind: Kind, row: int = 0) -> Prefill:
        """Tests and conditions begin differently in each row."""

    def read_candidate(self, sample: Sample) -> Candidate | Rejected: ...

    def read_tests(self, sample: Sample) -> list[Example]:
        """Its text must hold whole lines, the lead's last included."""

    def read_conditions(self, sample: Sample) -> list[str]:
        """Expressions over the arguments and `result`."""

    def condition_templates(self) -> list[str]:
        """Postconditions that hold for many functions."""


class Bodies(Protocol):
    """A candidate as the function's body."""

    # The body of a stub.
    placeholder: str

    def as_written(self) -> Candidate | None:
        """The body that it has, unless that does not parse."""

    def dependencies(self, candidate: Candidate | None) -> frozenset[str]:
        """The project's code that it would rest on; when that changes, evidence is stale."""

    def structure(self, candidate: Candidate) -> list[str]:
        """Its syntax tree in order, without the names that it chose."""

    def fingerprint(self, candidate: Candidate) -> str:
        """Equal for copies of one program, whatever their layout, comments and own names."""

    def body_edits(self, candidate: Candidate) -> list[Edit]: ...

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        """Add its imports and helpers to the file."""

    def edits(self, candidate: Candidate) -> list[Edit]:
        """All that saving it takes: its imports, its helpers and its body."""

    def self_contained(self, candidate: Candidate) -> Candidate:
        """The candidate with its imports and helpers inside the body."""

    def render(self, candidate: Candidate) -> str:
        """The whole function at no indentation, after its imports and helpers."""


class Answers(Protocol):
    """Spells questions for the user, and writes their answers into the documentation."""

    # What to raise on a bad argument.
    usual_error: str

    def can_ask_about(self, probe: Probe) -> bool: ...

    def contrast(self, chosen: Outcome, rivals: Sequence[Outcome]) -> str:
        """What a call returned and did, as far as that tells it from the `rivals`."""

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        """Write an answer into the docstring as an example."""

    def add_result(self, probe: Probe, value: str) -> list[Edit]:
        """Write a typed value as an example. Raises `InputError` if it is no value."""

    def exclusion(self, probe: Probe) -> str:
        """The line of documentation, a precondition if possible, that rules the input out."""

    def add_sentence(self, sentence: str) -> list[Edit]: ...

    def add_postcondition(self, expression: str) -> list[Edit]: ...

    def skip_example(self, example: Example) -> list[Edit]: ...


class Exporter(Protocol):
    def test_bodies(
        self, examples: Sequence[Example], row: Mapping[Probe, Outcome]
    ) -> dict[str, str]:
        """Its examples and contracts as tests by name, each of which can be run as a probe."""

    def test_file(self, bodies: Mapping[str, str]) -> tuple[Path, str]: ...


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
    # Replaces an example's expected output.
    respell: Callable[[Example, str], list[Edit]] | None = None


class Language(Protocol):
    @property
    def name(self) -> str: ...

    def encoding_of(self, data: bytes) -> str: ...

    def targets(self, text: str) -> Sequence[Target]:
        """In order of appearance."""

    def first_error_line(self, text: str) -> int | None: ...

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
