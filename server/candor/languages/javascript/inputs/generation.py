"""Calls of a function: from its types, and by varying known calls."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

from tree_sitter import Node

from candor.core.errors import CannotRunError
from candor.core.text import Edit, apply_edits
from candor.languages import variants
from candor.languages.javascript.inputs.values import Code, literals_in, spell
from candor.languages.javascript.syntax.header import Header, Parameter, read_parameters
from candor.languages.javascript.syntax.outline import Outline
from candor.languages.javascript.syntax.parsing import Tree, code_in

_DEEPEST, _DEEPEST_PART = 6, 100
# Parts of one call from `_DEEPEST` down: enough to leave collections empty, and too many.
_ENOUGH_DEEP_PARTS, _MOST_DEEP_PARTS = 300, 1000
_TEXTS = ("", "a", "abc", "Hello world", "a b  c", "AbC", "a,b", "42", " x ", "aab", "héllo")
_NUMBERS = (0, 1, 2, 3, 4, 5, 7, 10, 12, -1, -3)
_BY_NAME = {
    r"(?:n|k|i|x|y|a|b|num|number|count|size|index|min|max|lo|hi)\d?": "number",
    r"(?:s|str|string|text|name|word|line|key)\d?": "string",
    r"(?:xs|arr|array|list|nums|numbers|items|values)\d?": "number[]",
}


def varied(source: str, change: Callable[[Any], Iterable[Any]]) -> Iterator[str]:
    """The call with each of its literals changed, one at a time."""
    for span, value in literals_in(source):
        yield from (apply_edits(source, [Edit(span, spell(other))]) for other in change(value))


def random_variant(source: str, random: Random) -> str:
    return random.choice([*varied(source, lambda one: [variants.changed(one, random)])] or [source])


def distant_variant(source: str, random: Random) -> str:
    literals = literals_in(source)
    return apply_edits(
        source, [Edit(at, spell(variants.distant(one, random))) for at, one in literals]
    )


def values_of(source: str) -> list[Any]:
    return [value for _, value in literals_in(source)]


def generate_calls(outline: Outline, header: Header, seeds: list[str], seed: int) -> list[str]:
    random = Random(seed)
    typed, maker = [], _Maker(outline, random, may_guess=not seeds)
    try:
        typed = [maker.call(header) for _ in range(variants.MOST_INPUTS)]
    except CannotRunError:
        if not seeds:
            raise
    edges = [list(varied(source, variants.edges)) for source in seeds[:3]]
    others = [
        random_variant(random.choice(seeds), random) for _ in range(variants.MOST_INPUTS) if seeds
    ]
    return list(
        dict.fromkeys(variants.interleaved([seeds, variants.interleaved(edges), typed, others]))
    )


class _Maker:
    def __init__(self, outline: Outline, random: Random, may_guess: bool) -> None:
        self._outline, self._random, self._may_guess = outline, random, may_guess
        self._deep_parts = 0

    def call(self, header: Header) -> str:
        self._deep_parts = 0
        inside = f"({self._arguments(header.parameters, 0)})"
        if header.name == "constructor":
            return f"new {header.owner}{inside}"
        if not header.owner:
            return header.name + inside
        receiver = header.owner if header.is_static else spell(self._named(header.owner, [], 0))
        return f"{receiver}.{header.name}{inside * (not header.is_getter)}"

    def _arguments(self, parameters: Sequence[Parameter], depth: int) -> str:
        values = []
        for parameter in parameters:
            name = "".join(parameter.names)
            guesses = (kind for names, kind in _BY_NAME.items() if re.fullmatch(names, name))
            kind = parameter.type or next(guesses, "") * self._may_guess
            if parameter.is_optional and (not kind or self._random.random() < 0.5):
                break
            tree = Tree(f"type T = {kind}")
            if tree.root.has_error:
                raise _no_way(f"the argument {name}")
            values.append(spell(self._value(tree, code_in(code_in(tree.root)[0])[-1], depth)))
        return ", ".join(values)

    def _value(self, tree: Tree, node: Node, depth: int) -> Any:
        parts, random = code_in(node), self._random

        def maker(part: Node) -> Callable[[], Any]:
            return lambda: self._value(tree, part, depth + 1)

        self._deep_parts += depth >= _DEEPEST
        if depth > _DEEPEST_PART or self._deep_parts > _MOST_DEEP_PARTS:
            raise _no_way("a value of a type nested so deeply")
        match node.type:
            case "array_type":
                return self._named("Array", [maker(parts[0])], depth)
            case "generic_type":
                return self._named(tree.of(parts[0]), list(map(maker, code_in(parts[1]))), depth)
            case "union_type":
                return maker(random.choice(parts))()
            case "parenthesized_type" | "readonly_type" | "type_annotation" | "optional_type":
                return maker(parts[0])()
            case "tuple_type":
                return [maker(part)() for part in parts]
            case "literal_type":
                return Code(tree.of(node))
            case "function_type":
                return Code(
                    "(x) => true" if tree.field(node, "return_type") == "boolean" else "(x) => x"
                )
            case "object_type" | "interface_body":
                return self._fields(tree, parts, depth)
        return self._named(tree.of(node), [], depth)

    def _fields(self, tree: Tree, members: list[Node], depth: int) -> dict[str, Any]:
        fields = {}
        for member in members:
            kind, is_optional = (
                member.child_by_field_name("type"),
                "?" in (c.type for c in member.children),
            )
            if kind and not (is_optional and (depth > _DEEPEST or self._random.random() < 0.5)):
                key = (
                    tree.field(member, "name").strip("'\"")
                    if member.type == "property_signature"
                    else "a"
                )
                fields[key] = self._value(tree, kind, depth + 1)
        return fields

    def _named(self, name: str, inner: list[Callable[[], Any]], depth: int) -> Any:
        random = self._random
        size = range(random.choice([0, 1, 2, 3, 3, 4, 5]) if depth < _DEEPEST else 0)
        if self._deep_parts > _ENOUGH_DEEP_PARTS:
            size = size[:0]
        if declared := next(iter(self._outline.binders.get(name, ())), None):
            return self._declared(
                name, declared.child_by_field_name("declaration") or declared, depth + 1
            )
        if name.lower() in ("number", "any", "unknown") or re.fullmatch("[A-Z]", name):
            return random.choice(_NUMBERS)
        if name.lower() in ("string", "boolean"):
            return random.choice(_TEXTS if name.lower() == "string" else (True, False))
        if name in ("Array", "ReadonlyArray", "Iterable", "Set") and inner:
            items = [inner[0]() for _ in size]
            return Code(f"new Set({spell(items)})") if name == "Set" else items
        if name in ("Record", "Object", "Map") and len(inner) == 2:
            pairs = [[make() for make in inner] for _ in size]
            keyed = {
                key if isinstance(key, str) else spell(key).strip("'\""): item
                for key, item in pairs
            }
            return Code(f"new Map({spell(pairs)})") if name == "Map" else keyed
        if name in ("Readonly", "Partial", "Required") and inner:
            return inner[0]()
        if name in ("bigint", "Date"):
            number = random.choice(_NUMBERS)
            return Code(
                f"{number}n" if name == "bigint" else f"new Date(Date.UTC(2024, {number}, 15))"
            )
        raise _no_way(f"a value of {name}")

    def _declared(self, name: str, node: Node, depth: int) -> Any:
        tree = self._outline.tree
        body = node.child_by_field_name("body") or node.child_by_field_name("value")
        if body and node.type == "enum_declaration" and code_in(body):
            member = self._random.choice(code_in(body))
            return Code(f"{name}.{tree.field(member, 'name') or tree.of(member)}")
        if body and node.type == "class_declaration" and depth < _DEEPEST:
            makers = (n for n in code_in(body) if tree.field(n, "name") == "constructor")
            parameters = next(
                (read_parameters(tree, n, tree.of(n.prev_sibling)) for n in makers), ()
            )
            return Code(f"new {name}({self._arguments(parameters, depth)})")
        if body and node.type in ("interface_declaration", "type_alias_declaration"):
            clauses = (part for part in node.named_children if part.type == "extends_type_clause")
            bases = [
                self._value(tree, base, depth) for clause in clauses for base in code_in(clause)
            ]
            own = self._value(tree, body, depth)
            return {k: v for part in (*bases, own) for k, v in part.items()} if bases else own
        raise _no_way(f"a value of {name}")


def _no_way(what: str) -> CannotRunError:
    return CannotRunError(
        f"there is no known way to build {what}; add an example that calls the function"
    )
