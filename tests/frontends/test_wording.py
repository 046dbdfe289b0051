"""The words beside an uncertainty never contradict the counts."""

from dataclasses import replace

import pytest

from candor.core.report import Checks, Postcondition, Report, Uncertainty
from candor.frontends.wording import axes, standing_of


@pytest.mark.parametrize(
    ("counts", "rating", "reason"),
    [
        ({}, "low (0.00)", "8 of 8 that pass agree"),
        ({"agreeing": 3}, "medium", "3 of 8 that pass agree"),
        ({"examples": 2, "examples_passed": 1, "passing": 0}, "high", "fails 1 of your 2 examples"),
        ({"tests": 4, "tests_passed": 3}, "medium", "expected otherwise on 1 of 4 calls"),
        ({"tests": 4, "tests_passed": 0}, "high", "expected otherwise on 4 of 4 calls"),
    ],
)
def test_functional_uncertainty_is_never_low_beside_failures(counts, rating, reason):
    checks = Checks(**{"candidates": 8, "passing": 8, "agreeing": 8, "inputs": 40} | counts)
    report = Report("f", "abstain", "weak-evidence", "", uncertainty=Uncertainty(None, 0, 0))
    lexical, _, functional = axes(replace(report, checks=checks))
    assert (lexical.reason, functional.rating) == ("not measured", rating)
    assert functional.reason.endswith(reason)


def test_a_proof_names_its_bound():
    condition = Postcondition("result", "proved", "drawn", 9, bound="lists of up to 4 items")
    assert standing_of(condition) == "proved for lists of up to 4 items"
