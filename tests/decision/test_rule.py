import pytest
from rule_cases import BARE, CASES, EXAMPLE, verdict_on

from candor.decision.profile import shipped_profile
from stand_ins import empty_model


@pytest.mark.parametrize("name", CASES)
def test_the_rule(name):
    *situation, cause, best = CASES[name]
    report = verdict_on(*situation)
    assert (report.cause, report.best.body) == (cause, f"return {best!r}")


def test_a_question_is_about_an_input_that_splits_the_candidates():
    question = verdict_on(EXAMPLE, {"right": 5, "clamped": 3}).question
    options = [(option.label, option.votes) for option in question.options]
    assert (question.call, options) == ("double(-1)", [("-2", 5), ("0", 3)])


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ((EXAMPLE, {"right": 8}), (EXAMPLE, {"right": 7, "square": 1})),
        ((EXAMPLE, {"right": 8}), (EXAMPLE, {"right": 1, "wrong": 7})),
        ((BARE, {"right": 8}), (BARE, {"right": 2})),
    ],
)
def test_more_evidence_gives_a_higher_chance(stronger, weaker):
    assert verdict_on(*stronger, risk=0.2).p_correct > verdict_on(*weaker, risk=0.2).p_correct


def test_a_low_risk_turns_a_suggestion_away():
    causes = [verdict_on(EXAMPLE, {"right": 8}, risk=risk).cause for risk in (0.2, 0.001)]
    assert causes == ["suggested", "too-risky"]


def test_a_tiny_model_without_a_profile_gets_lower_chances(tmp_path):
    chances = [shipped_profile(name).chance({}) for name in (empty_model(tmp_path), "", "gpt-x")]
    assert chances[0] < 0.5 < chances[1] == chances[2]
