"""Each place in a call, with the kinds of value that belong there."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from candor.core.errors import CannotRunError
from candor.languages.inputs import names
from candor.languages.inputs.containers import Container, Items, Mapping
from candor.languages.inputs.evidence import Context, Evidence
from candor.languages.inputs.forms import Choice, Dice, Form, Slot, TooDeepError
from candor.languages.inputs.groups import Call, Group, Record, Row
from candor.languages.inputs.hints import ANY, TOO_DEEP, Field, Hint, inferred
from candor.languages.inputs.numbers import Decimals, Numbers
from candor.languages.inputs.texts import Texts
from candor.languages.inputs.usage import used_as
from candor.languages.inputs.values import (
    ILL_TYPED,
    UNUSUAL,
    Code,
    Doubt,
    Made,
    is_number,
    parts_of,
    within,
)

_VARIABLE = re.compile(r"(?!(?:NaN|Infinity|undefined|inf|nan)$)[^\W\d]\w*")
# None is spoken of as something that comes in, and not as a result.
_NONE = (
    r"(?<!returns )(?<!or )\b(?:None|null) (?:values?|entr|items?|is|are|counts?|means)"
    r"|\b(?:is|are|be|skip\w*|ignor\w+|drop\w*) (?:None|null)\b"
)
_NOTHING = Hint("choice", options=(None,))
_COLLECTIONS = {"set": Hint("set"), "list": Hint("list"), "dict": Hint("dict")}
_MIXED = (
    r"\bany (?:\w+ )?values\b|\bof (?:any|mixed|different) types?\b|\bmixed (?:list|array|values)"
)
_SCALARS = Hint("union", (Hint("int"), Hint("str"), Hint("bool"), Hint("float"), _NOTHING))
_LONGEST_ROW = 5


class Registry:
    """Calls of one name have one form, wherever they stand."""

    def __init__(
        self, context: Context, hints: dict[str, Hint], seen: Sequence[Any], guessed: Sequence[Any]
    ) -> None:
        self.hints, self._forms = hints, dict[str, Call]()
        self._evidence = Evidence(context, (), seen, guessed).mapped(within).only(Made)
        self.root = LearnedSlot(self, self._evidence, Field("", Hint("unknown")), 0)

    def form(self, label: str) -> Call:
        if label not in self._forms:
            evidence = self._evidence.mapped(lambda made: [made] * (made.label == label))
            hint = self.hints.get(label, Hint("made"))
            self._forms[label] = Call(evidence, hint, self._argument if label else self._step)
        return self._forms[label]

    def _argument(self, evidence: Evidence, field: Field) -> Slot:
        return LearnedSlot(self, evidence, field, 0)

    def _step(self, evidence: Evidence, field: Field) -> Slot:
        """A probe's statements stay where they are, and only their values vary."""
        literals = evidence.only(int, float, str, list, tuple, set, dict)
        return LearnedSlot(self, literals, Field(field.name, Hint("unknown")), 0)


