"""A project's tests are chosen by what they execute, from one run of its suite."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source
from candor.experiment.experiment import Experiment
from candor.features.check.review import review
from candor.features.request import Request
from candor.languages.python.language import Python
from candor.languages.python.runtime.suite import pytest_process, runner
from candor.models.replay import ReplayModel
from harness import candor, define, eventually, judge
from repositories import commit

SETTINGS = Settings(model="none", proof_seconds=0, interpreter=sys.executable)
BILLING = '''\
def _fee(amount):
    return amount // 10

def cents(amount):
    """A hundred times as much."""
    return 100 * amount

def bill(amount):
    """In cents, with a fee on all but small amounts."""
    if amount < 10:
        return cents(amount)
    return cents(amount + _fee(amount))
'''
BILLING_TESTS = """\
from billing import bill
def test_small(): assert bill(3) == 300
def test_large(): assert bill(100) == 11000
def test_larger(): assert bill(200) == 22000
def test_none(): assert bill(0) == 0
"""
APP = """\
import sqlite3, threading
ROUTES = {}
def route(path):
    return lambda view: ROUTES.setdefault(path, view)

def get(path):
    found = []
    thread = threading.Thread(target=lambda: found.append(ROUTES[path]()))
    thread.start()
    thread.join()
    return found[0]

@route("/health")
def status():
    pass

class Shelf:
    def __init__(self, path):
        self.db = sqlite3.connect(path)
        self.db.execute("create table items (size)")

    def larger_than(self, size):
        pass
"""
APP_TESTS = """\
import pathlib, shutil, pytest, app

@pytest.fixture
def shelf(tmp_path):
    shutil.copytree(pathlib.Path("seed"), tmp_path / "seed")
    shelf = app.Shelf(tmp_path / "db")
    shelf.db.executescript((tmp_path / "seed/items.sql").read_text())
    return shelf

@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.anyio
async def test_it_is_well(anyio_backend):
    answer = app.get("/health")
    assert answer == {"ok": True}

def test_shelf(shelf):
    assert getattr(shelf, "larger" + "_than")(4) == 2
