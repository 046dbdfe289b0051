"""The workflow's faults, with a scripted model."""

import json
import sys
from dataclasses import replace
from itertools import count

import psutil
import pytest

from candor.core.errors import CancelledError
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample, Token
from candor.core.settings import Settings
from candor.core.text import apply_edits
from candor.decision.profile import PIPELINE, own_path, sampling_of, shipped_profile
from candor.features.prompts.batches import Prompt
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from harness import DOUBLE, candor, define, is_alive, judge, open_function
from mock_endpoint import MockEndpoint, error

RIGHT, WRONG = define("double(n)", "return 2 * n", "return n")


class Scripted:
    """Each kind of row has a function of the round and the row's number."""

    name = "scripted"

    def __init__(self, **kinds):
        self._kinds, self.batches = kinds, []

    def draw(self, batch, monitor):
        self.batches += [batch] * (batch.branches[0].kind == "code")
        numbers = count()
        for branch in reversed(batch.branches):
            for _ in range(branch.count):
                monitor.check()
                write, number = self._kinds.get(branch.kind, lambda *_: ""), next(numbers)
                yield Sample(branch.kind, number, write(batch.round, number))


def run(text, model, monitor=None, path=None, **settings):
    settings = Settings(**{"interpreter": sys.executable, "proof_seconds": 0, **settings})
    return suggest(
        Request(open_function(text, path=path), settings), model, monitor or ProgressMonitor()
    )


@pytest.mark.parametrize(
    ("settings", "begun"),
    [({}, " # Step by step: first,"), ({"retry": "fresh"}, ""), ({"retry": "feedback"}, "")],
)
def test_a_local_model_retries_in_steps_while_nothing_passes(settings, begun):
    model = Scripted(code=lambda turn, n: RIGHT if (turn, n) == (1, 0) else WRONG)
    run(DOUBLE, model, risk=0.01, **settings)
    assert [batch.branches[0].begun for batch in model.batches] == ["", begun, ""]


def test_a_near_miss_is_redrawn_from_where_the_model_was_least_sure():
    class Unsure(Scripted):
        def draw(self, batch, monitor):
            tokens = Token(" return", 0, 0.1), Token(" n", 0, 0.2), Token(" + 1", 0, 2.0)
            for sample in super().draw(batch, monitor):
                yield replace(sample, text=" return n + 1", continues=True, tokens=tokens)

    run(DOUBLE, model := Unsure(), samples=2, rounds=2)
    steps, repair = model.batches[1].branches
    assert (steps.count, repair.begun, repair.unlike) == (1, " return n", (" + 1",))


@pytest.mark.parametrize("unit", ["\t", "  "])
def test_a_retry_in_steps_keeps_the_indentation_of_the_file(unit, tmp_path):
    text = f"class A {{\n{unit}/** Twice. */\n{unit}f(n: number) {{\n{unit}}}\n}}\n"
    function = open_function(text, path=tmp_path / "a.ts")
    prompt = Prompt(function, Settings())
    (row,) = prompt.in_steps(prompt.batch(1, 1, ["code"])).branches
    written = f"{row.begun} add\n{unit * 2}return n + n;\n{unit}}}\n}}\n"
    written = written[: row.find_end(written)]
    lines = apply_edits(
        text,
        function.bodies.edits(
            function.prompting.read_candidate(Sample("code", 0, written, continues=True))
        ),
    ).splitlines()
    assert lines[3:5] == [f"{unit * 2}// Step by step: first, add", f"{unit * 2}return n + n;"]


def test_a_stored_profile_certifies_only_the_retries_that_it_was_made_with():
    stored = json.loads(shipped_profile("").to_json())
    stored["sampling"] = sampling_of(Settings(proof_seconds=0, retry="fresh"))
    stored["levels"]["suggestions"] = [{"risk": 0.2, "threshold": 0.5, "certified": True}]
    (path := own_path("scripted", "Python", "")).parent.mkdir(parents=True)
    path.write_text(
        json.dumps(stored | {"pipeline": PIPELINE, "model": "scripted", "language": "Python"})
    )
    model = Scripted(code=lambda *_: RIGHT)
    assert run(DOUBLE, model, retry="fresh").guarantee == "certified"
    assert run(DOUBLE, model).guarantee == "estimated"


def test_contradictory_examples_escalate_at_once_and_stay_as_written():
    model = Scripted(code=lambda *_: RIGHT)
    report = run(DOUBLE.replace("4\n", "4\n    >>> double(2)\n    5\n"), model, rounds=8)
    assert (report.cause, len(model.batches), report.attempts[-1].verdict) == (
        "contradiction",
        1,
        "stopped",
    )


@pytest.mark.parametrize(
    "code",
    [
        lambda *_: WRONG,
        lambda *_: "No.",
        lambda turn, n: define("double(n)", f"return n + {10 * turn + n + 3}")[0],
        lambda turn, n: (
            define("double(n)", f"return 4 + (n - 2) * {10 * turn + n}")[0] if n == 11 else WRONG
        ),
        lambda *_: define("double(n)", "import random\nreturn 4 if n == 2 else random.random()")[0],
    ],
)
def test_no_path_loops_for_ever(code):
    model = Scripted(code=code)
    report = run(DOUBLE, model, rounds=8, budget_tokens=10**6, risk=0.01)
    assert (report.verdict, len(model.batches) <= 8) == ("abstain", True)
    assert "Tried " in report.reason


@pytest.mark.parametrize("cap", [{"budget_tokens": 10}, {"budget_seconds": 1e-9}, {"rounds": 1}])
def test_each_cap_stops_the_retries_and_is_named(cap):
    model = Scripted(code=lambda turn, _: RIGHT if turn else WRONG)
    assert f"the setting {next(iter(cap))} allows no more" in run(DOUBLE, model, **cap).reason


