"""Types, as far as they say which values fit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from candor.languages.inputs.values import Code, Made, distinct

# `number` may be whole or not. `choice` allows its options alone, and `sample` others like them.
# `row` has a hint for each position, and `made` is a call that takes its fields.
type Kind = Literal[
    "any", "unknown", "bool", "int", "float", "number", "str", "choice", "sample", "union",
    "list", "set", "tuple", "row", "dict", "record", "made",
]  # fmt: skip

_TYPES: dict[Kind, tuple[type, ...]] = {
    "bool": (bool,),
    "int": (int,),
    "float": (float, int),
    "number": (float, int),
    "str": (str,),
    "list": (list, tuple),
    "set": (set,),
    "tuple": (tuple,),
    "row": (tuple, list),
    "dict": (dict,),
    "record": (dict,),
}
_KINDS: dict[type, Kind] = {types[0]: kind for kind, types in reversed(_TYPES.items())}


@dataclass(frozen=True, eq=False)
class Hint:
    kind: Kind
    items: tuple[Hint, ...] = ()
    fields: tuple[Field, ...] = ()
    options: tuple[Any, ...] = ()
    # For `made`, the text on each side of the arguments. For `row`, its opening bracket. For
    # `unknown`, what it is called.
    opening: str = ""
    closing: str = ")"

    @property
    def label(self) -> str:
        return self.opening.removesuffix("(").removeprefix("new ").rpartition(".")[2]

    @property
    def members(self) -> Sequence[Hint]:
        return [m for item in self.items for m in item.members] if self.kind == "union" else [self]

    def fits(self, value: Any) -> bool:
        """By its outermost type alone."""
        if self.kind in ("any", "unknown"):
            return True
        if self.kind == "choice":
            return any(type(value) is type(one) and value == one for one in self.options)
        if self.kind == "sample":
            return isinstance(value, Code | Made) or type(value) in map(type, self.options)
        if self.kind == "made":
            return isinstance(value, Code | Made)
        if self.kind == "row" and isinstance(value, tuple | list):
            return len(value) == len(self.items)
        return type(value) in _TYPES[self.kind]


ANY = Hint("any")
# Where a type was not followed any further.
TOO_DEEP = Hint("unknown")


class Field(NamedTuple):
    """A parameter, or a key of a record."""

    name: str
    hint: Hint = ANY
    is_optional: bool = False
    # `either` goes by keyword once an earlier one is left out, and `rest` takes any number.
    passed: Literal["position", "either", "keyword", "rest"] = "position"
    # Holds the default, if that is a literal.
    default: tuple[Any, ...] = ()


def wrapping(opening: str, inner: Hint, closing: str = ")") -> Hint:
    return Hint("made", fields=(Field("", inner),), opening=opening, closing=closing)


def inferred(values: Iterable[Any]) -> Hint:
    """Their outermost types."""
    kinds: dict[Kind, None] = {}
    others = []
    for value in values:
        if type(value) in _KINDS:
            kinds[_KINDS[type(value)]] = None
        else:
            others.append(value)
    if "float" in kinds:
        kinds.pop("int", None)
    members = list(map(Hint, kinds))
    members += [Hint("sample", options=tuple(distinct(others)))] * bool(others)
    return Hint("union", tuple(members)) if members else ANY


@dataclass(frozen=True)
class Entry:
    """One way to reach the function."""

    label: str
    parameters: tuple[Field, ...]
    # Takes the source of the receiver, and of what goes between the parentheses.
    spell: Callable[[str, str], str]
    receiver: Hint | None = None
    # The label of another entry, if this one returns it.
    then: str = ""


@dataclass(frozen=True)
class Declaration:
    """What the source says of a function's inputs, apart from examples."""

    name: str
    entries: Sequence[Entry]
    # Its documentation, without examples and contracts.
    prose: str = ""
    returns: str = ""
    preconditions: Sequence[str] = ()
    # The text of the classes and types in its module, whose comments may describe its fields.
    types: str = ""
    # The module's named literals.
    constants: Mapping[str, Any] = field(default_factory=dict)
