"""Learn-Then-Test (Angelopoulos et al., arXiv 2110.01052), in a sequence fixed beforehand."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, rel_entr

Vector = NDArray[np.float64]

DELTA = 0.1


def p_values_among_offers(offered: Vector, wrong: Vector, risk: float) -> Vector:
    """Against "more than `risk` of the offers are wrong". With no offers it is 1."""
    return np.asarray(bdtr(wrong, offered.astype(int), risk), dtype=float)


def p_values_of_mean(losses: Vector, tasks: int, risk: float) -> Vector:
    """Against "the mean of a loss between 0 and 1 exceeds `risk`", by Hoeffding and Bentkus."""
    mean = np.minimum(losses / tasks, risk)
    hoeffding = np.exp(-tasks * (rel_entr(mean, risk) + rel_entr(1 - mean, 1 - risk)))
    bentkus = np.e * bdtr(np.minimum(np.ceil(losses - 1e-9), tasks), tasks, risk)
    return np.asarray(np.minimum(hoeffding, bentkus), dtype=float)


def learn_then_test(learning: Vector, testing: Vector, offered: Vector) -> int | None:
    """The choice that offers most among those certified, given p-values from two sets of tasks.

    Choices are tested in the order that the first set suggests, up to the first that fails. That
    needs no correction for their number.
    """
    valid = []
    for choice in np.argsort(learning, kind="stable"):
        if testing[choice] > DELTA:
            break
        valid.append(int(choice))
    return max(valid, key=lambda choice: offered[choice], default=None)
