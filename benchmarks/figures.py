"""How figures are stated."""

import math
import random
from collections.abc import Sequence
from statistics import median


def share(hits: int, total: int) -> str:
    """With Wilson's 95% interval."""
    if not total:
        return "0/0"
    z, rate = 1.96, hits / total
    centre = (rate + z * z / (2 * total)) / (1 + z * z / total)
    half = z * math.sqrt(rate * (1 - rate) / total + z * z / (4 * total**2)) / (1 + z * z / total)
    return f"{hits}/{total} = {rate:.0%} ({max(0, centre - half):.0%} to {centre + half:.0%})"


def ratio_of_medians(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """With a 95% interval from resampling the pairs."""
    pairs, generator = list(zip(ours, theirs, strict=True)), random.Random(0)

    def ratio(some: Sequence[tuple[float, float]]) -> float:
        return median(a for a, _ in some) / median(b for _, b in some)

    draws = sorted(ratio(generator.choices(pairs, k=len(pairs))) for _ in range(2000))
    return f"{ratio(pairs):.2f} ({draws[50]:.2f} to {draws[1949]:.2f})"
