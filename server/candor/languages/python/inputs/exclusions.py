"""The precondition that rules a call out."""

import ast
from collections.abc import Sequence
from typing import Any

from candor.languages.python.spec.examples import is_direct_call
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import parse_expression


def precondition_against(source: str, header: Header, valid: Sequence[str]) -> str | None:
    """A bound, if the call has one boundary value that no `valid` call has; else that very call."""
    arguments = _literal_arguments(source, header)
    if not arguments:
        return None
    known = [_literal_arguments(call, header) for call in valid]
    bounds = [
        (name, bound)
        for name, value in arguments.items()
        if (bound := _bound(value)) and all(_bound(seen.get(name)) != bound for seen in known)
    ]
    if len(bounds) == 1:
        return bounds[0][1].format(bounds[0][0])
    return " or ".join(f"{name} != {value!r}" for name, value in arguments.items())


def _bound(value: Any) -> str:
    if type(value) in (int, float) and value <= 0:
        return "{} >= 0" if value else "{} != 0"
    return "len({}) > 0" if hasattr(value, "__len__") and not value else ""


def _literal_arguments(source: str, header: Header) -> dict[str, Any]:
    call = parse_expression(source)
    is_plain = header.binding in ("function", "static", "class")
    if not (isinstance(call, ast.Call) and is_direct_call(call, header.name) and is_plain):
        return {}
    if any(parameter.stars for parameter in header.parameters):
        return {}
    names = [parameter.name for parameter in header.passed]
    nodes = dict(zip(names, call.args, strict=False)) | {
        k.arg or "": k.value for k in call.keywords
    }
    try:
        return {name: ast.literal_eval(node) for name, node in nodes.items()}
    except ValueError, TypeError:
        return {}
