"""The code that a model should see before the function, most useful first, within a budget."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Literal

from tree_sitter import Node

from candor.core.text import LARGEST_FILE, Span, indentation, line_start, words_in
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies.callers import call_site
from candor.languages.python.replies.dependencies import imported_definitions
from candor.languages.python.replies.relevance import Relevance
from candor.languages.python.syntax.outline import (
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
_STATE = ("", "__init__", "__post_init__")
_SETTING = re.compile(r"self\.\w+(?:: .+)? = .{1,80}")
# What it is worth to see a name that is needed. Most imports are added where they are missing.
_WORTH = {"definition": 1.0, "import": 0.25, "elsewhere": 0.5}
_WORTH_OF_A_TEST, _LEAST_WORTH, _LEAST_SIZE = 0.1, 0.02, 60
_DEFINITIONS = ("function_definition", "class_definition")


@dataclass(frozen=True)
class _Piece:
    # Lower ranks are taken first; the prompt then shows them in order of `place`.
    rank: tuple[int, float]
    place: tuple[int, int]
    text: str
    # What it defines. In a large module, how likely those are to be needed outranks `rank`.
    names: tuple[str, ...] = ()
    kind: Literal["definition", "import", "elsewhere"] = "definition"
    # The line that opens its class, if that is not the function's own.
    opening: _Piece | None = None


class Context:
    def __init__(self, parsed: ParsedFunction) -> None:
        self._parsed, self._source = parsed, parsed.source
        self._outline, self._definition = parsed.outline, parsed.definition
        self._start = parsed.target.span.start
        self._mentioned = words_in(parsed.head)
        self._is_large = False

    def build(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        """Ends where the function begins. The lines that open its classes are always there."""
        ancestors, text = self._definition.ancestors, self._source.text
        chosen = [
            _Piece((0, 0), (depth, -1), _opening(self._outline, node))
            for depth, node in enumerate(ancestors, 1)
        ]
        rest = text[: self._start] + text[self._parsed.target.span.end :]
        self._is_large = len(rest.encode()) > budget
        path = self._source.path
        if path is None or may_show(path):
            for piece in self._ranked(may_show):
                opening = piece.opening
                new = [opening, piece] if opening and opening not in chosen else [piece]
                if (size := sum(len(one.text.encode()) + 2 for one in new)) <= budget:
                    chosen += new
                    budget -= size
        texts = [piece.text for piece in sorted(chosen, key=lambda piece: piece.place)]
        following = [*texts[1:], "\n"]
        return "".join(
            text + ("\n\n" if "\n" in text + after else "\n")
            for text, after in zip(texts, following, strict=False)
        )

    def _ranked(self, may_show: Callable[[Path], bool]) -> list[_Piece]:
        pieces = list(self._pieces(may_show))
        if not self._is_large:
            return sorted(pieces, key=lambda piece: piece.rank)
        parsed = self._parsed
        relevance = Relevance(self._outline, parsed.target, parsed.head)
        if call := call_site(self._source, parsed.target, parsed.header, may_show):
            place = (0, len(self._source.text) + 1)
            pieces.append(_Piece((0, 0), place, commented(f"Used as in:\n{call}")))

        def rank(piece: _Piece) -> tuple[int, float]:
            if not piece.names and piece.rank[0] <= 1:
                return piece.rank
            chances = [relevance.of(name, piece.kind == "import") for name in piece.names]
            worth = _WORTH[piece.kind] * sum(chances) if chances else _WORTH_OF_A_TEST
            return 2, -(worth + _LEAST_WORTH / (1 + piece.rank[1])) / (
                _LEAST_SIZE + len(piece.text)
            )

        return sorted(pieces, key=rank)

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
        for order, (path, code) in enumerate(self._parsed.tests.shortest[:_MOST_TESTS]):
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
            is_state = name in _STATE
            rank = 1 if is_state else 2 if name in self._mentioned else 4
            text = self._shown(self._outline, node, is_state)
            distance, names = abs(node.start_byte - self._start), () if is_state else (name,)
            yield _Piece((rank, distance), (depth, node.start_byte), text, names)

    def _top_level(self, file: Outline, order: int, near: set[str]) -> Iterator[_Piece]:
        here = self._start if file is self._outline else len(file.text)
        by_distance = sorted(file.statements, key=lambda s: abs(s.span.start - here))
        for closeness, statement in enumerate(by_distance):
            node, names = statement.node, statement.names
            if (file is self._outline and self._holds_target(node)) or self._is_stub(file, node):
                continue
            is_plain = undecorated(node).type in (*_DEFINITIONS, "expression_statement")
            if statement.is_import:
                rank = 1 if near.intersection(names) else 3
            elif near.intersection(names):
                rank = 2
            elif names and ((is_plain and closeness < _NEAREST) or self._is_large):
                rank = 5
            else:
                continue
            place = (order if statement.is_import else order + 1, statement.span.start)
            if self._is_base(file, node):
                yield from self._inherited(file, node, place, str)
            else:
                kind: Literal["import", "definition"] = (
                    "import" if statement.is_import else "definition"
                )
                yield _Piece((rank, closeness), place, self._shown(file, node), names, kind)

    def _imported(self, near: set[str], may_show: Callable[[Path], bool]) -> Iterator[_Piece]:
        """Definitions from other files of the project, as comments: they are not in this one."""
        for number, (path, file, statement) in enumerate(imported_definitions(self._source, near)):
            if may_show(path) and self._is_base(file, statement.node):
                place = (0, -(number + 2) * LARGEST_FILE + statement.span.start)
                yield from self._inherited(file, statement.node, place, commented)
            elif may_show(path):
                text = self._shown(file, statement.node)
                yield _Piece((2, len(text)), (0, -1), commented(text), statement.names, "elsewhere")

    def _is_base(self, file: Outline, node: Node) -> bool:
        """Of the function's class, in a module so large that its members must compete."""
        bases = " ".join(map(self._outline.bases_of, self._definition.ancestors[-1:]))
        is_class = (inner := undecorated(node)).type == "class_definition"
        return self._is_large and is_class and file.name_of(inner) in words_in(bases)

    def _inherited(
        self, file: Outline, base: Node, place: tuple[int, int], spell: Callable[[str], str]
    ) -> Iterator[_Piece]:
        inner = undecorated(base)
        opening = _Piece((5, 0), place, spell(_opening(file, inner)))
        block = field(inner, "body")
        for node in code_in(block)[bool(docstring_of(block)) :]:
            names = tuple(file.bound_names(node))
            if names and not self._is_stub(file, node):
                at = (place[0], place[1] + node.start_byte - base.start_byte)
                yield _Piece(
                    (5, _NEAREST), at, spell(self._shown(file, node)), names, opening=opening
                )

    def _shown(self, file: Outline, node: Node, is_state: bool = False) -> str:
        whole = 3 * _LONGEST_WHOLE if is_state else None
        if self._is_large and undecorated(node).type == "function_definition":
            return _brief(file, undecorated(node), is_state)
        return _abridged(file, node, whole)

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


def _brief(file: Outline, function: Node, is_state: bool) -> str:
    """Without the rest of its docstring. Of a long constructor, what it sets."""
    block = field(function, "body")
    docstring, opening = docstring_of(block), _opening(file, function)
    body = file.text[
        docstring.end_byte if docstring else signature_of(function).end : function.end_byte
    ]
    if len(opening + body) <= _LONGEST_WHOLE:
        return opening + body
    settings = (file.source_of(node) for node in code_in(block) if is_state)
    margin = indentation(file.text[line_start(file.text, block.start_byte) : block.start_byte])
    return opening + "".join(f"\n{margin}{one}" for one in settings if _SETTING.fullmatch(one))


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
