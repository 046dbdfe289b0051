"""`check` as a gate: what it prints, what it remembers, and what it is told to pass over."""

import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.check.batch import check_all
from candor.features.check.selection import Review, choose_functions, source_files
from harness import CANDOR, DOUBLE, candor, eventually, is_alive
from repositories import commit, write

OPTIONS = ["--model", "none", "--interpreter", sys.executable]


def function(name, body):
    return f"{DOUBLE.replace('double', name)}    return {body}\n"


def check(root, *arguments):
    return candor("check", ".", *OPTIONS, *arguments, cwd=root)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


def test_only_findings_are_listed_and_a_baseline_accepts_the_old_ones(tmp_path):
    files = {"a.py": function("good", "2 * n") + function("old", "n")}
    write(tmp_path, files | {"b.py": "# candor: ignore\n" + function("odd", "0")})
    first = check(tmp_path)
    assert (first.returncode, re.findall(r"(?m)^\S+ \w+: \w+", first.stdout)) == (
        1,
        ["a.py:8: old: refuted"],
    )
    assert re.fullmatch(r"1 refuted, 1 consistent, 1 ignored \([\d.]+ s\)\n", first.stderr)
    gate = ("--baseline", "known.json")
    assert check(tmp_path, *gate).returncode == 2
    assert check(tmp_path, *gate, "--update-baseline").returncode == 0
    write(tmp_path, {"a.py": "\n\n" + files["a.py"]})
    again = check(tmp_path, *gate, "--all")
    assert (again.returncode, again.stdout.count("\n")) == (0, 2)
    assert "1 consistent, 1 in the baseline, 1 ignored (2 from the cache" in again.stderr
    write(tmp_path, {"b.py": function("new", "0")})
    result = check(tmp_path, *gate, "--json")
    rows = [
        (row["function"], row["baseline"]) for row in map(json.loads, result.stdout.splitlines())
    ]
    assert (result.returncode, rows) == (1, [("good", False), ("old", True), ("new", False)])
    assert len(json.loads(check(tmp_path, *gate, "--sarif").stdout)["runs"][0]["results"]) == 1
    write(tmp_path, {"a.py": function("old", "2 * n")})
    check(tmp_path, *gate, "--update-baseline")
    entries = json.loads((tmp_path / "known.json").read_text())["findings"]
    assert [entry["function"] for entry in entries] == ["new"]


def test_where_an_ignore_comment_counts(tmp_path):
    python = """\
# candor: ignore
@staticmethod
def above(): return "Words."
def beside(n):  #candor:ignore -- it is slow.
    "Words."
    return n
def outer():
    "Words, and # candor: ignore."
    # candor: ignore
    def inner():
        "Words."
        return 1
    return inner
# candor: ignore

def apart():
    "Words."
    return 1
"""
    script = """\
// candor: ignore
/** Words. */
function above() { return 1; }
/** Words. */
export const beside = () => 1; // candor: ignore
/** Words. */
// candor: ignore
function between() { return 1; }
/** Words. */
function kept() { return "// candor: ignore"; }
"""
    write(tmp_path, {"a.py": python, "b.ts": script})
    chosen = choose_functions(source_files([tmp_path], pytest.fail), pytest.fail)
    assert [function.target.name for _, function in chosen] == ["outer", "apart", "kept"]


def judged_afresh(root, **settings):
    functions = [f for _, f in choose_functions(source_files([root], pytest.fail), pytest.fail)]
    items = [(Review(f.source, f.target), f) for f in functions]
    chosen = Settings(model="none", proof_seconds=0, interpreter=sys.executable, **settings)
    found = check_all(items, chosen, ProgressMonitor())
    return {finding.function: finding.verdict for finding, is_cached in found if not is_cached}


def test_a_verdict_lasts_until_what_it_rests_on_changes(tmp_path):
    reading = "n * int(Path(__file__).with_name('rate.txt').read_text())"
    files = {
        "a.py": "from h import twice\n" + function("f", "twice(n)") + function("g", "n + n"),
        "b.py": "from pathlib import Path\n" + function("r", reading),
        "h.py": "def twice(n):\n    return 2 * n\n",
    }
    commit(tmp_path, files | {"rate.txt": "2"})
    assert judged_afresh(tmp_path) == dict.fromkeys("fgr", "consistent")
    assert judged_afresh(tmp_path) == {}
    write(tmp_path, {"h.py": files["h.py"].replace("2", "3")})
    assert judged_afresh(tmp_path) == {"f": "refuted"}
    write(tmp_path, {"a.py": files["a.py"].replace("n + n", "n")})
    assert judged_afresh(tmp_path) == {"g": "refuted"}
    write(tmp_path, {"rate.txt": "3"})
    assert judged_afresh(tmp_path)["r"] == "refuted"
    assert len(judged_afresh(tmp_path, seed=1)) == 3


def test_a_verdict_does_not_outlive_the_result_of_a_test(tmp_path):
    test = (
        "from m import fee\nfrom rates import base\ndef test_it():\n    assert fee(base()) == 4\n"
    )
    files = {"m.py": "def fee(n):\n    return 2 * n\n", "rates.py": "def base():\n    return 2\n"}
    commit(tmp_path, files | {"pyproject.toml": "", "test_m.py": test})
    assert judged_afresh(tmp_path)["fee"] == "consistent"
    write(tmp_path, {"rates.py": "def base():\n    return 3\n"})
    assert "fee" in judged_afresh(tmp_path)
    write(tmp_path, files | {"test_m.py": test.replace("4", "5")})
    assert judged_afresh(tmp_path)["fee"] == "refuted"


def test_workers_keep_the_order_and_import_nothing_of_the_project(tmp_path):
    mark, root = tmp_path / "mark", tmp_path / "project"
    marking = dict.fromkeys(("multiprocessing.py", "pickle.py"), f"open({str(mark)!r}, 'w')")
    write(root, marking | {"a.py": "".join(function(f"f{n}", f"{n} * n") for n in range(6))})
    # Unlike `python -m`, the installed command does not search the working folder.
    command = [sys.executable, "-P", *CANDOR[1:], "check", ".", *OPTIONS, "--json", "--jobs", "2"]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True)
    verdicts = [json.loads(line)["verdict"] for line in result.stdout.splitlines()]
    assert verdicts == ["refuted"] * 2 + ["consistent"] + ["refuted"] * 3
    assert (mark.exists(), result.stderr.count("\n")) == (False, 1)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_the_command(tmp_path, ending):
    slow = "".join(function(f"f{n}", "__import__('time').sleep(600)") for n in range(6))
    write(tmp_path, {"a.py": slow})
    command = [*CANDOR, "check", tmp_path, *OPTIONS, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as ours:
        parent = psutil.Process(ours.pid)
        family = eventually(lambda: len(found := parent.children(recursive=True)) >= 7 and found)
        os.kill(ours.pid, ending)
        assert b"Traceback" not in ours.communicate()[1]
    eventually(lambda: not any(map(is_alive, family)))
