from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from candor.calibration.bounds import learn_then_test, p_values_among_offers, p_values_of_mean
from candor.calibration.calibrate import calibrated
from candor.calibration.levels import THRESHOLDS
from candor.calibration.records import FILTERS, Reading, Record
from candor.calibration.scores import auroc, brier_skill, calibration_error
from candor.decision.profile import shipped_profile

RUNS, MOST_BROKEN = 2000, 230


def simulate(generator, tasks, error_at):
    """Scores are uniform from a half to one. Returns the offers and errors by threshold."""
    scores = generator.uniform(0.5, 1, tasks)
    is_offered = scores[:, None] >= THRESHOLDS
    is_wrong = generator.random(tasks) < error_at(scores)
    return is_offered.sum(axis=0), (is_offered & is_wrong[:, None]).sum(axis=0)


@pytest.mark.parametrize(
    ("error_at", "least_certified"),
    [
        (lambda score: 1.3 * (1 - score), 0.5),
        (lambda score: np.full_like(score, 0.205), 0),
        (lambda score: 0.12 + 0.3 * (score > 0.85), 0),
    ],
    ids=["falling", "just too high everywhere", "worst at the top"],
)
def test_the_bound_is_rarely_broken_where_the_truth_is_known(error_at, least_certified):
    generator, broken, certified = np.random.default_rng(0), 0, 0
    truth = [error_at(np.linspace(threshold, 1, 2001)).mean() for threshold in THRESHOLDS]
    for _ in range(RUNS):
        learning, testing = simulate(generator, 150, error_at), simulate(generator, 300, error_at)
        p_values = (p_values_among_offers(*part, 0.2) for part in (learning, testing))
        if (choice := learn_then_test(*p_values, testing[0])) is not None:
            certified += 1
            broken += truth[choice] > 0.2
    assert broken <= MOST_BROKEN
    assert certified >= least_certified * RUNS


@pytest.mark.parametrize(("risk", "needed"), [(0.05, 45), (0.1, 22), (0.2, 11)])
def test_how_many_flawless_offers_certify_a_risk(risk, needed):
    none, too_few, enough = p_values_among_offers(
        np.array([0, needed - 1, needed]), np.zeros(3), risk
    )
    assert (none, too_few > 0.1 >= enough) == (1, True)


def test_the_test_of_a_fractional_loss_is_valid_and_has_power():
    generator = np.random.default_rng(0)
    for mean, least, most in ((0.2, 0, 0.1), (0.08, 0.9, 1)):
        losses = generator.beta(mean / 2, (1 - mean) / 2, (RUNS, 150)).sum(axis=1)
        assert least <= (p_values_of_mean(losses, 150, 0.2) <= 0.1).mean() <= most


def test_auroc_counts_pairs_with_ties_as_half():
    generator = np.random.default_rng(0)
    for _ in range(50):
        scores, labels = generator.integers(0, 5, 20), np.arange(20) % 3 == 0
        pairs = [(a > b) + (a == b) / 2 for a, b in product(scores[labels], scores[~labels])]
        assert auroc(scores, labels) == pytest.approx(np.mean(pairs))
    assert auroc([1, 2], [True, True]) is None


def test_the_base_rate_is_calibrated_and_has_no_skill():
    labels = [True, True, True, False]
    assert (calibration_error([0.75] * 4, labels), brier_skill([0.75] * 4, labels)) == (0, 0)
    assert (calibration_error([1, 1, 1, 1], labels), brier_skill([1, 1, 1, 0], labels)) == (0.25, 1)


def records(generator, number):
    for task in range(number):
        cluster = generator.random()
        features = {"examples": 1.0, "cluster": cluster}
        reading = Reading(bool(generator.random() < cluster), True, features)
        best = replace(reading, is_eligible=True, cluster_scores=(cluster,) * len(FILTERS))
        yield Record(str(task), (reading,) * 8, (best,))


def test_a_calibration_learns_the_evidence_and_never_offers_below_a_half():
    generator = np.random.default_rng(0)
    learning, testing = list(records(generator, 600)), list(records(generator, 600))
    profile = calibrated(shipped_profile(""), learning, testing)
    chances = [profile.chance({"examples": 1.0, "cluster": share}) for share in (0.2, 0.5, 0.8)]
    assert chances == pytest.approx([0.2, 0.5, 0.8], abs=0.1)
    assert profile.level("suggestions", 0.2).certified
    assert profile.level("tasks", 0.2).certified
    assert not profile.level("suggestions", 0.01).certified
    assert min(level.threshold for level in profile.levels["suggestions"]) == 0.5