"""


def lay_out(root, files):
    for name, text in ({"pyproject.toml": ""} | files).items():
        (root / name).parent.mkdir(exist_ok=True, parents=True)
        (root / name).write_text(text)
    return root


def opened(file, name, **options):
    text = file.read_text()
    target = next(target for target in Python().targets(text) if target.is_named(name))
    return Python().open(Source(text, file, **options), target)


def checked(file, name, **options):
    request = Request(opened(file, name, **options), SETTINGS)
    return review(request, ReplayModel([]), ProgressMonitor())


def whole_check(root, *options):
    fixed = ["--model", "none", "--interpreter", sys.executable, "--json"]
    done = candor("check", root, *fixed, *options)
    return {found["function"]: found for found in map(json.loads, done.stdout.splitlines())}, done


@pytest.fixture
def runs(monkeypatch):
    """The tests that each start of pytest was asked for."""
    asked, reports = [], pytest_process.PytestProcess.reports

    def listening(self, snapshot, tests, **options):
        asked.append(sorted(tests))
        return reports(self, snapshot, tests, **options)

    monkeypatch.setattr(pytest_process.PytestProcess, "reports", listening)
    return asked


def test_one_run_serves_every_function_and_a_change_runs_only_what_it_touches(tmp_path, runs):
    file = lay_out(tmp_path, {"billing.py": BILLING, "test_it.py": BILLING_TESTS}) / "billing.py"
    reasons = [checked(file, name).reason for name in ("_fee", "cents", "bill")]
    assert "both of your tests" in reasons[0]
    assert "all 4 of your tests" in reasons[1]
    assert runs == [["."]]

    file.write_text(BILLING.replace("// 10", "// 5"))
    verdicts = [checked(file, name).verdict for name in ("_fee", "cents")]
    assert verdicts == ["refuted", "consistent"]
    assert runs[1] == ["test_it.py::test_large", "test_it.py::test_larger"]
    assert "most likely in _fee of billing.py" in checked(file, "cents").reason

    (tmp_path / "test_it.py").write_text(
        BILLING_TESTS.replace("11000", "12000").replace("220", "240")
    )
    assert checked(file, "_fee").verdict == "consistent"
    assert runs[-1] == ["test_it.py"]


def test_a_failure_is_put_down_to_the_function_that_changed_though_it_is_undocumented(tmp_path):
    lay_out(tmp_path, {"billing.py": BILLING, "test_it.py": BILLING_TESTS})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@b.c commit -qm a"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    (tmp_path / "billing.py").write_text(BILLING.replace("// 10", "// 5"))
    found, done = whole_check(tmp_path)
    verdicts = {name: finding["verdict"] for name, finding in found.items()}
    assert verdicts == {"_fee": "refuted", "cents": "consistent", "bill": "consistent"}
    assert "It fails 1 more test. It passes with the code at HEAD." in found["_fee"]["reason"]
    assert done.returncode == 1


def test_a_function_that_runs_on_import_answers_to_every_test(tmp_path):
    text = "def table(n):\n    return [k * k for k in range(n)]\nSQUARES = table(4)\n"
    tests = "def test_a(): import m\ndef test_b():\n    import m\n    assert m.SQUARES[3] == 9\n"
    file = lay_out(tmp_path, {"m.py": text, "test_m.py": tests}) / "m.py"
    wrong, right = define("table(n)", "return [2 * k for k in range(n)]", "return [0, 1, 4, 9]")
    stub = text.replace("return [k * k for k in range(n)]", "pass")
    assert judge(stub, [wrong], path=file).cause == "example-failed"
    assert judge(stub, [right], path=file).checks.examples_passed == 2


@pytest.fixture
def app(tmp_path):
    rows = "insert into items values (1), (5), (9);"
    return lay_out(tmp_path, {"app.py": APP, "test_app.py": APP_TESTS, "seed/items.sql": rows})


def test_a_stub_is_held_to_a_test_that_never_names_it(app):
    wrong, right = define("status()", "return {'ok': False}", "return {'ok': True}")
    report = judge(APP, [wrong], "status", app / "app.py")
    assert (report.cause, "test_it_is_well" in report.reason) == ("example-failed", True)
    assert judge(APP, [wrong, right], "status", app / "app.py").best.body == "return {'ok': True}"


def test_a_tests_objects_and_varied_arguments_tell_candidates_apart(app):
    query = "return self.db.execute('select count(*) from items where size %s ?', [size])"
    bodies = [f"{query % sign}.fetchone()[0]" for sign in (">", ">=")]
    report = judge(APP, define("larger_than(self, size)", *bodies), "larger_than", app / "app.py")
    assert (report.verdict, report.checks.passing) == ("abstain", 2)
    (call,) = (rival.call.partition("  # call 1 in ") for rival in report.alternatives)
    assert call[0] in {f"self.larger_than({size})" for size in (1, 5, 9)}
    assert call[2] == "test_app.py::test_shelf"


def test_what_differs_from_run_to_run_is_no_input(tmp_path):
    text = "import os\ndef tag(box, n):\n    return (n, os.urandom(8) if box.is_open else None)\n"
    tests = "import m, types\n" + "".join(
        f"def test_{x}(): assert m.tag(types.SimpleNamespace(is_open={x}), 1)\n" for x in (0, 1)
    )
    lay_out(tmp_path, {"m.py": text, "test_a.py": tests, "test_b.py": tests})
    function = opened(tmp_path / "m.py", "tag")
    own = function.bodies.as_written()
    with Experiment(function, SETTINGS, ProgressMonitor(), own=own) as experiment:
        experiment.run()
    places = {probe.source.partition(" in ")[2] for probe in experiment.inputs if probe.is_test}
    assert places == {"test_a.py::test_0", "test_b.py::test_0"}


def test_a_suggestion_has_passed_every_test_that_applies(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_FIRST_TESTS", 1)
    tests = "from m import *\ndef test_one(): assert inc(1) == 2\n"
    tests += "def test_below(): assert twice(-5) == -3\n"
    text = "def inc(n):\n    pass\ndef twice(n):\n    return inc(inc(n))\n"
    file = lay_out(tmp_path, {"m.py": text, "test_m.py": tests}) / "m.py"
    report = judge(text, define("inc(n)", "return abs(n) + 1"), path=file)
    assert (report.cause, "test_below" in report.reason) == ("example-failed", True)


def test_tests_that_hang_crash_or_need_a_server_count_against_nobody(tmp_path):
    bad = {
        "crash": "os._exit(1)",
        "hang": "__import__('time').sleep(600)",
        "server": "socket.socket()",
    }
    tests = "import os, socket\nfrom billing import bill\n" + "".join(
        f"def test_{name}():\n    bill(50)\n    {step}\n" for name, step in bad.items()
    )
    files = {"billing.py": BILLING, "test_a.py": tests, "test_it.py": BILLING_TESTS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("candor.languages.python.runtime.suite.suite_map.TEST_CPU_SECONDS", 0.3)
        assert checked(lay_out(tmp_path, files) / "billing.py", "_fee").verdict == "consistent"
    found, done = whole_check(tmp_path)
    assert {finding["verdict"] for finding in found.values()} == {"consistent"}
    assert done.stderr.count("has 3 failing tests that no function is held to") == 1


def test_a_suite_that_cannot_start_is_reported_once(tmp_path):
    files = {"billing.py": BILLING, "test_it.py": BILLING_TESTS, "conftest.py": "import absent"}
    found, done = whole_check(lay_out(tmp_path, files))
    assert {finding["verdict"] for finding in found.values()} == {"unverified"}
    assert done.stderr.count("No module named 'absent'") == 1


def test_the_editor_goes_by_name_until_the_map_is_ready(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_EDITORS_PATIENCE", 0)
    slow = "def test_slow(): __import__('time').sleep(1)\n"
    file = lay_out(tmp_path, {"billing.py": BILLING, "test_it.py": BILLING_TESTS + slow})
    file /= "billing.py"
    reason = checked(file, "bill", in_editor=True).reason
    assert ("all 4 of your tests" in reason, "tests were chosen by name" in reason) == (True, True)
    eventually(lambda: "both of your tests" in checked(file, "_fee", in_editor=True).reason)


def test_lazy_settings_and_an_ignored_package_record_mislead_nobody(tmp_path):
    lazy = (
        "class Lazy:\n    rate = 2\n    __class__ = property(lambda _: 1 / 0)\nsettings = Lazy()\n"
    )
    text = lazy + "def scale(n):\n    return n * settings.rate\ndef inc(n):\n    return n\n"
    tests = "import m\ndef test_a(): assert m.scale(1) == 2\ndef test_b(): assert m.inc(1) == 2\n"
    listing = "import importlib.metadata as m\n[d.read_text('PKG-INFO') for d in m.distributions()]"
    files = {"m.py": text, "test_m.py": tests, "conftest.py": listing}
    lay_out(tmp_path, files | {".gitignore": "*.egg-info", "m.egg-info/PKG-INFO": "Name: m"})
    verdicts = [checked(tmp_path / "m.py", name).verdict for name in ("scale", "inc")]
    assert verdicts == ["consistent", "refuted"]


def test_an_old_python_records_functions_too(tmp_path):
    pythons = sorted(Path.home().glob(".pyenv/versions/3.9.*/bin/python"))
    if not pythons:
        pytest.skip("there is no Python 3.9")
    guest = Path(pytest_process.__file__).parents[1] / "guest"
    (tmp_path / "m.py").write_text("def f():\n    yield 1\n    yield 2\ndef g(): pass\n")
    script = f"""
