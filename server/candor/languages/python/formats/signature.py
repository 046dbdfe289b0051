"""What a parser's signature says of its input and its result."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from candor.formats.base import FormatError, View
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.syntax.header import Header, Parameter
from candor.languages.python.syntax.snippets import parse_expression, try_parse

_BINARY = re.compile(r"(?:bytes|bytearray|memoryview)(?: \| (?:bytes|bytearray|memoryview))*")
_RECORDS = re.compile(r"\b(?:dataclass|NamedTuple|TypedDict)\b")
_OPTIONAL = re.compile(r"(?:\w+\.)?Optional\[(.*)\]|(.*) \| None|None \| (.*)")

# `foreign` is a type that cannot be built from fields, and `unstated` has no annotation.
type Kind = Literal[
    "bool", "None", "tuple", "list", "dict", "record", "single", "unstated", "foreign"
]


def input_of(header: Header) -> Parameter | None:
    """Its one required parameter, if the function can be called with that alone."""
    if header.binding not in ("function", "static", "class") or not header.passed:
        return None
    first, *others = header.passed
    is_alone = not (first.stars or first.keyword_only) and all(p.default or p.stars for p in others)
    return first if is_alone else None


def is_binary(parameter: Parameter) -> bool:
    return bool(_BINARY.fullmatch(parameter.annotation))


def plain(hint: str) -> str:
    """Without quotes, and without `| None`."""
    found = _OPTIONAL.fullmatch(hint := re.sub("[\"']", "", hint))
    return next(filter(None, found.groups())) if found else hint


@dataclass(frozen=True)
class Returned:
    kind: Kind
    # None stands for a malformed input.
    is_optional: bool = False
    # The hint of each item, if their number is fixed, or else the hint of all.
    items: tuple[str, ...] = ()
    each: str = ""
    # For a record: how it is built, each field's hint, and the fields without a default.
    constructor: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    required: tuple[str, ...] = ()

    @property
    def view(self) -> View:
        if self.kind in ("bool", "None", "foreign"):
            return "acceptance"
        return "order" if self.kind in ("tuple", "list", "single") else "names"

    def hints(self, names: list[str]) -> dict[str, str]:
        """The fields that it returns. Raises `FormatError` if those do not fit."""
        if self.view == "acceptance":
            return {}
        if self.kind == "record":
            if missing := [name for name in self.required if name not in names]:
                raise FormatError(f"it has no field {missing[0]}, which the result needs")
            return {name: hint for name, hint in self.fields.items() if name in names}
        if self.items and len(self.items) != len(names):
            raise FormatError(f"it names {len(names)} fields, and the result has {len(self.items)}")
        if not names and self.kind != "unstated":
            raise FormatError("it names no field to return")
        return dict(zip(names, self.items or [self.each] * len(names), strict=True))

    def spelled(self, values: dict[str, str]) -> str:
        """The `return` statement, given each field's expression."""
        if self.view == "acceptance":
            return "return True" if self.kind == "bool" else ""
        if self.kind == "single":
            return f"return {next(iter(values.values()))}"
        opening, closing, items = "{", "}", [f'"{n}": {value}' for n, value in values.items()]
        if self.kind == "record":
            opening, closing = f"{self.constructor}(", ")"
            items = [f"{name}={value}" for name, value in values.items()]
        elif self.view == "order":
            opening, closing = ("(", ")") if self.kind == "tuple" else ("[", "]")
            items = list(values.values())
        comma = "," * (self.kind == "tuple" and len(items) == 1)
        if len(line := f"return {opening}{', '.join(items)}{comma}{closing}") <= 80:
            return line
        return "\n".join([f"return {opening}", *(f"    {item}," for item in items), closing])


def returned_by(parsed: ParsedFunction) -> Returned:
    header = parsed.header
    hint = plain(header.returns)
    is_optional = bool(_OPTIONAL.fullmatch(re.sub("[\"']", "", header.returns)))
    node = parse_expression(hint) if hint else None
    generic, parts = node, []
    if isinstance(node, ast.Subscript):
        generic = node.value
        parts = list(map(ast.unparse, getattr(node.slice, "elts", [node.slice])))
    match ast.unparse(generic).rpartition(".")[2] if generic else "":
        case "":
            return Returned("unstated")
        case "None":
            return Returned("None")
        case "bool":
            return Returned("bool")
        case "tuple" | "Tuple" if "..." not in parts:
            return Returned("tuple", is_optional, tuple(parts))
        case "tuple" | "Tuple":
            return Returned("tuple", is_optional, each=parts[0])
        case "list" | "List":
            return Returned("list", is_optional, each="".join(parts[:1]))
        case "dict" | "Dict" | "Mapping":
            return Returned("dict", is_optional, each="".join(parts[1:2]))
        case "int" | "float" | "str" | "bytes":
            return Returned("single", is_optional, (hint,))
    name = header.owner if hint.rpartition(".")[2] == "Self" else hint
    if not (members := _members(parsed, name)):
        return Returned("foreign", is_optional)
    is_own = header.binding == "class" and name == header.owner
    return Returned(
        "record",
        is_optional,
        constructor=header.parameters[0].name if is_own else name,
        fields={ast.unparse(m.target): ast.unparse(m.annotation) for m in members},
        required=tuple(ast.unparse(m.target) for m in members if not m.value),
    )


def _members(parsed: ParsedFunction, name: str) -> list[ast.AnnAssign]:
    """Of the file's dataclass, named tuple or typed dict of that name, unless it inherits some."""
    outline = parsed.outline
    texts = (s.span.of(outline.text) for s in outline.statements if name in s.names)
    for node in (node for tree in map(try_parse, texts) if tree for node in tree.body):
        if isinstance(node, ast.ClassDef):
            bases = list(map(ast.unparse, node.bases))
            marks = " ".join([*bases, *map(ast.unparse, node.decorator_list)])
            if _RECORDS.search(marks) and all(map(_RECORDS.search, bases)):
                members = (part for part in node.body if isinstance(part, ast.AnnAssign))
                return [m for m in members if "ClassVar" not in ast.unparse(m.annotation)]
    return []


def unused(name: str, taken: Collection[str]) -> str:
    return unused(f"{name}_", taken) if name in taken else name
