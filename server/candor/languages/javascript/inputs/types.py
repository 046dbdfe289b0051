"""Read TypeScript's types, and a module's constants, for building inputs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tree_sitter import Node

from candor.languages.inputs.hints import ANY, TOO_DEEP, Entry, Field, Hint, Kind, wrapping
from candor.languages.inputs.values import Code
from candor.languages.javascript.inputs.values import read_value
from candor.languages.javascript.syntax.header import Header, Parameter, read_parameters
from candor.languages.javascript.syntax.outline import Outline
from candor.languages.javascript.syntax.parsing import Tree, code_in, parse_expression
from candor.languages.javascript.workspace.declarations import Declared, Scope, declaration_of
from candor.languages.javascript.workspace.resolver import Resolver

_DEEPEST, _DEEPEST_RECURSION, _LONGEST_CONSTANT = 100, 2, 2000
_CLASSES = ("class_declaration", "abstract_class_declaration")
_MOST_DECLARED = 1000
_TYPES = ("class_declaration", "interface_declaration", "type_alias_declaration")
_PLAIN: dict[str, Kind] = {"number": "number", "string": "str", "boolean": "bool"}
_YIELDING = ("Generator", "IterableIterator", "AsyncGenerator", "AsyncIterable")
_SAMPLES = {
    "bigint": ("1n", "0n", "2n", "12n", "-3n"),
    "Date": tuple(f'new Date("{day}")' for day in ("2024-01-15", "2024-02-29", "2023-12-31")),
    "Error": ('new Error("failed")', 'new TypeError("not a number")', 'new Error("")'),
    "RegExp": ("/a/", r"/^\d+$/", "/[a-z]+/gi"),
    "URL": ('new URL("https://example.com/a?b=1")', 'new URL("http://example.org:8080")'),
    "Uint8Array": tuple(f"new Uint8Array({items})" for items in ([104, 105], [0, 255, 7], [])),
}


def entry_of(types: Types, header: Header) -> Entry:
    def spell(receiver: str, inside: str) -> str:
        if header.name == "constructor":
            return f"new {header.owner}({inside})"
        on = f"{receiver or header.owner}." * bool(header.owner)
        return on + header.name + f"({inside})" * (not header.is_getter)

    has_receiver = header.owner and not header.is_static and header.name != "constructor"
    receiver = types.named(header.owner, [], 0) if has_receiver else None
    return Entry(header.spelled, types.fields(header.parameters, 0), spell, receiver)


def named_literals(outline: Outline) -> dict[str, Any]:
    found = {}
    for statement in outline.statements:
        for part in code_in(statement.child_by_field_name("declaration") or statement):
            value = (
                part.child_by_field_name("value") if part.type == "variable_declarator" else None
            )
            if value and value.end_byte - value.start_byte < _LONGEST_CONSTANT:
                bare = code_in(value)[0] if value.type == "as_expression" else value
                found[outline.tree.field(part, "name")] = read_value(outline.tree, bare)
    return found


def _expression(text: str) -> Any:
    parsed = parse_expression(text)
    return read_value(*parsed) if parsed else Code(text)


class Types:
    """Those of a module, and of the project's modules from which it imports them."""

    def __init__(self, outline: Outline, resolver: Resolver) -> None:
        self._resolver = resolver
        self._home = self._scope = Scope(resolver.workspace.source.path, outline)
        self._declared: dict[tuple[Path | None, str, tuple[Hint, ...]], Hint] = {}
        self._open: list[tuple[Path | None, str]] = []
        # The type parameters of the declaration that is being read.
        self._bound: dict[str, Hint] = {}
        self._imported: dict[str, None] = {}
        # The classes and enums of other modules that the hints so far name.
        self.offered: dict[str, Path] = {}

    @property
    def text(self) -> str:
        """The module's own declarations, and the imported ones that were read so far."""
        outline = self._home.outline
        nodes = (node.child_by_field_name("declaration") or node for node in outline.statements)
        own = (outline.tree.of(node) for node in nodes if node.type in _TYPES)
        return "\n".join([*own, *self._imported])

    def bind(self, generic: Node | None, given: Sequence[Hint] = (), depth: int = 0) -> None:
        """A type parameter that is not `given` stands for its bound, or else its default."""
        tree = self._scope.outline.tree
        listed = generic and generic.child_by_field_name("type_parameters")
        for at, node in enumerate(code_in(listed) if listed else ()):
            name = tree.field(node, "name")
            self._bound[name] = given[at] if at < len(given) else ANY
            limit = node.child_by_field_name("constraint") or node.child_by_field_name("value")
            if limit and at >= len(given):
                hint = self._hint(tree, code_in(limit)[0], depth)
                self._bound[name] = ANY if hint.kind == "unknown" and len(name) == 1 else hint

    def fields(self, parameters: Sequence[Parameter], depth: int) -> tuple[Field, ...]:
        fields = []
        for parameter in parameters:
            tree = Tree(f"type T = {parameter.type}")
            hint = ANY if not parameter.type else Hint("unknown", opening=parameter.type)
            if not tree.root.has_error:
                hint = self._hint(tree, code_in(code_in(tree.root)[0])[-1], depth)
            name, default = "_".join(parameter.names), _expression(parameter.default)
            literal = () if isinstance(default, Code) else (default,)
            passed = "rest" if parameter.is_rest else "position"
            fields.append(Field(name, hint, parameter.is_optional, passed, literal))  # type: ignore[arg-type]
        return tuple(fields)

    def _hint(self, tree: Tree, node: Node, depth: int) -> Hint:
        def inner(nodes: Sequence[Node]) -> list[Hint]:
            return [self._hint(tree, part, depth + 1) for part in nodes]

        parts = code_in(node)
        if depth > _DEEPEST:
            return TOO_DEEP
        match node.type:
            case "array_type":
                return self.named("Array", inner(parts[:1]), depth)
            case "generic_type":
                return self.named(tree.of(parts[0]), inner(code_in(parts[1])), depth)
            case "union_type":
                return _union(inner(parts))
            case "intersection_type":
                return _intersection(inner(parts))
            case "parenthesized_type" | "readonly_type" | "type_annotation" | "optional_type":
                return inner(parts[:1])[0]
            case "required_parameter":
                return inner(parts[-1:])[0]
            case "tuple_type":
                return Hint("row", tuple(inner(parts)), opening="[")
            case "literal_type":
                return Hint("choice", options=(_expression(tree.of(node)),))
            case "function_type":
                is_test = tree.field(node, "return_type") == "boolean"
                return Hint("sample", options=(Code("(x) => true" if is_test else "(x) => x"),))
            case "object_type" | "interface_body":
                return self._record(tree, parts, depth)
        return self.named(tree.of(node), [], depth)

    def _record(self, tree: Tree, members: list[Node], depth: int) -> Hint:
        fields = []
        for member in members:
            if kind := member.child_by_field_name("type"):
                hint = self._hint(tree, kind, depth + 1)
                if member.type != "property_signature":
                    return Hint("dict", (Hint("str"), hint))
                is_optional = any(child.type == "?" for child in member.children)
                fields.append(Field(tree.field(member, "name").strip("'\""), hint, is_optional))
        return Hint("record", fields=tuple(fields))

    def named(self, name: str, inner: list[Hint], depth: int) -> Hint:
        if name in self._bound:
            return self._bound[name]
        if name.partition(".")[0] in self._scope.outline.binders:
            declared = declaration_of(self._resolver, self._scope, name)
            if declared:
                return self._own(declared, inner, depth)
            whole, _, member = name.rpartition(".")
            members = self.named(whole, [], depth).options if whole else ()
            own = tuple(o for o in members if isinstance(o, Code) and o.text.endswith(f".{member}"))
            return Hint("choice", options=own) if own else _unknown(name)
        if name in ("any", "unknown", "object") or re.fullmatch("[A-Z]", name):
            return ANY
        if name.lower() in _PLAIN:
            return Hint(_PLAIN[name.lower()])
        if name in _SAMPLES:
            return Hint("sample", options=tuple(map(_expression, _SAMPLES[name])))
        if name in ("Array", "ReadonlyArray", "Iterable", "Set") and inner:
            items = Hint("list", (inner[0],))
            return wrapping("new Set(", items) if name == "Set" else items
        if name in _YIELDING and inner:
            opening = f"({'async ' * name.startswith('Async')}function* () {{ yield* "
            return wrapping(opening, Hint("list", (inner[0],)), "; })()")
        if name in ("Promise", "PromiseLike") and inner:
            return wrapping("Promise.resolve(", inner[0])
        if name in ("Map", "ReadonlyMap") and len(inner) == 2:
            return wrapping("new Map(", Hint("list", (Hint("row", tuple(inner), opening="["),)))
        if name in ("Record", "Object") and len(inner) == 2:
            return Hint("dict", (inner[0] if inner[0].kind == "choice" else Hint("str"), inner[1]))
        if name == "Partial" and inner and inner[0].kind == "record":
            return Hint(
                "record", fields=tuple(f._replace(is_optional=True) for f in inner[0].fields)
            )
        if name in ("Pick", "Omit") and len(inner) == 2 and inner[0].kind == "record":
            kept = (f for f in inner[0].fields if (f.name in inner[1].options) == (name == "Pick"))
            return Hint("record", fields=tuple(kept))
        if name in ("Readonly", "Partial", "Required") and inner:
            return inner[0]
        return _unknown(name)

    def _own(self, declared: Declared, given: list[Hint], depth: int) -> Hint:
        scope, name = declared.scope, declared.name
        # A constant may share its name with a type.
        node = next((n for n in declared.nodes if n.type in _TYPES), declared.nodes[0])
        key = scope.path, name, tuple(given * bool(node.child_by_field_name("type_parameters")))
        if key in self._declared or self._open.count(key[:2]) >= _DEEPEST_RECURSION:
            return self._declared.get(key, TOO_DEEP)
        if len(self._declared) > _MOST_DECLARED:
            return TOO_DEEP
        if scope.path and scope.path != self._home.path:
            self._imported[scope.outline.tree.of(node)] = None
            if node.type in (*_CLASSES, "enum_declaration"):
                self.offered[name] = scope.path
        around, self._scope, self._bound = (self._scope, self._bound), scope, {}
        self._open.append(key[:2])
        self.bind(node, given, depth + 1)
        hint = self._declared[key] = self._declaration(name, node, depth + 1)
        self._open.pop()
        self._scope, self._bound = around
        return hint

    def _declaration(self, name: str, node: Node, depth: int) -> Hint:
        tree = self._scope.outline.tree
        body = node.child_by_field_name("body") or node.child_by_field_name("value")
        if body and node.type == "enum_declaration":
            members = (tree.field(member, "name") or tree.of(member) for member in code_in(body))
            return Hint("choice", options=tuple(Code(f"{name}.{member}") for member in members))
        if body and node.type in _CLASSES:
            makers = (n for n in code_in(body) if tree.field(n, "name") == "constructor")
            taken = next((read_parameters(tree, n, tree.of(n.prev_sibling)) for n in makers), None)
            fields = self._inherited(node, depth) if taken is None else self.fields(taken, depth)
            return Hint("made", fields=fields, opening=f"new {name}(")
        if body and node.type in ("interface_declaration", "type_alias_declaration"):
            clauses = (part for part in node.named_children if part.type == "extends_type_clause")
            bases = [self._hint(tree, base, depth) for c in clauses for base in code_in(c)]
            own = self._hint(tree, body, depth)
            inherited = tuple(field for part in (*bases, own) for field in part.fields)
            return Hint("record", fields=inherited) if bases else own
        return _unknown(name)

    def _inherited(self, node: Node, depth: int) -> tuple[Field, ...]:
        """What the constructor of a class's base takes."""
        tree = self._scope.outline.tree
        heritage = next((part for part in code_in(node) if part.type == "class_heritage"), None)
        clause = heritage and code_in(heritage)[0]
        if not clause or clause.type == "implements_clause":
            return ()
        base, listed = (
            clause.child_by_field_name("value") or clause,
            clause.child_by_field_name("type_arguments"),
        )
        given = [self._hint(tree, part, depth + 1) for part in code_in(listed)] if listed else []
        hint = self.named(tree.of(base), given, depth)
        return (Field("base", hint),) if hint is TOO_DEEP else hint.fields


def _unknown(name: str) -> Hint:
    return Hint("unknown", opening=f"a value of {name}")


def _intersection(hints: list[Hint]) -> Hint:
    """A plain type is often joined with a brand, which no value has."""
    if all(hint.kind == "record" for hint in hints):
        return Hint("record", fields=tuple({f.name: f for h in hints for f in h.fields}.values()))
    return next((hint for hint in hints if hint.kind not in ("record", "any")), hints[0])


def _union(hints: list[Hint]) -> Hint:
    members = [member for hint in hints for member in hint.members]
    options = tuple(o for member in members if member.kind == "choice" for o in member.options)
    others = [member for member in members if member.kind != "choice"]
    choice = Hint("choice", options=options)
    return Hint("union", (*others, *[choice] * bool(options))) if others else choice
