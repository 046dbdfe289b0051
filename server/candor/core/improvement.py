"""What a search for a better body found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from candor.core.attempt import Attempt
from candor.core.target import Candidate

_BARS = "▁▂▃▄▅▆▇█"
_LONGEST_CURVE = 40


@dataclass(frozen=True)
class Improvement:
    function: str
    # None if nothing beat the start.
    best: Candidate | None
    code: str | None
    # The whole file with the best in place.
    new_text: str
    # In the objective's own terms: the start's score, then the best after each evaluation.
    curve: list[float | None]
    attempts: Sequence[Attempt]
    # What ended the search before its time.
    interruption: BaseException | None = None

    @property
    def change(self) -> str:
        first, last = map(spelled_score, (self.curve[0], self.curve[-1]))
        return f"{first} → {last}" if self.best else f"nothing beat {first}"

    @property
    def summary(self) -> str:
        return f"{self.change} in {len(self.curve) - 1} evaluations {sparkline(self.curve)}"

    def as_json(self) -> dict[str, Any]:
        return {
            "function": self.function,
            "improved": self.best is not None,
            "start": self.curve[0],
            "best": self.curve[-1],
            "curve": self.curve,
            "code": self.code,
            "interrupted": self.interruption is not None,
        }


def spelled_score(score: float | None) -> str:
    return "no score" if score is None else f"{score:.6g}"


def sparkline(curve: Sequence[float | None]) -> str:
    known = [score for score in curve if score is not None]
    low, span = min(known, default=0), max(known, default=0) - min(known, default=0)
    shown = curve[::-1][:: math.ceil(len(curve) / _LONGEST_CURVE)][::-1]
    return "".join("·" if s is None else _BARS[round(7 * (s - low) / (span or 1))] for s in shown)
