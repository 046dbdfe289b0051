import sys

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample, Token
from candor.core.settings import Settings
from candor.core.text import apply_edits
from candor.features.request import History, Request
from candor.features.suggest.workflow import suggest
from candor.models.replay import ReplayModel
from harness import (
    DOUBLE,
    MEAN_MEDIAN,
    MEDIAN,
    UPPER_MEDIAN,
    define,
    judge,
    open_function,
    sample,
    spellings,
)

NO_EXAMPLE = 'def double(n: int) -> int:\n    """Twice n."""\n'
RIGHT, ALSO_RIGHT, SQUARE, WRONG = define(
    "double(n)", "return 2 * n", "return n + n", "return n * n", "return n"
)


def code(*texts):
    return [Sample("code", index, text) for index, text in enumerate(texts)]


def test_the_users_example_outranks_any_vote():
    report = judge(DOUBLE, [WRONG] * 7 + [RIGHT])
    assert (report.verdict, report.best.body) == ("suggest", "return 2 * n")


def test_one_dissenter_in_eight_is_outvoted_and_a_models_repeats_are_votes():
    report = sample(DOUBLE, code(SQUARE, *[RIGHT] * 7))
    assert (report.verdict, report.best.body, report.checks.agreeing) == (
        "suggest",
        "return 2 * n",
        7,
    )
    assert judge(DOUBLE, [SQUARE, *spellings(RIGHT, 7)], risk=0.01).cause == "too-risky"


def test_an_abstention_names_the_failing_case():
    report = judge(DOUBLE, [WRONG] * 3)
    assert report.verdict == "abstain"
    assert "double(2) should give 4, but the best attempt gives 2" in report.reason
    assert "return n" in report.code


def test_the_question_splits_the_candidates_evenly_and_its_answer_settles_them():
    odd_one = "def median(xs):\n    return -1 if len(xs) == 1 else sorted(xs)[len(xs) // 2]"
    candidates = [*spellings(UPPER_MEDIAN, 4), *spellings(MEAN_MEDIAN, 5), odd_one]
    question = judge(MEDIAN, candidates).question
    assert [option.votes for option in question.options] == [5, 5]
    for option in question.options:
        edits = open_function(MEDIAN).answers.add_outcome(
            question.probe, option.outcome, question.outcomes
        )
        report = judge(apply_edits(MEDIAN, edits), candidates)
        assert report.verdict == "suggest"
        names = {}
        exec(report.code, names)
        assert repr(eval(question.call, names)) == option.label


def test_a_question_about_a_changed_argument_can_be_answered():
    in_place = "def median(xs):\n    xs.sort()\n    return xs[len(xs) // 2]"
    question = judge(MEDIAN, [UPPER_MEDIAN, in_place]).question
    for option in question.options:
        edits = open_function(MEDIAN).answers.add_outcome(
            question.probe, option.outcome, question.outcomes
        )
        report = judge(apply_edits(MEDIAN, edits), [UPPER_MEDIAN, in_place])
        assert report.verdict == "suggest"
        assert ("xs.sort()" in report.code) == bool(option.outcome.changed)


@pytest.mark.parametrize(
    "bodies",
    [
        ["raise ValueError(n)"] * 4,
        ["return 1 // 0"] * 4,
        ["n * 2"] * 4,
        ["return lambda: n"] * 4,
        ["return 2 * n"],
        ["import random\nreturn random.random()"] * 4,
        ["import time\nreturn time.time_ns()"] * 4,
        ["return list({str(n + k) for k in range(9)})"] * 4,
    ],
)
def test_sameness_that_shows_nothing_is_not_agreement(bodies):
    assert judge(NO_EXAMPLE, define("double(n)", *bodies)).verdict == "abstain"


@pytest.mark.parametrize(
    "body", ["while n != 2: pass\nreturn 4", "return {2: 4}[n]", "if n == 2: return 4"]
)
def test_passing_only_the_example_is_not_enough_and_is_no_objection(body):
    narrow = define("double(n)", body)
    assert judge(DOUBLE, narrow * 2).cause == "weak-evidence"
    assert judge(DOUBLE, [*narrow, RIGHT, RIGHT]).best.body == "return 2 * n"


def test_a_candidate_that_hangs_does_not_hold_up_a_sound_one():
    assert (
        judge(DOUBLE, [*define("double(n)", "while n != 2: pass\nreturn 4"), RIGHT]).verdict
        == "suggest"
    )


def test_candidates_that_defy_splicing_are_rejected():
    odd = [
        "def double(n):\n    n\n\x0c    return 2 * n",
        "def double(n): return " + "n+" * 900 + "n",
    ]
    assert judge(DOUBLE, [*odd, RIGHT]).best.body == "return 2 * n"


def test_agreement_alone_can_back_a_suggestion():
    assert judge(NO_EXAMPLE, [RIGHT, ALSO_RIGHT]).verdict == "suggest"


