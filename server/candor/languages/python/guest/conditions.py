"""Evaluate contracts and postconditions on the live arguments and result of one call."""

from __future__ import annotations

import contextlib
import copy
import traceback
from functools import cache
from types import CodeType, SimpleNamespace
from typing import Any

_LIBRARIES = ("icontract", "deal")
_FAILS = -1


class InvalidInput(BaseException):
    pass


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<condition>", "eval", dont_inherit=True)


def is_from_contract_library(error: BaseException) -> bool:
    """Their decorators check themselves, and may be told to raise any class."""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES


class Call:
    def __init__(self, names: dict[str, Any], arguments: dict[str, object], keep_old: bool) -> None:
        old = SimpleNamespace(**arguments)
        for name, value in arguments.items() if keep_old else ():
            with contextlib.suppress(Exception):
                setattr(old, name, copy.deepcopy(value))
        self._names = {**names, "old": old, "__old__": old, **arguments}
        self._result_names = [n for n in ("result", "__return__", "_") if n not in arguments]

    def value_of(self, expression: str) -> object:
        return eval(_compiled(expression), self._names)

    def holds(self, expression: str, result: object = None) -> bool:
        """One that raises does not."""
        self._names.update(dict.fromkeys(self._result_names, result))
        try:
            return bool(self.value_of(expression))
        except Exception:
            return False

    def study(self, expressions: list[str], result: object) -> dict[str, Any]:
        """For each, -1 if it fails, or else a bit for each spoiled result that it rejects."""
        spoiled = [other for other in _spoiled(result) if other != result]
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