def test_a_task_out_of_reach_stops_after_one_round():
    model = Scripted(code=lambda *_: WRONG)
    text = DOUBLE.replace("4\n", "4\n    >>> double(3)\n    6\n    >>> double(4)\n    8\n")
    assert ("none came near" in run(text, model, rounds=8).reason, len(model.batches)) == (True, 1)


def test_cancelling_at_any_step_leaves_nothing_running():
    def attempt(monitor):
        model = Scripted(code=lambda turn, _: RIGHT if turn else WRONG)
        return run(
            DOUBLE + "    # post: result == n + n\n", model, monitor, samples=2, proof_seconds=1
        )

    def cancelled_at(stage):
        monitor = ProgressMonitor(lambda message: message == stage and monitor.cancel())
        return monitor

    stages, before = [], set(psutil.Process().children(recursive=True))
    attempt(ProgressMonitor(stages.append))
    for stage in dict.fromkeys(stages):
        monitor = cancelled_at(stage)
        with pytest.raises(CancelledError):
            attempt(monitor)
        assert not list(filter(is_alive, set(psutil.Process().children(recursive=True)) - before))


def test_feedback_shows_the_attempt_and_its_failure_only_when_wanted():
    for retry, is_told in (("auto", False), ("fresh", False), ("feedback", True)):
        model = Scripted(code=lambda turn, _: RIGHT if turn else WRONG)
        assert run(DOUBLE, model, retry=retry).best.body == "return 2 * n"
        told = "    return n\n\n# double(2) should give 4, but it gives 2."
        assert (told in model.batches[1].opening) == is_told


@pytest.mark.parametrize("ignored", [False, True])
def test_feedback_carries_no_secret_to_an_endpoint(tmp_path, ignored):
    name = "TABLE" if ignored else "password"
    (tmp_path / "vault.py").write_text(f"{name} = 'canary-in-a-value'\n")
    (tmp_path / ".candorignore").write_text("vault.py" * ignored)
    model = Scripted(code=lambda *_: define("double(n)", f"return vault.{name}")[0])
    run("import vault\n" + DOUBLE, model, path=tmp_path / "m.py", endpoint="http://localhost:1")
    retry = next(batch for batch in model.batches if batch.round == 1).branches[0].chat
    assert ("An earlier version" in retry, "canary" in retry) == (True, False)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("import no_such_package", "no_such_package"),
        ("from math import cube", "cube"),
        ("return math.cube(n)", "math.cube"),
        ("return cube(n)", "cube"),
    ],
)
def test_a_missing_name_fails_the_guard_on_a_path_that_never_runs(line, named):
    report = judge(DOUBLE, define("double(n)", f"if n == 987654:\n    {line}\nreturn 2 * n"))
    assert (report.verdict, named in report.reason) == ("abstain", True)


def test_an_import_that_expects_to_fail_passes_the_guard():
    body = "try:\n    import no_such_package\nexcept ImportError:\n    pass\nreturn 2 * n"
    assert judge(DOUBLE, define("double(n)", body)).checks.passing == 1


STUBS = '''\
def steps(n: int) -> int:
    """One more than the size of n.

    >>> steps(-3)
    4
    """


def size(n: int) -> int:
    """How far n is from zero.

    >>> size(2)
    2
    """
'''


def write_stubs(path, text, sizes, **server):
    def reply(message):
        if message.startswith("Write the body of `size`"):
            return define("size(n)", next(sizes))[0]
        return define("steps(n)", "return size(n) + 1")[0] * message.startswith("Write the body")

    path.write_text(text)
    with MockEndpoint(reply, **server) as endpoint:
        options = ["--endpoint", endpoint.url, "--interpreter", sys.executable, "--risk", 0.5]
        done = candor("suggest", path, *options, "--json", "--trace", "--write")
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_callers_failure_sends_its_callee_back(tmp_path):
    sizes = ("return n" if number < 8 else "return abs(n)" for number in count())
    callee, caller = write_stubs(path := tmp_path / "m.py", STUBS, sizes)
    assert [(r["function"], r["verdict"]) for r in (callee, caller)] == [
        ("size", "suggest"),
        ("steps", "suggest"),
    ]
    assert any("Its caller steps fails" in attempt["feedback"] for attempt in callee["attempts"])
    assert (path.read_text().count("return abs(n)"), path.read_text().count("return")) == (1, 2)


def test_a_callee_that_cannot_be_mended_keeps_its_suggestion(tmp_path):
    reports = write_stubs(path := tmp_path / "m.py", STUBS, ("return n" for _ in count()))
    assert [report["verdict"] for report in reports] == ["suggest", "abstain"]
    assert path.read_text() == STUBS + "    return n\n"


def test_a_callee_is_kept_when_the_model_fails_at_its_caller(tmp_path):
    def respond(request):
        return error(401, "No more.") if "`steps`" in request.message else None

    sizes = ("return abs(n)" for _ in count())
    reports = write_stubs(path := tmp_path / "m.py", STUBS, sizes, respond=respond)
    assert [report["function"] for report in reports] == ["size"]
    assert path.read_text() == STUBS + "    return abs(n)\n"


def test_a_callee_that_only_the_candidates_name_is_written_first(tmp_path):
    text = STUBS.replace("the size of n", "its distance from zero")
    reports = write_stubs(tmp_path / "m.py", text, ("return abs(n)" for _ in count()))
    assert [(r["function"], r["verdict"]) for r in reports] == [
        ("size", "suggest"),
        ("steps", "suggest"),
    ]
