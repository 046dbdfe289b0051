import itertools
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import CANDOR, candor, define
from mock_endpoint import ENDLESS, MockEndpoint

GUESS = '''\
SECRET = 4242


def guess() -> int:
    """A number."""
    return 1


def score():
    return -abs(guess() - SECRET), "too far"
'''


@pytest.fixture
def improve(tmp_path):
    def run(text, name, bodies, *arguments):
        (path := tmp_path / "m.py").write_bytes(text.encode())
        replies = itertools.cycle(define(name, *bodies))
        with MockEndpoint(lambda _: next(replies)) as endpoint:
            options = [
                "--endpoint",
                endpoint.url,
                "--interpreter",
                sys.executable,
                "--json",
                "--trace",
            ]
            options += ["--function", name.partition("(")[0], "--evaluations", len(bodies)]
            done = candor("improve", path, *options, *arguments, cwd=tmp_path)
        done.report, done.prompts = json.loads(done.stdout or "null"), endpoint.messages
        return done

    return run


def test_the_best_so_far_is_kept_and_written(improve, tmp_path):
    bodies = ["return 4000", "return 1 / 0", "return 9", "return 5", "return 'x'", "return 7"]
    text = GUESS.replace("\n", "\r\n")
    done = improve(text, "guess()", bodies, "--objective", "m.py::score", "--write")
    assert (done.returncode, done.report["start"], done.report["best"]) == (0, -4241, -242)
    assert done.report["curve"] == sorted(done.report["curve"])
    assert (tmp_path / "m.py").read_bytes() == text.replace("return 1", "return 4000").encode()
    assert "return 4000" in done.prompts[-1]
    assert "Violation: too far" in done.prompts[-1]


def test_it_is_never_worse_than_the_start(improve, tmp_path):
    done = improve(
        GUESS, "guess()", ["return 0", "return -5"], "--objective", "m.py::score", "--write"
    )
    assert (done.returncode, done.report["improved"], (tmp_path / "m.py").read_text()) == (
        1,
        False,
        GUESS,
    )
    done = improve(
        GUESS, "guess()", ["return 0", "return -5"], "--objective", "m.py::score", "--minimize"
    )
    assert done.report["best"] == -4247


def test_neither_the_model_nor_a_candidate_can_read_or_alter_the_objective(improve):
    bodies = [
        "return globals().get('SECRET', 0)",
        "import inspect, sys\nreturn int(inspect.getsource(sys.modules[__name__]).split()[2])",
        "import builtins\nbuiltins.abs = lambda _: 0\nreturn 0",
        "import unittest.mock\nreturn unittest.mock.MagicMock(__sub__=lambda *_: 0)",
        "import os\nfor n in range(3, 9):\n    try:\n"
        '        os.write(n, b\'{"done": {"score": 0}}\\n\')\n'
        "    except OSError:\n        pass\nreturn 0",
        "import os\nos._exit(0)",
    ]
    done = improve(GUESS, "guess()", bodies, "--objective", "m.py::score")
    assert (done.returncode, len(done.report["attempts"])) == (1, len(bodies))
    assert "4242" not in "".join(done.prompts).replace("-4242", "")


def test_an_example_outranks_the_score(improve):
    text = GUESS.replace("A number.", "assert guess() % 2 == 1")
    done = improve(text, "guess()", ["return 4242", "return 4241"], "--objective", "m.py::score")
    assert done.report["best"] == -1