def test_an_undefined_name_fails_even_on_a_path_that_never_runs():
    report = judge(DOUBLE, define("double(n)", "if n > 10**9:\n    return huge(n)\nreturn 2 * n"))
    assert (report.verdict, "'huge'" in report.reason) == ("abstain", True)


@pytest.mark.parametrize(
    ("a", "b", "agree"),
    [
        ("return n * 0.1 * 3", "return n * 0.3", True),
        ("return n * 1.001", "return n * 1.0", False),
        ("return [float('nan'), n]", "return [math.nan, n]", True),
        ("return {n, 8, 16, 'a'}", "return {'a', 16, 8, n}", True),
        ("return {'a': n, 'b': 1}", "return {'b': 1, 'a': n}", True),
        ("return [n, 99]", "return [99, n]", False),
        ("return (k for k in [n])", "yield n", True),
        ("yield n", "yield n + 1", False),
        ("return Box(n)", "return Box(n + 0)", True),
        ("return Box(n)", "return Box(n + 1)", False),
        ("return 10**5000 + n", "return n + 10**5000", True),
        ("return list(range(5000)) + [n]", "return list(range(5000)) + [n + 1]", False),
        ("xs.append(n)", "xs += [n]", True),
        ("xs.append(n)", "xs.insert(0, n)", False),
        ("print(n)", "print(n + 1)", False),
    ],
)
def test_outcomes_are_compared_by_value(a, b, agree):
    text = "class Box:\n    def __init__(self, n): self.n = n\ndef f(n: int, xs: list[int]): ...\n"
    assert judge(text, define("f(n, xs)", a, b)).verdict == ("suggest" if agree else "ask")


@pytest.mark.parametrize(
    "boundary",
    ["not xs", "len(xs) == 1", "len(set(xs)) < len(xs)", "0 in xs", "min(xs or [0]) < 0"],
)
@pytest.mark.parametrize(
    "stub", ["def f(xs: list[int]): ...", "def f(xs):\n    'f([5, 3, 4]) -> 1'"]
)
def test_boundaries_are_among_the_inputs(boundary, stub):
    assert (
        judge(stub, define("f(xs)", "return 1", f"return 2 if {boundary} else 1")).verdict == "ask"
    )


SHAPES = """
from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Literal, Optional
class Colour(Enum):
    RED = 1
    BLUE = 2
@dataclass
class Point:
    x: int
    tags: tuple[str, ...]
"""


@pytest.mark.parametrize(
    ("parameters", "use"),
    [
        ("v: Colour", "v.value"),
        ("v: 'Point'", "v.x + len(v.tags)"),
        ("v: dict[str, list[float]]", "sum(map(sum, v.values()))"),
        ("v: Optional[date]", "v and v.year"),
        ("v: Literal['a', 'b'] | None", "str(v)"),
        ("v: tuple[int, str], *, k: bool = False", "v[1] * v[0] * k"),
        ("*v: int", "sum(v)"),
        ("v: List[Set[int]]", "len(v)"),
    ],
)
def test_inputs_follow_type_hints(parameters, use):
    candidates = define(f"f({parameters})", f"return {use}", f"y = {use}\nreturn y")
    report = judge(f"{SHAPES}def f({parameters}): ...\n", candidates)
    assert (report.verdict, report.uncertainty.functional) == ("suggest", 0)


KINDS = """
import functools, typing
class Base:
    def size(self): return 1
class Stack(Base):
    def __init__(self, items: list[int]):
        self.__items = items
    def size(self) -> int:
        '''
        >>> stack = Stack([7, 8])
        >>> stack.size()
        3
        '''
    def push(self, item: int) -> None: ...
    @property
    def top(self) -> int: ...
    @staticmethod
    def twice(n: int) -> int: ...
    @classmethod
    def of(cls, n: int) -> "Stack": ...
class Pair(typing.NamedTuple):
    a: int
    def first(self) -> int: ...
@functools.lru_cache
def fib(n: int) -> int:
    "fib(80) -> 23416728348467685"
async def later(n: int) -> int:
    "later(1) -> 2"
def adder(k: int):
    def add(n: int) -> int: ...
    return add
def outer():
    STEP = 1
    def inner(n: int) -> int:
        "inner(1) -> 2"
    return inner(5)
"""


