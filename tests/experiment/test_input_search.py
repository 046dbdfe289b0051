"""The search for inputs, as a property of an experiment with any bodies."""

import ast
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from candor.core.behaviour import Behaviours
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate, Probe
from candor.experiment.experiment import Experiment
from harness import open_function

TS = Path("/nowhere/m.ts")


@contextmanager
def run(text, *bodies, path=None, calls=(), seed=0):
    settings = Settings(interpreter=sys.executable, seed=seed)
    with Experiment(open_function(text, path=path), settings, ProgressMonitor()) as experiment:
        experiment.bodies, experiment.calls = list(map(Candidate, bodies)), list(map(Probe, calls))
        experiment.run()
        yield experiment


def splitting(experiment, probes):
    votes = dict.fromkeys(experiment.bodies, 1)
    behaviours = Behaviours(experiment.table, votes, probes, False)
    return [probe for probe in probes if len(behaviours.groups(probe)) > 1]


@pytest.mark.parametrize(
    ("python", "typescript", "test"),
    [
        ("a: int, b: int", "a: number, b: number", "a * b >= 391"),
        ("a: int, b: int", "a: number, b: number", "3 * a + 17 >= 50 * 40"),
        ("s: str", "s: string", "len(s) >= 6 * 7"),
        ("xs: list[int]", "xs: number[]", "len(xs) >= 3 * 4"),
        ("xs: list[int]", "xs: number[]", "sum(xs) >= 31 * 31"),
    ],
)
def test_it_lands_on_a_computed_boundary(python, typescript, test):
    tests = (test, test.replace(">=", ">"))
    with run(f"def f({python}): 'Big?'", *(f"return {one}" for one in tests)) as experiment:
        assert splitting(experiment, experiment.inputs)
    helpers = "const len = (x) => x.length, sum = (x) => x.reduce((a, b) => a + b, 0);\n"
    text = f"{helpers}/** Big? */\nfunction f({typescript}) {{}}"
    with run(text, *(f"return {one};" for one in tests), path=TS) as experiment:
        assert splitting(experiment, experiment.inputs)


def test_a_body_of_a_later_wave_is_searched_too():
    with run("def f(n: int): 'Twice n.'", "return 2 * n", "return n + n") as experiment:
        before = experiment.inputs
        experiment.bodies = [*experiment.bodies, Candidate("return 0 if n - 5 == 600 else 2 * n")]
        experiment.run()
        assert splitting(experiment, experiment.inputs) == [Probe("f(605)")]
        assert experiment.inputs[: len(before)] == before


def test_a_seed_repeats_a_few_dozen_inputs():
    def inputs(seed):
        text = "def f(words: set[str], limit: int): 'The longest words.'"
        with run(text, "return sorted(words)[:limit]", "return [*words][:0]", seed=seed) as found:
            return found.inputs

    assert (first := inputs(0)) == inputs(0) != inputs(1)
    assert 24 <= len(first) <= 60


def test_unlikely_inputs_are_compared_and_count_against_nobody():
    text = 'def f(size: int):\n    """Twice a positive size.\n\n    post: result > 0\n    """\n'
    stuck = "while size < 0:\n    pass\nreturn 2 * size"
    writing = "if size < 1:\n    open('/nowhere/x', 'w')\nreturn size + size"
    with run(text, "return size * 2", writing, stuck) as experiment:
        kinds = {experiment.unlikely[p] for p in splitting(experiment, list(experiment.unlikely))}
        assert kinds == {"negative size", "size of zero"}
        assert experiment.guards().passing == experiment.bodies
        assert not any(map(experiment.difference_on_rerun, experiment.bodies))


def test_only_a_models_valid_calls_become_inputs_also_when_they_come_late():
    text = "def f(xs: list[int]): 'The first of a non-empty list.'"
    calls = ["f([41, 7])", "f([])", "f('ab')", "f([1], 2)", "f(nothing)", "f([1"]
    with run(text, "return xs[0]", calls=calls) as experiment:
        assert [call for call in calls if Probe(call) in experiment.inputs] == calls[:1]
        experiment.calls = [*experiment.calls, late := Probe("f([43, 9])")]
        experiment.run()
        assert experiment.table.rows[experiment.bodies[0]][late].value == 43


def test_varying_and_shrinking_keep_the_shape():
    text = '''def f(rows: list[dict]):
        """The last total. The rows are sorted by day.

        >>> f([{'day': '2024-01-15', 'n': 300}, {'day': '2024-02-10', 'n': 4000}]) > 0
        True
        """'''
    with run(text, "return rows[-1]['n']", "return max(r['n'] for r in rows)") as experiment:
        longest = max(splitting(experiment, experiment.inputs), key=lambda p: len(p.source))
        experiment.shrink(longest, experiment.bodies)
        for probe in experiment.inputs:
            rows = ast.literal_eval(probe.source[2:-1])
            days = [row["day"] for row in rows]
            assert all(row.keys() == {"day", "n"} for row in rows)
            assert days == sorted(days) and {len(day) for day in days} <= {10}


@pytest.mark.parametrize(
    ("text", "path", "body"),
    [
        (
            "def f(n: int):\n    'Sign.'",
            None,
            "# Note.\nif n < 0:\n    return (\n        -1)\nreturn 1 if n else 0",
        ),
        (
            "/** Sign. */\nfunction f(n: number) {}",
            TS,
            "// Note.\nif (n < 0)\n  return (\n    -1);\nreturn n ? 1 : 0;",
        ),
    ],
)
def test_an_outcome_tells_the_lines_and_branches_that_ran(text, path, body):
    with run(text, body, path=path, calls=["f(-1)", "f(0)", "f(1)"]) as experiment:
        outcomes = [experiment.table.rows[Candidate(body)][call] for call in experiment.calls]
    assert [outcome.lines for outcome in outcomes] == [{1, 2, 3}, {1, 4}, {1, 4}]
    assert len({outcome.branches for outcome in outcomes}) == 3
