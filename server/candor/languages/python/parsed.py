"""A function in a snapshot of its file: what its specification, prompts and edits all read."""

from functools import cached_property

from candor.core.target import (
    Source,
    Target,
)
from candor.languages.python.editing import docstrings
from candor.languages.python.editing.splice import Splicer, comments_above
from candor.languages.python.replies.needs import Scope
from candor.languages.python.spec.project_tests import ProjectTests
from candor.languages.python.syntax.header import Header, read_header
from candor.languages.python.syntax.outline import Definition, earlier_cells, outline_of
from candor.languages.python.syntax.snippets import FOUR_SPACES, convert_indentation


class ParsedFunction:
    def __init__(self, source: Source, target: Target, is_draft: bool = False) -> None:
        self.source, self.target, self.is_draft = source, target, is_draft
        self.outline = outline_of(source.text)
        self.definition = self.outline.definitions[target.key]
        self.splicer = Splicer(self.outline, self.definition)
        self.header = self.header_of(self.definition)

    def within(self, source: Source) -> ParsedFunction:
        """The function of the same name in another snapshot."""
        return ParsedFunction(source, outline_of(source.text).definitions[self.target.key].target)

    def header_of(self, definition: Definition) -> Header:
        classes = [node for node in definition.ancestors[-1:] if node.type == "class_definition"]
        owner = self.outline.name_of(classes[0]) if classes else ""
        return read_header(self.outline, definition.node, owner)

    @cached_property
    def outer(self) -> Definition:
        """The outermost function around the target, or the target."""
        around = (d for d in self.outline.definitions.values() if d.node.end_byte >= self.start)
        return next(d for d in around if d.target.span.holds(self.start))

    @property
    def start(self) -> int:
        return self.target.signature.start

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.outline, earlier_cells(self.source), self.definition)

    @cached_property
    def intent(self) -> list[tuple[int, str]]:
        return docstrings.intent_lines(self.outline, self.target, self.splicer.kept)

    @cached_property
    def tests(self) -> ProjectTests:
        return ProjectTests(self.source, self.header)

    def usual(self, code: str) -> str:
        return convert_indentation(code, self.splicer.unit, FOUR_SPACES)

    @property
    def head(self) -> str:
        text = self.source.text
        written = text[comments_above(text, self.target.span.start) : self.target.body.start]
        # Below a docstring, the comments of a finished body would give that body away.
        is_hidden = self.target.state == "written" and self.target.docstring
        return self.usual(written + ("" if is_hidden or self.is_draft else self.splicer.kept))
