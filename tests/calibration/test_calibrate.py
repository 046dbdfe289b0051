"""`candor calibrate` as a user runs it, on a model that gets every task right."""

import gzip
import json
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from candor.calibration.everyday import everyday_tasks
from candor.calibration.tasks import read_tasks
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from harness import CANDOR, candor, eventually
from mock_endpoint import MockEndpoint


def stub(n):
    return (
        f'def add{n}(x: int) -> int:\n    """Add {n}.\n\n    >>> add{n}(1)\n    {n + 1}\n    """\n'
    )


def task(n):
    test = f"def check(f):\n    assert f(50) == {n + 50}\n"
    return {
        "task_id": f"T/{n}",
        "prompt": stub(n),
        "entry_point": f"add{n}",
        "canonical_solution": f"    return x + {n}\n",
        "test": test,
    }


def reply(message):
    asked = re.match(r"Write the body of `add(\d+)`", message)
    return f"def add{asked[1]}(x):\n    return x + {asked[1]}" if asked else "1. Add."


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    with MockEndpoint(reply) as server:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("CANDOR_ENDPOINT", server.url)
        monkeypatch.setenv("CANDOR_INTERPRETER", sys.executable)
        monkeypatch.setenv("CANDOR_SAMPLES", "3")
        Path("tasks.jsonl").write_text("".join(json.dumps(task(n)) + "\n" for n in range(24)))
        yield server


def guarantee(path="m.py", *options):
    Path(path).write_text(stub(77))
    return json.loads(candor("suggest", path, "--json", *options).stdout)["guarantee"]


def test_a_calibration_resumes_certifies_and_holds_only_for_its_own_settings(endpoint):
    assert guarantee() == "estimated"
    command = [*CANDOR, "calibrate", "--tasks", "tasks.jsonl"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "min left" in next(line for line in process.stderr if "5/24" in line)
        process.terminate()
    endpoint.requests.clear()
    done = candor(*command[3:], "--report", "report.html")
    assert (done.returncode, done.stdout[:10]) == (0, "Certified:")
    assert len(set(re.findall(r"body of `(\w+)", "".join(endpoint.messages)))) < 20
    assert all(
        words in Path("report.html").read_text()
        for words in ("Reliability", "Risk and coverage", "<svg")
    )
    assert guarantee() == "certified"
    assert "certified at a risk of 20%" in candor("doctor").stdout
    for other in (["--samples", 4], ["--risk", 0.05], ["--model", "another"]):
        assert guarantee("m.py", *other) == "estimated"

    strict = candor(*command[3:], "--risk", 0.02)
    assert (strict.returncode, "cannot be certified. The lowest that can is" in strict.stdout) == (
        1,
        True,
    )
    profile = Path(re.search("Profile: (.*)", done.stdout)[1])
    released = json.loads(profile.read_text()) | {"pipeline": 1}
    del released["sampling"]["body_tokens"]
    profile.write_text(json.dumps(released))
    assert guarantee() == "estimated"
    assert f"{profile} cannot certify: version 1 of the pipeline" in candor("doctor").stdout
    profile.write_text("{")
    assert "is damaged" in candor("suggest", "m.py").stderr


def test_a_repository_is_certified_for_its_own_files_without_showing_its_bodies(endpoint):
    Path("project").mkdir()
    for n in range(24):
        Path(f"project/m{n}.py").write_text(
            f"{stub(n)}    return canary(x) + {n}\n".replace("canary(x)", "int(f'{x:d}')")
        )
    assert candor("calibrate", "--repo", "project").returncode == 0
    assert "x:d" not in "".join(endpoint.messages)
    assert (guarantee("project/new.py"), guarantee("elsewhere.py")) == ("certified", "estimated")


def test_the_default_tasks_need_no_download(endpoint, monkeypatch):
    references = {task.name: task.reference for task in everyday_tasks()}

    def reference(message):
        asked = re.match(r"Write the body of `([\w.]+)`", message)
        return references[asked[1]] if asked else "1. Do it."

    with MockEndpoint(reference) as server:
        monkeypatch.setenv("CANDOR_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        done = candor("calibrate", "--limit", 20, "--rounds", 1, "--proof-seconds", 0)
    profile = json.loads(Path(re.search("Profile: (.*)", done.stdout)[1]).read_text())
    assert (profile["language"], profile["basis"][-17:]) == ("Python", "20 everyday tasks")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "Found 0 tasks"),
        (json.dumps(task(1)).encode(), "at least 20"),
        (b'\n{"task_id": ', "Line 2"),
        (b'{"task_id": 1}', "no field 'prompt'"),
        (json.dumps(task(1) | {"entry_point": "absent"}).encode(), "Line 1"),
        (json.dumps(task(1) | {"prompt": None}).encode(), "prompt: Input should be a valid string"),
        (json.dumps(task(1) | {"prompt": "<b>def add1(x):"}).encode(), "Python that defines add1"),
        (json.dumps(task(1) | {"test_list": [], "code": ""}).encode(), "calls no function"),
        (b"[1]", "not an object"),
        (b"\xff\xfe", "UTF-8"),
    ],
)
def test_damaged_or_too_little_data_gets_a_clear_message(endpoint, content, said):
    Path("tasks.jsonl").write_bytes(content)
    done = candor("calibrate", "--tasks", "tasks.jsonl")
    assert (done.returncode, said in done.stderr, endpoint.messages) == (2, True, [])


@pytest.mark.parametrize(
    "row",
    [
        task(2),
        {k: v for k, v in task(2).items() if k != "test"}
        | {"base_input": [[1]], "plus_input": [[50]], "atol": 0},
        {
            "task_id": 2,
            "prompt": "Add 2.",
            "code": "def add2(x):\n  return x + 2",
            "test_list": ["assert add2(1) == 3"],
            "test": "assert add2(50) == 52",
        },
        {
            "task_id": 2,
            "prompt": '"""\nAdd 2.\n"""\n',
            "entry_point": "add2",
            "canonical_solution": "def add2(x):\n  return x + 2",
            "base_input": [[50]],
        },
    ],
)
def test_each_format_is_graded_by_its_hidden_test(tmp_path, row):
    (path := tmp_path / "t.jsonl.gz").write_bytes(
        gzip.compress(b"\xef\xbb\xbf" + json.dumps(row).encode() + b"\r\n")
    )
    (read,) = read_tasks(path)
    assert "x + 2" not in read.stub
    with read.grading(Settings(), ProgressMonitor()) as is_right:
        bodies = ["return 2 + x", "return 3", "raise SystemExit(0)"]
        assert [is_right(Candidate(body)) for body in bodies] == [True, False, False]


def test_a_cluster_finishes_though_a_worker_is_killed(endpoint):
    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *arguments]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        text = eventually(
            lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text(), 60
        )
        address = json.loads(text)["address"]
        doomed, _ = (start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2))
        command = [*CANDOR, "calibrate", "--tasks", "tasks.jsonl", "--cluster", address]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            next(line for line in process.stderr if "6/24" in line)
            doomed.kill()
            assert "Certified" in process.communicate()[0]
        Path("m.py").write_text(f"{stub(1)}    return x + 1\n{stub(2)}    return 3 * x\n")
        lines = candor(
            "check", "m.py", "--json", "--samples", 4, "--cluster", address
        ).stdout.splitlines()
        assert [json.loads(line)["verdict"] for line in lines] == ["consistent", "suspect"]
