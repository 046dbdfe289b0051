"""Fit the logistic ensemble, held near an earlier one and to each feature's direction."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from candor.calibration.records import Reading, Record
from candor.decision.features import DIRECTIONS
from candor.decision.profile import Ensemble, Term

Vector = NDArray[np.float64]
Weighted = tuple[Reading, float]

# Before any data, each kind of evidence counts a little.
_FIRST_WEIGHT = 0.5
# And always a little: tests that tell nothing from one model may tell much from another.
_LEAST_WEIGHT = 0.2


def weighted_readings(records: Sequence[Record], weight: float = 1.0) -> list[Weighted]:
    """The readings that pass the guards. A task weighs the same however many it has."""
    readings = []
    for record in records:
        for part in (record.samples, record.selected):
            passing = [reading for reading in part if reading.survives]
            readings += [(reading, weight / 2 / len(passing)) for reading in passing]
    return readings


def fit_pair(
    readings: Sequence[Weighted], priors: tuple[Ensemble, Ensemble], stiffness: float
) -> tuple[Ensemble, Ensemble]:
    """One for functions with examples, and one for those without."""
    anchored = [pair for pair in readings if pair[0].features["examples"]]
    others = [pair for pair in readings if not pair[0].features["examples"]]
    return fit(anchored, priors[0], stiffness), fit(others, priors[1], stiffness)


def fit(readings: Sequence[Weighted], prior: Ensemble, stiffness: float) -> Ensemble:
    if not readings:
        return prior
    weights = np.array([weight for _, weight in readings])
    labels = np.array([reading.is_right for reading, _ in readings], dtype=float)
    terms, columns = {}, [np.ones(len(readings))]
    for name, direction in DIRECTIONS.items():
        values = np.array([reading.features.get(name) for reading, _ in readings], dtype=float)
        known = ~np.isnan(values)
        if name in prior.terms or known.any():
            terms[name] = prior.terms.get(name) or Term(
                direction * _FIRST_WEIGHT, float(np.average(values[known], weights=weights[known]))
            )
            columns.append(np.where(known, values - terms[name].centre, 0))
    matrix = np.column_stack(columns)
    start = np.array([prior.intercept, *(term.weight for term in terms.values())])
    # The intercept is nearly free: it is what differs most between models.
    pull = np.array([0.25, *[stiffness] * len(terms)])

    def loss(point: Vector) -> tuple[float, Vector]:
        scores, away = matrix @ point, point - start
        value = weights @ (np.logaddexp(0, scores) - labels * scores) + pull @ away**2 / 2
        return float(value), matrix.T @ (weights * (expit(scores) - labels)) + pull * away

    bounds = [
        (_LEAST_WEIGHT, np.inf) if DIRECTIONS[name] > 0 else (-np.inf, -_LEAST_WEIGHT)
        for name in terms
    ]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-np.inf, np.inf), *bounds])
    intercept, *fitted = (round(float(value), 3) for value in best.x)
    centres = (round(term.centre, 3) for term in terms.values())
    return Ensemble(
        intercept, dict(zip(terms, map(Term, fitted, centres, strict=False), strict=True))
    )
