"""Calls as trees of plain values, which any language can read and spell."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple, TypeIs

NUMERAL = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?")

type Route = tuple[int, ...]


@dataclass(frozen=True)
class Code:
    """An expression with nothing in it to vary."""

    text: str


@dataclass(frozen=True)
class Made:
    """Source text around values: a call, or with no `label`, a whole probe."""

    label: str
    # One more than there are values.
    pieces: tuple[str, ...]
    values: tuple[Any, ...]
    # Empty for a positional argument, and `self` for what a method is called on.
    keywords: tuple[str, ...]

    def spelled(self, spell: Callable[[Any], str]) -> str:
        pairs = zip_longest(self.pieces, map(spell, self.values), fillvalue="")
        return "".join(text for pair in pairs for text in pair)


class Doubt(NamedTuple):
    """A reason to think an input invalid, and the chance that it is valid all the same."""

    kind: str
    chance: float


# The chances that go with each ground for doubt.
ILL_TYPED, RULED_OUT, UNUSUAL, LIKELY, PLAUSIBLE, PROBABLE = 0.02, 0.1, 0.3, 0.5, 0.7, 0.85


def is_number(value: object) -> TypeIs[int | float]:
    return type(value) in (int, float)


def is_plain(value: object) -> bool:
    """Whether it is a scalar that can be varied. Arithmetic on a larger number is not exact."""
    return abs(value) < 2**53 if is_number(value) else value is None or type(value) in (bool, str)


def distinct[T](values: Iterable[T]) -> list[T]:
    """Also of what cannot be hashed. It tells 1 from 1.0 and True."""
    return list({repr(value): value for value in values}.values())


def interleaved[T](lists: Sequence[Sequence[T]]) -> list[T]:
    longest = max(map(len, lists), default=0)
    return [items[at] for at in range(longest) for items in lists if at < len(items)]


def parts_of(value: Any) -> Sequence[Any]:
    """A mapping's keys and values take turns."""
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, Made):
        return value.values
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    return sorted(value, key=repr) if isinstance(value, set) else ()


def with_parts(value: Any, parts: Sequence[Any]) -> Any:
    if isinstance(value, Made):
        return replace(value, values=tuple(parts))
    if isinstance(value, dict):
        return dict(zip(parts[::2], parts[1::2], strict=True))
    return type(value)(parts)


def replaced(value: Any, route: Route, new: Any) -> Any:
    if not route:
        return new
    parts = list(parts_of(value))
    parts[route[0]] = replaced(parts[route[0]], route[1:], new)
    return with_parts(value, parts)


def within(value: Any) -> Iterator[Any]:
    """The value, and all that it holds."""
    pending = [value]
    while pending:
        yield (part := pending.pop())
        pending += reversed(parts_of(part))


def rank(value: Any) -> tuple[Any, ...]:
    """A key that orders numbers, texts, dates and rows of them as the language would."""
    if isinstance(value, int | float):
        return 0, value
    if isinstance(value, str):
        return 1, value
    if isinstance(value, Made) and value.label == "Decimal" and value.values:
        text = str(value.values[0])
        return (0, float(text)) if NUMERAL.fullmatch(text) else (3,)
    return 2, *map(rank, parts_of(value))
