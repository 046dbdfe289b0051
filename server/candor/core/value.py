"""Values as the guest reports them, compared by what they hold."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

RELATIVE_TOLERANCE = 1e-9


class Node(NamedTuple):
    """Anything but a plain scalar. The children of sets and mappings come sorted.

    Tags: list, tuple, set, map (of pairs), pair, iterator, object (of pairs), text (known by
    its label alone), number (a numerator and a denominator), generator (a list of its items, and
    what it returned), opaque (cannot be compared).
    """

    tag: str
    label: str
    children: tuple[Value, ...]


type Value = Node | bool | int | float | str | None

_SIZES = {"pair": 2, "number": 2, "generator": 2}


def read_value(data: Any) -> Value:
    """Raises `ValueError` or `TypeError` on anything else: the sender is not trusted."""
    if data is None or isinstance(data, bool | int | float | str):
        return data
    tag, label, children = data
    node = Node(str(tag), str(label), tuple(map(read_value, children)))
    if len(node.children) != _SIZES.get(tag, len(node.children)):
        raise ValueError(tag)
    if tag == "number" and not (all(type(part) is int for part in children) and children[1]):
        raise ValueError(tag)
    return node


def same(a: Value, b: Value) -> bool:
    """Only two floats may differ, and only by rounding."""
    if _exact(a) == _exact(b):
        return True
    if isinstance(a, Node) and isinstance(b, Node):
        if a.tag != b.tag or len(a.children) != len(b.children):
            return False
        # A named tuple equals a plain one.
        labelled = a.tag not in ("list", "tuple", "set", "map")
        return (a.label == b.label or not labelled) and all(
            map(same, a.children, b.children, strict=False)
        )
    if not (isinstance(a, float) and isinstance(b, float)):
        return False
    return (a != a and b != b) or math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE)


def same_kind(a: Value, b: Value) -> bool:
    def kind(value: Value) -> object:
        if type(_exact(value)) in (int, Fraction):
            return float
        return value.tag if isinstance(value, Node) else type(value)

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


def _exact(value: Value) -> object:
    if isinstance(value, Node) and value.tag == "number":
        return Fraction(*value.children)  # type: ignore[arg-type]
    return value
