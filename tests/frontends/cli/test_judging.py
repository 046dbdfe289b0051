"""`--candidates -`, and the report on each candidate."""

import json
import sys

from harness import MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, candor, define, judge


def test_piped_candidates_are_each_reported_in_order(tmp_path):
    (path := tmp_path / "m.py").write_text(
        MEDIAN.replace("\n\n", "\n\n    post: result <= max(xs)\n\n")
    )
    wrong = define("median(xs)", "return xs[0]", "return 2", "raise KeyError")
    given = [MEAN_MEDIAN, *wrong, "def median(:", UPPER_MEDIAN, MEAN_MEDIAN + "  # a copy"]
    flags = ["--model", "none", "--interpreter", sys.executable, "--candidates", "-", "--json"]
    fared = json.loads(candor("suggest", path, *flags, input=json.dumps(given)).stdout)[
        "candidates"
    ]
    assert [one["passed"] for one in fared] == [True, False, False, False, False, True, True]
    mean, first, constant, raising, broken, upper, copy = fared
    assert first["call"] == raising["call"] == "median([3, 1, 2])"
    assert "contract" in constant["reason"] and constant["call"] in constant["reason"]
    assert (broken["call"], copy, mean["best"]) == (None, mean, not upper["best"])
    assert (upper if mean["best"] else mean)["differs_on"].startswith("median(")
    refused = candor("suggest", path, *flags, input="")
    assert (refused.returncode, "Standard input is not valid JSON" in refused.stderr) == (2, True)


def test_a_candidate_that_nothing_judged_neither_passes_nor_fails():
    vague = 'def median(xs: list[int]) -> float:\n    """The middle value."""\n'
    for report in judge(vague, [MEAN_MEDIAN]), judge(MEDIAN, [MEAN_MEDIAN], trusted=False):
        assert [one.passed for one in report.judgements] == [None]
