"""Calls between the process of an objective and that of a candidate. The host carries the lines."""

from __future__ import annotations

import builtins
import json
import operator
import types
from collections.abc import Callable
from typing import Any, BinaryIO

from .copies import Copies, class_name

# Through these, a candidate could read the objective's code or variables.
_SEALED = (
    *(types.ModuleType, types.FrameType, types.TracebackType, types.CodeType, types.FunctionType),
    *(types.MethodType, types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType, type),
)


class Broken(BaseException):
    """The other side is gone, or makes no sense."""


def _attribute(value: object, name: str) -> object:
    if name.startswith("_") or isinstance(value, _SEALED):
        raise AttributeError(name)
    return getattr(value, name)


class Handle:
    """Stands for a value on the other side. It is equal only to itself."""

    def __init__(self, channel: Channel, number: int) -> None:
        self._channel, self._number = channel, number

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._channel.ask("attribute", self, name)

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        return self._channel.ask("call", self, arguments, keywords)

    def __getitem__(self, key: object) -> Any:
        return self._channel.ask("item", self, key)

    def __iter__(self) -> Any:
        return self._channel.ask("iterate", self)

    def __next__(self) -> Any:
        return self._channel.ask("next", self)

    def __len__(self) -> int:
        return int(self._channel.ask("length", self))

    def __bool__(self) -> bool:
        return bool(self._channel.ask("truth", self))


class Channel:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self.classes: dict[str, type] = {}
        self._exported: dict[int, object] = {}
        self._numbers: dict[int, int] = {}
        self._handles: dict[int, Handle] = {}
        self.services: dict[str, Callable[..., object]] = {
            "attribute": _attribute,
            "call": lambda function, arguments, keywords: function(*arguments, **keywords),
            "item": operator.getitem,
            "iterate": iter,
            "next": next,
            "length": len,
            "truth": bool,
        }

    def send(self, message: dict[str, Any]) -> None:
        self._outgoing.write(json.dumps(message).encode() + b"\n")
        self._outgoing.flush()

    def receive(self) -> Any:
        return json.loads(self._incoming.readline())

    def export(self, value: object) -> list[Any]:
        if isinstance(value, Handle):
            return ["yours", value._number]
        number = self._numbers.setdefault(id(value), len(self._numbers))
        self._exported[number] = value
        return ["mine", number]

    def resolve(self, kind: str, number: int) -> object:
        if kind == "yours":
            return self._exported[number]
        return self._handles.setdefault(number, Handle(self, number))

    def ask(self, service: str, *arguments: object) -> Any:
        copies = Copies(self)
        self.send({"ask": service, "with": copies.pack(arguments)})
        try:
            while "ask" in (message := self.receive()):
                self.serve(message)
            value = copies.unpack(message["value"])
            error = self._error(message["raised"], value) if "raised" in message else None
        except Exception as fault:
            raise Broken(f"its result cannot be carried to the objective ({fault!r})") from fault
        if error:
            raise error
        return value

    def serve(self, message: dict[str, Any]) -> None:
        copies, received = Copies(self, is_answering=True), Copies(self, is_answering=True)
        try:
            service, arguments = self.services[message["ask"]], received.unpack(message["with"])
            copies = received  # Not before: half-built values must not be copied back.
            if message["ask"] != "play" and id(arguments[0]) not in self._numbers:
                raise TypeError("only what was handed over can be used")
            self.send({"value": copies.pack(service(*arguments))})
        except Exception as error:
            names = [class_name(kind) for kind in type(error).__mro__]
            self.send({"raised": names, "value": copies.pack((error.args, vars(error)))})

    def _error(self, names: list[str], parts: Any) -> Exception:
        """Of the nearest class that this side has."""
        kinds: Any = (
            self.classes.get(name) or vars(builtins).get(name.removeprefix("builtins:"))
            for name in names
        )
        kind = next(k for k in kinds if isinstance(k, type) and issubclass(k, Exception))
        error: Exception = kind.__new__(kind)
        error.args, fields = parts
        vars(error).update(fields)
        return error
