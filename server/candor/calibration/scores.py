"""How good a set of predictions is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

_BINS = 10


class Bin(NamedTuple):
    predicted: float
    observed: float
    size: int


def auroc(scores: Sequence[float], labels: Sequence[bool]) -> float | None:
    """None unless there are both right and wrong ones."""
    is_right = np.array(labels, dtype=bool)
    if is_right.all() or not is_right.any():
        return None
    right, wrong = np.array(scores)[is_right], np.array(scores)[~is_right]
    return float(mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong)))


def reliability(chances: Sequence[float], labels: Sequence[bool]) -> list[Bin]:
    predicted, observed = np.array(chances), np.array(labels, dtype=float)
    places = np.minimum(predicted * _BINS, _BINS - 1).astype(int)
    members = (places == place for place in np.unique(places))
    return [Bin(predicted[m].mean(), observed[m].mean(), int(m.sum())) for m in members]


def calibration_error(chances: Sequence[float], labels: Sequence[bool]) -> float:
    bins = reliability(chances, labels)
    return float(sum(abs(one.predicted - one.observed) * one.size for one in bins) / len(labels))


def brier_skill(chances: Sequence[float], labels: Sequence[bool]) -> float | None:
    """0 is no better than always saying the base rate, and 1 is perfect."""
    observed = np.array(labels, dtype=float)
    spread = observed.var()
    return float(1 - np.mean((np.array(chances) - observed) ** 2) / spread) if spread else None
