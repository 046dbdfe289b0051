"""The function to write, what its author asked for, and the answers on offer."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from candor.core.text import Span

# `declaration` is abstract, an overload or a protocol's; `hook` is deliberately empty.
State = Literal["stub", "written", "declaration", "hook"]
# Among a source's other texts, it stands for a file that this version of the project lacks.
ABSENT = "\0"


@dataclass(frozen=True)
class Source:
    """A snapshot of a document, with LF line ends."""

    text: str
    path: Path | None = None
    # Code that runs before it, such as a notebook's earlier cells.
    preamble: tuple[str, ...] = ()
    # Other open documents, which outrank their files.
    unsaved: Mapping[Path, str] = field(default_factory=dict, compare=False)
    # Folders whose changes the editor reports, and a number that changes with their tests.
    watched: tuple[Path, ...] = field(default=(), compare=False)
    revision: int = field(default=0, compare=False)
    # Then no request waits long for the project's test suite.
    in_editor: bool = field(default=False, compare=False)
    # Only the bodies in it will be run, so its functions can share one loaded module.
    runs_as_written: bool = field(default=False, compare=False)
    # Empty unless `unsaved` makes it another version of the project, with its own map of tests.
    version: str = field(default="", compare=False)


class Doctest(NamedTuple):
    """What Python's `doctest` holds a step to."""

    output: str
    exception: str | None
    flags: tuple[str, ...]


class Probe(NamedTuple):
    """Source code that exercises the function; the value of its last expression is observed."""

    source: str
    expected: str | None = None
    # Its place among the user's examples, which share their variables and run in order.
    step: int | None = None
    # Then `source` names one of the project's tests, or with no `step`, is a call made inside one.
    is_test: bool = False
    # Expressions to try on the call's arguments and result.
    conditions: tuple[str, ...] = ()
    doctest: Doctest | None = None

    @property
    def in_session(self) -> bool:
        return self.step is not None

    @property
    def one_line(self) -> str:
        return self.source.replace("\n", "; ")


@dataclass(frozen=True)
class Example:
    """A probe with what should come of it: the user's example, or a model's test."""

    probe: Probe
    text: str
    # `doctest` compares printed text too; `prose` also accepts an iterator for a list;
    # `runs` only must not raise; `broken` cannot be read; `test` is one of the project's;
    # `format` is a line of a format that cannot be used.
    form: Literal["doctest", "assertion", "prose", "raises", "runs", "broken", "test", "format"]
    want: str = ""
    # Where it stands in the source, counted from one.
    line: int = 0


def numbered(examples: list[Example]) -> list[Example]:
    """As the steps of one session."""
    return [replace(e, probe=e.probe._replace(step=at)) for at, e in enumerate(examples)]


@dataclass(frozen=True)
class Contract:
    """A condition that the user wrote on the arguments, or on the result."""

    kind: Literal["pre", "post"]
    expression: str
    # A decorator checks itself.
    is_decorator: bool = False


# Stands for a `format:`, which the experiment checks.
FOLLOWS_FORMAT = Contract("post", "it follows the format", is_decorator=True)


@dataclass(frozen=True)
class Target:
    """Spans are offsets into the source's text."""

    name: str
    state: State
    # From the first decorator's line to the end of the last line.
    span: Span
    name_span: Span
    # From the keyword through the colon.
    signature: Span
    docstring: Span | None
    # What a body replaces: everything after the signature and docstring.
    body: Span
    # Which one it is among functions of the same name, such as a property's setter.
    ordinal: int = 0

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def is_named(self, name: str) -> bool:
        return f".{self.name}".endswith(f".{name}")

    @property
    def key(self) -> tuple[str, int]:
        return self.name, self.ordinal


@dataclass(frozen=True)
class Candidate:
    """A body at no indentation, with what it needs at the top of the file.

    For a partly written function, `body` is the text for the rest of the cursor's line.
    """

    body: str
    imports: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    # The drawn specification that it is compiled from, which is saved with it.
    format: str = ""
    # Then an undefined name fails only the calls that reach it.
    runs_as_is: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class Rejected:
    """A sample that is not a usable function."""

    reason: str
