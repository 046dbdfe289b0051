"""The code that a model should see before the function, most useful first, within a budget."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from tree_sitter import Node

from candor.core.target import Source
from candor.core.text import Span, line_start, words_in
from candor.languages.python.replies.dependencies import imported_definitions
from candor.languages.python.spec.project_tests import ProjectTests
from candor.languages.python.syntax.outline import (
    Definition,
    Outline,
    code_in,
    docstring_of,
    earlier_cells,
    field,
    signature_of,
    undecorated,
    with_decorators,
)

_LONGEST_WHOLE = 500
_NEAREST = 12
_MOST_TESTS = 3
_DEFINITIONS = ("function_definition", "class_definition")


@dataclass(frozen=True)
class _Piece:
    # Lower ranks are taken first; the prompt then shows them in order of `place`.
    rank: tuple[int, int]
    place: tuple[int, int]
    text: str


class Context:
    def __init__(
        self,
        source: Source,
        outline: Outline,
        definition: Definition,
        head: str,
        tests: ProjectTests,
    ) -> None:
        self._tests = tests
        self._source, self._outline, self._definition = source, outline, definition
        self._start = definition.target.span.start
        self._mentioned = words_in(head)

    def build(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        """Ends where the function begins. The lines that open its classes are always there."""
        ancestors = self._definition.ancestors
        chosen = [
            _Piece((0, 0), (depth, -1), _opening(self._outline, node))
            for depth, node in enumerate(ancestors, 1)
        ]
        path = self._source.path
        if path is None or may_show(path):
            for piece in sorted(self._pieces(may_show), key=lambda piece: piece.rank):
                if (size := len(piece.text.encode()) + 2) <= budget:
                    chosen.append(piece)
                    budget -= size
        texts = [piece.text for piece in sorted(chosen, key=lambda piece: piece.place)]
        following = [*texts[1:], "\n"]
        return "".join(
            text + ("\n\n" if "\n" in text + after else "\n")
            for text, after in zip(texts, following, strict=False)
        )

    def _pieces(self, may_show: Callable[[Path], bool]) -> Iterator[_Piece]:
        near = set(self._mentioned)
        for depth, ancestor in enumerate(self._definition.ancestors, 1):
            near |= words_in(_opening(self._outline, ancestor))
            for piece in self._members(ancestor, depth):
                near |= words_in(piece.text) if piece.rank[0] <= 1 else set()
                yield piece
        files = [*earlier_cells(self._source), self._outline]
        for order, file in enumerate(files, -len(files)):
            yield from self._top_level(file, order, near)
        yield from self._imported(near, may_show)
        for order, (path, code) in enumerate(self._tests.shortest[:_MOST_TESTS]):
            if may_show(path):
                yield _Piece((1 + order, 0), (0, len(self._source.text)), commented(dedent(code)))

    def _members(self, ancestor: Node, depth: int) -> Iterator[_Piece]:
        block = field(ancestor, "body")
        is_class = ancestor.type == "class_definition"
        for node in code_in(block)[bool(docstring_of(block)) :]:
            if node.end_byte > self._start and (node.start_byte <= self._start or not is_class):
                continue
            if self._holds_target(node) or self._is_stub(self._outline, node):
                continue
            name = self._outline.name_of(undecorated(node))
            is_state = name in ("", "__init__", "__post_init__")
            rank = 1 if is_state else 2 if name in self._mentioned else 4
            text = _abridged(self._outline, node, whole=3 * _LONGEST_WHOLE if is_state else None)
            yield _Piece((rank, abs(node.start_byte - self._start)), (depth, node.start_byte), text)

    def _top_level(self, file: Outline, order: int, near: set[str]) -> Iterator[_Piece]:
        here = self._start if file is self._outline else len(file.text)
        by_distance = sorted(file.statements, key=lambda s: abs(s.span.start - here))
        for closeness, statement in enumerate(by_distance):
            if file is self._outline and self._holds_target(statement.node):
                continue
            is_plain = undecorated(statement.node).type in (*_DEFINITIONS, "expression_statement")
            if statement.is_import:
                rank = 1 if near.intersection(statement.names) else 3
            elif near.intersection(statement.names):
                rank = 2
            elif statement.names and is_plain and closeness < _NEAREST:
                rank = 5
            else:
                continue
            if not self._is_stub(file, statement.node):
                place = (order if statement.is_import else order + 1, statement.span.start)
                yield _Piece((rank, closeness), place, _abridged(file, statement.node))

    def _imported(self, near: set[str], may_show: Callable[[Path], bool]) -> Iterator[_Piece]:
        """Definitions from other files of the project, as comments: they are not in this one."""
        for path, file, statement in imported_definitions(self._source, near):
            if may_show(path):
                text = _abridged(file, statement.node)
                yield _Piece((2, len(text)), (0, -1), commented(text))

    def _holds_target(self, node: Node) -> bool:
        return node.start_byte <= self._definition.node.start_byte < node.end_byte

    @staticmethod
    def _is_stub(file: Outline, node: Node) -> bool:
        """A model that is shown empty bodies writes empty bodies."""
        return undecorated(node).start_byte in file.stub_starts


def commented(code: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in code.split("\n"))


def _opening(file: Outline, node: Node) -> str:
    """Decorators, signature and the first paragraph of the docstring."""
    start = line_start(file.text, with_decorators(node).start_byte)
    docstring = docstring_of(field(node, "body"))
    if docstring is None:
        return file.text[start : signature_of(node).end]
    text = file.source_of(docstring)
    summary = text.partition("\n\n")[0]
    closing = text[-3:] if summary != text else ""
    return file.text[start : docstring.start_byte] + summary + closing


def _abridged(file: Outline, node: Node, whole: int | None = None) -> str:
    text = Span(line_start(file.text, node.start_byte), node.end_byte).of(file.text)
    inner = undecorated(node)
    if len(text) <= (whole or _LONGEST_WHOLE):
        return text
    if inner.type not in _DEFINITIONS:
        return text[:_LONGEST_WHOLE].rpartition("\n")[0] or text.partition("=")[0][:80] + "= ..."
    if inner.type == "function_definition":
        return _opening(file, inner)
    block = field(inner, "body")
    members = [_member(file, member) for member in code_in(block)[bool(docstring_of(block)) :]]
    return "\n".join([_opening(file, inner), *filter(None, members)])


def _member(file: Outline, node: Node) -> str:
    inner = undecorated(node)
    name = file.name_of(inner)
    if name in ("", "__init__"):
        return _abridged(file, node)
    start = line_start(file.text, node.start_byte)
    return "" if name.startswith("_") else file.text[start : signature_of(inner).end] + " ..."
