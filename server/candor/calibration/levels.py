"""For each risk, the threshold that the records certify, or else the one that they suggest."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np

from candor.calibration.bounds import (
    Vector,
    learn_then_test,
    p_values_among_offers,
    p_values_of_mean,
)
from candor.calibration.records import FILTERS, Reading, Record
from candor.decision.profile import Level, Profile
from candor.decision.risk import LEAST_CHANCE

RISKS = (0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5)
# Strictest first, which is how ties are broken.
THRESHOLDS = np.round(np.arange(0.99, LEAST_CHANCE - 0.001, -0.01), 2)
_REFUSERS = list(product((1.0, 0.85, 0.7, 0.6, 0.5, 0.35, 0.2, 0.1), range(len(FILTERS))))
# Fewer offers than this say nothing about an error rate.
_FEWEST_OFFERS = 10


def tally(records: Sequence[Record], profile: Profile) -> tuple[Vector, Vector]:
    """For each threshold: how many suggestions there would have been, and how many wrong."""
    offered, wrong = np.zeros(len(THRESHOLDS)), np.zeros(len(THRESHOLDS))
    for record in records:
        is_open = np.ones(len(THRESHOLDS), dtype=bool)
        for reading in (one for one in record.selected if one.is_eligible):
            is_taken = is_open & (reading.chance(profile) >= THRESHOLDS)
            offered += is_taken
            wrong += is_taken * (not reading.is_right)
            is_open &= ~is_taken
    return offered, wrong


def suggestion_levels(
    profile: Profile, sources: Sequence[Sequence[Record]], testing: Sequence[Record] = ()
) -> list[Level]:
    """An estimate must hold for each of the `sources`. The weights must not have seen `testing`."""
    learned = [tally(records, profile) for records in sources]
    all_offered, all_wrong = np.sum(learned, axis=0)
    tested, levels = tally(testing, profile), []
    for risk in RISKS:
        choice = learn_then_test(
            p_values_among_offers(all_offered, all_wrong, risk),
            p_values_among_offers(*tested, risk),
            # Among equals, the laxest.
            tested[0] - THRESHOLDS,
        )
        if choice is None:
            levels.append(Level(risk, _estimate([*learned, tested], risk), False))
        else:
            levels.append(Level(risk, float(THRESHOLDS[choice]), True))
    return levels


def _estimate(tallies: Sequence[tuple[Vector, Vector]], risk: float) -> float:
    """The laxest threshold that holds in each, and with one error to spare in all together.

    Where there are too few offers to tell, a probability is taken at its word.
    """
    offered, wrong = np.sum(tallies, axis=0)
    is_promised = 1 - risk <= THRESHOLDS
    holds = np.where(offered >= _FEWEST_OFFERS, wrong + 1 <= risk * offered, is_promised)
    # With no proof of the average, no single offer may carry more than twice the risk.
    holds &= round(1 - 2 * risk, 2) <= THRESHOLDS
    for offered, wrong in tallies:
        holds &= (wrong <= risk * offered) | (is_promised & (offered < _FEWEST_OFFERS))
    return float(min(THRESHOLDS[holds], default=1.0))


def admits(profile: Profile, threshold: float, at: int) -> Callable[[Reading], bool]:
    return lambda one: one.cluster_scores[at] >= threshold and one.chance(profile) >= LEAST_CHANCE


def task_levels(
    profile: Profile, sources: Sequence[Sequence[Record]], testing: Sequence[Record] = ()
) -> list[Level]:
    """CodeRefuser's criterion: the mean over all tasks of H@k where a task is taken on."""

    @cache
    def losses(part: int) -> tuple[Vector, Vector]:
        records = [*sources, testing][part]
        taken = [[r for r in records if r.offer(admits(profile, *one))] for one in _REFUSERS]
        lost = [sum(record.all_wrong for record in some) for some in taken]
        return np.array(list(map(len, taken)), dtype=float), np.array(lost, dtype=float)

    parts, levels = range(len(sources)), []
    taken, lost = np.sum([losses(part) for part in parts], axis=0)
    for risk in RISKS:
        choice = None
        if testing:
            learning = p_values_of_mean(lost, sum(map(len, sources)), risk)
            tested = p_values_of_mean(losses(-1)[1], len(testing), risk)
            choice = learn_then_test(learning, tested, losses(-1)[0])
        is_certified = choice is not None
        if choice is None:
            holds = np.all([losses(part)[1] <= risk * len(sources[part]) for part in parts], axis=0)
            choice = int(np.argmax(np.where(holds, taken, -1))) if holds.any() else None
        threshold, at = (2.0, 0) if choice is None else _REFUSERS[choice]
        levels.append(Level(risk, threshold, is_certified, FILTERS[at]))
    return levels
