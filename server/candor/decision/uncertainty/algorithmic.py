"""How far the model's plans, and its candidates' syntax trees, differ in approach."""

import re
from collections.abc import Hashable, Sequence
from itertools import combinations
from statistics import fmean

_STEP_NUMBER = re.compile(r"^\W*\d+[.)]", re.MULTILINE)


def rouge_l(a: Sequence[Hashable], b: Sequence[Hashable]) -> float:
    """The F-measure of the longest common subsequence, found a machine word at a time."""
    places: dict[Hashable, int] = {}
    for index, item in enumerate(a):
        places[item] = places.get(item, 0) | 1 << index
    row = 0
    for item in b:
        matches = places.get(item, 0) | row
        row = matches & ~(matches - (row << 1 | 1))
    return 2 * row.bit_count() / (len(a) + len(b)) if a or b else 1.0


def plan_uncertainty(plans: Sequence[str]) -> float | None:
    """One minus the plans' mean similarity, each step taking its best match in the other plan."""
    parsed = [steps for steps in map(_steps, plans) if steps]
    pairs = [(_covered(a, b) + _covered(b, a)) / 2 for a, b in combinations(parsed, 2)]
    return 1 - fmean(pairs) if pairs else None


def structure_uncertainty(own: Sequence[str], others: Sequence[Sequence[str]]) -> float | None:
    return 1 - fmean(rouge_l(own, other) for other in others) if others else None


def _steps(plan: str) -> list[list[str]]:
    parts = _STEP_NUMBER.split(plan)
    return [words for part in parts if (words := re.findall(r"\w+", part.lower()))]


def _covered(steps: list[list[str]], others: list[list[str]]) -> float:
    return fmean(max(rouge_l(step, other) for other in others) for step in steps)
