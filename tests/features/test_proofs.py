import subprocess
import sys

import pytest

from harness import define, judge

CLAMP = '''\
def clamp(x: int, lo: int, hi: int) -> int:
    """
    pre: lo <= hi
    post: lo <= result <= hi
    """
'''
RIGHT, RARELY_OUTSIDE, RARELY_OTHER = define(
    "clamp(x, lo, hi)",
    "return max(lo, min(x, hi))",
    "return hi + 1 if x in [123000 + 456] else max(lo, min(x, hi))",
    "return lo if x in [777000 + 777] else min(max(x, lo), hi)",
)


def searched(text, candidates, **settings):
    return judge(text, candidates, proof_seconds=4, **settings)


def statuses(report):
    return [c.status for c in report.postconditions if c.origin == "contract"]


def test_a_contract_is_proved_when_every_path_is_exhausted():
    assert statuses(searched(CLAMP, [RIGHT])) == ["proved"]


def test_a_counterexample_that_no_input_hit_is_replayed_and_refutes():
    assert judge(CLAMP, [RARELY_OUTSIDE]).verdict == "suggest"
    report = searched(CLAMP, [RARELY_OUTSIDE])
    assert (report.cause, "clamp(123456, " in report.reason) == ("contract-failed", True)


def test_a_counterexample_joins_the_inputs_so_that_another_candidate_wins():
    report = searched(CLAMP, [RARELY_OUTSIDE, RARELY_OUTSIDE, RIGHT])
    assert (report.checks.passing, report.best.body) == (1, "return max(lo, min(x, hi))")


def test_a_rare_difference_between_survivors_becomes_a_question():
    assert searched(CLAMP, [RIGHT, RARELY_OTHER]).question.call.startswith("clamp(777777, ")


@pytest.mark.parametrize(
    ("extra", "bound"), [(0, "lists of up to 4 items"), ("9 * (len(xs) == 3)", None)]
)
def test_a_loop_is_proved_up_to_a_size_that_is_named(extra, bound):
    text = "def size(xs: list[int]) -> int:\n    'post: result >= 0'\n"
    report = searched(text, define("size(xs)", f"return sum(1 for _ in xs) - {extra}"))
    assert next((c.bound for c in report.postconditions if c.status == "proved"), None) == bound


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("size(n: int) -> int", "k = 0\nwhile k < n < 10**9:\n    k += 1\nreturn k"),
        ("size(xs)", "return len(xs)"),
    ],
)
def test_endless_paths_and_unknown_types_are_never_proved(signature, body):
    text = f"def {signature}:\n    'post: result >= 0'\n"
    assert statuses(judge(text, define(signature, body, body), proof_seconds=0.5)) == ["held"]


def test_an_interpreter_borrows_crosshair_and_one_that_cannot_load_it_still_suggests(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    assert statuses(searched(CLAMP, [RIGHT], interpreter=str(tmp_path))) == ["proved"]
    (packages,) = tmp_path.glob("lib/*/site-packages")
    (packages / "z3.py").write_text("raise ImportError('built for another Python')")
    assert statuses(searched(CLAMP, [RIGHT], interpreter=str(tmp_path))) == ["held"]
