"""What the pipeline needs to write into a language's source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from candor.core.table import Outcome
from candor.core.target import Candidate, Example, Probe
from candor.core.text import Edit
from candor.core.value import Value


class Bodies(Protocol):
    """A candidate as the function's body."""

    # The body of a stub.
    placeholder: str

    def draft_start(self, cursor: int) -> int:
        """Where a completion begins: at the cursor, or at the placeholder that fills its line."""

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

    def show(self, value: Value) -> str: ...

    def can_ask_about(self, probe: Probe) -> bool: ...

    def contrast(self, chosen: Outcome, rivals: Sequence[Outcome]) -> str:
        """What a call returned and did, as far as that tells it from the `rivals`."""

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        """Write an answer into the docstring as an example."""

    def add_result(self, probe: Probe, value: str, seen: Sequence[Outcome] = ()) -> list[Edit]:
        """Write a typed value as an example. Raises `InputError` if it is no value.

        The outcomes `seen` on that call show what kind of result it is compared with.
        """

    def exclusion(self, probe: Probe) -> str:
        """The line of documentation, a precondition if possible, that rules the input out."""

    def add_sentence(self, sentence: str) -> list[Edit]: ...

    def add_postcondition(self, expression: str) -> list[Edit]: ...

    def skip_example(self, example: Example) -> list[Edit]: ...


@dataclass(frozen=True)
class Test:
    """Tests that differ only in their arguments become one, with parameters."""

    name: str
    body: str
    # Names that the body uses, each with an expression.
    arguments: tuple[tuple[str, str], ...] = ()


class Exporter(Protocol):
    def tests(self, examples: Sequence[Example], row: Mapping[Probe, Outcome]) -> list[Test]:
        """Its examples, and its contracts on each input of the `row`."""

    def probe(self, test: Test) -> Probe:
        """It returns if the test passes."""

    def test_file(self, tests: Sequence[Test]) -> tuple[Path, str]: ...
