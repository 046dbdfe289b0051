"""Python's calls as plain values, and back."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, batched
from typing import Any

from candor.languages.inputs.values import Code, Made, is_plain, parts_of
from candor.languages.python.syntax.snippets import parse_indented, try_parse

# The names of sample files, which a probe writes first and so must not change.
OWN_FILE = "candor_"
_DEEPEST = 60
_OPAQUE = (ast.Lambda, ast.JoinedStr, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def read(source: str) -> Any:
    tree = try_parse(source)
    if tree is None:
        raise SyntaxError(source)
    reader = _Reader(source)
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        return reader.value(tree.body[0].value, 0)
    return reader.around(tree, 0)


def spell(value: Any) -> str:
    if isinstance(value, Made):
        return value.spelled(spell)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell(key)}: {spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | set) and value:
        inside = ", ".join(map(spell, parts_of(value)))
        if isinstance(value, tuple):
            return f"({inside}{',' * (len(value) == 1)})"
        return f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}"
    return value.text if isinstance(value, Code) else repr(value)


def constants(code: str) -> Iterator[object]:
    pending: list[ast.AST] = list(filter(None, [parse_indented(code)]))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant) and type(node.value) in (str, int, float):
            yield node.value
        elif not isinstance(node, ast.Raise):
            pending += list(ast.iter_child_nodes(node))[::-1]


class _Reader:
    def __init__(self, source: str) -> None:
        self._bytes = source.encode("utf-8", "replace")
        self._lines = [0, *accumulate(map(len, self._bytes.splitlines(keepends=True)))]

    def _span(self, node: Any) -> tuple[int, int]:
        if isinstance(node, ast.Module):
            return 0, len(self._bytes)
        start, end = self._lines[node.lineno - 1], self._lines[node.end_lineno - 1]
        return start + node.col_offset, end + node.end_col_offset

    def _code(self, node: ast.AST) -> Code:
        return Code(self._bytes[slice(*self._span(node))].decode())

    def value(self, node: ast.expr, depth: int) -> Any:
        if depth > _DEEPEST or isinstance(node, (*_OPAQUE, ast.Starred)):
            return self._code(node)
        with suppress(ValueError, TypeError):
            return self._literal(node, depth + 1)
        match node:
            case ast.Call() | ast.Attribute(ast.Call()):
                return self._call(node, depth)
        made = self.around(node, depth)
        return made if made.values else self._code(node)

    def _literal(self, node: ast.expr, depth: int) -> Any:
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                kind = {ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)]
                return kind(self.value(item, depth) for item in items)
            case ast.Dict(keys, items) if all(keys):
                pairs = zip(filter(None, keys), items, strict=True)
                return {self.value(key, depth): self.value(item, depth) for key, item in pairs}
            case ast.Constant(str(text)) if text.startswith(OWN_FILE):
                return self._code(node)
            case ast.Constant() | ast.UnaryOp() | ast.Call(ast.Name("set"), []):
                value = ast.literal_eval(node)
                return value if is_plain(value) or value == set() else self._code(node)
        raise ValueError(node)

    def _call(self, node: ast.Call | ast.Attribute, depth: int) -> Made:
        callee = node.func if isinstance(node, ast.Call) else node
        label = getattr(callee, "id", None) or getattr(callee, "attr", "")
        on = callee.value if isinstance(callee, ast.Attribute) else callee
        holes: list[tuple[str, ast.expr]] = [("self", on)] * isinstance(on, ast.Call)
        if isinstance(node, ast.Call):
            holes += [("", part) for part in node.args[:: 2 if label == "setattr" else 1]]
            holes += [(keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg]
        return self._made(label, node, holes, depth)

    def around(self, node: ast.AST, depth: int) -> Made:
        """Its outermost calls, and what it assigns."""
        holes: list[tuple[str, ast.expr]] = []
        pending = list(ast.iter_child_nodes(node))
        while pending:
            part = pending.pop()
            if isinstance(part, ast.Assign):
                target = part.targets[0]
                holes.append((getattr(target, "id", "") or getattr(target, "attr", ""), part.value))
            elif isinstance(part, ast.Call):
                holes.append(("", part))
            elif not isinstance(part, (*_OPAQUE, ast.FunctionDef, ast.ClassDef)):
                pending += ast.iter_child_nodes(part)
        return self._made("", node, holes, depth)

    def _made(
        self, label: str, node: ast.AST, holes: list[tuple[str, ast.expr]], depth: int
    ) -> Made:
        holes.sort(key=lambda hole: self._span(hole[1]))
        start, end = self._span(node)
        cuts = [start, *(cut for _, part in holes for cut in self._span(part)), end]
        return Made(
            label,
            tuple(self._bytes[a:b].decode() for a, b in batched(cuts, 2, strict=True)),
            tuple(self.value(part, depth + 1) for _, part in holes),
            tuple(keyword for keyword, _ in holes),
        )