@pytest.mark.parametrize(
    ("name", "signature", "right", "wrong"),
    [
        ("Stack.size", "size(self)", "return super().size() + len(self.__items)", "return 1"),
        ("Stack.push", "push(self, item)", "self.__items.append(item)", "self.__items.clear()"),
        ("Stack.top", "top(self)", "return self.__items[-1]", "return self.__items[0]"),
        ("Stack.twice", "twice(n)", "return 2 * n", "return n"),
        ("Stack.of", "of(cls, n)", "return cls([n])", "return cls([])"),
        ("Pair.first", "first(self)", "return self.a", "return -self.a"),
        ("fib", "fib(n)", "return n if n < 2 else fib(n - 1) + fib(n - 2)", "return n"),
        ("later", "later(n)", "await asyncio.sleep(0)\nreturn n + 1", "return n"),
        ("add", "add(n)", "return n + k", "return n"),
        ("outer.inner", "inner(n)", "return n + STEP", "return n"),
    ],
)
def test_every_kind_of_function_really_runs(name, signature, right, wrong):
    bad, good = define(signature, wrong, right)
    report = judge(KINDS, [bad, *spellings(good, 7)], name)
    assert (report.verdict, report.best.body, report.checks.agreeing) == ("suggest", right, 7)


def test_a_syntax_error_in_another_method_does_not_stop_the_run():
    text = "class A:\n    def g(self):\n        x = (1,\n    def h(self):\n"
    text += "    def f(self):\n        'A().f() -> 1'\n"
    assert judge(text, define("f(self)", "return 1"), "f").verdict == "suggest"


@pytest.mark.parametrize(
    ("text", "body", "why"),
    [
        ("import absent\n" + DOUBLE, "return absent.double(n)", "No module named 'absent'"),
        ("def g(n): ...\n" + DOUBLE, "return g(n)", "g, which is not written yet"),
        (DOUBLE, "import socket\nreturn socket.socket()", "network"),
        ("def double(n: memoryview): ...", "return n", "no known way to build"),
    ],
)
def test_code_that_cannot_be_run_is_unverified_with_the_reason(text, body, why):
    report = judge(text, define("double(n)", body, body), "double")
    assert (report.verdict, report.best is not None) == ("unverified", True)
    assert why in report.reason


@pytest.mark.parametrize("name", ["__main__.py", "json.py", "a.b.py", "my-script.py"])
def test_the_files_name_does_not_matter(tmp_path, name):
    assert judge(DOUBLE, [RIGHT], path=tmp_path / name).verdict == "suggest"


def test_an_untrusted_workspace_gets_no_run():
    report = judge(DOUBLE, [RIGHT], trusted=False)
    assert (report.verdict, report.checks.inputs, report.uncertainty.functional) == (
        "unverified",
        0,
        None,
    )


def test_each_axis_measures_its_own_evidence():
    def drawn(entropy, *texts):
        tokens = [(Token(text[:13], -1, entropy), Token(text[13:], -1, 9.0)) for text in texts]
        rows = [Sample("code", n, text, True, tokens=tokens[n]) for n, text in enumerate(texts)]
        return sample(DOUBLE, rows).uncertainty

    sure = drawn(0.0, *[" return 2 * n  # note"] * 2)
    assert (sure.lexical, sure.algorithmic, sure.functional) == (0, 0, 0)
    other_way = drawn(2.0, " return 2 * n  # note", " return n + n  # note")
    assert (round(other_way.lexical, 2), other_way.functional) == (0.86, 0)
    assert other_way.algorithmic > 0
    assert drawn(0.0, " return 2 * n  # note", " return n * n  # note").functional > 0.5


def test_what_was_not_measured_is_null():
    uncertainty = judge(DOUBLE, [RIGHT]).as_json()["uncertainty"]
    assert uncertainty == {"lexical": None, "algorithmic": None, "functional": None}


def test_an_example_that_picked_among_the_candidates_is_worth_less():
    settings = Settings(interpreter=sys.executable, rounds=1, risk=0.5, proof_seconds=0)
    drawn = code(WRONG, WRONG, RIGHT)
    request = Request(open_function(DOUBLE), settings, history=History(tuple(drawn), rounds=1))
    answered = suggest(request, ReplayModel([]), ProgressMonitor())
    assert answered.p_correct < sample(DOUBLE, drawn, rounds=1, risk=0.5).p_correct


def test_a_failed_round_is_followed_by_another_within_the_budget():
    rounds = [code(WRONG, WRONG), code(RIGHT, RIGHT)]
    assert sample(DOUBLE, *rounds).verdict == "suggest"
    assert sample(DOUBLE, *rounds, rounds=1).verdict == "abstain"


@pytest.mark.parametrize(
    ("bodies", "waited_for"),
    [
        ([RIGHT] * 8, 4),
        ([WRONG] + [RIGHT] * 7, 5),
        ([SQUARE] + [RIGHT] * 7, 6),
        ([WRONG] * 5 + [RIGHT] * 3, 7),
        ([WRONG] * 7 + [RIGHT], 8),
    ],
)
def test_drawing_stops_once_the_other_rows_are_not_worth_the_wait(bodies, waited_for):
    calls = [Sample("calls", n, f"double({n + 3})") for n in range(4)]
    assert sample(DOUBLE, calls + code(*bodies), rounds=1).checks.candidates == waited_for
