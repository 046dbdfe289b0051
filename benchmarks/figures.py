"""How figures are stated."""

import math
import random
from collections.abc import Callable, Sequence
from statistics import fmean, median

_RESAMPLES = 1000


def share(hits: int, total: int) -> str:
    """With Wilson's 95% interval."""
    if not total:
        return "0/0"
    z, rate = 1.96, hits / total
    centre = (rate + z * z / (2 * total)) / (1 + z * z / total)
    half = z * math.sqrt(rate * (1 - rate) / total + z * z / (4 * total**2)) / (1 + z * z / total)
    return f"{hits}/{total} = {rate:.0%} ({max(0, centre - half):.0%} to {centre + half:.0%})"


def bootstrapped(statistic: Callable[..., float | None], *columns: Sequence) -> str:
    """With a 95% interval from resampling the rows."""
    rows, generator = list(zip(*columns, strict=True)), random.Random(0)
    if not rows or (value := statistic(*columns)) is None:
        return "n/a"
    draws = (
        statistic(*zip(*generator.choices(rows, k=len(rows)), strict=True))
        for _ in range(_RESAMPLES)
    )
    known = sorted(draw for draw in draws if draw is not None)
    return f"{value:.2f} ({known[len(known) // 40]:.2f} to {known[-1 - len(known) // 40]:.2f})"


def ratio_of_medians(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return bootstrapped(lambda a, b: median(a) / median(b), ours, theirs)


def ratio_of_means(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return bootstrapped(lambda a, b: sum(a) / sum(b) if sum(b) else None, ours, theirs)


def mean_with_interval(values: Sequence[float]) -> str:
    return bootstrapped(fmean, values)
