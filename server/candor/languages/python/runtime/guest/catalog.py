"""What the project offers for building an object, found by reflection alone."""

from __future__ import annotations

import enum
import inspect
import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .shapes import DEEPEST, Shape, Shapes

_MOST_METHODS = 30
_MOST_MAKERS = 6
_MOST_CLASSES = 4
_STEPS = ("__setitem__", "__next__")
_MAKES = re.compile(r"from|parse|of|create|make|new|load")
_GROWS = re.compile(r"add|app|set|put|push|ins|ext|upd|reg|write|feed|enq|__")
_SEVERAL = re.compile(r"\b(?:list|List|Sequence)\[")


def _attributes(kind: type) -> set[str]:
    """Its own, and the names that its initialisers use."""
    codes = (getattr(vars(base).get("__init__"), "__code__", None) for base in kind.__mro__)
    return {*dir(kind), *(name for code in codes if code for name in code.co_names)}


class Catalog:
    def __init__(self, shapes: Shapes, module_names: dict[str, Any], names: dict[str, Any]) -> None:
        self._shapes, self._module_names, self._names = shapes, module_names, names

    def classes_with(self, attributes: list[str]) -> list[str]:
        """What an argument with no hint may be. With nothing to go on, the module's classes."""
        visible = {id(value) for value in self._module_names.values()}

        def fit(kind: type) -> tuple[int, bool, bool, int]:
            shared = len(_attributes(kind).intersection(attributes)) if attributes else 0
            is_here = kind.__module__ == self._module_names["__name__"] and not attributes
            return shared, is_here, id(kind) in visible, len(type.__subclasses__(kind))

        kinds = (
            k
            for k in self._shapes.classes.values()
            if not issubclass(k, (BaseException, enum.Enum))
        )
        fitting = [kind for kind in kinds if fit(kind)[0 if attributes else 2]]
        return [
            self._shapes.spell(k) for k in sorted(fitting, key=fit, reverse=True)[:_MOST_CLASSES]
        ]

    def classes_among(self, words: list[str]) -> list[str]:
        kinds = (self._shapes.classes.get(word) for word in words)
        plain = (kind for kind in kinds if kind and not issubclass(kind, BaseException))
        return [kind.__name__ for kind in plain][:2]

    def about(self, name: str) -> dict[str, Any]:
        kind = eval(name, {**self._names, **self._module_names})
        subclasses = sorted(type.__subclasses__(kind), key=lambda k: len(self._required(k)))
        methods = [
            {"name": key, "parameters": self._parameters(function)[1:]}
            for key, function in self._methods(kind)
        ]
        return {
            "label": kind.__name__,
            "shape": self._shapes.of_class(kind, DEEPEST),
            "instances": [key for key, value in self._module_names.items() if type(value) is kind],
            "subclasses": list(map(self._shapes.spell, subclasses[:_MOST_CLASSES])),
            "methods": methods,
            "makers": sorted(self._makers(kind), key=lambda m: bool(m["owner"]))[:_MOST_MAKERS],
        }

    def _parameters(self, function: Any) -> list[Shape]:
        names = getattr(inspect.unwrap(function), "__globals__", self._module_names)
        return self._shapes.parameters(function, names, DEEPEST)

    def _required(self, function: Any) -> list[Shape]:
        return [parameter for parameter in self._parameters(function) if not parameter["optional"]]

    @staticmethod
    def _methods(kind: type) -> list[tuple[str, Any]]:
        """Methods whose names promise a change come first."""
        members = {k: v for base in reversed(kind.__mro__) for k, v in vars(base).items()}
        public = [
            (key, value)
            for key, value in members.items()
            if isinstance(value, FunctionType) and (key[0] != "_" or key in _STEPS)
        ]
        return sorted(public, key=lambda pair: not _GROWS.match(pair[0]))[:_MOST_METHODS]

    def _makers(self, kind: type) -> Iterator[dict[str, Any]]:
        """Functions and methods that are said, or named as if, to return one."""
        mention = re.compile(rf"\b{re.escape(kind.__name__)}\b")
        spell = self._shapes.spell
        for holder in [kind, *(d for d in self._shapes.definitions if d is not kind)]:
            members = vars(holder).items() if isinstance(holder, type) else [("", holder)]
            for key, member in members:
                is_static = isinstance(member, (classmethod, staticmethod))
                function = member.__func__ if is_static else member
                if not isinstance(function, FunctionType) or function.__name__[0] == "_":
                    continue
                returns = str(self._returns(function))
                is_own = holder is kind and is_static and (_MAKES.match(key) or "Self" in returns)
                if is_own or (mention.search(returns) and (holder is not kind or is_static)):
                    is_method = bool(key) and not is_static
                    parameters = self._parameters(getattr(holder, key) if key else holder)
                    yield {
                        "owner": spell(holder) if is_method else "",
                        "name": key if is_method else f"{spell(holder)}.{key}".rstrip("."),
                        "parameters": parameters[is_method:],
                        "gives_list": bool(_SEVERAL.search(returns)),
                    }

    @staticmethod
    def _returns(function: FunctionType) -> object:
        try:
            return function.__annotations__.get("return", "")
        except NameError:  # From Python 3.14, annotations are evaluated when first read.
            return ""
