"""New calls from known ones, by changing one literal and keeping its kind."""

import ast
import copy
from collections.abc import Iterator
from random import Random
from typing import Any

from candor.core.text import shared_length

_LARGEST_FREE_NUMBER = 20
_LONGEST_TO_VARY = 300


def literals_in(tree: ast.AST) -> Iterator[tuple[ast.expr, Any]]:
    """The outermost literal expressions, with their values."""
    if isinstance(tree, ast.expr) and not isinstance(tree, ast.JoinedStr):
        try:
            yield tree, ast.literal_eval(tree)
            return
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            pass
    if not isinstance(tree, ast.JoinedStr):
        for child in ast.iter_child_nodes(tree):
            yield from literals_in(child)


def boundary_variants(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    for position, (_, value) in enumerate(literals_in(tree)):
        for edge in _edges(value):
            yield _replaced(tree, position, edge)


def random_variant(source: str, random: Random) -> str:
    tree = ast.parse(source)
    values = [value for _, value in literals_in(tree)]
    if not values:
        return source
    position = random.randrange(len(values))
    value = values[position]
    for _ in range(random.randint(1, 3)):
        value = _changed(value, random)
    return _replaced(tree, position, value)


def fresh_beginnings(calls: list[str]) -> list[str]:
    """Starts of calls that no known one has, shortest first, for a model to finish."""
    random, beginnings = Random(0), set()
    for call in [call for call in calls if len(call) < _LONGEST_TO_VARY][:8]:
        for _ in range(12):
            variant = random_variant(call, random)
            shared = max(shared_length(variant, known) for known in calls)
            beginnings.add(variant[: shared + 1].rstrip() if shared < len(variant) else "")
    fresh = (text for text in beginnings if not any(call.startswith(text) for call in calls))
    return sorted(fresh, key=lambda text: (len(text), text))


def _replaced(tree: ast.Module, position: int, value: Any) -> str:
    old = list(literals_in(tree))[position][0]
    spelled = _spell(value)
    return ast.unparse(copy.deepcopy(tree, {id(old): ast.Name(spelled, ast.Load())}))


def _spell(value: Any) -> str:
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    return repr(value)


def _edges(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [type(value)(number) for number in (0, 1, 2, -1)]
    if isinstance(value, str | bytes | list):
        edges = [value[:0], value[:1], value[:1] * 2, value[:2], value[::-1]]
        if isinstance(value, list) and value and type(first := value[0]) in (int, float):
            edges += [[first * 0, *value[1:3]], [*value[1:3], -first]]
        return edges
    if isinstance(value, dict):
        return [{}, dict(list(value.items())[:1])]
    if isinstance(value, set):
        return [set(), set(sorted(value, key=repr)[:1])]
    return []


def _changed(value: Any, random: Random) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        free = random.randint(1, _LARGEST_FREE_NUMBER)
        near = [value + 1, value + 2, value - 1 if value > 1 else free, value // 2 or free]
        return random.choice([*near, free, free] + [-free] * (value < 0))
    if isinstance(value, float):
        return round(random.choice([value + 0.5, value + 1, value / 2, value * 3]), 3)
    if isinstance(value, str):
        separator = " " if " " in value and random.random() < 0.5 else ""
        parts = value.split(" ") if separator else list(value)
        return separator.join(_rearranged(parts or ["a"], random))
    if isinstance(value, bytes):
        return bytes(_rearranged(list(value or b"a"), random))
    if isinstance(value, dict) and value:
        key = random.choice(list(value))
        return {**value, key: _changed(value[key], random)}
    if not isinstance(value, list | tuple | set) or not value:
        return value
    items = sorted(value, key=repr) if isinstance(value, set) else list(value)
    # A tuple's length is often part of its type.
    if isinstance(value, tuple) or random.random() < 0.5:
        at = random.randrange(len(items))
        items[at] = _changed(items[at], random)
        return type(value)(items)
    return type(value)(_rearranged(items, random))


def _rearranged(items: list[Any], random: Random) -> list[Any]:
    at, other = random.randrange(len(items)), random.choice(items)
    options = [
        [*items[:at], other, *items[at:]],
        [*items[:at], other, *items[at + 1 :]],
        [*items[:at], *items[at + 1 :]] or items,
        random.sample(items, len(items)),
        items[at:],
    ]
    return random.choice(options)
