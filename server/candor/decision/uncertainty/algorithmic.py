"""How far the candidates' syntax trees differ in approach."""

from collections.abc import Hashable, Sequence
from statistics import fmean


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


def structure_uncertainty(own: Sequence[str], others: Sequence[Sequence[str]]) -> float | None:
    return 1 - fmean(rouge_l(own, other) for other in others) if others else None
