"""A function's signature, and how it is called."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from candor.languages.python.syntax.outline import Outline, field, with_decorators

Binding = Literal["function", "method", "class", "static", "property", "setter"]


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str
    keyword_only: bool
    stars: int


@dataclass(frozen=True)
class Header:
    name: str
    # With `self` or `cls`.
    parameters: tuple[Parameter, ...]
    returns: str
    binding: Binding
    is_async: bool
    # Its class, if it is a method.
    owner: str

    @property
    def spelled(self) -> str:
        """The name that an example of it holds: `len(Box())` does not say `__len__`."""
        return self.owner if self.owner and self.name.endswith("__") else self.name

    @property
    def callee(self) -> str:
        """The name by which code outside its class calls it."""
        if self.owner and self.name == "__init__":
            return self.owner
        is_private = self.owner and self.name.startswith("__") and not self.name.endswith("__")
        return f"_{self.owner.lstrip('_')}{self.name}" if is_private else self.name

    @property
    def passed(self) -> tuple[Parameter, ...]:
        """The parameters that a caller fills."""
        return self.parameters[self.binding not in ("function", "static") :]

    @property
    def promises_value(self) -> bool:
        """Whether its annotation rules out returning None."""
        optional = re.search(r"\b(?:None|Optional|Any|object|NoReturn|Never)\b", self.returns)
        return bool(self.returns) and not optional


def read_header(outline: Outline, node: Node, owner: str) -> Header:
    parameters, keyword_only = [], False
    for child in field(node, "parameters").named_children:
        if child.is_extra or child.type == "positional_separator":
            continue
        spelled = re.match(r"(\**)\s*([^\s:=]*)", outline.source_of(child))
        assert spelled
        if spelled[2]:
            annotation, default = (
                _one_line(outline.source_of(child.child_by_field_name(part)))
                for part in ("type", "value")
            )
            parameters.append(
                Parameter(spelled[2], annotation, default, keyword_only, len(spelled[1]))
            )
        keyword_only |= bool(spelled[1])
    decorators = outline.text[with_decorators(node).start_byte : node.start_byte]
    return Header(
        name=outline.name_of(node),
        parameters=tuple(parameters),
        returns=_one_line(outline.source_of(node.child_by_field_name("return_type"))),
        binding=_binding(decorators) if owner else "function",
        owner=owner,
        is_async=outline.text.startswith("async", node.start_byte),
    )


def _one_line(expression: str) -> str:
    try:
        return ast.unparse(ast.parse(f"({expression}\n)", mode="eval")) if expression else ""
    except SyntaxError:
        return ""


def _binding(decorators: str) -> Binding:
    patterns: dict[Binding, str] = {
        "static": r"@staticmethod\b",
        "class": r"@classmethod\b",
        "property": r"@[\w.]*(?:property|\.getter)\b",
        "setter": r"@\w+\.setter\b",
    }
    return next(
        (kind for kind, regex in patterns.items() if re.search(regex, decorators)), "method"
    )
