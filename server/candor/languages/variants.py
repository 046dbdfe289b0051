"""Other inputs from known ones, as plain values that any language can spell."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from random import Random
from typing import Any

from candor.core.text import shared_length

MOST_INPUTS = 48
_LONGEST_TO_VARY = 300
_LARGEST_FREE_NUMBER = 20
_MOST_SIMPLER, _MOST_ITEMS_DROPPED = 24, 8


def interleaved(lists: Sequence[Sequence[str]]) -> list[str]:
    return [item for group in zip_longest(*lists) for item in group if item]


def edges(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [type(value)(number) for number in (0, 1, 2, -1)]
    if isinstance(value, str | bytes | list):
        edges = [value[:0], value[:1], value[:1] * 2, value[:2], value[::-1]]
        if isinstance(value, list) and value and type(first := value[0]) in (int, float):
            edges += [[first * 0, *value[1:3]], [*value[1:3], -first]]
        return edges
    if isinstance(value, dict):
        return [{}, dict(list(value.items())[:1])]
    if isinstance(value, set):
        return [set(), set(sorted(value, key=repr)[:1])]
    return []


def changed(value: Any, random: Random) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        free = random.randint(1, _LARGEST_FREE_NUMBER)
        near = [value + 1, value + 2, value - 1 if value > 1 else free, value // 2 or free]
        return random.choice([*near, free, free] + [-free] * (value < 0))
    if isinstance(value, float):
        return round(random.choice([value + 0.5, value + 1, value / 2, value * 3]), 3)
    if isinstance(value, str):
        separator = " " if " " in value and random.random() < 0.5 else ""
        parts = value.split(" ") if separator else list(value)
        return separator.join(_rearranged(parts or ["a"], random))
    if isinstance(value, bytes):
        return bytes(_rearranged(list(value or b"a"), random))
    if isinstance(value, dict) and value:
        key = random.choice(list(value))
        return {**value, key: changed(value[key], random)}
    if not isinstance(value, list | tuple | set) or not value:
        return value
    items = sorted(value, key=repr) if isinstance(value, set) else list(value)
    # A tuple's length is often part of its type.
    if isinstance(value, tuple) or random.random() < 0.5:
        at = random.randrange(len(items))
        items[at] = changed(items[at], random)
        return type(value)(items)
    return type(value)(_rearranged(items, random))


def distant(value: Any, random: Random) -> Any:
    """Of the same kind, but with any size and sign throughout. It may well not be valid."""
    if isinstance(value, list | tuple) and value:
        size = random.choice([len(value), len(value), random.randint(0, 2 * len(value))])
        items = value if size == len(value) else random.choices(value, k=size)
        return type(value)(
            distant(item, random) if random.random() < 0.7 else item for item in items
        )
    if isinstance(value, int | float) and not isinstance(value, bool):
        return changed(value, random) * random.choice([1, 1, -1, 0, 7])
    if isinstance(value, str) and random.random() < 0.5:
        return "".join(random.choices(f"{value}aZ9 _-", k=random.randint(0, 2 * len(value) + 2)))
    return changed(value, random)


def _rearranged(items: list[Any], random: Random) -> list[Any]:
    at, other = random.randrange(len(items)), random.choice(items)
    options = [
        [*items[:at], other, *items[at:]],
        [*items[:at], other, *items[at + 1 :]],
        [*items[:at], *items[at + 1 :]] or items,
        random.sample(items, len(items)),
        items[at:],
    ]
    return random.choice(options)


def smaller(value: Any) -> Iterator[Any]:
    """None is newly empty or zero, since that is often not a valid input."""
    if type(value) in (int, float) and value and abs(value) < float("inf"):
        sign = 1 if value > 0 else -1
        yield from (type(value)(sign * size) for size in (1, 2, 3, 5, abs(value) // 10 or 1))
        yield round(value, 1) or value
    elif isinstance(value, dict):
        for key in list(value)[:_MOST_ITEMS_DROPPED]:
            yield {other: item for other, item in value.items() if other != key} or value
            yield from ({**value, key: simpler} for simpler in smaller(value[key]))
    elif isinstance(value, str | bytes | list) and len(value) > 1:
        half = len(value) // 2
        yield from (value[:half], value[half:], value[:-1])
        ends = range(min(len(value), _MOST_ITEMS_DROPPED))
        yield from (value[:at] + value[at + 1 :] for at in ends)  # type: ignore[operator]
    if isinstance(value, list | tuple):
        for at, item in enumerate(value[:_MOST_ITEMS_DROPPED]):
            for simpler in smaller(item):
                yield type(value)([*value[:at], simpler, *value[at + 1 :]])


def fresh_beginnings(calls: list[str], vary: Callable[[str, Random], str]) -> list[str]:
    """Starts of calls that no known one has, shortest first, for a model to finish."""
    random, beginnings = Random(0), set()
    for call in [call for call in calls if len(call) < _LONGEST_TO_VARY][:8]:
        for _ in range(12):
            variant = vary(call, random)
            shared = max(shared_length(variant, known) for known in calls)
            beginnings.add(variant[: shared + 1].rstrip() if shared < len(variant) else "")
    fresh = (text for text in beginnings if not any(call.startswith(text) for call in calls))
    return sorted(fresh, key=lambda text: (len(text), text))


def far_from(calls: Sequence[str], vary: Callable[[str, Random], str]) -> list[str]:
    random, short = Random(0), [call for call in calls if len(call) < _LONGEST_TO_VARY]
    return sorted(
        {vary(random.choice(short), random) for _ in range(MOST_INPUTS) if short},
        key=lambda call: (len(call), call),
    )


def simplest(calls: Iterable[str], than: str) -> list[str]:
    shorter = {call for call in calls if len(call) < len(than)}
    return sorted(shorter, key=lambda call: (len(call), call))[:_MOST_SIMPLER]


class Domain:
    """Leaves out what the docstring rules out in so many words, unless a known call has it."""

    def __init__(self, intent: str, known: Iterable[Any]) -> None:
        words = re.sub(r"non-?\s?negative", "unsigned", intent.lower())
        positive = bool(re.search(r"\b(?:positive|natural) (?:int|number|float|whole)", words))
        self._banned = set()
        if (positive or "unsigned" in words) and "negative" not in words:
            self._banned |= {"negative", "zero"} if positive else {"negative"}
        if re.search(r"\bnon-?\s?empty\b|\b(?:not|never) (?:be )?empty\b", words):
            self._banned.add("empty")
        self._banned -= set(_traits(known))

    def allows(self, literals: Iterable[Any]) -> bool:
        return not self._banned or self._banned.isdisjoint(_traits(literals))


def _traits(literals: Iterable[Any]) -> Iterator[str]:
    for value in literals:
        if value in ("", [], (), {}, set()):
            yield "empty"
        for item in value if isinstance(value, list | tuple | set) else [value]:
            if type(item) in (int, float) and item <= 0:
                yield "negative" if item else "zero"
