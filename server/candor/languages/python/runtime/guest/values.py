"""Turn live objects into tagged JSON: a scalar, or `[tag, label, children]`."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import io
import itertools
import numbers
import re
import weakref
import zlib
from collections import abc, deque
from types import FunctionType, MappingProxyType
from typing import Any

_MOST_ITEMS = 2000
MOST_YIELDED = 200
_MOST_NODES = 20_000
_DEEPEST = 30
_LONGEST_TEXT = 20_000
_WIDEST_INTEGER = 4000
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
# Their fields are caches and implementation details; their repr is their value.
_KNOWN_BY_REPR = ("pathlib", "datetime", "uuid", "ipaddress", "re", "zoneinfo")
_PLAIN_PACKAGES = (*_KNOWN_BY_REPR, "builtins", "collections", "decimal", "fractions", "numpy")
_MOST_SPELLED = 400


def encode(value: object, consume: bool = True) -> Any:
    """Without `consume` it draws from no iterator, and runs none of the value's own code."""
    kind = type(value)
    if value is None or kind is bool or kind is float:
        return value
    return _Encoder(consume).encode(value, 0)


class Drained:
    """The first items of an iterator, and what it returned after them."""

    def __init__(self, iterator: Any) -> None:
        self.items: list[object] = []
        self.returned: object = None
        if isinstance(iterator, abc.AsyncIterator):
            finish(self._collect(iterator))
            return
        try:
            while len(self.items) < MOST_YIELDED:
                self.items.append(next(iterator))
        except StopIteration as stop:
            self.returned = stop.value

    async def _collect(self, iterator: Any) -> None:
        async for item in iterator:
            self.items.append(item)
            if len(self.items) == MOST_YIELDED:
                break


def is_lazy(value: object) -> bool:
    """A file is an iterator too, but not one to read."""
    is_file = hasattr(type(value), "fileno")
    if type(value) in weakref.ProxyTypes:
        return False
    return issubclass(type(value), (abc.Iterator, abc.AsyncIterator)) and not is_file


def quiet_repr(value: object) -> str:
    """Its repr, unless making that would run the project's code, which may change it."""
    pending = [value]
    try:
        for _ in range(_MOST_SPELLED):
            if not pending:
                return repr(value)[:_MOST_SPELLED]
            pending += _shown_parts(pending.pop())
    except Exception:
        pass
    return "<object>"


def _shown_parts(value: Any) -> list[object]:
    kind = type(value)
    shows = next(base for base in kind.__mro__ if "__repr__" in vars(base))
    is_generated = getattr(kind.__repr__, "__module__", "") == "collections" or (
        dataclasses.is_dataclass(kind) and hasattr(kind.__repr__, "__wrapped__")
    )
    if shows.__module__.partition(".")[0] not in _PLAIN_PACKAGES and not is_generated:
        raise TypeError(kind)
    if issubclass(kind, dict):
        return list(itertools.islice(dict.items(value), _MOST_SPELLED))
    if issubclass(kind, (list, tuple, set, frozenset, deque)):
        return list(itertools.islice(value, _MOST_SPELLED))
    if callable(value) and not issubclass(kind, type):
        raise TypeError(kind)  # A bound method shows its object.
    return list(_fields_of(value).values()) if is_generated else []


def _fields_of(value: object) -> dict[str, object]:
    """Past any `__getattr__` of its own."""
    fields: dict[str, object] = {}
    with contextlib.suppress(AttributeError, TypeError):
        fields.update(object.__getattribute__(value, "__dict__"))
    for base in type(value).__mro__:
        slots = vars(base).get("__slots__", ())
        for slot in [slots] if isinstance(slots, str) else slots:
            with contextlib.suppress(AttributeError):
                if not slot.startswith("__"):
                    fields[slot] = object.__getattribute__(value, slot)
    return fields


def _number(value: Any) -> Any:
    """A ratio, which no rounding has touched."""
    with contextlib.suppress(AttributeError, ValueError, OverflowError):
        if not hasattr(value, "adjusted") or abs(value.adjusted()) < _WIDEST_INTEGER // 4:
            ratio = value.as_integer_ratio()
            if max(map(abs, ratio)).bit_length() < _WIDEST_INTEGER:
                return ["number", repr(value), list(ratio)]
    return ["text", repr(value), []]


def _digest(label: str, text: str) -> Any:
    data = text.encode("utf-8", "replace")
    return ["text", f"<a large {label}, #{zlib.crc32(data):08x}{len(data):x}>", []]


def _order(encoded: Any) -> tuple[int, Any]:
    """Sorts equal sets alike, whether they hold 1 or 1.0."""
    if isinstance(encoded, (int, float)) and encoded == encoded:
        return 0, encoded
    if isinstance(encoded, list):
        return 2, (encoded[0], [_order(child) for child in encoded[2]], encoded[1])
    return 1, repr(encoded)


