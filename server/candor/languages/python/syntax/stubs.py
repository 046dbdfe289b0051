"""Tell a function that waits for a body from one that is empty on purpose."""

import re
from typing import NamedTuple

from tree_sitter import Node

from candor.core.target import State
from candor.languages.python.syntax.parsing import span_of

PLACEHOLDER = re.compile(r"pass|\.\.\.|raise\s+NotImplemented(?:Error)?\s*(?:\(.*\))?", re.DOTALL)
_DECLARING = re.compile(r"@[\w.]*\b(?:abstract\w*|overload)\b")
_HOOK_NAME = re.compile(
    r"_*(?:(?:on|before|after|pre|post)_\w+|\w*hook|no_?op|set_?up\w*|tear_?down\w*)", re.IGNORECASE
)
_BASE_NAME = re.compile(r"^_?(?:Abstract|Base)[A-Z]|[a-z](?:Base|Mixin|Interface)$")
_SAYS_EMPTY = re.compile(
    r"\bno-?op\b|\bintentionally\b|\bdeliberately\b|^\W*(?:do|does) nothing\b"
    r"|\bnothing by default\b|\bdefault(?: implementation)?,? does nothing\b|\bhook\b"
    r"|\bextension point\b|\b(?:may|can) (?:be )?overrid|\boverride (?:this|it|me)\b",
    re.IGNORECASE,
)
_SAYS_OVERRIDE = re.compile(r"\bsub-?class|\boverrid|\bderived class|\babstract\b", re.IGNORECASE)


class Surroundings(NamedTuple):
    name: str
    decorators: str
    returns: str
    docstring: str
    body: str
    # None unless it is a method.
    bases: str | None
    owner: str
    overridden: bool


def is_placeholder(statement: Node, text: str) -> bool:
    simple = statement.type in ("pass_statement", "expression_statement", "raise_statement")
    return simple and bool(PLACEHOLDER.fullmatch(text, *span_of(statement)))


def classify(function: Surroundings) -> State:
    """For a function with no real body."""
    is_method = function.bases is not None
    if _DECLARING.search(function.decorators) or re.search(r"\bProtocol\b", function.bases or ""):
        return "declaration"
    words = function.docstring + function.body
    if is_method and (function.overridden or _SAYS_OVERRIDE.search(words)):
        return "hook"
    if "NotImplemented" in function.body and _BASE_NAME.search(function.owner):
        return "hook"
    if "NotImplemented" in function.body or function.returns not in ("", "None"):
        return "stub"
    if ">>>" in function.docstring:
        return "stub"
    if _SAYS_EMPTY.search(function.docstring) or _SAYS_EMPTY.search(function.body):
        return "hook"
    undocumented_pass = not function.docstring and function.body.strip() == "pass"
    if is_method and undocumented_pass and (function.returns or function.name.startswith("__")):
        return "hook"
    is_named_hook = _HOOK_NAME.fullmatch(function.name) and (is_method or not function.docstring)
    return "hook" if is_named_hook else "stub"
