"""Carry live values between two processes that do not trust each other, as JSON.

Data is copied, and changes to it are copied back. Anything else stays where it is, behind a handle.
Decoding builds only plain values and the project's own classes, and runs no constructor of those.
"""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import fractions
import functools
import pathlib
from collections.abc import Callable
from typing import Any, Protocol

_BY_TEXT: dict[type, Callable[[str], object]] = {
    decimal.Decimal: decimal.Decimal,
    fractions.Fraction: fractions.Fraction,
    complex: complex,
    pathlib.PosixPath: pathlib.Path,
    **{kind: kind.fromisoformat for kind in (datetime.date, datetime.time, datetime.datetime)},
}
_CONTAINERS = (collections.Counter, collections.OrderedDict, collections.defaultdict, dict)
_COLLECTIONS = (list, set, collections.deque, bytearray)
_PLAIN = {
    kind.__name__: kind
    for kind in (
        *_BY_TEXT,
        *_CONTAINERS,
        *_COLLECTIONS,
        int,
        float,
        str,
        bool,
        tuple,
        frozenset,
        bytes,
    )
}


class Peer(Protocol):
    # The project's classes that both sides have, by module and name.
    classes: dict[str, type]

    def export(self, value: object) -> list[Any]: ...

    def resolve(self, kind: str, number: int) -> object: ...


def class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _fields(value: object) -> dict[str, object]:
    slots = (name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()))
    named = {
        name: getattr(value, name) for name in slots if name[:2] != "__" and hasattr(value, name)
    }
    return {**getattr(value, "__dict__", {}), **named}


@functools.lru_cache(maxsize=64)
def _named_tuple(name: str, *fields: str) -> Any:
    return collections.namedtuple(name, fields, rename=True)


class Copies:
    """The values of one request and its reply. A mutable one has the same number on both sides."""

    def __init__(self, peer: Peer, is_answering: bool = False) -> None:
        self._peer, self._is_answering = peer, is_answering
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._sent: set[int] = set()

    def pack(self, value: object) -> list[Any]:
        """The value, then the present state of all that was received."""
        self._sent = set()
        return [self._encode(one) for one in (value, *self._objects.values())]

    def unpack(self, packed: list[Any]) -> Any:
        return next(iter(list(map(self._decode, packed))))

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, float, str) or (kind is int and abs(value) < 1 << 63):
            return value
        is_shared = self._peer.classes.get(name := class_name(kind)) is kind
        if isinstance(value, enum.Enum) and is_shared:
            return ["enum", name, value.name]
        if kind.__module__ == "numpy" and getattr(value, "shape", None) == ():
            return self._encode(value.item())
        if isinstance(value, int):
            return ["int", hex(value)]
        if isinstance(value, (float, str)):
            return float(value) if isinstance(value, float) else str(value)
        if kind in _BY_TEXT:
            return ["text", kind.__name__, str(value)]
        if kind is range:
            return ["range", value.start, value.stop, value.step]
        if kind is datetime.timedelta:
            return ["span", value.days, value.seconds, value.microseconds]
        if isinstance(value, tuple) and hasattr(kind, "_fields") and not is_shared:
            return ["named", kind.__name__, kind._fields, list(map(self._encode, value))]
        if isinstance(value, (tuple, frozenset, bytes)):
            plain = next(base for base in (tuple, frozenset, bytes) if isinstance(value, base))
            return ["fixed", name if is_shared else plain.__name__, list(map(self._encode, value))]
        if isinstance(value, type) and self._class(value) is not None:
            return ["class", self._class(value)]
        if name == "numpy:ndarray" and not value.dtype.hasobject:
            return self._mutable(
                value, "array", lambda: [value.dtype.str, value.shape, value.tobytes().hex()]
            )
        if is_shared or kind in (*_CONTAINERS, *_COLLECTIONS):
            return self._mutable(value, self._class(kind), functools.partial(self._contents, value))
        return self._peer.export(value)

    def _class(self, kind: type) -> Any:
        if _PLAIN.get(kind.__name__) is kind:
            return kind.__name__
        return class_name(kind) if self._peer.classes.get(class_name(kind)) is kind else None

    def _contents(self, value: Any) -> Any:
        items = value if isinstance(value, _COLLECTIONS) else ()
        pairs = value.items() if isinstance(value, dict) else items
        extra = getattr(value, "default_factory", None) or getattr(value, "maxlen", None)
        return [self._encode(part) for part in (tuple(pairs), tuple(_fields(value).items()), extra)]

    def _mutable(self, value: object, kind: str, contents: Callable[[], Any]) -> Any:
        fresh = ~len(self._objects) if self._is_answering else len(self._objects)
        number = self._numbers.setdefault(id(value), fresh)
        self._objects[number] = value
        if number in self._sent:
            return ["seen", number]
        self._sent.add(number)
        return ["mutable", number, kind, contents()]

    def _decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            if isinstance(data, dict):
                raise ValueError("not a value")
            return data
        tag, *rest = data
        if tag in ("mine", "yours"):
            return self._peer.resolve(tag, *rest)
        decoders: dict[str, Callable[..., object]] = {
            "int": lambda digits: int(digits, 16),
            "text": lambda kind, text: _BY_TEXT[_PLAIN[kind]](text),
            "range": range,
            "span": datetime.timedelta,
            "enum": lambda kind, member: self._named(kind)[member],
            "class": self._named,
            "fixed": self._fixed,
            "named": lambda name, fields, items: _named_tuple(name, *fields)(
                *map(self._decode, items)
            ),
            "seen": self._objects.__getitem__,
            "mutable": self._filled,
        }
        return decoders[tag](*rest)

    def _named(self, name: str) -> Any:
        return _PLAIN.get(name) or self._peer.classes[name]

    def _fixed(self, name: str, items: list[Any]) -> object:
        kind = self._named(name)
        base: Any = next(base for base in (tuple, frozenset, bytes) if issubclass(kind, base))
        return base.__new__(kind, list(map(self._decode, items)))

    def _filled(self, number: int, name: str, contents: Any) -> object:
        if name == "array":
            import numpy

            fresh = numpy.frombuffer(bytes.fromhex(contents[2]), contents[0]).reshape(contents[1])
            value = self._known(number, fresh.copy)
            if value.flags.writeable:
                value[...] = fresh
            return value
        kind = self._named(name)
        base: Any = next(
            base for base in (*_CONTAINERS, *_COLLECTIONS, object) if issubclass(kind, base)
        )
        value = self._known(number, lambda: base.__new__(kind))
        if type(value) is not kind:
            raise ValueError("a value changed its class")
        items, fields, extra = map(self._decode, contents)
        # Refilling a collection that is as it was would upset a loop over it.
        if isinstance(value, dict):
            if list(value) != [key for key, _ in items]:
                value.clear()
            for key, item in items:
                value[key] = item
        elif base is not object and (base is list or list(value) != list(items) or not items):
            base.__init__(value, items, *([extra] if base is collections.deque else []))
        if base is collections.defaultdict:
            value.default_factory = extra
        for field in _fields(value).keys() - dict(fields).keys():
            object.__delattr__(value, field)
        for field, item in fields:
            if not field.startswith("__"):
                object.__setattr__(value, field, item)
        return value

    def _known(self, number: int, make: Callable[[], object]) -> Any:
        if number not in self._objects:
            self._objects[number] = value = make()
            self._numbers[id(value)] = number
        return self._objects[number]
