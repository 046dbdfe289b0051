"""Values as the guest reports them, compared by what they hold."""

import math
from typing import Any, NamedTuple, TypeAlias

RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12


class Node(NamedTuple):
    """Anything but a plain scalar. The children of sets and mappings come sorted.

    Tags: list, tuple, set, map (of pairs), pair, iterator, object (of pairs), text (known by
    its label alone), number (an exact number and its float), opaque (cannot be compared).
    """

    tag: str
    label: str
    children: tuple["Value", ...]


Value: TypeAlias = Node | bool | int | float | str | None

_SIZES = {"pair": 2, "number": 1}


def read_value(data: Any) -> Value:
    """Raises `ValueError` or `TypeError` on anything else: the sender is not trusted."""
    if data is None or isinstance(data, bool | int | float | str):
        return data
    tag, label, children = data
    node = Node(str(tag), str(label), tuple(map(read_value, children)))
    if len(node.children) != _SIZES.get(tag, len(node.children)):
        raise ValueError(tag)
    return node


def same(a: Value, b: Value) -> bool:
    if a == b:
        return True
    if isinstance(a, Node) and isinstance(b, Node):
        if a.tag != b.tag or len(a.children) != len(b.children):
            return False
        # A named tuple equals a plain one, and Decimal("1.0") equals Decimal("1").
        labelled = a.tag not in ("list", "tuple", "set", "map", "number")
        return (a.label == b.label or not labelled) and all(map(same, a.children, b.children))
    a, b = _as_number(a), _as_number(b)
    if not (isinstance(a, int | float) and isinstance(b, int | float)):
        return False
    if a == b or (a != a and b != b):
        return True
    if isinstance(a, int) and isinstance(b, int):
        return False
    try:
        return math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    except OverflowError:
        return False


def same_kind(a: Value, b: Value) -> bool:
    def kind(value: Value) -> object:
        value = _as_number(value)
        return (
            value.tag if isinstance(value, Node) else float if type(value) is int else type(value)
        )

    return kind(a) == kind(b)


def is_opaque(value: Value) -> bool:
    """Whether equal reports would say nothing about equal behaviour, as for a function."""
    if not isinstance(value, Node):
        return False
    if value.tag == "pair":
        return is_opaque(value.children[1])
    return value.tag == "opaque" or (bool(value.children) and all(map(is_opaque, value.children)))


def pairs_of(value: Value, tag: str) -> list[tuple[Value, ...]]:
    """The keys or fields with their values, if it has that tag."""
    pairs = value.children if isinstance(value, Node) and value.tag == tag else ()
    return [pair.children for pair in pairs if isinstance(pair, Node) and pair.tag == "pair"]


def _as_number(value: Value) -> Value:
    return value.children[0] if isinstance(value, Node) and value.tag == "number" else value
