"""What Candor takes a function's valid inputs to be."""

import sys
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Probe
from candor.experiment.experiment import Experiment
from harness import open_function

TS = Path("/nowhere/m.ts")


def likely(text, arguments, calls=(), path=None):
    function = open_function(text, "f", path)
    with Experiment(
        function, Settings(interpreter=sys.executable), ProgressMonitor()
    ) as experiment:
        experiment.calls = [Probe(f"f({inside})") for inside in calls]
        return [inside for inside in arguments if experiment.validity(Probe(f"f({inside})")) >= 0.5]


@pytest.mark.parametrize(
    ("signature", "words", "valid", "invalid"),
    [
        ("(n: int)", "Twice n.", ["-3", "0"], ["'a'", "1.5", "None"]),
        ("(n: int)", "Split into a positive count of parts.", ["1"], ["0", "-1"]),
        ("(k: int)", "Primes up to k. k is at least 2.", ["2"], ["1"]),
        ("(k: int)", "Args:\n        k: From 1 to 28.", ["1", "28"], ["0", "29"]),
        ("(k: int)", "A window of `k` (odd) cells.", ["3"], ["4"]),
        ("(size: int)", "Chunks.", ["1"], ["0", "-1"]),
        ("(size: int)", "size must be positive, or it raises ValueError.", ["0", "-1"], []),
        ("(size: int)", "Raises ValueError if size is below 1.", ["0", "-1"], []),
        ("(price: int)", "Negative prices go in brackets.", ["-5"], []),
        ("(total: int)", "Free if total is at least 50.", ["0", "49"], ["-1"]),
        ("(xs: list[int])", "Sum the positive numbers.", ["[]", "[-1, 0]"], ["['a']"]),
        ("(xs: list[int])", "The mean of a non-empty list.", ["[2, 2]"], ["[]"]),
        ("(xs: list[int])", "A list of at least two points.", ["[1, 2]"], ["[1]"]),
        ("(xs: list[int]) -> list[int]", "Return the items, sorted.", ["[2, 1]"], []),
        ("(xs: list[int]) -> list[int]", "Return a sorted list of them.", ["[2, 1]"], []),
        ("(xs: list[int]) -> list[int]", "Return the unique items.", ["[1, 1]"], []),
        ("(xs: list[int], x: int)", "Put x into a sorted list.", ["[1, 1], 0"], ["[2, 1], 0"]),
        ("(xs: list[int])", "Gaps. xs is strictly ascending.", ["[1, 2]"], ["[1, 1]", "[2, 1]"]),
        ("(x: int, a: int, b: int)", "Clamp, where a <= b.", ["9, 3, 3"], ["1, 5, 3"]),
        ("(xs: list[int], k: int)", "Sum k, where k <= len(xs).", ["[7], 1"], ["[7], 2"]),
        ("(s: str, k: int)", "Cut. k is at most the length of s.", ["'ab', 2"], ["'ab', 3"]),
        ("(start: int, end: int)", "The span.", ["2, 2"], ["3, 2"]),
        ("(start: int, end: int)", "It may run past midnight.", ["3, 2"], []),
        ("(r: tuple[int, int])", "The width of (low, high).", ["(1, 1)"], ["(2, 1)", "(1,)"]),
        ("(a: list[int], b: list[int])", "They have the same length.", ["[1], [2]"], ["[1], []"]),
        ("(prices: dict[str, float])", "The dearest.", ["{'a': 2}", "{}"], ["{1: 2.0}"]),
        ("(s: str)", "The maker of a MAC address.", ["'00:1a:2b:3c:4d:5e'"], ["'a'", "''"]),
        ("(s: str)", "Parse HH:MM. Raises if it is malformed.", ["'25:00'", "''"], []),
        ("(day)", "f('2024-03-05') -> 5", ["'2024-02-29'"], ["'2023-02-29'", "'2024'", "5"]),
        ("(s)", "Parse a span. f('1h30m') -> 90", ["'2h5m'", "'3h'"], ["'1x'", "'h'"]),
        ("(text: str)", "Count words.", ["''", "'a  b'"], ["'é'", "'a\\x00'"]),
        ("(text: str)", "Strip accents.", ["'é'"], []),
        ("(mode: str)", "mode is 'fast' or 'slow'.", ["'slow'"], ["'a'"]),
        (
            "(rows)",
            "f([{'id': 1, 'name': 'a'}]) -> 1",
            ["[{'id': 2, 'name': 'b'}]", "[]"],
            ["[{'id': 2}]", "[{'id': 2, 'name': 3}]"],
        ),
    ],
)
def test_words_names_and_examples_say_what_is_valid(signature, words, valid, invalid):
    assert likely(f'def f{signature}:\n    """{words}\n    """\n', valid + invalid) == valid


def test_an_example_outranks_a_reading_of_the_words():
    text = 'def f(size: int):\n    """A positive size.\n\n    >>> f(-2)\n    0\n    """\n'
    assert likely(text, ["-1"]) == ["-1"]


def test_a_comment_on_a_field_describes_it():
    text = (
        "class A:\n    def __init__(self, at: list[int]):\n        self.at = at  # oldest first\n"
    )
    text += "def f(a: A): 'The gaps.'\n"
    assert likely(text, ["A([1, 2])", "A([2, 1])"]) == ["A([1, 2])"]


def test_a_models_calls_teach_a_format_but_do_not_widen_a_stated_bound():
    text = "def f(code: str, count: int): 'Repeat a code a positive count of times.'\n"
    calls = ["'AB-123', 1", "'XY-900', 0", "'QR-555', 2", "'', 1", "5, 1"]
    others = ["'CD-777', 3", "'hello', 3"]
    assert likely(text, calls + others, calls) == [calls[0], calls[2], others[0]]


def test_jsdoc_and_types_say_it_too():
    text = """type Row = { kind: "a" | "b"; qty: number };
        /**
         * @param rows - Never empty.
         * @param step - A positive whole number.
         */
        function f(rows: Row[], step: number) {}"""
    row = '{ kind: "a", qty: 1 }'
    invalid = ["[], 1", f"[{row}], 0", f"[{row}], 1.5", '[{ kind: "c", qty: 1 }], 1', "[{}], 1"]
    assert likely(text, [f"[{row}], 2", *invalid], path=TS) == [f"[{row}], 2"]
