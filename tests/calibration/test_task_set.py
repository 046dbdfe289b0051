"""The shipped tasks: their make-up, their grading and their predicates."""

from contextlib import closing
from dataclasses import replace
from itertools import groupby

import pytest

from candor.calibration.calibrate import split
from candor.calibration.everyday import EverydayTask, everyday_tasks
from candor.calibration.records import Record
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Probe

PYTHON = EverydayTask(
    "own/1",
    True,
    "take",
    'def take(xs, n):\n    """Remove and return item n."""\n',
    "def take(xs, n):\n    if n < 0:\n        raise ValueError(n)\n    return xs.pop(n)\n",
    (Probe("take([4, 5], 1)"), Probe("take([4], -1)")),
    valid="re.fullmatch('-?[0-9]', str(n)) and n < len(xs)",
    open_choice="n != 0",
)
TYPESCRIPT = replace(
    PYTHON,
    language="typescript",
    stub="/** Remove and return item n. */\nexport function take(xs: number[], n: number) {\n}\n",
    reference="function take(xs, n) {\n"
    "  if (n < 0) throw new RangeError();\n  return xs.splice(n, 1)[0];\n}\n",
    valid="n < xs.length",
)


def test_each_theme_has_its_share_of_every_kind():
    tasks = everyday_tasks()
    assert len({task.name for task in tasks}) == len(tasks) > 0
    for _, group in groupby(tasks, lambda task: task.id.partition("/")[0]):
        theme = list(group)
        assert (len(theme), sum(task.is_development for task in theme)) == (40, 16)
        assert sum(task.language == "typescript" for task in theme) == 8
        assert sorted(t.is_development for t in theme if t.open_choice) == [0, 0, 0, 1, 1]
    for task in tasks:
        assert 8 <= len(set(task.calls)) <= 14, task.id
        assert task.open().target.state == "stub", task.id
        assert task.reference_body().body, task.id


def test_a_certificate_is_never_tested_on_the_development_split():
    tasks = everyday_tasks()
    _, testing = split([Record(task.id, (), ()) for task in tasks], tasks)
    assert [one.task for one in testing] == [task.id for task in tasks if not task.is_development]


@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [
        (
            PYTHON,
            [("n < 0", "0 > n"), ("ValueError", "UnicodeError")],
            [("pop(n)", "pop(n) + 1"), (".pop(n)", "[n]"), ("Value", "Key"), ("xs", "absent")],
        ),
        (
            TYPESCRIPT,
            [("n < 0", "0 > n")],
            [("[0]", "[0] + 1"), (".splice(n, 1)[0]", "[n]"), ("Range", "Type"), ("xs", "absent")],
        ),
    ],
)
def test_a_candidate_must_match_in_value_changes_and_exception(task, right, wrong):
    reference = task.reference_body()
    with task.grading(Settings(), ProgressMonitor()) as is_right:
        grades = [
            is_right(replace(reference, body=reference.body.replace(old, new)))
            for old, new in right + wrong
        ]
    assert grades == [True] * len(right) + [False] * len(wrong)


@pytest.mark.parametrize("task", [PYTHON, TYPESCRIPT])
def test_predicates_are_tried_on_a_calls_arguments(task):
    calls = ["take([1], 0)", "take([1, 2], 1)", "take([1], 1)", "take(None, 1)", "1"]
    probes = list(map(Probe, calls))
    with closing(task.open().open_sandbox(Settings(), ProgressMonitor())) as sandbox:
        assert task.are_valid(sandbox, probes) == [True, True, False, False, False]
        assert task.are_open(sandbox, probes) == [False, True, False, False, False]
