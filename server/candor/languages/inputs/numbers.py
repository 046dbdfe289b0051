"""The numbers that belong at one place."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from candor.languages.inputs import names
from candor.languages.inputs.claims import ABOVE_ZERO
from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.forms import Dice, Form
from candor.languages.inputs.values import (
    NUMERAL,
    PLAUSIBLE,
    PROBABLE,
    RULED_OUT,
    UNUSUAL,
    Doubt,
    is_number,
)

type Number = int | float

_WHOLE = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25)
_FRACTIONS = (0.5, 1.5, 2.5, 0.25, 0.1, 0.75, 9.99, 3.25)
_ROUND = (50, 100, 150, 250, 1000, 1050, 99, 1999)
_RECENT_YEARS = range(2000, 2040)
_HUGE = 10**7
_NEGATIVE = (
    r"(?<!non-)(?<!non)(?<!non )(?<!never )(?<!not )negative|\bsign(?:ed|s)?\b|minus|absolute"
    r"|below (?:zero|0)|(?:less than|<|<=) (?:zero|0)\b|(?:zero|0) or (?:less|below)"
    r"|(?<![^\s(\[])-\d"
    r"|(?:not|n't|non-) ?positive|positive (?:ones|numbers|values)|backwards?|refund"
    r"|(?:less than|below|under|<) (?:1|one)\b|(?:must be|unless .{1,30}) (?:positive|at least)"
)
_NONE = (
    r"(?:\bzero|\b0)\b(?![.-])|(?:less than|below|under|<) (?:1|one)\b|positive|at least (?:1|one)"
)
_UNITS = r"\b(?:cents|ms|seconds|minutes|bytes|price|pages?|packet|ids?|quantit\w+|sold)\b"
_OUTSIDE = (
    r"outside|out of (?:range|bounds)|clamp|\bcap|(?<!no )wrap|exceed|beyond|invalid|between|not in"
)


class Numbers(Form):
    def __init__(self, evidence: Evidence, kind: str) -> None:
        super().__init__(evidence := evidence.only(int, float))
        self._known: list[Number] = evidence.values
        has_fraction = any(value % 1 for value in self._known)
        is_measured = names.is_measured(evidence.name) and not evidence.says(r"cents|whole|integer")
        self.is_whole = kind == "int" or (kind == "number" and not (has_fraction or is_measured))
        self._prefers_floats = kind == "float" and any(
            type(v) is float for v in self._known or [0.0]
        )
        parities = (
            int(claim.kind == "odd") for claim in evidence.claims("odd", "even") if claim.subjects
        )
        self._parity = next((p for p in parities if all(v % 2 == p for v in evidence.seen)), None)
        self._stated = self._stated_range()
        self._usual = self._usual_range()
        self._low = max(self._stated[0], self._usual[0])
        self._high = min(self._stated[1], self._usual[1])

    def _stated_range(self) -> tuple[float, float]:
        low, high = -inf, inf
        for claim in self._evidence.claims("range"):
            if all(claim.low <= value <= claim.high for value in self._evidence.seen):
                low, high = max(low, claim.low), min(high, claim.high)
        return (low, high) if low <= high else (-inf, inf)

    def _usual_range(self) -> tuple[float, float]:
        evidence, seen = self._evidence, self._evidence.seen
        if evidence.is_under_contract:
            return -inf, inf
        low, high = names.usual_range(evidence.name, evidence.is_item)
        word = re.escape(evidence.name)
        counts = (
            rf"(?:first|last|top|every|next|of) `?{word}\b(?!s)|\b{word}`?(?:-?th\b| \w+[^si]s\b)"
        )
        if low == -inf and not evidence.is_item and word in "nkm" and evidence.says(counts):
            low = 0
        if low == -inf and evidence.says(_UNITS) and not names.is_signed(evidence.name):
            low = 0
        if evidence.says(rf"\b{word}`? (?:percent|%)"):
            low, high = 0, 100
        if (
            "day" in names.stems_of(evidence.name)
            and evidence.says(r"weekday|Monday")
            and high < inf
        ):
            low, high = names.usual_range("weekday", False)
        if "rate" in names.words_of(evidence.name) and seen and all(0 < v < 1 for v in seen):
            high = 1
        if not evidence.bears_out(lambda value: value <= high):
            high = inf
        if low > 1 and not evidence.bears_out(lambda value: value >= low):
            low = 0
        if low == 1 and (0 in seen or evidence.says(_NONE)):
            low = 0
        if low == 1 and not self.is_whole:
            low = ABOVE_ZERO
        is_checked = evidence.context.judges and high < inf
        if is_checked or (high < inf and evidence.says(_OUTSIDE)):
            return -inf, inf
        if any(value < 0 for value in seen) or evidence.says(_NEGATIVE):
            low = low if low < 0 else -inf
        stated_low, stated_high = self._stated
        return (low if stated_low == -inf else -inf), (high if stated_high == inf else inf)

    def doubts(self, value: Number) -> Iterator[Doubt]:
        name = self._evidence.title
        if not self._low <= value <= self._high:
            is_stated = not self._stated[0] <= value <= self._stated[1]
            yield Doubt(self._excess(value), RULED_OUT if is_stated else UNUSUAL)
        elif self._parity not in (None, value % 2):
            yield Doubt(f"{'even' if self._parity else 'odd'} {name}", RULED_OUT)
        elif self.is_whole and value % 1:
            yield Doubt(f"fractional {name}", UNUSUAL)
        elif abs(value) > _HUGE and abs(value) > 1000 * self.scale:
            yield Doubt(f"huge {name}", UNUSUAL)
        elif self._evidence.name == "year" and value not in _RECENT_YEARS:
            yield Doubt("distant year", PLAUSIBLE)
        elif value <= 0 and not any(v <= value or v < 0 for v in self._evidence.seen):
            yield Doubt(self._excess(value), PLAUSIBLE if value else PROBABLE)

    def _excess(self, value: Number) -> str:
        name = self._evidence.title
        if value > self._high:
            return f"{name} above {self._high:g}"
        if value < 0 and not -inf < self._low < 0:
            return f"negative {name}"
        return f"{name} below {self._low:g}" if value else f"{name} of zero"

    @property
    def scale(self) -> Number:
        return max(map(abs, [1, *self._evidence.seen, *self._evidence.context.numbers]))

    def tidy(self, value: Number) -> Number:
        if self.is_whole:
            return round(value)
        value = round(value, 2 if abs(value) >= 1 else 4)
        return value + 0.0 if self._prefers_floats or value % 1 else int(value)

    def around(self, value: Number) -> list[Number]:
        """The value, and its neighbour on each side."""
        if self.is_whole:
            return [math.floor(value), math.floor(value) + 1, math.ceil(value) - 1]
        step = 0.5 if abs(value) > 1 else 0.05
        return [self.tidy(value + change) for change in (0, step, -step)]

    def draw(self, dice: Dice) -> Number:
        for _ in range(8):
            value = self.tidy(self._proposal(dice))
            if self._low <= value <= self._high:
                break
        return value

    def _proposal(self, dice: Dice) -> Number:
        roll, constants = dice.random(), self._evidence.context.numbers
        if roll < 0.35 and self._known:
            return dice.choice(self._known) * dice.choice([1, 1, 1, 2, 0.5, 1.5, 0.8])
        if roll < 0.45 and constants:
            return dice.choice(self.around(dice.choice(constants)))
        if roll < 0.55 and constants:
            # Such as an hour and five seconds, where the code divides by 60 twice.
            one, other = (abs(dice.choice(constants)) for _ in range(2))
            return min(one * dice.choice([2, 3, other]), _HUGE) + dice.choice(
                [0, 0, 1, -1, 5, one // 2]
            )
        if self._evidence.name == "year":
            return dice.choice([2023, 2024, 2025])
        if roll > 0.88:
            return dice.choice(_ROUND)
        if roll < 0.75 and self._high - self._low < inf:
            return round(dice.uniform(self._low, self._high), 1)
        if not self.is_whole and dice.random() < 0.5:
            return dice.choice(_FRACTIONS)
        value = dice.choice([*_WHOLE, 0, -1, -2, -5])
        return value + self._low if self._low > _WHOLE[3] else value

    def edges(self, value: Number) -> list[Number]:
        ends = [end for end in (self._low, self._high) if abs(end) < inf]
        marks = [*ends, *self._evidence.context.numbers]
        plain = [0, 1, -1, 2, -value, *([] if self.is_whole else [0.5, 2.5])]
        return [*map(self.tidy, plain), *(near for mark in marks for near in self.around(mark))]

    def varied(self, value: Number, dice: Dice, nearby: Sequence[Any]) -> Number:
        roll, nearby = dice.random(), list(filter(is_number, nearby))
        if roll < 0.3 and nearby:
            other = dice.choice(nearby)
            return self.tidy(dice.choice([other, other, other + 1, other - 1, 2 * other]))
        if roll < 0.65:
            step = dice.choice([1, -1, 1, -1, 2, 5, 10] + [0.5, 0.25, -0.01] * (not self.is_whole))
            return self.tidy(dice.choice([value + step, value + step, value * 2, value / 2]))
        return dice.choice(self.edges(value)) if roll < 0.75 else self.draw(dice)

    def smaller(self, value: Number) -> list[Number]:
        sizes = (1, 2, 3, 5, abs(value) // 10 or 1, round(abs(value), 1) or abs(value))
        return [self.tidy(math.copysign(size, value)) for size in sizes if value]

    def traits(self, value: Number) -> Iterator[object]:
        yield "sign", (value > 0) - (value < 0), value == 1, bool(value % 1)
        if value in self._evidence.context.numbers or value in (self._low, self._high):
            yield "mark", value
        elif value:
            yield "size", len(str(int(abs(value))))


class Decimals(Form):
    """Numbers that are written as text."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._numbers = Numbers(
            replace(evidence.only(str).mapped(_read), is_item=evidence.is_item), "float"
        )

    def draw(self, dice: Dice) -> str:
        return _written(self._numbers.draw(dice))

    def doubts(self, value: str) -> Iterator[Doubt]:
        if not (numbers := _read(value)):
            yield Doubt(f"malformed {self._evidence.title}", UNUSUAL)
        for number in numbers:
            yield from self._numbers.doubts(number)

    def edges(self, value: str) -> list[str]:
        return [_written(edge) for number in _read(value) for edge in self._numbers.edges(number)]

    def varied(self, value: str, dice: Dice, nearby: Sequence[Any]) -> str:
        others = [number for other in nearby for number in _read(str(other))]
        return _written(self._numbers.varied((_read(value) or [1.0])[0], dice, others))

    def smaller(self, value: str) -> list[str]:
        return [_written(less) for number in _read(value) for less in self._numbers.smaller(number)]

    def traits(self, value: str) -> list[object]:
        return [trait for number in _read(value) for trait in self._numbers.traits(number)]


def _read(text: str) -> list[float]:
    return [float(text)] if NUMERAL.fullmatch(text) else []


def _written(number: Number) -> str:
    return f"{number:.2f}" if round(number, 2) == number else f"{number:.4f}".rstrip("0")
