"""Edits that put a candidate into the file, in the file's own style."""

import re
from functools import cached_property
from itertools import takewhile

from candor.core.target import Candidate
from candor.core.text import Edit, Span, edited_part, indentation, line_end, line_start
from candor.languages.python.syntax.outline import (
    Definition,
    Outline,
    Statement,
    code_in,
    docstring_of,
    field,
)
from candor.languages.python.syntax.parsing import comments_in, span_of
from candor.languages.python.syntax.snippets import FOUR_SPACES, reindent

_FILE_HEADING = re.compile(r"#!|#.*coding[:=]")


def comments_above(text: str, offset: int) -> int:
    """Where the comment lines that sit directly on the line at `offset` begin."""
    start = line_start(text, offset)
    margin = len(indentation(text[start : line_end(text, start)]))
    while start:
        above = line_start(text, start - 1)
        line = text[above:start]
        # A deeper one ends the function before.
        if not line[: margin + 1].lstrip().startswith("#") or _FILE_HEADING.match(line):
            break
        start = above
    return start


def _is_preamble(statement: Statement) -> bool:
    sets_dunder = any(name.startswith("__") for name in statement.names)
    return statement.is_import or (statement.node.type == "expression_statement" and sets_dunder)


class Splicer:
    def __init__(self, outline: Outline, definition: Definition) -> None:
        self._outline, self._definition = outline, definition
        self._text, self._target = outline.text, definition.target
        self.indent = indentation(
            self._text[self._target.span.start : self._target.signature.start]
        )
        self.unit = self._unit_of(definition) or self._unit_of_file()
        self.body_indent = self.indent + self.unit

    def _unit_of(self, definition: Definition) -> str:
        target = definition.target
        own = indentation(self._text[target.span.start : target.signature.start])
        first = next(iter(code_in(field(definition.node, "body"))), None)
        if first is None or "\n" not in self._text[target.signature.end : first.start_byte]:
            return ""
        return self._text[line_start(self._text, first.start_byte) : first.start_byte][len(own) :]

    def _unit_of_file(self) -> str:
        if self.indent and len(self._definition.ancestors) == 1:
            return self.indent
        units = map(self._unit_of, self._outline.definitions.values())
        block = re.search(r"^\w.*:\n([ \t]+)\S", self._text, re.MULTILINE)
        return next(filter(None, units), block[1] if block else FOUR_SPACES)

    def indented(self, code: str) -> str:
        return reindent(code, self.body_indent, self.unit)

    @cached_property
    def kept(self) -> str:
        """The comments between the docstring and the new body, where the user typed them."""
        body, statements = self._target.body, self._definition.statements
        if self._target.state == "written":
            kept = self._text[body.start : statements[0].start_byte]
        else:
            kept = edited_part(self._text, body, [Edit(span_of(node), "\0") for node in statements])
            kept = re.sub(r"\n[ \t]*\0[\0; \t]*(?=\n|\Z)", "", kept)
            kept = re.sub(r"\0[\0; \t]*", "", kept)
        comments = comments_in(kept)
        return kept[: comments[-1].end] if comments else ""

    def body_edits(self, code: str) -> list[Edit]:
        said = {line.strip() for line in self.kept.split("\n")} - {""}
        lines = code.split("\n")
        while lines[0].lstrip().startswith("#") and lines[0].strip() in said:
            del lines[0]
        body = self.kept + "\n" + self.indented("\n".join(lines))
        edits = [Edit(self._target.body, body)]
        docstring, colon = self._target.docstring, self._target.signature.end
        if docstring and "\n" not in self._text[colon : docstring.start]:
            edits.insert(0, Edit(Span(colon, docstring.start), "\n" + self.body_indent))
        return edits

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        edits = [self._import_edit(candidate.imports)] if candidate.imports else []
        if candidate.helpers:
            start = self._target.span.start
            holder = next(s for s in self._outline.statements if s.span.end > start)
            at = comments_above(self._text, holder.span.start)
            helpers = "".join(
                reindent(text, "", self.unit) + "\n\n\n" for text in candidate.helpers
            )
            edits.append(Edit(Span(at, at), helpers))
        return edits

    def _import_edit(self, imports: tuple[str, ...]) -> Edit:
        text, statements = self._text, self._outline.statements
        has_docstring = docstring_of(self._outline.root) is not None
        leading = takewhile(_is_preamble, statements[has_docstring:])
        present = [statement for statement in leading if statement.is_import]
        block = "\n".join(imports)
        if present or has_docstring:
            last = present[-1] if present else statements[0]
            at = line_end(text, last.span.end)
            is_apart = not present or last.node.type == "future_import_statement"
            return Edit(Span(at, at), "\n" * (1 + is_apart) + block)
        first = statements[0]
        at = comments_above(text, first.span.start)
        return Edit(Span(at, at), block + "\n" * (3 if "definition" in first.node.type else 2))
