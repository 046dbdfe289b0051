"""JavaScript's literals as plain values and back, so that inputs can be varied like any others."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from candor.core.text import Span
from candor.core.value import Node as Tagged
from candor.core.value import Value
from candor.languages.javascript.syntax.parsing import Tree, code_in, span_of

_WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False}
_DEEPEST = 30
_NAME = re.compile(r"[A-Za-z]\w*")


@dataclass(frozen=True)
class Code:
    """An expression that is no literal."""

    text: str


def spell(value: Any) -> str:
    if isinstance(value, Code):
        return value.text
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


def literals_in(source: str) -> Iterator[tuple[Span, Any]]:
    """The outermost ones, in order."""
    tree = Tree(source)
    pending = [tree.root]
    while pending:
        node = pending.pop()
        with suppress(ValueError, SyntaxError):
            yield span_of(node), _literal(tree, node, 0)
            continue
        if node.type not in ("arrow_function", "function_expression", "template_string", "pair"):
            pending += node.named_children[::-1]


def _literal(tree: Tree, node: Node, depth: int) -> Any:
    text = tree.of(node)
    if depth > _DEEPEST:
        raise ValueError(text)
    if node.type == "array":
        return [_literal(tree, item, depth + 1) for item in code_in(node)]
    if node.type == "object" and all(pair.type == "pair" for pair in code_in(node)):
        pairs = ((tree.field(pair, "key"), code_in(pair)[-1]) for pair in code_in(node))
        return {key.strip("'\""): _literal(tree, item, depth + 1) for key, item in pairs}
    if text in _WORDS and not node.child_count:
        return _WORDS[text]
    if node.type in ("number", "string", "unary_expression"):
        return ast.literal_eval(text)
    raise ValueError(text)
