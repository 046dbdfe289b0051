"""Report the shapes of the function's parameters, for the host to build inputs from."""

from __future__ import annotations

import collections
import enum
import inspect
import re
import sys
import types
import typing
from collections import abc
from typing import Any

_DEEPEST = 4
_SCALARS = (bool, int, float, complex, str, bytes)
_CONTAINERS = (
    ("dict", abc.Mapping),
    ("frozenset", frozenset),
    ("set", abc.Set),
    ("iterator", abc.Iterator),
    ("list", abc.Iterable),
)
# Built through these functions of their library.
_MAKERS = {
    "re.Pattern": "compile",
    "numpy.ndarray": "array",
    "pandas.DataFrame": "DataFrame",
    "pandas.Series": "Series",
}
Shape = dict[str, Any]


def _is_class_of(package: str, value: object) -> bool:
    return issubclass(type(value), type) and str(value.__module__).partition(".")[0] == package


class Shapes:
    def __init__(self, module_names: dict[str, Any], probe_names: dict[str, Any]) -> None:
        self._module_names = module_names
        # Classes that the module has no name for are given one here.
        self._probe_names = probe_names
        # What `if TYPE_CHECKING:` would have imported is usually among these.
        package = module_names["__name__"].partition(".")[0]
        loaded = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == package]
        values = (value for module in loaded for value in vars(module).values())
        self._package_classes = {v.__name__: v for v in values if _is_class_of(package, v)}

    def of_annotation(self, annotation: Any, names: dict[str, Any], depth: int = 0) -> Shape:
        try:
            return self._shape(annotation, names, depth)
        except Exception:
            return {
                "kind": "unknown",
                "name": str(getattr(annotation, "__forward_arg__", annotation)),
            }

    def familiar(self) -> list[Shape]:
        """The module's classes, its own first: an argument with no hint is often one of them."""
        names = self._module_names
        visible = [
            v for v in names.values() if _is_class_of(names["__name__"].partition(".")[0], v)
        ]
        own = sorted(visible, key=lambda kind: kind.__module__ != names["__name__"])
        kinds = [kind for kind in own if not issubclass(kind, (BaseException, enum.Enum))][:3]
        shapes = (self.of_annotation(kind, names, 2) for kind in kinds)
        return [shape for shape in shapes if shape["kind"] == "object"]

    def of_class(self, kind: type, depth: int = 0) -> Shape:
        name = self._spell(kind)
        if issubclass(kind, enum.Enum):
            return {"kind": "choice", "options": [f"{name}.{key}" for key in kind.__members__]}
        origin = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
        shape: Shape = {"kind": "unknown", "name": name, "origin": origin}
        shape["is_protocol"] = bool(getattr(kind, "_is_protocol", False))
        is_abstract = inspect.isabstract(kind) or shape["is_protocol"]
        if origin in _MAKERS:
            library = self._spell_module(sys.modules[origin.partition(".")[0]])
            return {**shape, "name": f"{library}.{_MAKERS[origin]}"}
        if kind.__module__ == "builtins" or depth > _DEEPEST:
            return shape
        names = vars(sys.modules[kind.__module__])
        visible = self._module_names.items()
        shape["instances"] = [key for key, value in visible if type(value) is kind][:4]
        shape["ways"] = self._other_ways(kind, name, depth) if depth < 2 else []
        if is_abstract:
            return shape
        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            hints = kind.__annotations__.items()
            fields = {key: self.of_annotation(hint, names, depth + 1) for key, hint in hints}
            return {"kind": "record", "fields": fields}
        # Inherited annotations are written in the names of the module that wrote them.
        initialiser = getattr(kind.__init__, "__globals__", {})
        return self._of_maker(kind, shape, {**initialiser, **names}, depth)

    def _other_ways(self, kind: type, name: str, depth: int) -> list[Shape]:
        """Class methods that may return one, and subclasses."""
        names = vars(sys.modules[kind.__module__])
        makers = [key for key, value in vars(kind).items() if isinstance(value, classmethod)]
        ways = [
            self._of_maker(
                getattr(kind, key), {"kind": "unknown", "name": f"{name}.{key}"}, names, 2
            )
            for key in makers
            if re.match(r"from|parse|of|create|make|new", key)
        ]
        subclasses: list[type] = type.__subclasses__(kind)[:3]
        return ways[:3] + [
            self.of_annotation(subclass, names, depth + 1) for subclass in subclasses
        ]

    def _of_maker(self, maker: Any, shape: Shape, names: dict[str, Any], depth: int) -> Shape:
        try:
            signature = inspect.signature(maker)
        except (ValueError, TypeError):
            return {**shape, "kind": "object", "parameters": []}
        parameters = [
            {
                "name": parameter.name,
                "keyword": parameter.kind == parameter.KEYWORD_ONLY,
                "optional": parameter.default is not parameter.empty,
                "shape": self.of_annotation(parameter.annotation, names, depth + 1),
            }
            for parameter in signature.parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        return {**shape, "kind": "object", "parameters": parameters}

    def _shape(self, hint: Any, names: dict[str, Any], depth: int) -> Shape:
        for _ in range(5):
            hint = getattr(hint, "__forward_arg__", hint)
            if isinstance(hint, str):
                hint = eval(hint, {**self._package_classes, **vars(typing), **names})
            hint = getattr(hint, "__supertype__", hint)
            if type(hint).__name__ == "TypeAliasType":
                hint = hint.__value__
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if isinstance(hint, typing.TypeVar):
            arguments = hint.__constraints__ or (hint.__bound__ or int,)
            origin = typing.Union
        if hint is None or hint is type(None):
            return {"kind": "choice", "options": ["None"]}
        if hint in (Any, object, inspect.Parameter.empty) or depth > 2 * _DEEPEST:
            return {"kind": "any"}
        if origin is typing.Literal:
            options = [self._spell_constant(option) for option in arguments]
            return {"kind": "choice", "options": options}
        if origin is typing.Annotated or getattr(origin, "_name", "") in (
            "Required",
            "NotRequired",
        ):
            return self._shape(arguments[0], names, depth)
        if origin is type:
            bound = arguments[0] if arguments and isinstance(arguments[0], type) else int
            return {"kind": "choice", "options": [self._spell(bound), "str"]}
        if origin is abc.Callable:
            returns = self.of_annotation(arguments[1] if arguments else Any, names, depth + 1)
            return {"kind": "callable", "items": [returns]}
        items = [self.of_annotation(a, names, depth + 1) for a in arguments if a is not ...]
        if origin is typing.Union or origin is getattr(types, "UnionType", typing.Union):
            return {"kind": "union", "items": items}
        if origin in _SCALARS:
            return {"kind": origin.__name__}
        if origin is tuple:
            return {"kind": "row" if items and ... not in arguments else "tuple", "items": items}
        if origin in (collections.deque, collections.Counter, collections.OrderedDict):
            inner = "dict" if origin is collections.OrderedDict else "list"
            contents = {"kind": inner, "items": items}
            return {"kind": "wrapped", "name": self._spell(origin), "items": [contents]}
        if origin in (list, set, frozenset, dict) or origin.__module__ == "collections.abc":
            for name, base in _CONTAINERS:
                if issubclass(origin, base):
                    return {"kind": name, "items": items}
        return self.of_class(origin, depth)

    def _spell_constant(self, value: object) -> str:
        if isinstance(value, enum.Enum):
            return f"{self._spell(type(value))}.{value.name}"
        return repr(value)

    def _spell_module(self, module: types.ModuleType) -> str:
        self._probe_names[module.__name__] = module
        names = (name for name, value in self._module_names.items() if value is module)
        return next(names, module.__name__)

    def _spell(self, kind: type) -> str:
        for name, value in self._module_names.items():
            if value is kind:
                return name
        for name, value in self._module_names.items():
            holder = isinstance(value, (types.ModuleType, type))
            if holder and vars(value).get(kind.__name__) is kind:
                return f"{name}.{kind.__name__}"
        self._probe_names[kind.__name__] = kind
        return kind.__name__