class _Encoder:
    def __init__(self, consume: bool) -> None:
        self._consume = consume
        self._nodes = 0
        self._open: set[int] = set()

    def encode(self, value: Any, depth: int) -> Any:
        self._nodes += 1
        kind = type(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            return value if value.bit_length() < _WIDEST_INTEGER else _digest("int", hex(value))
        if kind is str:
            return value if len(value) < _LONGEST_TEXT else _digest("str", value)
        if id(value) in self._open:
            return ["text", "...", []]
        if depth > _DEEPEST or self._nodes > _MOST_NODES:
            return _digest(kind.__name__, _ADDRESS.sub("", repr(value)))
        self._open.add(id(value))
        try:
            return self._compound(value, depth + 1)
        except Exception:
            # Only drawing its items is the function's own doing.
            if is_lazy(value):
                raise
            return ["opaque", f"<{kind.__name__}>", []]
        finally:
            self._open.discard(id(value))

    def _compound(self, value: Any, depth: int) -> Any:
        kind = type(value)
        name = kind.__name__
        if isinstance(value, (list, tuple)):
            label = "" if kind in (list, tuple) else name
            return self._items("list" if isinstance(value, list) else "tuple", label, value, depth)
        if isinstance(value, enum.Enum):
            return ["text", f"{name}.{value.name}", []]
        if isinstance(value, (set, frozenset)):
            return self._items("set", "", value, depth)
        if isinstance(value, dict):
            return self._pairs("map", "", dict.items(value), depth)
        # Reading another mapping runs its own code, which may change it or be the code on trial.
        if isinstance(value, abc.Mapping) and (self._consume or kind is MappingProxyType):
            with contextlib.suppress(Exception):
                return self._pairs("map", "", value.items(), depth)
        for plain in (str, int, float):
            if isinstance(value, plain):
                return self.encode(plain(value), depth)
        if kind.__module__ == "numpy" and hasattr(value, "tolist"):
            return self.encode(value.tolist(), depth)
        if isinstance(value, complex):
            return ["parts", "complex", [value.real, value.imag]]
        if isinstance(value, numbers.Number) and hasattr(value, "__float__"):
            return _number(value)
        if isinstance(value, (io.StringIO, io.BytesIO)) and not value.closed:
            return self._pairs("object", name, [("getvalue()", value.getvalue())], depth)
        if isinstance(value, (deque, range, abc.MappingView)):
            return self._items("iterator", name if kind is deque else "", value, depth)
        if self._consume and is_lazy(value):
            return self._compound(Drained(value), depth)
        if kind is Drained:
            if value.returned is None:
                return self._items("iterator", "", value.items, depth)
            items = self._items("list", "", value.items, depth)
            return ["generator", "", [items, self.encode(value.returned, depth)]]
        return self._object(value, depth)

    def _object(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if isinstance(value, BaseException):
            return ["parts", kind.__name__, [self.encode(part, depth) for part in value.args]]
        package = str(kind.__module__).partition(".")[0]
        if package == "pandas" and hasattr(value, "to_dict"):
            return ["parts", kind.__name__, [self.encode(value.to_dict(), depth)]]
        if package not in (*_KNOWN_BY_REPR, "builtins") and not isinstance(value, type):
            fields = _fields_of(value)
            if fields or (not self._consume and isinstance(kind.__repr__, FunctionType)):
                return self._pairs("object", kind.__name__, fields.items(), depth)
        text = repr(value)
        if _ADDRESS.search(text):
            return ["opaque", f"<{kind.__name__}>", []]
        return ["text", text, []] if len(text) < _LONGEST_TEXT else _digest(kind.__name__, text)

    def _items(self, tag: str, label: str, items: Any, depth: int) -> Any:
        if len(items) > _MOST_ITEMS:
            return _digest(tag, repr(sorted(map(repr, items)) if tag == "set" else items))
        children = [self.encode(item, depth) for item in items]
        return [tag, label, sorted(children, key=_order) if tag == "set" else children]

    def _pairs(self, tag: str, label: str, pairs: Any, depth: int) -> Any:
        if len(pairs) > _MOST_ITEMS:
            return _digest(tag, repr(sorted(map(repr, pairs))))
        children = [["pair", "", [self.encode(part, depth) for part in pair]] for pair in pairs]
        return [tag, label, sorted(children, key=_order)]


def finish(value: Any) -> Any:
    """Run a coroutine to its result; anything else is its own result."""
    if not isinstance(value, abc.Coroutine):
        return value
    import asyncio

    return asyncio.run(value)
