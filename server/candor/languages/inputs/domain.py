"""The calls that a function is meant for: how valid one is, and others near it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from candor.core.errors import CannotRunError
from candor.languages.inputs.claims import Claims
from candor.languages.inputs.evidence import Context
from candor.languages.inputs.forms import Dice, Form, Slot
from candor.languages.inputs.hints import Declaration, Entry, Field, Hint
from candor.languages.inputs.numbers import Numbers
from candor.languages.inputs.prose import Prose, number_of, remarks
from candor.languages.inputs.slots import Registry
from candor.languages.inputs.values import (
    LIKELY,
    NUMERAL,
    PROBABLE,
    Doubt,
    Route,
    distinct,
    is_number,
    parts_of,
    replaced,
    with_parts,
    within,
)

_SURE = 0.95
_MOST_CONSTANTS, _MOST_HINTS = 24, 2000
_LONGEST_CONSTANT, _LARGEST_CONSTANT, _LONGEST_RESIZED = 16, 10**12, 300
_JUDGES = re.compile(
    r"(?i)valid|verif|well.formed|looks?.like|\bis_(?:ip|mac|email|url|uuid|hex|date|number)"
    r"|\b(?:whether|if) (?:the |this )?\S+ is an? "
)
_SCALAR = re.compile(
    r"(?:int|float|bool|number|boolean|Decimal|date)(?: \| (?:None|null|undefined))?"
)
# Standard classes whose arguments have telling names.
_WELL_KNOWN = {
    label: Hint("made", fields=tuple(Field(name, Hint("int")) for name in fields.split()))
    for label, fields in {
        "date": "year month day",
        "datetime": "year month day hour minute second",
        "time": "hour minute second",
        "UTC": "year months day hour minute second",
    }.items()
}


class Notation(Protocol):
    """A language's way to write values."""

    def read(self, source: str) -> Any:
        """Raises `SyntaxError`."""

    def spell(self, value: Any) -> str: ...

    def constants(self, code: str) -> Iterable[object]:
        """The numbers and strings in a body, without its error messages."""


class Place(NamedTuple):
    route: Route
    value: Any
    slot: Slot
    form: Form


