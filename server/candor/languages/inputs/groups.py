"""Rows, records and calls, whose parts each have a name and may be bound to each other."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from typing import Any

from candor.core.errors import CannotRunError
from candor.languages.inputs import names
from candor.languages.inputs.claims import length_of
from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.forms import Dice, Form, Slot
from candor.languages.inputs.hints import Field, Hint
from candor.languages.inputs.values import (
    PLAUSIBLE,
    PROBABLE,
    RULED_OUT,
    UNUSUAL,
    Code,
    Doubt,
    Made,
    is_number,
    parts_of,
    rank,
    with_parts,
)

_ANY_ORDER = (
    r"either order|any order|revers|swap|wrap|(?:past|cross\w*|over|through) midnight"
    r"|overnight|backwards|inverted|negative (?:if|when)"
    r"|\b(?:if|when|unless)\b.*(?:before|after|earlier|later|greater|exceed|above|below|[<>])"
)
_SAME_LENGTH = r"(?:same|equal)[ -](?:length|size)|parallel|equally long|one \w+ (?:per|for each)"
_PAIRED = r"corresponding|weight|\bzip|pairwise|element-?wise|matching|position"
_OTHER_LENGTH = r"shorter|longer|lengths? differ|different lengths?|mismatch|left ?over|uneven"
_ABSENT = (
    r"missing|optional|absent|lack|without|\bmay\b|ha(?:s|ve) no"
    r"|if (?:\w+ ){0,3}(?:present|given|set)"
)
_INDEX = re.compile(r"i|idx|index|pos|position")
_MOST_COMPARED = 6


class Group(Form):
    def __init__(
        self,
        evidence: Evidence,
        fields: Sequence[Field],
        open_slot: Callable[[Evidence, Field], Slot],
    ) -> None:
        super().__init__(evidence)
        self._fields = {field.name: field for field in fields}
        self._open_slot = open_slot
        self._slots: dict[str, Slot] = {}

    @property
    def declared(self) -> list[str]:
        return list(self._fields)

    def _names(self, value: Any) -> Sequence[str | None]:
        """For each part. None is one that is never varied."""
        raise NotImplementedError

    def fields(self, value: Any) -> dict[str, int]:
        return {name: at for at, name in enumerate(self._names(value)) if name is not None}

    def slots(self, value: Any) -> Sequence[Slot | None]:
        return [None if name is None else self.slot(name) for name in self._names(value)]

    def slot(self, name: str) -> Slot:
        def parts(value: Any) -> list[Any]:
            return [
                p for n, p in zip(self._names(value), parts_of(value), strict=True) if n == name
            ]

        if name not in self._slots:
            evidence = self._evidence.mapped(parts, name if name.isidentifier() else "")
            self._slots[name] = self._open_slot(evidence, self._fields.get(name, Field(name)))
        return self._slots[name]

    def _pair(self, value: Any, one: str, other: str) -> tuple[Any, Any] | None:
        fields, parts = self.fields(value), parts_of(value)
        return (parts[fields[one]], parts[fields[other]]) if {one, other} <= fields.keys() else None

    def _named(self, value: Any) -> dict[str, Any]:
        """Its parts, their lengths, and the fields of what it is called on."""
        parts = parts_of(value)
        named = {name: parts[at] for name, at in self.fields(value).items()}
        named |= {length_of(n): len(part) for n, part in named.items() if type(part) in (list, str)}
        if isinstance(on := named.get("self"), Made):
            return {
                name: on.values[at] for name, at in self.slot("self").fields(on).items()
            } | named
        return named

    def _is_disordered(self, value: Any, low: str, high: str, is_strict: bool) -> bool:
        named = self._named(value)
        least, b = named.get(low), rank(named.get(high))
        ranks = map(rank, least if type(least) is list and b[0] == 0 else [least])
        return any(
            len(a) > 1 < len(b) and a[0] == b[0] and (a > b or (is_strict and a == b))
            for a in ranks
        )

    @cached_property
    def _orders(self) -> list[tuple[str, str, bool, float]]:
        evidence, context = self._evidence, self._evidence.context
        held = self._fields["self"].hint.fields if "self" in self._fields else ()
        known = list(dict.fromkeys([*self._fields, *(field.name for field in held)]))
        measured = {*known, *map(length_of, self._fields)}
        orders = [(*o, RULED_OUT) for o in context.claims.orders() if {*o[:2]} <= measured]
        parameters = {f.name for entry in context.declaration.entries for f in entry.parameters}
        for pair in names.ordered_pairs(known):
            is_checked = any(
                {*pair} <= {*context.prose.named_in(s.text)} for s in context.prose.errors
            )
            # What is said of two parameters is not said of a row with the same names.
            is_namesake = evidence.names and {*pair} <= parameters
            if is_namesake or not (is_checked or context.prose.says(_ANY_ORDER, pair)):
                orders.append((*pair, False, UNUSUAL))
        return [o for o in orders if not any(self._is_disordered(v, *o[:3]) for v in evidence.seen)]

    def _lengths(self, value: Any, one: str, other: str) -> set[int]:
        return {len(part) for part in self._pair(value, one, other) or () if type(part) is list}

    @cached_property
    def _twins(self) -> list[tuple[str, str]]:
        """Lists of one length."""
        evidence, prose = self._evidence, self._evidence.context.prose
        is_told = prose.says(_SAME_LENGTH) or (evidence.values and prose.says(_PAIRED))
        if (
            not is_told
            or prose.says(_OTHER_LENGTH)
            or any("length" in s.text for s in prose.errors)
        ):
            return []
        return [
            pair
            for pair in combinations(list(self._fields)[:_MOST_COMPARED], 2)
            if evidence.bears_out(lambda value, pair=pair: len(self._lengths(value, *pair)) < 2)  # type: ignore[misc]
        ]

    def _is_past_the_end(self, value: Any, index: str) -> bool:
        parts, at = parts_of(value), self.fields(value).get(index)
        held = (field for part in parts if isinstance(part, Made) for field in part.values)
        lengths = [len(part) for part in (*parts, *held) if type(part) in (list, str)]
        if at is None or not lengths or type(parts[at]) is not int:
            return False
        return not 0 <= parts[at] < max(lengths)

    @cached_property
    def _indices(self) -> list[str]:
        evidence = self._evidence
        is_told = evidence.says(r"outside|out of|past|beyond|clamp|negative|IndexError|insert")
        return [
            name
            for name in self._fields
            if (
                _INDEX.fullmatch("".join(names.words_of(name)[-1:]))
                or name in ("current", "cursor")
            )
            and not (is_told or any(self._is_past_the_end(v, name) for v in evidence.seen))
        ]

    def doubts(self, value: Any) -> Iterator[Doubt]:
        for low, high, is_strict, chance in self._orders:
            if self._is_disordered(value, low, high, is_strict):
                kind = f"{low} {'not below' if is_strict else 'above'} {high}"
                yield Doubt(kind.replace(length_of(""), "the length of "), chance)
            elif self._evidence.names and self._is_disordered(value, low, high, True):
                yield Doubt(f"{low} equal to {high}", PLAUSIBLE)
        for one, other in self._twins:
            if len(self._lengths(value, one, other)) > 1:
                yield Doubt(f"{one} and {other} of different lengths", UNUSUAL)
        for index in self._indices:
            if self._is_past_the_end(value, index):
                yield Doubt(f"{index} out of range", UNUSUAL)

    def mended(self, value: Any) -> Any:
        for low, high, _, _ in self._orders:
            if self._is_swappable(value, low, high) and self._is_disordered(
                value, low, high, False
            ):
                value = self._swapped(value, low, high)
        for pair in self._twins:
            if len(lengths := self._lengths(value, *pair)) > 1:
                fields, parts = self.fields(value), list(parts_of(value))
                for at in (fields[name] for name in pair):
                    parts[at] = parts[at][: min(lengths)]
                value = with_parts(value, parts)
        return value

    def _is_swappable(self, value: Any, one: str, other: str) -> bool:
        pair = self._pair(value, one, other)
        return pair is not None and rank(pair[0])[0] == rank(pair[1])[0]

    def _swapped(self, value: Any, one: str, other: str) -> Any:
        fields, parts = self.fields(value), list(parts_of(value))
        parts[fields[one]], parts[fields[other]] = parts[fields[other]], parts[fields[one]]
        return with_parts(value, parts)

    def _alike(self, value: Any) -> Iterator[tuple[int, int]]:
        parts, places = parts_of(value), list(self.fields(value).values())[:_MOST_COMPARED]
        for a, b in combinations(places, 2):
            # Two expressions, such as variables, may be of any types.
            is_same_type = type(parts[a]) is type(parts[b]) and not isinstance(parts[a], Code)
            if is_same_type or (is_number(parts[a]) and is_number(parts[b])):
                yield a, b

    def edges(self, value: Any) -> list[Any]:
        cases = [
            self._swapped(value, *o[:2]) for o in self._orders if self._is_swappable(value, *o[:2])
        ]
        parts = parts_of(value)
        for pair in self._alike(value):
            for to, source in (pair, pair[::-1]):
                cases.append(with_parts(value, [*parts[:to], parts[source], *parts[to + 1 :]]))
        return cases

    def varied(self, value: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        return dice.choice(self.edges(value) or [value])

    def traits(self, value: Any) -> Iterator[object]:
        parts, known = parts_of(value), self._names(value)
        yield "fields", *known
        for a, b in self._alike(value):
            one, other = rank(parts[a]), rank(parts[b])
            yield "compared", known[a], known[b], (one > other) - (one < other)
        for a, b in combinations(list(self.fields(value).values())[:_MOST_COMPARED], 2):
            for whole, part in ((parts[a], parts[b]), (parts[b], parts[a])):
                if type(whole) in (list, str, dict) and type(part) is int:
                    yield "length", a, b, (len(whole) > part) - (len(whole) < part)
                if type(whole) in (list, dict, type(part)) and type(part) is str:
                    yield "member", a, b, part in whole


class Row(Group):
    """A tuple, or an array that is used as one."""

    def __init__(
        self, evidence: Evidence, hint: Hint, open_slot: Callable[[Evidence, Field], Slot]
    ) -> None:
        size, told = len(hint.items), evidence.context.prose.tuples(evidence.names)
        spans = [["start", "end"]] * names.is_span(evidence.name)
        numbered = [str(at) for at in range(size)]
        self._titles = next(t for t in [*told, *spans, numbered] if len({*t}) == len(t) == size)
        self._kind = list if hint.opening == "[" else tuple
        super().__init__(
            evidence, list(map(Field, self._titles, hint.items, strict=True)), open_slot
        )

    def _names(self, value: Any) -> Sequence[str]:
        return self._titles

    def draw(self, dice: Dice) -> Any:
        return self._kind(self.slot(name).draw(dice) for name in self._titles)


class Record(Group):
    """A mapping with fixed keys."""

    def _names(self, value: Any) -> Sequence[str | None]:
        return [name for key in value for name in (None, str(key))]

    @cached_property
    def _may_lack(self) -> bool:
        return self._evidence.context.judges or self._evidence.context.prose.says(_ABSENT)

    def draw(self, dice: Dice) -> Any:
        drawn = {}
        for name, field in self._fields.items():
            if not field.is_optional:
                drawn[name] = self.slot(name).draw(dice)
            elif dice.random() < 0.6:
                with suppress(CannotRunError):
                    drawn[name] = self.slot(name).draw(dice)
        return drawn

    def doubts(self, value: Any) -> Iterator[Doubt]:
        yield from super().doubts(value)
        title = self._evidence.title
        for name, field in self._fields.items():
            if name not in value:
                is_guessed = field.hint.kind == "any" and self._may_lack
                chance = PROBABLE if field.is_optional else PLAUSIBLE if is_guessed else UNUSUAL
                yield Doubt(f"{title} without {name}", chance)
        if not value.keys() <= self._fields.keys():
            yield Doubt(f"other keys in {title}", UNUSUAL)

    def edges(self, value: Any) -> list[Any]:
        fewer = ({k: item for k, item in value.items() if k != key} for key in value)
        return [*super().edges(value), *fewer]

    def varied(self, value: Any, dice: Dice, nearby: Sequence[Any]) -> Any:
        return self.draw(dice) if dice.random() < 0.5 else super().varied(value, dice, nearby)


class Call(Group):
    def __init__(
        self, evidence: Evidence, hint: Hint, open_slot: Callable[[Evidence, Field], Slot]
    ) -> None:
        self._hint = hint
        self._positional = [f for f in hint.fields if f.passed != "keyword" and f.name != "self"]
        super().__init__(evidence, hint.fields, open_slot)

    def _names(self, value: Made) -> Sequence[str]:
        found, at = [], 0
        for keyword in value.keywords:
            field = next(iter(self._positional[at:]), None)
            found.append(keyword or (field.name if field else str(at * bool(value.label))))
            at += not keyword and not (field and field.passed == "rest")
        return found

    def edges(self, value: Made) -> list[Any]:
        return super().edges(value) if value.label else []

    def draw(self, dice: Dice) -> Made:
        hint, arguments, has_gap = self._hint, list[tuple[str, Any]](), False
        fields = [field for field in hint.fields if field.name != "self"]
        # A call that sets a dozen options is hard to read, and seldom valid.
        chance = 1.5 / max(2.5, sum(field.is_optional for field in fields))
        for field in fields:
            is_keyword = field.passed == "keyword" or (has_gap and field.passed == "either")
            wanted = dice.size() if field.passed == "rest" else 1
            if (has_gap and not is_keyword) or (field.is_optional and dice.random() > chance):
                wanted = 0
            try:
                values = [self.slot(field.name).draw(dice) for _ in range(wanted)]
            except CannotRunError:
                if not field.is_optional:
                    raise
                values = []
            arguments += [(field.name * is_keyword, value) for value in values]
            has_gap |= not values
        pieces = [", " * bool(at) + f"{key}=" * bool(key) for at, (key, _) in enumerate(arguments)]
        pieces.append(hint.closing)
        pieces[0] = hint.opening + pieces[0]
        keywords, drawn = zip(*arguments, strict=True) if arguments else ((), ())
        return Made(hint.label, tuple(pieces), drawn, keywords)