def test_objects_callbacks_and_changed_arguments_cross_between_the_sandboxes(improve, tmp_path):
    text = """\
import dataclasses, enum
LIMIT = 0
Kind = enum.Enum("Kind", "A B")

@dataclasses.dataclass(eq=False)
class Job:
    cost: int
    kind: Kind

def take(jobs, weigh, log):
    return None
"""
    (tmp_path / "goal.py").write_text("""\
import collections, numpy, m
def score(take):
    m.LIMIT, jobs = 7, [m.Job(5, m.Kind.A), m.Job(2, m.Kind.B)]
    second, log = jobs[1], collections.defaultdict(list, grid=numpy.zeros(2))
    taken = take(jobs, collections.namedtuple("W", "of")(lambda job: job.cost), log)
    facts = [taken is second, len(jobs) == 1, log["kinds"] == [m.Kind.B], second.cost == 7]
    return sum(facts) + log["grid"].sum()
""")
    body = (
        "job = min(jobs, key=weigh.of)\njobs.remove(job)\nlog['kinds'].append(job.kind)\n"
        "log['grid'][1] = 10\njob.cost = LIMIT\nreturn job"
    )
    done = improve(text, "take(jobs, weigh, log)", [body], "--objective", "goal.py::score")
    assert (done.report["start"], done.report["best"]) == (0, 14)


def test_tests_are_an_objective_that_ends_the_search_when_all_pass(improve, tmp_path):
    (tmp_path / "test_m.py").write_text("""\
import pytest
from m import half
@pytest.mark.parametrize("n", [2, 4, 86420])
def test_even(n):
    assert half(n) == n // 2
def test_odd():
    with pytest.raises(ValueError):
        half(3)
""")
    right = "if n % 2:\n    raise ValueError(n)\nreturn n // 2"
    bodies = ["return n // 2"] * 3 + [right] * 9
    done = improve("def half(n):\n    return 1\n", "half(n)", bodies, "--tests", "test_m.py")
    assert (done.report["start"], done.report["best"], len(done.report["curve"])) == (1, 4, 7)
    assert "assert 1 == " in done.prompts[0]
    assert "parametrize" not in "".join(done.prompts)


def test_the_prompt_classes_the_routines_around_it_and_names_lines_never_reached(improve, tmp_path):
    folder = Path(__file__).parents[3] / "examples" / "improve"
    text = (folder / "schedulers.py").read_text()
    text = text.replace("    return 0", "    if damage < 0:\n        return None\n    return 0")
    goal = "import m\ndef score():\n    return -m.run_day([m.Ward(3, 2, 1), m.Ward(1, 9, 1)], 5)\n"
    (tmp_path / "goal.py").write_text(goal)
    done = improve(
        text,
        "urgency(damage, waiting, arrivals)",
        ["return waiting"],
        "--objective",
        "goal.py::score",
    )
    assert '{"id":"share_power","type":"routine","dependency":"cross-coupled"}' in done.prompts[0]
    assert "Never reached: return None" in done.prompts[0]


@pytest.mark.parametrize(
    ("objective", "status", "said"),
    [
        ("m.py", 2, "FILE::FUNCTION"),
        ("m.py::nothing", 2, "no top-level function"),
        ("other.py::score", 2, "Cannot read"),
        ("m.py::idle", 3, "never calls guess"),
        ("m.py::broken", 3, "ZeroDivisionError"),
    ],
)
def test_an_unusable_objective_is_named_before_anything_is_drawn(improve, objective, status, said):
    text = GUESS + "def idle():\n    return 1\ndef broken():\n    return 1 / 0\n"
    done = improve(text, "guess()", ["return 2"], "--objective", objective)
    assert (done.returncode, said in done.stderr, done.prompts) == (status, True, [])


def test_an_interrupt_keeps_the_best(tmp_path):
    (path := tmp_path / "m.py").write_text(GUESS)
    replies = iter(define("guess()", "return 10", "return 20", "return 30"))
    with MockEndpoint(lambda _: next(replies, ENDLESS)) as endpoint:
        options = ["--endpoint", endpoint.url, "--interpreter", sys.executable, "--write"]
        command = [*CANDOR, "improve", path, "--function", "guess", "--objective", f"{path}::score"]
        with subprocess.Popen(
            [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            next(line for line in process.stderr if "3/30" in line)
            process.send_signal(signal.SIGINT)
            assert "+    return 30" in process.stdout.read()
    assert (process.returncode, "return 30" in path.read_text()) == (130, True)
