"""A candidate as the body of a Python function."""

import ast
from collections.abc import Sequence

from candor.core.target import (
    Candidate,
)
from candor.core.text import Edit, edited_part, indentation, line_end, line_start
from candor.languages.python.editing.docstrings import DocstringEditor
from candor.languages.python.formats.finding import written_format
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies.dependencies import dependencies
from candor.languages.python.syntax.snippets import (
    FOUR_SPACES,
    FUNCTIONS,
    parse_indented,
    reindent,
    renamed_dump,
)
from candor.languages.python.syntax.stubs import PLACEHOLDER


class PythonBodies:
    placeholder = "raise NotImplementedError"

    def __init__(self, parsed: ParsedFunction) -> None:
        self._parsed = parsed

    def draft_start(self, cursor: int) -> int:
        text = self._parsed.source.text
        start, end = line_start(text, cursor), line_end(text, cursor)
        line = text[start:end]
        return start + len(indentation(line)) if PLACEHOLDER.fullmatch(line.strip()) else cursor

    def as_written(self) -> Candidate | None:
        text, first = self._parsed.source.text, self._parsed.definition.statements[0].start_byte
        start = max(line_start(text, first), self._parsed.target.body.start)
        body = text[start : self._parsed.target.body.end].lstrip(";")
        is_whole = parse_indented(self._parsed.target.span.of(text)) and parse_indented(body)
        return Candidate(reindent(body, "", FOUR_SPACES)) if is_whole else None

    def dependencies(self, candidate: Candidate | None) -> frozenset[str]:
        return dependencies(
            self._parsed.source, self._parsed.target, self._parsed.head, candidate or Candidate("")
        )

    def structure(self, candidate: Candidate) -> list[str]:
        tree = parse_indented(self._spliced(candidate))
        function = (
            next((n for n in ast.walk(tree) if isinstance(n, FUNCTIONS)), None) if tree else None
        )
        statements = function.body[bool(self._parsed.target.docstring) :] if function else []
        return [label for statement in statements for label in _labels(statement)]

    def fingerprint(self, candidate: Candidate) -> str:
        tree = parse_indented(self._spliced(self.self_contained(candidate)))
        if tree is None:
            return repr(candidate)
        function = next(node for node in ast.walk(tree) if isinstance(node, FUNCTIONS))
        parameters = {parameter.name for parameter in self._parsed.header.parameters}
        return renamed_dump(ast.Module(function.body, []), parameters)

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        return self._parsed.splicer.body_edits(candidate.body)

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        needs = self._parsed.splicer.top_edits(self._parsed.scope.still_missing(candidate))
        return needs + self._format_edits(candidate)

    def _format_edits(self, candidate: Candidate) -> list[Edit]:
        parsed = self._parsed
        if not candidate.format or written_format(parsed.intent, len(parsed.splicer.body_indent)):
            return []
        return DocstringEditor(parsed.outline, parsed.target, parsed.splicer).add_format(
            candidate.format
        )

    def edits(self, candidate: Candidate) -> list[Edit]:
        return self.top_edits(candidate) + self.body_edits(candidate)

    def self_contained(self, candidate: Candidate) -> Candidate:
        imports = [
            line for line in candidate.imports if line not in self._parsed.scope.signature_imports
        ]
        helpers = [f"{helper}\n" for helper in candidate.helpers]
        return Candidate("\n".join([*imports, *helpers, candidate.body]))

    def _spliced(self, candidate: Candidate) -> str:
        return edited_part(
            self._parsed.source.text, self._parsed.target.span, self.body_edits(candidate)
        )

    def render(self, candidate: Candidate) -> str:
        unit, edits = self._parsed.splicer.unit, self._format_edits(candidate)
        function = edited_part(
            self._parsed.source.text, self._parsed.target.span, edits + self.body_edits(candidate)
        )
        if self._parsed.splicer.indent and parse_indented(function):
            function = reindent(function, "", unit)
        helpers = [reindent(helper, "", unit) for helper in candidate.helpers]
        return (
            "\n\n\n".join(filter(None, ["\n".join(candidate.imports), *helpers, function])) + "\n"
        )


def _labels(node: ast.AST) -> Sequence[str]:
    if isinstance(node, ast.expr_context):
        return []
    label = type(node).__name__
    if isinstance(node, ast.Attribute):
        label = node.attr
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        label = node.func.id
    elif isinstance(node, ast.Constant):
        label = repr(node.value)[:20]
    return [label, *(part for child in ast.iter_child_nodes(node) for part in _labels(child))]
