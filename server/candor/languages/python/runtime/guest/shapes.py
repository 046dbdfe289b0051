"""Report the shapes of the function's parameters, for the host to build inputs from."""

from __future__ import annotations

import collections
import dataclasses
import enum
import inspect
import sys
import types
import typing
from collections import abc
from typing import Any

DEEPEST = 4
# Below `DEEPEST`, a hint is followed only this far down, and through this many parts.
_DEEPEST_PART, _MOST_DEEP_PARTS = 64, 1000
_TOO_DEEP = {"kind": "unknown", "name": "type nested so deeply", "origin": "", "is_protocol": False}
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


class Shapes:
    def __init__(self, module_names: dict[str, Any]) -> None:
        self._module_names = module_names
        self._open: list[Any] = []
        self._deep_parts = 0
        self._package = module_names["__name__"].partition(".")[0]
        loaded = [m for name, m in list(sys.modules.items()) if self._is_inside(name)]
        self.definitions = {
            id(value): value
            for module in loaded
            for value in list(vars(module).values())
            if issubclass(type(value), (type, types.FunctionType)) and self.is_own(value)
        }.values()
        # Probes may use these names. What `if TYPE_CHECKING:` imports is usually among them.
        self.classes = {v.__name__: v for v in self.definitions if isinstance(v, type)}

    def _is_inside(self, module: object) -> bool:
        return bool(str(module).partition(".")[0] == self._package)

    def is_own(self, definition: object) -> bool:
        return self._is_inside(definition.__module__)

    def of_annotation(self, annotation: Any, names: dict[str, Any], depth: int = 0) -> Shape:
        self._deep_parts = self._deep_parts + (depth > DEEPEST) if self._open else 0
        if depth > _DEEPEST_PART or (depth > DEEPEST and self._deep_parts > _MOST_DEEP_PARTS):
            return _TOO_DEEP
        self._open.append(annotation)
        try:
            return self._shape(annotation, names, depth)
        except Exception:
            return {
                "kind": "unknown",
                "name": str(getattr(annotation, "__forward_arg__", annotation)),
            }
        finally:
            self._open.pop()

    def of_class(self, kind: type, depth: int = 0) -> Shape:
        name = self.spell(kind)
        if issubclass(kind, enum.Enum):
            return {"kind": "choice", "options": [f"{name}.{key}" for key in kind.__members__]}
        origin = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
        shape: Shape = {"kind": "unknown", "name": name, "origin": origin}
        shape["is_protocol"] = bool(getattr(kind, "_is_protocol", False))
        is_abstract = inspect.isabstract(kind) or shape["is_protocol"]
        if origin in _MAKERS:
            library = self.spell(sys.modules[origin.partition(".")[0]])
            return {**shape, "name": f"{library}.{_MAKERS[origin]}"}
        is_record = dataclasses.is_dataclass(kind) or issubclass(kind, (tuple, dict))
        is_followed = depth <= DEEPEST or (is_record and not self._is_recursive())
        if kind.__module__ == "builtins" or not is_followed or is_abstract:
            return shape
        names = vars(sys.modules[kind.__module__])
        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            hints = kind.__annotations__.items()
            fields = {key: self.of_annotation(hint, names, depth + 1) for key, hint in hints}
            optional = sorted(getattr(kind, "__optional_keys__", ()))
            return {"kind": "record", "fields": fields, "optional": optional}
        # Inherited annotations are written in the names of the module that wrote them.
        initialiser = getattr(kind.__init__, "__globals__", {})
        # A metaclass's own __call__ hides the signature of the class.
        is_hidden = type(kind).__call__ is not type.__call__ and initialiser
        parameters = self.parameters(
            kind.__init__ if is_hidden else kind, {**initialiser, **names}, depth
        )
        return {**shape, "kind": "object", "parameters": parameters[bool(is_hidden) :]}

    def _is_recursive(self) -> bool:
        return len(set(map(id, self._open))) < len(self._open)

    def parameters(self, function: Any, names: dict[str, Any], depth: int) -> list[Shape]:
        try:
            signature = inspect.signature(function)
        except (ValueError, TypeError):
            return []
        described = []
        for parameter in signature.parameters.values():
            shape = self.of_annotation(parameter.annotation, names, depth + 1)
            is_starred = parameter.kind == parameter.VAR_POSITIONAL
            if is_starred and parameter.name == "args":
                continue
            if parameter.kind != parameter.VAR_KEYWORD:
                items = [{"kind": "list", "items": [shape]}]
                described.append(
                    {
                        "name": parameter.name,
                        "keyword": parameter.kind == parameter.KEYWORD_ONLY,
                        "optional": parameter.default is not parameter.empty,
                        "shape": {"kind": "wrapped", "name": "*", "items": items}
                        if is_starred
                        else shape,
                    }
                )
        return described

    def _shape(self, hint: Any, names: dict[str, Any], depth: int) -> Shape:
        for _ in range(5):
            hint = getattr(hint, "__forward_arg__", hint)
            if isinstance(hint, str):
                hint = eval(hint, {**self.classes, **vars(typing), **names})
            hint = getattr(hint, "__supertype__", hint)
            if type(hint).__name__ == "TypeAliasType":
                hint = hint.__value__
            elif type(alias := typing.get_origin(hint)).__name__ == "TypeAliasType":
                hint = alias.__value__[typing.get_args(hint)]
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if isinstance(hint, typing.TypeVar):
            arguments = hint.__constraints__ or (hint.__bound__ or int,)
            origin = typing.Union
        if hint is None or hint is type(None):
            return {"kind": "choice", "options": ["None"]}
        if hint in (Any, object, inspect.Parameter.empty):
            return {"kind": "any"}
        if depth > 2 * DEEPEST and self._is_recursive():
            return _TOO_DEEP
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
            return {"kind": "choice", "options": [self.spell(bound), "str"]}
        if origin is abc.Callable:
            returns = self.of_annotation(arguments[1] if arguments else Any, names, depth + 1)
            return {"kind": "callable", "items": [returns]}
        items = [self.of_annotation(a, names, depth + 1) for a in arguments if a is not ...]
        if origin is typing.Union or origin is getattr(types, "UnionType", typing.Union):
            return {"kind": "union", "items": items}
        if origin is typing.IO and arguments == (bytes,):
            origin = typing.BinaryIO
        if origin in _SCALARS:
            return {"kind": origin.__name__}
        if origin is tuple:
            return {"kind": "row" if items and ... not in arguments else "tuple", "items": items}
        if origin in (collections.deque, collections.Counter, collections.OrderedDict):
            inner = "dict" if origin is collections.OrderedDict else "list"
            contents = {"kind": inner, "items": items}
            return {"kind": "wrapped", "name": self.spell(origin), "items": [contents]}
        if origin in (list, set, frozenset, dict) or origin.__module__ == "collections.abc":
            for name, base in _CONTAINERS:
                if issubclass(origin, base):
                    return {"kind": name, "items": items}
        return self.of_class(origin, depth)

    def _spell_constant(self, value: object) -> str:
        if isinstance(value, enum.Enum):
            return f"{self.spell(type(value))}.{value.name}"
        return repr(value)

    def spell(self, thing: Any) -> str:
        """The shortest way for a probe to name a class, a function or a module."""
        for name, value in self._module_names.items():
            if value is thing:
                return name
        own: str = thing.__name__
        for name, value in self._module_names.items():
            if isinstance(value, (types.ModuleType, type)) and vars(value).get(own) is thing:
                return f"{name}.{own}"
        home = getattr(thing, "__module__", "builtins")
        if home == "builtins" or (self.classes.get(own) is thing and own not in self._module_names):
            return own
        top = home.partition(".")[0]
        is_exported = getattr(sys.modules.get(top), own, None) is thing
        return f"{top if is_exported else home}.{thing.__qualname__}"