class LearnedSlot:
    def __init__(
        self, registry: Registry, evidence: Evidence, field: Field, depth: int, wrapper: str = ""
    ) -> None:
        """`wrapper` is the class that is built from this value alone, such as `Decimal`."""
        evidence = replace(evidence, seen=[*evidence.seen, *field.default])
        self._registry, self._evidence, self._depth = registry, evidence, depth
        self._wrapper = wrapper
        self._forms: dict[object, Form] = {}
        declared = [member for member in field.hint.members if member.kind != "any"]
        self._is_declared = len(declared) == len(field.hint.members)
        others = [v for v in evidence.seen if not any(member.fits(v) for member in declared)]
        if not self._is_declared and all(value is None for value in others):
            others += _common(evidence.guessed)
        self._members = declared + [self._refined(m) for m in inferred(others).members if others]
        self._is_guess = not self._is_declared and all(value is None for value in others)
        if self._is_guess:
            self._members += _guessed(evidence, depth).members
        word = re.escape(evidence.name)
        is_named = evidence.says(rf"\b{word}`? (?:is|may be|can be|of) (?:\w+, )?(?:None|null)")
        told = (s.text for s in evidence.context.prose.sentences if s.topic == evidence.name)
        is_named |= bool(re.search(r"\bor (?:None|null)", " ".join(told))) and not depth
        if not self._is_declared and (is_named or (depth and evidence.says(_NONE))):
            self._members.append(_NOTHING)

    def _refined(self, hint: Hint) -> Hint:
        """Short sequences that are all of one length may be rows."""
        evidence = self._evidence.only(list if hint.kind == "list" else tuple)
        rows = evidence.seen or evidence.guessed
        if hint.kind not in ("list", "tuple") or len({len(row) for row in rows}) != 1:
            return hint
        size = len(rows[0])
        is_mixed = len({is_number(item) or type(item) for item in rows[0]} - {type(None)}) > 1
        is_told = any(len(told) == size for told in evidence.context.prose.tuples(evidence.names))
        is_pair = is_told and evidence.is_item and not isinstance(rows[0][0], list | tuple)
        if 1 < size <= _LONGEST_ROW and (hint.kind == "tuple" or is_mixed or is_pair):
            return Hint("row", (ANY,) * size, opening="[" if hint.kind == "list" else "(")
        return hint

    def _member(self, value: Any) -> Hint | None:
        fitting = [member for member in self._members if member.fits(value)]
        if isinstance(value, Made):
            fitting.sort(key=lambda member: member.label != value.label)
        return next(iter(fitting), None)

    def form(self, value: Any) -> Form:
        member = self._member(value)
        if isinstance(value, Made):
            is_own = member and member.kind == "made" and member.label == value.label
            return self._call(value.label, member if is_own else None)
        if member is None or member.kind in ("unknown", "sample", "made"):
            kind = inferred([value]).members[0].kind
            if kind not in self._forms:
                self._forms[kind] = self._new_form(
                    member if member and member.kind == kind else Hint(kind)
                )
            return self._forms[kind]
        return self._form(member)

    def _form(self, member: Hint) -> Form:
        if member.kind == "made":
            return self._call(member.label, member)
        if member not in self._forms:
            self._forms[member] = self._new_form(member)
        return self._forms[member]

    def _call(self, label: str, hint: Hint | None) -> Form:
        """What merely wraps a value, as `Decimal` does, leaves it this place's name."""
        if label in self._registry.hints or not (hint or self._evidence.name):
            return self._registry.form(label)

        def open_slot(evidence: Evidence, field: Field) -> Slot:
            evidence = replace(evidence, is_item=self._evidence.is_item)
            return LearnedSlot(self._registry, evidence, field, self._depth + 1, label)

        key = (label, hint)
        if key not in self._forms:
            samples = (option for member in self._members for option in member.options)
            known = replace(self._evidence, guessed=[*self._evidence.guessed, *samples])
            alike = known.only(Made).mapped(lambda made: [made] * (made.label == label))
            self._forms[key] = Call(alike, hint or Hint("made"), open_slot)
        return self._forms[key]

    def _inner(self, evidence: Evidence, field: Field) -> Slot:
        return LearnedSlot(self._registry, evidence, field, self._depth + 1)

    def _new_form(self, hint: Hint) -> Form:
        evidence = self._evidence
        match hint.kind:
            case "int" | "float" | "number":
                return Numbers(evidence, hint.kind)
            case "str" if self._wrapper == "Decimal":
                return Decimals(evidence)
            case "str":
                return Texts(evidence, self._wrapper)
            case "bool":
                return Choice(evidence, (False, True))
            case "choice":
                return Choice(evidence, hint.options)
            case "list" | "set" | "tuple":
                evidence = evidence.only(list, set, tuple)
                item = self._inner(
                    evidence.mapped(parts_of),
                    Field("", next(iter(hint.items), ANY)),
                )
                kind = {"list": list, "set": set, "tuple": tuple}[hint.kind]
                return Items(evidence, item, self._depth, kind)
            case "row":
                return Row(evidence.mapped(lambda v: [v] * hint.fits(v)), hint, self._inner)
            case "record" | "dict":
                return self._mapping(evidence.only(dict), hint)
        known = [v for v in evidence.values if isinstance(v, Made | Code) or v in evidence.seen]
        return Choice(evidence, [*hint.options, *known], hint.opening)

    def _mapping(self, evidence: Evidence, hint: Hint) -> Form:
        key, item = hint.items or (ANY, ANY)
        if fields := hint.fields or _record_fields(evidence, key, item):
            return Record(evidence, fields, self._inner)
        keys = self._inner(replace(evidence.mapped(dict.keys, "key"), is_item=True), Field("", key))
        items = self._inner(evidence.mapped(dict.values), Field("", item))
        return Mapping(evidence, [keys, items], self._depth)

    def draw(self, dice: Dice) -> Any:
        dice.spend()
        known = self._evidence.values
        if known and dice.random() < 0.15:
            return dice.choice(known)
        # `None` is one case among many values.
        weights = [1 if member.options == (None,) else 4 for member in self._members]
        *others, last = dict.fromkeys(dice.choices(self._members, weights) + self._members)
        for member in others:
            with suppress(CannotRunError):
                return self._form(member).draw(dice)
        if last is TOO_DEEP:
            raise TooDeepError
        return self._form(last).draw(dice)

    def alternatives(self) -> list[Any]:
        """Single values of its other types, such as `None`."""
        return [option for m in self._members if m.kind == "choice" for option in m.options[:2]]

    def doubts(self, value: Any) -> Iterator[Doubt]:
        if self._member(value) or self._is_guess:
            yield from self.form(value).doubts(value)
        elif not (isinstance(value, Code) and _VARIABLE.fullmatch(value.text)):
            is_wrong = self._is_declared and not isinstance(value, Code | Made)
            # An expression such as `float("inf")` may well have the right type.
            kind = "unusual {}" if isinstance(value, Code) else "{} of another type"
            yield Doubt(kind.format(self._evidence.title), ILL_TYPED if is_wrong else UNUSUAL)

    def fields(self, value: Any) -> dict[str, int]:
        form = self.form(value)
        return form.fields(value) if isinstance(form, Group) else {}

    def declared_fields(self) -> list[str]:
        forms = (self._form(m) for m in self._members if m.kind in ("made", "record", "row"))
        return [name for form in forms if isinstance(form, Group) for name in form.declared]

    def slots(self, value: Any) -> Sequence[Slot | None]:
        form = self.form(value)
        return form.slots(value) if isinstance(form, Group | Container) else ()


