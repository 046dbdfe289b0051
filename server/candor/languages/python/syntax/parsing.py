"""Parse a file with tree-sitter so that a syntax error spoils only its own statement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from candor.core.text import Edit, Span, apply_edits, indentation, line_start

_PYTHON = Language(tree_sitter_python.language())

STRING = (
    r'"""(?:[^\\]|\\[\s\S])*?"""'
    r"|'''(?:[^\\]|\\[\s\S])*?'''"
    r'|"(?:[^"\\\n]|\\[\s\S])*"'
    r"|'(?:[^'\\\n]|\\[\s\S])*'"
)
_TOKEN = re.compile(rf"(?P<comment>#.*)|(?P<newline>\n)|\\\n|{STRING}|\w+|\S")
_STATEMENT_KEYWORD = re.compile(r"[ \t]*(?:async def|def|class|return|import|raise|while|try)\b")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_DEFINITION = re.compile(r"(?:async\s+def|def|class)\s")
_OPENS_BLOCK = re.compile(
    r"(?:async\s+)?(?:if|elif|else|for|while|with|try|except|finally|case)\b.*:", re.DOTALL
)
_LEADING = re.compile(r"([ \t]*)(\S?)")


@dataclass(frozen=True)
class Syntax:
    root: Node
    # Statements that do not parse; the tree has a placeholder of the same extent for each.
    broken: tuple[Span, ...]


class _Line(NamedTuple):
    span: Span
    indent: int


def parse(text: str) -> Syntax:
    # One ASCII letter for every other character makes tree-sitter's bytes our offsets.
    masked = re.sub(r"[^\x01-\x7f]", "z", text)
    root = _parse(masked)
    if not root.has_error:
        return Syntax(root, ())
    broken = tuple(_broken_statements(masked, list(_logical_lines(masked))))
    return Syntax(_parse(apply_edits(masked, _blanked(masked, broken))), broken)


def placeholders(text: str, broken: tuple[Span, ...]) -> list[Edit]:
    """For broken statements, and for empty blocks, which tree-sitter accepts and Python not."""
    lines = [*_logical_lines(text), _Line(Span(0, 0), 0)]
    colons = (
        line.span.end
        for line, following in pairwise(lines)
        if _OPENS_BLOCK.fullmatch(text, *line.span) and following.indent <= line.indent
    )
    empty = (Span(at, at) for at in colons if not any(span.holds(at) for span in broken))
    return _blanked(text, broken) + [Edit(span, " pass") for span in empty]


def _blanked(text: str, broken: tuple[Span, ...]) -> list[Edit]:
    def blank(statement: str) -> str:
        inside = re.sub(r".", " ", statement[1:-1])
        return f"({inside})" if len(statement) > 1 else "0"

    return [Edit(span, blank(span.of(text))) for span in broken]


def span_of(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def comments_in(code: str) -> list[Span]:
    return [Span(*token.span()) for token in _TOKEN.finditer(code) if token["comment"]]


def _parse(masked: str) -> Node:
    return Parser(_PYTHON).parse(masked.encode("ascii")).root_node


def _logical_lines(text: str) -> Iterator[_Line]:
    start, end, depth, indent = -1, 0, 0, 0
    for token in _TOKEN.finditer(text + "\n"):
        if token["newline"]:
            if start >= 0 and (depth <= 0 or _abandons_bracket(text, token.end(), indent)):
                yield _Line(Span(start, end), indent)
                start, depth = -1, 0
        elif not token["comment"] and token[0] != "\\\n":
            if start < 0:
                start, indent = token.start(), token.start() - line_start(text, token.start())
            end = token.end()
            depth += (token[0] in "([{") - (token[0] in ")]}")


def _abandons_bracket(text: str, next_line: int, indent: int) -> bool:
    if next_line >= len(text) or _STATEMENT_KEYWORD.match(text, next_line):
        return True
    leading = _LEADING.match(text, next_line)
    assert leading
    return len(leading[1]) <= indent and leading[2] not in ("", "#", ")", "]", "}")


def _broken_statements(text: str, lines: list[_Line]) -> Iterator[Span]:
    for block in _blocks(text, lines):
        whole = Span(block[0].span.start, block[-1].span.end)
        if _parses(text, whole):
            continue
        header = next((at for at, line in enumerate(block) if text[line.span.start] != "@"), 0)
        opening, body = block[header].span, block[header + 1 :]
        if (
            _DEFINITION.match(text, opening.start)
            and text[opening.end - 1] == ":"
            and _parses(text, Span(whole.start, opening.end), " pass")
        ):
            yield from _broken_statements(text, body)
        else:
            yield whole


def _blocks(text: str, lines: list[_Line]) -> list[list[_Line]]:
    blocks: list[list[_Line]] = []
    for line in lines:
        continues = blocks and (
            line.indent > blocks[-1][0].indent
            or _CLAUSE.match(text, line.span.start)
            or text[blocks[-1][-1].span.start] == "@"
        )
        if continues:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _parses(text: str, span: Span, ending: str = "") -> bool:
    code = text[line_start(text, span.start) : span.end] + ending + "\n"
    return not _parse("if 1:\n" * bool(indentation(code)) + code).has_error
