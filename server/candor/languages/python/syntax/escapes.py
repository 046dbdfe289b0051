"""Spell out the hidden characters in a model's code, without changing what it means."""

import ast
import re

from candor.core.text import HIDDEN, escape_hidden
from candor.languages.python.syntax.parsing import STRING
from candor.languages.python.syntax.snippets import is_same_code, parse_expression, parse_indented

_PIECE = re.compile(
    rf"(?P<comment>#.*)|(?P<string>(?:\b[rRbBuUfFtT]{{1,2}})?(?:{STRING}))"
    r"|(?P<margin>^[ \t\f]*\f)|\f",
    re.MULTILINE,
)


def spelled_out(code: str) -> str:
    """Any that cannot be spelled out stay, for the caller to reject."""
    if not HIDDEN.search(code):
        return code
    visible = _PIECE.sub(_spelled, code)
    return visible if not parse_indented(code) or is_same_code(code, visible) else code


def string_spans(code: str) -> list[tuple[int, int]]:
    return [piece.span() for piece in _PIECE.finditer(code) if piece["string"]]


def _spelled(piece: re.Match[str]) -> str:
    text = piece[0]
    if piece["comment"]:
        return escape_hidden(text)
    if not piece["string"]:
        # A form feed starts the count of indentation afresh.
        return "" if piece["margin"] else " "
    if not HIDDEN.search(text) or (literal := parse_expression(text)) is None:
        return text
    if is_same_code(f"({text})", f"({escape_hidden(text)})"):
        return escape_hidden(text)
    try:
        return ast.unparse(literal)
    except ValueError:
        return text
