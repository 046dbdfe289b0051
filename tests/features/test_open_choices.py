"""Choices that a docstring leaves open, where every candidate makes them alike."""

import sys
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.models.replay import ReplayModel
from candor.service.dialogue import converse
from harness import define, open_function

LONGEST = "longest(words: list[str]) -> str", "return max(words, key=len)"
PASSING = (
    "passing(marks: list[int], bar: int) -> list[int]",
    "return [m for m in marks if m >= bar]",
)
A_LONGEST, A_PASSING = "longest(['a', 'bcd']) -> 'bcd'", "passing([1, 9], 5) -> [9]"
SETTINGS = Settings(interpreter=sys.executable, proof_seconds=0, rounds=1, risk=0.5)


def verdict(case, docstring, answer=lambda _: None):
    signature, body = case
    function = open_function(f'def {signature}:\n    """{docstring}\n    """\n')
    model, reports = ReplayModel.of_code(define(signature, body) * 8), []

    def run(request):
        reports.append(suggest(request, model, ProgressMonitor()))
        return reports[-1]

    converse(Request(function, SETTINGS), run, answer)
    return reports[-1]


@pytest.mark.parametrize(
    ("case", "docstring", "why"),
    [
        (LONGEST, f"The longest word of a non-empty list.\n\n    {A_LONGEST}", "wins a tie"),
        (PASSING, f"The marks that pass the bar.\n\n    {A_PASSING}", "bound is included"),
    ],
)
def test_it_is_asked_once(case, docstring, why):
    report = verdict(case, docstring)
    assert report.verdict == "ask" and why in report.reason
    assert len({option.label for option in report.question.options}) == 2
    for reply in (lambda dialogue: dialogue.choose(0), lambda dialogue: dialogue.skip()):
        after = verdict(case, docstring, lambda d, f=reply: d.report.question and f(d))
        assert after.verdict == "suggest"


@pytest.mark.parametrize(
    ("case", "docstring"),
    [
        (LONGEST, f"The longest word, the first if they tie.\n\n    {A_LONGEST}"),
        (LONGEST, "The longest word of a non-empty list.\n\n    longest(['a', 'b']) -> 'a'"),
        ((LONGEST[0], "return str(max(map(len, words)))"), "The longest word's length."),
        (PASSING, f"The marks that are at least the bar.\n\n    {A_PASSING}"),
        (PASSING, "The marks that pass the bar.\n\n    passing([1, 5], 5) -> [5]"),
    ],
)
def test_words_or_an_example_settle_it(case, docstring):
    assert verdict(case, docstring).verdict == "suggest"


def test_it_is_asked_in_typescript():
    stub = "/** The marks that pass the bar.\n * @example pass([1, 9], 5) // => [9] */\n"
    stub += (head := "function pass(marks: number[], bar: number): number[] ") + "{}\n"
    model = ReplayModel.of_code([head + "{ return marks.filter((m) => m > bar); }"] * 8)
    request = Request(open_function(stub, path=Path("/nowhere/m.ts")), SETTINGS)
    assert "bound is included" in suggest(request, model, ProgressMonitor()).reason
