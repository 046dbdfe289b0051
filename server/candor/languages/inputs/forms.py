"""What each kind of value can do at its place in a call."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, Protocol

from candor.core.errors import CannotRunError
from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.values import Doubt, distinct

_MOST_EXTRA_ITEMS, _ENOUGH_PARTS, _MOST_PARTS = 9, 100, 2000


class Dice(Random):
    """Chance, and a budget that keeps a value from growing faster than its hint."""

    def begin(self) -> Dice:
        self._extra_items, self._parts = _MOST_EXTRA_ITEMS, 0
        return self

    def spend(self) -> None:
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise TooDeepError

    def size(self) -> int:
        extra = min(self._extra_items, self.choice([0, 1, 1, 2, 2, 3, 4]))
        self._extra_items -= extra
        return (1 + extra) * (self._parts < _ENOUGH_PARTS)


class TooDeepError(CannotRunError):
    def __init__(self) -> None:
        super().__init__("there is no known way to build a value of a type nested so deeply")


class Slot(Protocol):
    """A place for a value, as the form around it sees it."""

    def form(self, value: Any) -> Form: ...

    def draw(self, dice: Dice) -> Any: ...

    def alternatives(self) -> list[Any]: ...

    def doubts(self, value: Any) -> Iterable[Doubt]: ...

    def fields(self, value: Any) -> dict[str, int]: ...

    def declared_fields(self) -> list[str]: ...

    def slots(self, value: Any) -> Sequence[Slot | None]: ...


class Form:
    """Its methods look at a value's outermost level. Each part has a slot of its own."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def draw(self, dice: Dice) -> Any:
        raise NotImplementedError

    def doubts(self, value: Any) -> Iterable[Doubt]:
        return ()

    def edges(self, value: Any) -> list[Any]:
        """Boundary cases, valid or not."""
        return []

    def varied(self, value: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        """`nearby` are the other numbers, lengths and strings in the call."""
        return self.draw(dice)

    def resized(self, value: Any, length: int, dice: Dice) -> list[Any]:
        return []

    def shifted(self, value: Any, gap: float) -> list[Any]:
        """With a quantity that is spelled inside it moved by about that much, either way."""
        return []

    def smaller(self, value: Any) -> Iterable[Any]:
        """None is newly empty or zero, since that raises another question."""
        return ()

    def mended(self, value: Any) -> Any:
        """With its parts put back in order."""
        return value

    def traits(self, value: Any) -> Iterable[object]:
        """What makes it a case of its own, whatever the code does with it."""
        return ()


class Choice(Form):
    def __init__(self, evidence: Evidence, options: Sequence[Any], what: str = "") -> None:
        super().__init__(evidence)
        self._options, self._what = distinct(options), what or "one of its arguments"

    def draw(self, dice: Dice) -> Any:
        if not self._options:
            raise CannotRunError(f"there is no known way to build {self._what}")
        return dice.choice(self._options)

    def edges(self, value: Any) -> list[Any]:
        return self._options[:8]

    def varied(self, value: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        return dice.choice(self._options or [value])

    def traits(self, value: Any) -> Iterable[object]:
        return [repr(value)]


def shortened(items: Sequence[Any]) -> list[Any]:
    half, ends = len(items) // 2, range(min(len(items), 8))
    cuts = [items[:half], items[half:], items[:-1], *(items[:n] + items[n + 1 :] for n in ends)]  # type: ignore[operator]
    return cuts if len(items) > 1 else []
