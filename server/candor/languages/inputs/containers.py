"""Lists, sets and mappings, whose items are all of one kind."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

from candor.core.errors import CannotRunError
from candor.languages.inputs import names
from candor.languages.inputs.claims import Claim
from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.forms import Dice, Form, Slot, TooDeepError, shortened
from candor.languages.inputs.values import (
    PLAUSIBLE,
    PROBABLE,
    RULED_OUT,
    UNUSUAL,
    Doubt,
    distinct,
    parts_of,
    rank,
    with_parts,
)

_GRID = re.compile(r"grid|matrix|board|table|image|rows")
_IDENTIFIER = re.compile(r"(?:^|_)(?:id|login|number|no)$")
_REPEATS = r"duplicate|repeat|same|dedup|more than once|twice|\bper\b|group|latest|total"
_RAGGED = r"ragged|jagged|uneven|different lengths|shorter|longe(?:r|st)|short rows|\bpad"
# Collections further down are drawn empty: nobody could read the call.
_DEEPEST = 12
# An empty collection this deep down may stand in for items that cannot be built.
_SHALLOW = 3

type Key = Callable[[Any], Any]


class Container(Form):
    """The shared rules, over a list of items."""

    def __init__(self, evidence: Evidence, slots: Sequence[Slot], depth: int) -> None:
        super().__init__(evidence)
        self._slots, self._depth = slots, depth
        self._lengths = [] if evidence.is_item else evidence.lengths()
        is_told = evidence.says(r"(?<!non-)(?<!non)empty|\bno \w+s\b|nothing")
        self._empty = PROBABLE if is_told or not all(evidence.seen) else PLAUSIBLE

    def slots(self, value: Any) -> Sequence[Slot]:
        return list(self._slots) * len(value)

    def _items(self, value: Any) -> list[Any]:
        raise NotImplementedError

    def _built(self, items: Sequence[Any], like: Any = None) -> Any:
        raise NotImplementedError

    def _new_item(self, dice: Dice) -> Any:
        raise NotImplementedError

    def draw(self, dice: Dice) -> Any:
        size = dice.size() * (self._depth < _DEEPEST)
        for claim in self._lengths:
            size = int(min(max(size, min(claim.low, 40)), claim.high))
        try:
            items = [self._new_item(dice) for _ in range(min(size, 1))]
            # Runs, ties and near misses need items that are like their neighbours.
            is_dense = dice.random() < 0.4
            while len(items) < size:
                items.append(
                    self._akin(items[-1], dice, items[-1:]) if is_dense else self._new_item(dice)
                )
            return self._built(items)
        except CannotRunError as error:
            if self._depth < _SHALLOW and not isinstance(error, TooDeepError):
                raise
            return self._built([])

    def doubts(self, value: Any) -> Iterator[Doubt]:
        name = self._evidence.title
        if not all(claim.low <= len(value) <= claim.high for claim in self._lengths):
            yield Doubt(f"{name} of another length" if value else f"empty {name}", RULED_OUT)
        elif not value:
            yield Doubt(f"empty {name}", self._empty)

    def edges(self, value: Any) -> list[Any]:
        items = self._items(value)
        cases = [[], items[:1], items[:2], items[:1] * 2, items[::-1], [*items, *items[:1]]]
        return [self._built(case, value) for case in cases]

    def varied(self, value: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        items = self._items(value)
        if not items:
            return self.draw(dice)
        at, other = dice.randrange(len(items)), dice.choice(items)
        roll = dice.random()
        if roll < 0.45:
            items.insert(dice.randint(0, len(items)), self._akin(other, dice, nearby))
        elif roll < 0.6:
            items.insert(dice.randint(0, len(items)), other)
        elif roll < 0.75:
            del items[at]
        elif roll < 0.85:
            dice.shuffle(items)
        else:
            return self.draw(dice)
        return self._built(items, value)

    def _akin(self, item: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        return self._new_item(dice)

    def resized(self, value: Any, length: int, dice: Dice) -> list[Any]:
        items = self._items(value)[:length]
        items += [self._new_item(dice.begin()) for _ in range(length - len(items))]
        return [self._built(items, value)]

    def smaller(self, value: Any) -> list[Any]:
        return [self._built(items, value) for items in shortened(self._items(value))]

    def traits(self, value: Any) -> Iterator[object]:
        yield "size", len(value) if len(value) < 4 else 4 + len(value) % 2


class Mapping(Container):
    def _items(self, value: Any) -> list[Any]:
        return list(value.items())

    def _built(self, items: Sequence[Any], like: Any = None) -> Any:
        return dict(items)

    def _new_item(self, dice: Dice) -> Any:
        key, item = (slot.draw(dice) for slot in self._slots)
        return key, item

    def _akin(self, item: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        key, other = self._new_item(dice)
        return key, dice.choice([item[1], other])

    def traits(self, value: Any) -> Iterator[object]:
        yield from super().traits(value)
        yield "tie", len(distinct(value.values())) < len(value)
        yield "in order", list(value) == sorted(value, key=rank)


class Items(Container):
    def __init__(self, evidence: Evidence, item: Slot, depth: int, kind: type) -> None:
        super().__init__(evidence, [item], depth)
        self._item, self._kind = item, kind

    def _items(self, value: Any) -> list[Any]:
        return list(parts_of(value))

    def _built(self, items: Sequence[Any], like: Any = None) -> Any:
        return (self._kind if like is None else type(like))(items)

    def _new_item(self, dice: Dice) -> Any:
        return self._item.draw(dice)

    def _akin(self, item: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        """One that ties with it in some field."""
        new = self._new_item(dice)
        ours, theirs = list(parts_of(new)), parts_of(item)
        if len(ours) != len(theirs) or not self._item.fields(new):
            return new if dice.random() < 0.5 else self._item.form(item).varied(item, dice, nearby)
        if self._item.fields(new).keys() == self._item.fields(item).keys():
            at = dice.choice(list(self._item.fields(new).values()))
            ours[at] = theirs[at]
        return with_parts(new, ours)

    def _key(self, word: str) -> Key:
        """The field that the word names, or else the first."""

        def key(item: Any) -> Any:
            fields, stem = self._item.fields(item), names.singular(word.lower())
            named = (
                at for name, at in fields.items() if word == name or stem in names.stems_of(name)
            )
            at = next(named, next(iter(fields.values()), None))
            return rank(item if at is None else parts_of(item)[at])

        return key

    @cached_property
    def _columns(self) -> list[str]:
        """The fields of its items."""
        items = [item for value in self._evidence.values for item in value]
        held = (name for item in items for name in self._item.fields(item))
        return list(dict.fromkeys([*held, *self._item.declared_fields()]))

    @cached_property
    def _order(self) -> tuple[Key, bool] | None:
        """By what it is sorted, and whether it falls."""
        evidence = self._evidence
        claims = list(evidence.claims("rising", "falling"))
        if "sorted" in names.words_of(evidence.name):
            claims.append(Claim("rising"))
        steps = sum(len(distinct(value)) - 1 for value in evidence.seen if value)
        is_plain = not any(parts_of(item) for value in evidence.seen for item in value)
        for claim in claims if self._kind is not set else ():
            words = [claim.key] if claim.key or claim.is_weak else ["", *self._columns]
            for is_falling in (claim.kind == "falling", True)[: 2 - claim.is_weak]:
                for key in map(self._key, words):
                    order = key, is_falling
                    is_shown = not claim.is_weak or (steps > 1 and is_plain)
                    if is_shown and evidence.bears_out(lambda v, o=order: _is_sorted(v, *o)):  # type: ignore[misc]
                        return order
        return None

    @cached_property
    def _unique(self) -> tuple[Key, float] | None:
        evidence = self._evidence
        fields = self._columns
        stated = [claim.subjects for claim in evidence.context.claims.all if claim.kind == "unique"]
        keys = [(self._key(f), RULED_OUT) for f in fields if any(f in s for s in stated)]
        keys += [(rank, RULED_OUT)] * any(evidence.claims("unique"))
        if not evidence.says(_REPEATS):
            keys += [(self._key(f), UNUSUAL) for f in fields[:1] if _IDENTIFIER.search(f)]
        held = (k for k in keys if all(len(set(map(k[0], v))) == len(v) for v in evidence.seen))
        return next(held, None)

    @cached_property
    def _is_grid(self) -> bool:
        evidence = self._evidence
        is_named = _GRID.search(evidence.name) or evidence.says(r"\b(?:grid|matrix|rectangular)")
        return bool(is_named) and not evidence.says(_RAGGED) and all(map(_is_even, evidence.seen))

    @cached_property
    def _is_apart(self) -> bool:
        return any(self._evidence.claims("apart")) and not any(map(_overlaps, self._evidence.seen))

    def doubts(self, value: Any) -> Iterator[Doubt]:
        yield from super().doubts(value)
        name = self._evidence.title
        if self._order and not _is_sorted(value, *self._order):
            yield Doubt(f"unsorted {name}", RULED_OUT)
        if self._unique and len(set(map(self._unique[0], value))) < len(value):
            yield Doubt(f"repeats in {name}", self._unique[1])
        if self._columns and len(distinct(value)) < len(value):
            yield Doubt(f"copies in {name}", PLAUSIBLE)
        if self._is_grid and not _is_even(value):
            yield Doubt(f"uneven rows in {name}", UNUSUAL)
        if self._is_apart and _overlaps(value):
            yield Doubt(f"overlaps in {name}", RULED_OUT)

    def mended(self, value: Any) -> Any:
        items = self._items(value)
        if self._unique:
            items = list({self._unique[0](item): item for item in items}.values())
        if self._is_apart:
            items = [item for at, item in enumerate(items) if not _overlaps(items[: at + 1])]
        if self._is_grid and not _is_even(items) and all(items):
            items = [(row * len(items[0]))[: len(items[0])] for row in items]
        if self._order:
            items.sort(key=self._order[0], reverse=self._order[1])
        return self._built(items, value)

    def traits(self, value: Any) -> Iterator[object]:
        yield from super().traits(value)
        items = self._items(value)
        columns = [items] + [
            [parts_of(item)[at] for item in items if at < len(parts_of(item))]
            for at in (self._item.fields(items[0]).values() if items else ())
        ]
        for at, column in enumerate(columns if len(items) > 1 else ()):
            ranks = list(map(rank, column))
            top, bottom = (ranks.count(end(ranks)) > 1 for end in (max, min))
            yield "ties", at, len(set(ranks)) == 1, top, bottom
            yield "order", at, ranks == sorted(ranks), ranks == sorted(ranks, reverse=True)
            yield (
                "returns",
                at,
                any(a in ranks[n + 2 :] and a != ranks[n + 1] for n, a in enumerate(ranks)),
            )


def _is_sorted(items: Any, key: Key, is_falling: bool) -> bool:
    return all(b <= a if is_falling else a <= b for a, b in pairwise(map(key, items)))


def _is_even(rows: Any) -> bool:
    if not all(isinstance(row, list) for row in rows):
        return True
    return len(set(map(len, rows))) < 2 and all(rows)


def _overlaps(spans: Any) -> bool:
    ends = [rank(span)[1:][-2:] for span in spans if len(parts_of(span)) > 1]
    return any(a[0] < b[1] and b[0] < a[1] for a, b in combinations(ends, 2))