class Domain:
    def __init__(
        self,
        declaration: Declaration,
        notation: Notation,
        seed: int,
        seen: Sequence[Any] = (),
        guessed: Sequence[Any] = (),
        raising: Sequence[Any] = (),
    ) -> None:
        """The user wrote the calls that were `seen`, and those that should be `raising`."""
        self._declaration, self._notation, self._dice = declaration, notation, Dice(seed)
        hints = _named_calls(declaration)
        self._context = _context_of(declaration, hints, [*seen, *guessed])
        prose = self._context.prose
        self._add_constants(
            [*prose.numbers, *prose.quoted(), *re.findall(r"(?<!\w)\.\w+", prose.text)]
        )
        for code in (*declaration.preconditions, declaration.prose):
            self.learn_from(code, is_code=code != declaration.prose)
        self._registry = Registry(self._context, _WELL_KNOWN | hints, seen, guessed)
        self._granted: set[str] = set()
        doubts = (doubt for call in (*seen, *raising) for doubt in self.doubts(call))
        self._granted = {doubt.kind for doubt in doubts if doubt.chance < LIKELY}

    def learn_from(self, text: str, is_code: bool = True) -> None:
        """Its constants, and those of the module that it names."""
        named = self._declaration.constants.keys() & set(re.findall(r"\w+", text))
        held = (
            part for name in sorted(named) for part in within(self._declaration.constants[name])
        )
        self._add_constants([*(self._notation.constants(text) if is_code else ()), *held])

    def learn_types(self, body: str) -> None:
        """For parameters of which nothing else is known, until the first call is drawn."""
        self._context.bodies.append(body)

    def _add_constants(self, values: Iterable[Any]) -> None:
        numbers, texts = self._context.numbers, self._context.texts
        for value in values:
            if type(value) is str and NUMERAL.fullmatch(value):
                self._add_constants([number_of(value)])
            if is_number(value) and abs(value) < _LARGEST_CONSTANT and value not in numbers:
                numbers.append(value)
            elif type(value) is str and 0 < len(value) <= _LONGEST_CONSTANT and value not in texts:
                texts.append(value)
        # The documentation's come first, and the newest bodies' last.
        for constants in (numbers, texts):
            del constants[_MOST_CONSTANTS // 2 : -_MOST_CONSTANTS]

    @property
    def constants(self) -> tuple[object, ...]:
        return *self._context.numbers, *self._context.texts

    def places(self, call: Any) -> list[Place]:
        found = []
        pending: list[tuple[Route, Any, Slot]] = [((), call, self._registry.root)]
        while pending:
            route, value, slot = pending.pop()
            found.append(Place(route, value, slot, slot.form(value)))
            if parts := parts_of(value):
                inner = enumerate(zip(parts, slot.slots(value), strict=False))
                pending += reversed([((*route, at), part, s) for at, (part, s) in inner if s])
        return found

    def doubts(self, call: Any) -> list[Doubt]:
        """One of each kind, the gravest first."""
        found = {d.kind: d for p in self.places(call) for d in p.slot.doubts(p.value)}
        eased = (Doubt(k, PROBABLE) if k in self._granted else d for k, d in found.items())
        return sorted(eased, key=lambda doubt: doubt.chance)

    def traits(self, call: Any) -> set[object]:
        return {(p.form, trait) for p in self.places(call) for trait in p.form.traits(p.value)}

    def mended(self, value: Any, slot: Slot | None = None) -> Any:
        slot = slot or self._registry.root
        if not (slots := parts_of(value) and slot.slots(value)):
            return value
        pairs = zip(parts_of(value), slots, strict=True)
        parts = [self.mended(part, inner) if inner else part for part, inner in pairs]
        return slot.form(value).mended(with_parts(value, parts))

    def drawn(self, count: int) -> list[Any]:
        """Raises `CannotRunError` if none can be built."""
        calls, obstacle = [], None
        for entry in self._declaration.entries:
            for _ in range(count):
                try:
                    with suppress(TypeError, SyntaxError):
                        calls.append(self.mended(self._notation.read(self._drawn(entry))))
                except CannotRunError as error:
                    obstacle = error
                    if not calls:
                        break
        if obstacle and not calls:
            raise obstacle
        return calls

    def _drawn(self, entry: Entry) -> str:
        spell, dice = self._notation.spell, self._dice.begin()
        form = self._registry.form(entry.label)
        receiver = spell(form.slot("self").draw(dice)) if entry.receiver else ""
        call = entry.spell(receiver, spell(form.draw(dice))[len(entry.label) + 1 : -1])
        if entry.then:
            call += spell(self._registry.form(entry.then).draw(dice))[len(entry.then) :]
        return call

    def edges(self, call: Any) -> list[Any]:
        """With one place at a boundary, shuffled. They are not mended."""
        cases = []
        for route, value, slot, form in self.places(call)[:40]:
            for edge in distinct([*form.edges(value), *slot.alternatives()]):
                with suppress(TypeError):
                    cases.append(replaced(call, route, edge))
        self._dice.shuffle(cases)
        return cases

    def varied(self, call: Any) -> Any:
        dice = self._dice
        for _ in range(dice.choice([1, 1, 2, 3])):
            places = self.places(call)
            route, value, slot, form = dice.choice(places[1:] or places)
            nearby = [
                len(p.value) if type(p.value) in (list, dict) else p.value
                for p in places
                if p.route != route and type(p.value) in (list, dict, str, int, float)
            ]
            nearby += [len(text) for text in nearby if type(text) is str][:2]
            # A key or a set's item must be hashable, and a class may have no known constructor.
            with suppress(TypeError, CannotRunError):
                is_fresh = route and dice.random() < 0.1
                new = (
                    slot.draw(dice.begin())
                    if is_fresh
                    else form.varied(value, dice.begin(), nearby)
                )
                call = replaced(call, route, new)
        return self.mended(call)

    def grown(self, call: Any) -> Any:
        """With a longer list or text in it, and then varied."""
        dice = self._dice
        sized = [p for p in self.places(call)[1:] if type(p.value) in (list, str, dict)]
        for route, value, _, form in dice.sample(sized[:3], min(len(sized), 1)):
            with suppress(TypeError, CannotRunError):
                longer = form.resized(value, len(value) + dice.randint(1, 6), dice)
                call = replaced(call, route, dice.choice(longer or [value]))
        for _ in range(dice.randint(1, 3)):
            call = self.varied(call)
        return call

    def planted(self, call: Any, codes: Iterable[str]) -> list[Any]:
        """With one place taken by a constant of the `codes`, however long. They are not mended."""
        constants = distinct(c for code in codes for c in self._notation.constants(code))
        cases = []
        for route, value, _, form in self.places(call)[1:20]:
            if isinstance(form, Numbers):
                marks = (c for c in constants if is_number(c) and abs(c) < _LARGEST_CONSTANT)
                others: list[Any] = [near for mark in marks for near in form.around(mark)]
            else:
                others = [c for c in constants if type(c) is str and type(value) is str]
            cases += [replaced(call, route, other) for other in others]
        self._dice.shuffle(cases)
        return cases

    def aimed(self, call: Any, left: float, right: float) -> Iterator[Any]:
        """Calls on which a comparison of those two values may come out equal, or just not."""
        places = self.places(call)
        # What equals one side most likely is that side.
        places.sort(key=lambda place: _measure(place.value) not in (left, right))
        for route, value, _, form in places[:12]:
            size = _measure(value)
            if size is None or not route:
                continue
            if size not in (left, right):
                shifted = form.shifted(value, right - left)
                yield from (self.mended(replaced(call, route, other)) for other in shifted)
            goals = [size + right - left, size + left - right]
            goals += [size * right / left, size * left / right] if left and right else []
            for goal in [right] if size == left else [left] if size == right else goals:
                with suppress(TypeError, CannotRunError):
                    others = self._near(value, form, goal, size in (left, right))
                    yield from [self.mended(replaced(call, route, other)) for other in others]

    def _near(self, value: Any, form: Form, goal: float, is_direct: bool) -> list[Any]:
        if isinstance(form, Numbers):
            return list(form.around(goal)) if abs(goal) < _LARGEST_CONSTANT else []
        longest = _LONGEST_RESIZED if type(value) is str else 24
        lengths = [round(goal) + step for step in ((0, 1, -1) if is_direct else (0,))]
        return [v for n in lengths if 0 < n <= longest for v in form.resized(value, n, self._dice)]

    def between(self, calls: Sequence[Any], gaps: Sequence[float]) -> list[Any]:
        """If two calls differ in one number, those where a gap that is linear in it would close."""
        one, other = map(self.places, calls)
        moved = [
            (a, b)
            for a, b in zip(one, other, strict=False)
            if is_number(a.value) and a[:2] != b[:2]
        ]
        if len(one) != len(other) or len(moved) != 1 or gaps[0] == gaps[1]:
            return []
        ((a, b),) = moved
        if not is_number(b.value) or not isinstance(a.form, Numbers):
            return []
        goal = a.value - gaps[0] * (b.value - a.value) / (gaps[1] - gaps[0])
        return [
            replaced(calls[0], a.route, near) for near in self._near(a.value, a.form, goal, True)
        ]

    def smaller(self, call: Any) -> Iterator[Any]:
        for route, value, _, form in self.places(call):
            for simpler in form.smaller(value):
                yield self.mended(replaced(call, route, simpler))


def _context_of(declaration: Declaration, hints: dict[str, Hint], calls: list[Any]) -> Context:
    fields = [f.name for hint in hints.values() for f in hint.fields if f.name != "self"]
    # An example in a line of prose is read as one.
    text = re.sub(rf"\b{re.escape(declaration.name)}\([^a-z)].*", "", declaration.prose)
    text += remarks(declaration.types, fields)
    keys = (key for call in calls for part in within(call) if type(part) is dict for key in part)
    fields += [key for key in keys if isinstance(key, str) and f'"{key}"' in text]
    fields += [name for row in Prose(text, ()).tuples() for name in row]
    prose = Prose(text, list(dict.fromkeys(fields)))
    gives_truth = declaration.returns in ("bool", "boolean", "")
    judges = bool(_JUDGES.search(f"{declaration.name} {text[:80] * gives_truth}"))
    claims = Claims(prose, not _SCALAR.fullmatch(declaration.returns), judges)
    return Context(declaration, prose, claims, judges)


def some_values(hint: Hint, name: str, notation: Notation, seed: int) -> list[Any]:
    """A few that suit a parameter of that name and type, if any can be built."""
    entry = Entry("f", (Field(name or "x", hint),), lambda _, inside: f"f({inside})")
    with suppress(CannotRunError):
        calls = Domain(Declaration("f", [entry]), notation, seed).drawn(10)
        return distinct(value for call in calls for value in parts_of(call))
    return []


def validity(doubts: Sequence[Doubt]) -> float:
    """The gravest doubt decides, and each further one takes off a little."""
    chance = min((doubt.chance for doubt in doubts), default=_SURE)
    return round(max(chance * _SURE ** max(0, len(doubts) - 1), min(chance, LIKELY)), 3)


def _measure(value: Any) -> float | None:
    if is_number(value):
        return value
    return len(value) if type(value) in (list, str, dict, set) else None


def _named_calls(declaration: Declaration) -> dict[str, Hint]:
    """The function, and the classes whose constructors name their parameters."""
    found = {}
    pending, visited = [], set[Hint]()
    for entry in declaration.entries:
        receiver = [Field("self", entry.receiver)] if entry.receiver else []
        fields = (*receiver, *entry.parameters)
        found[entry.label] = hint = Hint("made", fields=fields, opening=f"{entry.label}(")
        pending.append(hint)
    while pending and len(visited) < _MOST_HINTS:
        if (hint := pending.pop()) not in visited:
            visited.add(hint)
            pending += [*hint.items, *(field.hint for field in hint.fields)]
            if hint.kind == "made" and all(field.name for field in hint.fields):
                found.setdefault(hint.label, hint)
            elif hint.kind == "record":
                found[f"record {len(found)}"] = hint
    return found