def _guessed(evidence: Evidence, depth: int) -> Hint:
    """For a place that has no type and no known value."""
    prose, name = evidence.context.prose, evidence.name
    told = " ".join(s.text for s in prose.sentences if s.topic == name)
    told += "".join(re.findall(rf"\b{re.escape(name)}`? (\(.*?\))", prose.text))
    found = re.search(r"\b(set|list|dict)(s?)\b", told)
    # "A set of ids" speaks of the value, and "dicts" of its items.
    if found and depth == len(found[2]):
        return _COLLECTIONS[found[1]]
    if depth and prose.says(_MIXED):
        return _SCALARS
    by_name = names.guessed_hint(name, evidence.is_item, False)
    if not depth and len(evidence.names) == 1 and by_name.kind != "bool":
        for body in evidence.context.bodies:
            if used := used_as(name, body, by_name.kind):
                return used
    shows_text = any(len(text) > 2 for text in prose.quoted()) and evidence.says(
        "such as|like|e\\.g"
    )
    if shows_text and prose.has_one_name and by_name.kind == "int":
        return Hint("str")
    is_field = len(evidence.names) > 1
    return names.guessed_hint(name, evidence.is_item, is_field or evidence.says(r"\bpath|\bURL"))


def _common(values: Sequence[Any]) -> list[Any]:
    """Without those of a rare type, which a model may have written to see them refused."""
    kinds = Counter(is_number(value) or type(value) for value in values)
    return [value for value in values if 3 * kinds[is_number(value) or type(value)] > len(values)]


def _record_fields(evidence: Evidence, key: Hint, item: Hint) -> list[Field]:
    """None if the mapping's keys are data."""
    prose = evidence.context.prose
    shown = [v for v in evidence.seen if v] or [v for v in evidence.guessed if v]
    if key.kind not in ("any", "str") or any(type(k) is not str for v in shown for k in v):
        return []
    quoted = [text for text in prose.quoted() if text.isidentifier()]
    if not shown:
        is_vague = item.kind in ("any", "union") or evidence.is_item
        return [Field(name, item) for name in quoted] if is_vague else []
    counts = Counter(name for value in shown for name in value)
    is_mixed = any(len({is_number(v) or type(v) for v in value.values()}) > 1 for value in shown)
    is_repeated = evidence.is_item and len(shown) > 1 and min(counts.values()) == len(shown)
    is_told = sum(name in quoted for name in counts) > len(counts) / 2
    is_named = evidence.is_item and set(counts) <= set(names.words_of(prose.text))
    if not (is_told or is_repeated or is_named or (is_mixed and evidence.is_item)):
        return []
    others = (n for value in evidence.guessed for n in value if n in quoted and n not in counts)
    return [
        Field(name, item, counts[name] < len(shown)) for name in dict.fromkeys([*counts, *others])
    ]