import sys; sys.path[:0] = [{str(guest.parent)!r}, {str(tmp_path)!r}]
import guest.testing, guest.recording, m
calls = []
recorder = guest.recording.Recorder({str(tmp_path)!r}, calls.append)
recorder.start(); list(m.f()); print(len(calls), recorder.new_codes())
"""
    done = subprocess.run([pythons[0], "-B", "-c", script], capture_output=True, text=True)
    assert done.stdout == "1 [('m.py', 1, 'f')]\n", done.stderr


@pytest.mark.parametrize(
    ("database", "verdict"), [(":memory:", "refuted"), ("private.db", "unverified")]
)
def test_a_missing_table_is_a_fault_unless_the_database_is_withheld(tmp_path, database, verdict):
    code = 'def count(db):\n    return len(list(db.execute("select * from items")))\n'
    test = f"import sqlite3, m\ndef test_it(): assert not m.count(sqlite3.connect({database!r}))\n"
    lay_out(tmp_path, {"m.py": code, "test_m.py": test, ".gitignore": "*.db\n"})
    with closing(sqlite3.connect(tmp_path / "private.db")) as private:
        private.execute("create table items (size)")
    assert checked(tmp_path / "m.py", "count").verdict == verdict


def test_a_change_in_a_nested_function_is_not_put_down_to_the_outer_one_too(tmp_path):
    code = "def adder(n):\n    def add(x):\n        return x {} n\n    return add\n"
    test = "from m import adder\ndef test_it(): assert adder(1)(2) == 3\n"
    commit(tmp_path, {"pyproject.toml": "", "m.py": code.format("+"), "test_m.py": test})
    (tmp_path / "m.py").write_text(code.format("-"))
    found, _ = whole_check(tmp_path)
    assert [name for name in found if found[name]["verdict"] == "refuted"] == ["adder.add"]


def test_a_unittest_case_fails_in_the_same_words_as_a_plain_test(tmp_path):
    test = "import unittest, billing\nclass TestIt(unittest.TestCase):\n"
    test += "    def test_it(self): self.assertEqual(billing.cents(1), 10)\n"
    lay_out(tmp_path, {"billing.py": BILLING, "test_it.py": test})
    assert "fails: AssertionError: 100 != 10" in checked(tmp_path / "billing.py", "cents").reason


def test_what_a_failing_test_leaves_behind_is_not_put_down_to_other_functions(tmp_path):
    code = "STATE = [1]\ndef one():\n    return {}\ndef state():\n    return STATE[0]\n"
    test = "import m\ndef test_a():\n    m.STATE[0] = 0\n    assert m.one() == 1\n"
    test += "    m.STATE[0] = 1\ndef test_b(): assert m.state() == 1\n"
    commit(tmp_path, {"pyproject.toml": "", "m.py": code.format(1), "test_m.py": test})
    for value, verdict in ((2, "refuted"), (1, "consistent")):
        (tmp_path / "m.py").write_text(code.format(value))
        assert checked(tmp_path / "m.py", "one").verdict == verdict
        assert checked(tmp_path / "m.py", "state").verdict != "refuted"
    assert "your test" in checked(tmp_path / "m.py", "state").reason


def test_what_a_plugin_is_refused_as_it_starts_excuses_no_failure(tmp_path):
    plugin = "import subprocess\ndef pytest_configure():\n    try: subprocess.run('git')\n"
    plugin += "    except OSError: pass\n"
    files = {
        "conftest.py": f"exec(compile({plugin!r}, '/lib/site-packages/plugin.py', 'exec'))\n",
        "billing.py": BILLING.replace("100 *", "10 *"),
        "test_it.py": "from billing import cents\ndef test_it(): assert cents(1) == 100\n",
    }
    assert checked(lay_out(tmp_path, files) / "billing.py", "cents").verdict == "refuted"
