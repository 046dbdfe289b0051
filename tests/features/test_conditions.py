"""The user's contracts, and the postconditions that come with a suggestion."""

import pytest

from candor.core.sampling import Sample
from harness import DOUBLE, define, judge, sample

BIGGEST, FIRST = define("pick(xs)", "return max(xs)", "return xs[0]")


def with_docstring(*lines):
    return "def pick(xs: list[int]) -> int:\n    '''\n    " + "\n    ".join(lines) + "\n    '''\n"


@pytest.mark.parametrize(
    "text",
    [
        with_docstring("pre: len(xs) > 0", "post: all(result >= x for x in xs)"),
        with_docstring("pre: xs", "post: __return__ == max(__old__.xs)"),
        with_docstring(
            "post[]:", "    _ in xs", "    all(x <= _", "        for x in xs)", "Prose."
        ),
        "import icontract\n@icontract.require(lambda xs: xs)\n"
        "@icontract.ensure(lambda xs, result: result == max(xs))\ndef pick(xs: list[int]): ...\n",
        "import deal\n@deal.pre(lambda xs: len(xs) > 0)\n"
        "@deal.ensure(lambda _: _.result == max(_.xs))\ndef pick(xs: list[int]): ...\n",
    ],
)
def test_a_contract_outranks_any_vote_and_needs_no_prose(text):
    report = judge(text, [FIRST] * 7 + [BIGGEST])
    assert (report.verdict, report.best.body) == ("suggest", "return max(xs)")
    assert (report.postconditions[0].origin, report.postconditions[0].status) == (
        "contract",
        "held",
    )
    refusal = judge(text, [FIRST])
    assert (refusal.cause, "on pick([" in refusal.reason) == ("contract-failed", True)


def test_a_precondition_takes_inputs_out_of_the_comparison():
    candidates = [BIGGEST, *define("pick(xs)", "return max([0, *xs])")]
    assert judge(with_docstring("The largest."), candidates).verdict == "ask"
    text = with_docstring("The largest.", "pre: xs and min(xs) >= 0")
    assert judge(text, candidates).verdict == "suggest"


def test_a_postcondition_sees_old_values_and_a_generators_items():
    text = "def grow(xs: list[int]):\n    'post: len(xs) == len(old.xs) + 1'\n"
    bodies = ["xs.extend([0, 0])", "xs.append(0)"]
    assert judge(text, define("grow(xs)", *bodies)).best.body == bodies[1]
    text = "def each(n: int):\n    'post: len(list(result)) == max(0, n)'\n"
    bodies = ["yield from range(n + 1)", "yield from range(n)"]
    assert judge(text, define("each(n)", *bodies)).best.body == bodies[1]


@pytest.mark.parametrize(
    ("signature", "post", "right", "wrong"),
    [
        ("__len__(self)", "result == abs(self.n)", "return abs(self.n)", "return 1"),
        ("__hidden(self, k: int)", "result > k", "return k + 1", "return k"),
        ("above(self, k: int)", "result > k", "return k + 1", "return k"),
    ],
)
def test_every_kind_of_method_is_held_to_its_contract(signature, post, right, wrong):
    text = "class Box:\n    def __init__(self, n: int):\n        self.n = n\n"
    text += "        self.above(99)\n" * signature.startswith("above")
    text += f"    def {signature}:\n        'post: {post}'\n"
    report = judge(text, define(signature, wrong, wrong, right))
    assert (report.verdict, report.best.body) == ("suggest", right)


def test_a_contract_that_could_not_be_checked_backs_nothing():
    text = "def adder(k: int):\n    def add(n: int):\n        'post: result == n + k'\n"
    text += "    return add\n"
    report = judge(text, define("add(n)", "return n"), "add")
    assert (report.verdict, report.checks.contracts) == ("abstain", 0)


def test_prose_is_no_contract_and_a_misspelled_one_counts_against_nobody():
    text = with_docstring(
        "post: the list is kept", "post: result == bigest(xs)", "pick([1, 2]) -> 2"
    )
    report = judge(text, [BIGGEST])
    assert report.verdict == "suggest"
    assert [(example.line, "'bigest'" in why) for example, why in report.unusable] == [(4, True)]


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        (["pick([1, 2]) -> 2", "pick([1,2]) -> 1"], ["pick([1,2])", "both 2 and 1"]),
        (["pick([1, 2]) -> 2", "post: result < 2"], ["pick([1, 2]) should give 2", "result < 2"]),
        (["pick([1, 2]) -> 2", "pre: len(xs) > 2"], ["pick([1, 2]) should give 2", "len(xs) > 2"]),
    ],
)
def test_a_contradiction_goes_to_the_user(lines, named):
    report = judge(with_docstring(*lines), [BIGGEST, FIRST])
    assert report.cause == "contradiction"
    assert all(words in report.reason for words in named)


def test_the_same_call_on_an_object_that_changes_is_no_contradiction():
    text = with_docstring(">>> xs = [1, 2]", ">>> pick(xs)", "2", ">>> pick(xs)", "1")
    assert judge(text, [BIGGEST]).cause == "example-failed"


def test_a_parameter_named_post_is_described_and_not_constrained():
    text = "def tag(post: str, text: str):\n    'post: text'\n"
    assert (
        judge(
            text, define("tag(post, text)", "return post + text", "return f'{post}{text}'")
        ).verdict
        == "suggest"
    )


def test_only_sound_and_telling_postconditions_of_the_model_are_shown():
    lines = [
        "isinstance(result, int)",
        "result == result",
        "result == double(n)",
        "result > n",
        "undefined(result)",
        "result % 2 == 0",
        "result - n == n",
        "result == n + n",
    ]
    rows = [Sample("code", n, *define("double(n)", "return 2 * n")) for n in range(2)]
    rows += [Sample("conditions", 0, f"assert {line}") for line in lines]
    shown = sample(DOUBLE, rows).as_json()["postconditions"]
    assert [(c["expression"], c["status"], c["completeness"]) for c in shown] == [
        ("result - n == n", "held", 1),
    ]


def test_a_guess_that_nearly_holds_is_repaired_and_its_exception_is_a_row():
    text = "def size(xs: list[int]) -> int:\n    'size([5, 7]) -> 2'\n"
    rows = [Sample("code", n, *define("size(xs)", "return len(xs)")) for n in range(4)]
    rows.append(Sample("conditions", 0, "assert xs[result - 1 :] == [xs[-1]]"))
    report = sample(text, rows)
    drawn = [c.expression for c in report.postconditions if c.origin == "drawn"]
    assert [text.partition(" or ")[2] for text in drawn] == ["(xs[result - 1 :] == [xs[-1]])"]
    assert report.behaviour[0].call == "size([])"


def test_a_postcondition_that_never_ends_costs_neither_the_suggestion_nor_the_mined_ones():
    text = "def ordered(xs: list[int]):\n    'ordered([2, 1]) -> [1, 2]'\n"
    rows = [Sample("code", 0, *define("ordered(xs)", "return sorted(xs)"))]
    rows.append(Sample("conditions", 0, "assert all(result is not n for n in itertools.count())"))
    shown = {(c.expression, c.status) for c in sample(text, rows).postconditions}
    assert shown == {
        ("sorted(result) == sorted(xs)", "observed"),
        ("list(result) == sorted(result)", "observed"),
    }
