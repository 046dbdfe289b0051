import ast

import pytest

from candor.core.target import Probe
from candor.core.text import apply_edits
from harness import define, judge, open_function, spellings

MASK = 'def netmask(bits: int) -> str:\n    """A mask of 24 gives 255.255.255.0."""\n'
DOTTED, BACKWARDS = define(
    "netmask(bits)",
    *(
        f"return '.'.join(str((0xFFFFFFFF << max(0, 32 - bits)) >> s & 255) for s in {order})"
        for order in ((24, 16, 8, 0), (0, 8, 16, 24))
    ),
)


def test_a_question_is_shrunk_to_the_part_that_matters():
    text = '''\
        def total(xs):
            """total([512, 77, 9000, 31, 64, 12345, 88, 402, 19, 7]) -> 22545"""
        '''
    bodies = "return sum(xs)", "return sum(xs) + (len(xs) == 9 or 12346 in xs)"
    report = judge(text, define("total(xs)", *bodies))
    (argument,) = ast.parse(report.question.call).body[0].value.args
    assert ast.literal_eval(argument) == [12346] or max(ast.literal_eval(argument)) < 10


@pytest.mark.parametrize(
    ("signature", "words", "read"),
    [
        ("f(bits: int)", "A mask of 24 gives 255.255.255.0.", [("f(24)", "'255.255.255.0'")]),
        (
            "f(s, n)",
            'For n = 2 and s = "ab", the result should be "abab".',
            [("f('ab', 2)", "'abab'")],
        ),
        ("f(xs)", "Input: [1, 2]\n    Output: (1, True)", [("f([1, 2])", "(1, True)")]),
        ("f(zip: str) -> str", "So 02134 becomes `MA-2`.", [("f('02134')", "'MA-2'")]),
        ("f(n)", "If n is below 0, returns 1.", []),
        ("f(a, b)", "A width of 3 gives 9.", []),
        ("f(n)", "Returns 2 to the power n.", []),
        ("f(n)", "So 3 gives 9.\n\n    >>> f(3)\n    9", []),
    ],
)
def test_examples_are_read_from_prose(signature, words, read):
    function = open_function(f'def {signature}:\n    """{words}\n    """\n')
    assert [
        (example.probe.source, example.want) for example in function.spec.prose_examples
    ] == read


def test_a_prose_example_outvotes_a_majority_but_guards_nothing_until_confirmed():
    report = judge(MASK, [BACKWARDS] * 3)
    assert report.as_json()["question"] == {
        "call": "netmask(24)",
        "options": ["'255.255.255.0'", "'0.255.255.255'"],
    }
    assert "(24, 16, 8, 0)" in judge(MASK, [BACKWARDS, BACKWARDS, DOTTED]).best.body
    question = report.question
    edits = open_function(MASK).answers.add_outcome(
        question.probe, question.outcomes[0], question.outcomes
    )
    assert judge(apply_edits(MASK, edits), [BACKWARDS] * 3).cause == "example-failed"


def test_a_suggestion_offers_its_prose_example_for_confirmation():
    assert (
        judge(MASK, spellings(DOTTED, 8)).as_json()["unconfirmed_example"]["call"] == "netmask(24)"
    )


@pytest.mark.parametrize(
    ("call", "line"),
    [
        ("f([], 1)", "pre: len(xs) > 0"),
        ("f([1], k=-2)", "pre: k >= 0"),
        ("f([1], 0)", "pre: xs != [1] or k != 0"),
        ("f([], -1)", "pre: xs != [] or k != -1"),
        ("f(iter([]), 1)", "Not a valid input: f(iter([]), 1)"),
    ],
)
def test_an_invalid_input_becomes_a_precondition_that_spares_the_examples(call, line):
    assert (
        open_function("def f(xs, k):\n    'f([5], 0) -> 5'\n").answers.exclusion(Probe(call))
        == line
    )
