"""Spell out the hidden characters in a model's code, without changing what it means."""

import json
import re

from tree_sitter import Node

from candor.core.text import HIDDEN
from candor.languages.javascript.syntax.parsing import Dialect, Tree

# A backslash before one of them adds nothing to it, but another backslash may have taken it.
_ESCAPABLE = re.compile(rf"\\\\|\\?({HIDDEN.pattern})")
_LINE_ENDS = "\u2028\u2029"
_HOLDERS = ("string", "template_string", "regex", "comment", "template_substitution")


def escaped(text: str) -> str:
    """For the inside of a string or a comment."""
    return _ESCAPABLE.sub(_escape, text)


def spelled_out(code: str, dialect: Dialect) -> str:
    """Any that cannot be spelled out stay, for the caller to reject."""
    if not HIDDEN.search(code):
        return code
    tree = Tree(code, dialect)

    def spell(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        holder = tree.root.descendant_for_byte_range(*found.span(1))
        while holder and holder.type not in _HOLDERS:
            holder = holder.parent
        if holder is None or holder.type == "template_substitution":
            return " " if found[0] in "\f\v\ufeff" else found[0]
        ends_line = found[1] in _LINE_ENDS and holder.type == "comment"
        return found[0] if ends_line or _is_read_raw(holder) else _escape(found)

    return _ESCAPABLE.sub(spell, code)


def _escape(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    continues_line = found[1] in _LINE_ENDS and found[0] != found[1]
    return "" if continues_line else json.dumps(found[1])[1:-1].replace("\\b", "\\u0008")


def _is_read_raw(literal: Node) -> bool:
    """A template's tag, and JSX, see escapes as they are typed."""
    return (
        literal.parent is not None
        and literal.parent.type in ("call_expression", "jsx_attribute")
        and literal.type != "comment"
    )
