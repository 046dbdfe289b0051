"""A project's tests refute a function exactly when pytest fails them."""

import subprocess
import sys

import pytest

from harness import review

RIGHT, WRONG = (f'def inc(n):\n    """Add one."""\n    return n + {step}\n' for step in (1, 2))
IMPORT = "import os, pathlib, pytest, subprocess, sys\nfrom m import *\n"


def suite(*lines, name="test_inc"):
    return f"{IMPORT}def {name}(monkeypatch):\n" + "".join(f"    {line}\n" for line in lines)


ONE = suite("assert inc(1) == 2")
OPTIONS = "[tool.pytest.ini_options]\n"
PROJECTS = {
    "pythonpath": {
        "pkg/__init__.py": "",
        "pkg/m.py": WRONG,
        "pytest.ini": "[pytest]\npythonpath = pkg",
        "tests/test_m.py": ONE,
    },
    "python_files": {
        "m.py": WRONG,
        "pyproject.toml": f"{OPTIONS}python_files = ['check_*.py']",
        "check_m.py": ONE,
    },
    "python_functions": {
        "m.py": WRONG,
        "tox.ini": "[pytest]\npython_functions = should_*",
        "test_m.py": suite("assert inc(1) == 2", name="should_add"),
    },
    "ignore": {
        "m.py": RIGHT,
        "pyproject.toml": f"{OPTIONS}addopts = '--ignore=old'",
        "test_m.py": ONE,
        "old/test_old.py": suite("assert inc(1) == 3"),
    },
    "markers": {
        "m.py": RIGHT,
        "pyproject.toml": f"{OPTIONS}addopts = '-m \"not old\"'\nmarkers = ['old']",
        "test_m.py": ONE + "@pytest.mark.old\ndef test_old(): assert inc(1) == 3\n",
    },
    "warnings": {
        "m.py": RIGHT.replace("    return", "    __import__('warnings').warn('old')\n    return"),
        "pyproject.toml": f"{OPTIONS}filterwarnings = ['error']",
        "test_m.py": ONE,
    },
    "the 21st test": {
        "m.py": RIGHT.replace("n + 1", "abs(n) + 1"),
        "test_m.py": suite("assert inc(-5) == -4, 'the longest of all'")
        + "".join(f"def test_{n}(): assert inc({n}) == {n + 1}\n" for n in range(20)),
    },
    "a repr that needs its fields": {
        "m.py": 'class P:\n    def __init__(self, x):\n        """Keep x."""\n        self.x = x\n'
        "    def __repr__(self): return str(self.x)\n",
        "test_m.py": suite("assert P(1).x == 1"),
    },
    "a test's own modules": {
        "m.py": 'def load(name):\n    """Import it."""\n    return __import__(name)\n',
        "conftest.py": "",
        "tests/plugins/foo.py": "X = 1",
        "tests/test_m.py": suite(
            "monkeypatch.syspath_prepend(pathlib.Path(__file__).parent / ('plug' + 'ins'))",
            "assert load('foo').X == 1",
        ),
    },
    "a test that looks at the code": {
        "m.py": RIGHT,
        "test_m.py": suite("assert (inc(1), inc.__code__.co_names) == (2, ())"),
    },
    "a test that needs an earlier one": {
        "m.py": RIGHT,
        "test_m.py": f"{IMPORT}seen = []\ndef test_a(): seen.append(1)\n"
        "def test_b(): assert inc(len(seen)) == 2\n",
    },
    "an empty hook": {
        "m.py": RIGHT.replace("    return", "    note()\n    return") + "def note(): pass\n",
        "test_m.py": ONE,
    },
    "an alias": {
        "m.py": WRONG,
        "test_m.py": "from m import inc as up\ndef test(): assert up(1) == 2",
    },
    "a helper and a fixture": {
        "m.py": WRONG,
        "test_m.py": f"{IMPORT}def up(n): return inc(n)\n@pytest.fixture\ndef two(): return up(1)\n"
        "def test_two(two): assert two == 2\n",
    },
    "one wrong parameter": {
        "m.py": RIGHT.replace("n + 1", "abs(n) + 1"),
        "test_m.py": f"{IMPORT}@pytest.mark.parametrize('n', [1, -1, 2])\n"
        "def test_n(n): assert inc(n) == n + 1\n",
    },
}


def lay_out(root, files):
    for name, text in ({"pyproject.toml": ""} | files).items():
        (root / name).parent.mkdir(exist_ok=True, parents=True)
        (root / name).write_text(text)
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=root, capture_output=True).returncode


@pytest.mark.parametrize("name", PROJECTS)
def test_the_verdict_is_pytests(tmp_path, name):
    status = lay_out(tmp_path, PROJECTS[name])
    finding = review(next(tmp_path.rglob("m.py")))
    assert finding.verdict == {0: "consistent", 1: "refuted"}[status], finding.reason


@pytest.mark.parametrize(
    "number",
    [
        "int(os.environ.get('CANDOR_TEST_NUMBER', 0))",
        "len(pathlib.Path('.secret').read_text())",
        "os.system('true') + 1",
    ],
)
def test_a_failure_that_the_sandbox_causes_refutes_nothing(tmp_path, monkeypatch, number):
    monkeypatch.setenv("CANDOR_TEST_NUMBER", "1")
    files = {"m.py": RIGHT, ".secret": "x", "test_m.py": suite(f"assert inc({number}) == 2")}
    assert lay_out(tmp_path, files) == 0
    finding = review(tmp_path / "m.py")
    assert (finding.verdict, "sandbox does not allow" in finding.reason) == ("unverified", True)


def test_options_that_need_other_processes_are_left_out(tmp_path):
    settings = f"{OPTIONS}addopts = '-n auto --cov=m --cov-report term -x'"
    lay_out(tmp_path, {"m.py": WRONG, "pyproject.toml": settings, "test_m.py": ONE})
    assert review(tmp_path / "m.py").verdict == "refuted"
