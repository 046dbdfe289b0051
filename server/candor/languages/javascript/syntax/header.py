"""A function's parameters, and how it is called."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from candor.languages.javascript.syntax.parsing import Tree, code_in

_TAGGED_TYPE = r"@{tag}\s*\{{(.*)\}}\s*{name}"


@dataclass(frozen=True)
class Parameter:
    # Several if it is destructured.
    names: tuple[str, ...]
    # From its annotation, JSDoc or default, in TypeScript's syntax.
    type: str
    is_optional: bool
    is_rest: bool
    default: str


@dataclass(frozen=True)
class Header:
    name: str
    owner: str
    parameters: tuple[Parameter, ...]
    returns: str
    is_static: bool
    is_getter: bool
    is_async: bool
    decorators: frozenset[str]
    # The text of the file that holds it.
    file: str

    @property
    def spelled(self) -> str:
        """The name that an example of it holds."""
        return self.owner if self.name == "constructor" else self.name

    @property
    def names(self) -> list[str]:
        return [name for parameter in self.parameters for name in parameter.names]


def read_header(tree: Tree, node: Node, full_name: str, comment: str) -> Header:
    owner, _, name = full_name.rpartition(".")
    holder = node if node.type == "method_definition" else node.parent
    modifiers = {child.type for child in holder.children} if holder and owner else set()
    tagged = re.search(_TAGGED_TYPE.format(tag="returns?", name=""), comment)
    returns = tree.field(node, "return_type").lstrip(": ") or (tagged[1] if tagged else "")
    parameters = read_parameters(tree, node, comment)
    is_async = any(child.type == "async" for child in node.children)
    flags = ("static" in modifiers, "get" in modifiers, is_async)
    return Header(name, owner, parameters, returns, *flags, decorators_of(tree, node), tree.text)


def decorators_of(tree: Tree, function: Node) -> frozenset[str]:
    """One grammar puts them inside a member, and the other before it."""
    member = function if function.type == "method_definition" else function.parent or function
    nodes, before = list(member.children), member.prev_sibling
    while before and before.type in ("decorator", "comment"):
        nodes.append(before)
        before = before.prev_sibling
    return frozenset("".join(tree.of(node).split()) for node in nodes if node.type == "decorator")


def read_parameters(tree: Tree, function: Node, comment: str) -> tuple[Parameter, ...]:
    listed = function.child_by_field_name("parameters")
    nodes = code_in(listed) if listed else filter(None, [function.child_by_field_name("parameter")])
    return tuple(
        _parameter(tree, node, comment) for node in nodes if tree.field(node, "pattern") != "this"
    )


def _parameter(tree: Tree, node: Node, comment: str) -> Parameter:
    names = tuple(tree.bound_by(node))
    default = node.child_by_field_name("value") or node.child_by_field_name("right")
    pattern = _TAGGED_TYPE.format(
        tag="(?:param|arg|argument)", name=rf"(\[?){re.escape(''.join(names))}\b(?!\.)"
    )
    tagged = re.search(pattern, comment)
    by_default = {"number": "number", "string": "string", "true": "boolean", "false": "boolean"}
    kind = (
        tree.field(node, "type").lstrip(": ")
        or (tagged[1].replace(".<", "<").strip("=!?.").replace("*", "any") if tagged else "")
        or by_default.get(default.type if default else "", "")
    )
    if is_rest := tree.of(node).startswith("..."):
        kind = re.sub(r"\[\]$|^Array<(.*)>$", r"\1", kind)
    is_optional = default or is_rest or node.type == "optional_parameter" or (tagged and tagged[2])
    return Parameter(names, kind, bool(is_optional), is_rest, tree.of(default))
