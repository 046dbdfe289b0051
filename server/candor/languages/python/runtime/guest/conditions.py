"""Evaluate contracts and postconditions on the live arguments and result of one call."""

from __future__ import annotations

import contextlib
import copy
import re
import traceback
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from types import CodeType, SimpleNamespace
from typing import Any

from .values import MOST_YIELDED, Drained

_LIBRARIES = ("icontract", "deal")
_FAILS = -1
_MOST_REPLAYED = 100_000


class InvalidInput(BaseException):
    pass


class Uncheckable(BaseException):
    """A condition needs items that cannot be had without changing the call, or at all."""


class _Unfinished:
    """The first items of an iterator that may go on."""

    def __init__(self, items: Iterable[object]) -> None:
        self._items = items

    def __iter__(self) -> Iterator[object]:
        yield from self._items
        raise Uncheckable

    def __len__(self) -> int:
        raise Uncheckable

    def __getitem__(self, _: object) -> object:
        raise Uncheckable

    def __eq__(self, _: object) -> bool:
        raise Uncheckable


def _holds_iterator(value: object, depth: int = 2) -> bool:
    if type(value) in (list, tuple, dict) and depth:
        parts: Any = value.values() if isinstance(value, dict) else value
        return any(_holds_iterator(part, depth - 1) for part in parts)
    return hasattr(type(value), "__next__") or hasattr(type(value), "__anext__")


def _twin(value: Any) -> Any:
    """It gives the same items, and drawing from it leaves the original as it is."""
    # That of a built-in sequence holds no other iterator, and its items keep their identity.
    is_simple = type(value).__module__ == "builtins" and type(value).__name__.endswith("iterator")
    try:
        return copy.copy(value) if is_simple else copy.deepcopy(value)
    except Exception:
        raise Uncheckable from None


def _bounded(iterator: Any) -> Iterator[object]:
    yield from islice(iterator, _MOST_REPLAYED)
    for _ in iterator:
        raise Uncheckable


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<condition>", "eval", dont_inherit=True)


def is_from_contract_library(error: BaseException) -> bool:
    """Their decorators check themselves, and may be told to raise any class."""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES


class Call:
    def __init__(self, names: dict[str, Any], arguments: dict[str, object], keep_old: bool) -> None:
        # Iterators as the function got them; None for one that cannot be copied.
        self._iterators: dict[str, object] = {}
        self._old = old = SimpleNamespace(**arguments)
        for name, value in arguments.items():
            with contextlib.suppress(Exception, Uncheckable):
                if _holds_iterator(value):
                    self._iterators[name] = None
                    self._iterators[name] = _twin(value)
                elif keep_old:
                    setattr(old, name, copy.deepcopy(value))
        self._names = {**names, "old": old, "__old__": old, **arguments}
        self._result_names = [n for n in ("result", "__return__", "_") if n not in arguments]

    def value_of(self, expression: str) -> object:
        for name, kept in self._iterators.items():
            if re.search(rf"\b{name}\b", expression):
                if kept is None:
                    raise Uncheckable
                twin = _twin(kept)
                is_plain = hasattr(twin, "__next__") and not hasattr(twin, "read")
                self._names[name] = _bounded(twin) if is_plain else twin
                setattr(self._old, name, _twin(kept))
        return eval(_compiled(expression), self._names)

    def holds(self, expression: str, result: object = None) -> bool:
        """A condition that raises does not hold, unless it raises `Uncheckable`."""
        if isinstance(result, Drained):
            is_whole = len(result.items) < MOST_YIELDED
            result = result.items if is_whole else _Unfinished(result.items)
        self._names.update(dict.fromkeys(self._result_names, result))
        try:
            return bool(self.value_of(expression))
        except Exception:
            return False

    def study(self, expressions: list[str], result: object) -> dict[str, Any]:
        """For each, -1 if it fails, or else a bit for each spoiled result that it rejects."""
        plain = result.items if isinstance(result, Drained) else result
        spoiled = [other for other in _spoiled(plain) if other != plain]
        scores = [
            sum((not self.holds(text, other)) << at for at, other in enumerate(spoiled))
            if self.holds(text, result)
            else _FAILS
            for text in expressions
        ]
        return {"scores": scores, "spoiled": len(spoiled)}


def _spoiled(value: Any) -> list[Any]:
    """Wrong results of the right type, so that a mere type check rejects none."""
    kind = type(value)
    if kind is bool:
        return [not value]
    if kind in (int, float):
        return [value + 1, value - 1, kind(0), -value - 1, value * 2, value * 10 + 100]
    if kind in (str, bytes, list, tuple):
        others = [value[:0], value[1:], value[:-1], value + value[:1], value[::-1]]
        if kind is str:
            return [*others, value + "x", value.swapcase(), " " + value]
        for item in _spoiled(value[-1])[:2] if value and kind is not bytes else ():
            others.append(value[:-1] + kind([item]))
        return others
    if kind in (set, frozenset):
        items = sorted(value, key=repr)
        return [
            kind(),
            kind(items[1:]),
            *(value | {new} for new in _spoiled(items and items[0])[:2]),
        ]
    if kind is dict and value:
        key = next(iter(value))
        changed = ({**value, key: other} for other in _spoiled(value[key])[:3])
        return [{}, dict(list(value.items())[1:]), *changed]
    return []
