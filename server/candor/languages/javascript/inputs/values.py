"""JavaScript's literals as plain values and back, so that inputs can be varied like any others."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched
from typing import Any

from tree_sitter import Node

from candor.core.text import Span
from candor.core.value import Node as Tagged
from candor.core.value import Value
from candor.languages.inputs.values import Code, Made, is_plain
from candor.languages.javascript.syntax.parsing import FUNCTIONS, Tree, code_in, span_of

_WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False}
_CALLS = ("call_expression", "new_expression")
_DEEPEST = 60
_NAME = re.compile(r"[A-Za-z]\w*")


def spell(value: Any) -> str:
    if isinstance(value, Code):
        return value.text
    if isinstance(value, Made):
        return value.spelled(spell)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, dict):
        return _object([(str(key), spell(item)) for key, item in value.items()])
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    is_plain = not isinstance(value, str) or value.isprintable()
    # It may end up inside a comment.
    return json.dumps(value, ensure_ascii=not is_plain).replace("*/", "*\\/")


def _object(pairs: list[tuple[str, str]]) -> str:
    fields = (f"{key if _NAME.fullmatch(key) else spell(key)}: {item}" for key, item in pairs)
    return f"{{ {', '.join(fields)} }}" if pairs else "{}"


def show(value: Value) -> str:
    """What the guest reported, as an expression."""
    if not isinstance(value, Tagged):
        return "undefined" if value is None else spell(value)
    tag, label, children = value
    if tag in ("text", "opaque"):
        return label
    if tag == "generator" and len(children) == 2:
        return f"(function* () {{ yield* {show(children[0])}; return {show(children[1])}; }})()"
    if tag == "map":
        pairs = (
            pair.children for pair in children if isinstance(pair, Tagged) and pair.tag == "pair"
        )
        return _object([(str(key), show(item)) for key, item in pairs])
    items = f"[{', '.join(map(show, children))}]"
    return {"set": f"new Set({items})", "parts": f"new Map({items})"}.get(tag, items)


def read(source: str) -> Any:
    tree = Tree(source)
    if tree.root.has_error:
        raise SyntaxError(source)
    whole = _around(tree, tree.root, Span(0, len(source)), 0)
    return whole.values[0] if whole.pieces in (("", ""), ("", ";")) else whole


def read_value(tree: Tree, node: Node, depth: int = 0) -> Any:
    text, parts = tree.of(node), code_in(node)
    if depth > _DEEPEST or node.type in FUNCTIONS:
        return Code(text)
    if node.type == "array":
        return [read_value(tree, item, depth + 1) for item in parts]
    if node.type == "object" and all(_is_plain_pair(pair) for pair in parts):
        pairs = ((tree.field(pair, "key"), code_in(pair)[-1]) for pair in parts)
        return {key.strip("'\""): read_value(tree, item, depth + 1) for key, item in pairs}
    if text in _WORDS:
        return _WORDS[text]
    if node.type in ("number", "string", "unary_expression"):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="error"):
            return value if is_plain(value := ast.literal_eval(text)) else Code(text)
    if node.type in _CALLS or (node.type == "member_expression" and parts[0].type in _CALLS):
        return _call(tree, node, depth)
    made = _around(tree, node, span_of(node), depth)
    return made if made.values else Code(text)


def _is_plain_pair(node: Node) -> bool:
    return node.type == "pair" and code_in(node)[0].type != "computed_property_name"


def _call(tree: Tree, node: Node, depth: int) -> Made:
    callee = code_in(node)[0] if node.type in _CALLS else node
    listed, on = node.child_by_field_name("arguments"), callee.child_by_field_name("object")
    holes = [("self", on)] if on and on.type in _CALLS else []
    holes += [("", part) for part in code_in(listed)] if listed else []
    return _made(tree, tree.of(callee).rpartition(".")[2], span_of(node), holes, depth)


def _around(tree: Tree, node: Node, span: Span, depth: int) -> Made:
    """Its outermost calls, and what it assigns."""
    holes, pending = [], code_in(node)[::-1]
    while pending:
        part = pending.pop()
        if part.type == "variable_declarator" and (value := part.child_by_field_name("value")):
            holes.append((tree.field(part, "name"), value))
        elif part.type in _CALLS:
            holes.append(("", part))
        elif part.type not in FUNCTIONS:
            pending += code_in(part)[::-1]
    return _made(tree, "", span, holes, depth)


def _made(tree: Tree, label: str, span: Span, holes: list[tuple[str, Node]], depth: int) -> Made:
    cuts = [span.start, *(end for _, node in holes for end in span_of(node)), span.end]
    return Made(
        label,
        tuple(tree.text[start:end] for start, end in batched(cuts, 2, strict=True)),
        tuple(read_value(tree, node, depth + 1) for _, node in holes),
        tuple(keyword for keyword, _ in holes),
    )


def constants(code: str) -> Iterator[object]:
    tree = Tree(f"async function* _() {{\n{code}\n}}")
    pending = [tree.root]
    while pending:
        node = pending.pop()
        if node.type in ("number", "string"):
            yield read_value(tree, node)
        elif node.type != "throw_statement":
            pending += node.named_children[::-1]
