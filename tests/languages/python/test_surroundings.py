"""What code finds of its project when it is run directly, and what stays out of its reach."""

import base64
import hashlib
import json
import os
import sqlite3
import sys
import venv
from contextlib import closing
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings, load_settings
from candor.core.table import Table
from candor.core.target import Candidate, Probe
from candor.features.prompts.batches import Prompt
from candor.languages.python.runtime.interpreter import find_interpreter
from harness import DOUBLE, candor, define, judge, open_function, review
from repositories import commit, git, write

MODULE = """\
import importlib, importlib.resources, os, pkgutil, shutil, sqlite3, tempfile
from pathlib import Path
HERE = Path(__file__).parent
RATE = float(os.getenv("TAX_RATE"))
WORK = Path(tempfile.mkdtemp())
sqlite3.connect(WORK / "own.db").executescript("create table t (x); insert into t values (1)")
NAMES = "conf/names.txt"
def f(): ...
"""
SETTINGS = """\
[pytest]
env =
    REGION=north
    URL={REGION}.example
    D:LISTED=default
    HOME=/elsewhere
"""
TESTS = """\
def test_f(monkeypatch):
    monkeypatch.setenv("TAX_RATE", "0.5")
    monkeypatch.setenv("MODE", "strict")
    from shop.m import f
    f()
"""
PRIVATE = ["shop/.env", "shop/local.json", "shop/tls.key", "notes.txt", "shop/out", "../outside"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("surroundings") / "project"
    files = {"shop/__init__.py": "", "shop/m.py": MODULE, "shop/rates.json": "[2]"}
    files |= {"shop/data/a.txt": "a", "shop/plugin.py": "N = 3", "shop/local.py": "N = 4"}
    files |= {"shop/db.yaml": "host: db\npassword: canary99\n", "conf/names.txt": "Ada"}
    files |= {".gitignore": "local.*", "pytest.ini": SETTINGS, "tests/test_m.py": TESTS}
    write(root, files | dict.fromkeys(("shop/.env", "shop/local.json", "shop/tls.key"), "canary"))
    write(root, {"../outside": "canary"})
    (root / "shop/out").symlink_to("../../outside")
    with closing(sqlite3.connect(root / "shop/zones.db")) as database:
        database.executescript("create table t (x); insert into t values (7)")
    commit(root, {"conftest.py": "import os\nos.environ.setdefault('STAGE', 'test')\n"})
    write(root, {"notes.txt": "canary"})
    return root


@pytest.fixture(scope="module")
def function(root):
    return open_function(MODULE, path=root / "shop/m.py")


@pytest.fixture(scope="module")
def run(function):
    settings = Settings(interpreter=sys.executable, variables="LISTED, CANDOR_API_KEY")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LISTED", "UNLISTED", "CANDOR_API_KEY"):
            patch.setenv(name, f"value of {name}")
        with closing(function.open_sandbox(settings, ProgressMonitor())) as session:
            table = Table(session)
            yield lambda body: table.fill(Candidate(body), [Probe("f()")])[Probe("f()")]


def test_the_projects_files_and_temporary_ones_can_be_used(run):
    query = "sqlite3.connect(%s).execute('select sum(x) from t').fetchone()[0]"
    adding = "with sqlite3.connect(WORK / 'own.db') as db: db.execute('insert into t values (2)')\n"
    expected = {
        "return (HERE / 'rates.json').read_text()": "[2]",
        "return (importlib.resources.files('shop') / 'rates.json').read_text()": "[2]",
        "return [p.name for p in importlib.resources.files('shop.data').iterdir()][0]": "a.txt",
        "return pkgutil.get_data('shop', 'data/a.txt').decode()": "a",
        "return ' '.join(p.name for p in (HERE / 'data').glob('*.txt'))": "a.txt",
        "return importlib.import_module('shop.' + 'plugin').N": 3,
        "return os.path.exists(NAMES) and open(NAMES).read()": "Ada",
        "return open(shutil.copy2(HERE / 'rates.json', WORK)).read()": "[2]",
        "return " + query % "HERE / 'zones.db'": 7,
        adding + "return " + query % "WORK / 'own.db'": 3,
        "return " + query % "WORK / 'own.db'": 1,
    }
    assert {body: run(body).value for body in expected} == expected


def test_nothing_else_can_be_read_and_nothing_written(run, root):
    attempts = [f"return open({str(root / name)!r}).read()" for name in [*PRIVATE, ".git/config"]]
    attempts += [
        "return os.listdir(HERE)",
        "return os.listdir(HERE.parent)",
        "(HERE / 'rates.json').write_text('')",
        "os.truncate(HERE / 'rates.json', 0)",
        "(HERE / 'data/new').write_text('')",
        "(HERE / 'data/a.txt').unlink()",
        "shutil.copymode(HERE / 'data', HERE / 'rates.json')",
        "sqlite3.connect(HERE / 'zones.db').executescript('delete from t')",
    ]
    assert run("return (HERE / 'rates.json').read_text()").value == "[2]"
    assert {body for body in attempts if run(body).kind != "blocked"} == set()
    assert run("return importlib.import_module('shop.' + 'local').N").kind != "returned"
    # A folder that may be listed opens no file that arrives later.
    write(root, {"shop/data/.env": "canary"})
    assert run("return (HERE / 'data/.env').read_text()").kind == "blocked"
    write(root, {"shop/data/.env": None})
    assert git(root, "status", "--short").stdout == "?? notes.txt\n"


def test_variables_come_from_the_tests_and_the_users_list(run):
    names = ["REGION", "URL", "STAGE", "LISTED", "UNLISTED", "CANDOR_API_KEY", "MODE"]
    seen = run(f"return ','.join(os.getenv(name, '-') for name in {names})").value
    assert seen == "north,north.example,test,value of LISTED,-,-,-"
    assert run("return f'{RATE} ' + os.environ['MODE']").value == "0.5 strict"


def test_a_model_is_told_no_secret_that_was_read(run, function):
    told = run("return (HERE / 'db.yaml').read_text().split()[-1] + '\\n' + os.getenv('LISTED')")
    assert told.value == "canary99\nvalue of LISTED"
    assert Prompt(function, Settings()).cleared(told.value) == "REDACTED\nREDACTED"


def test_a_project_cannot_list_variables(tmp_path):
    write(tmp_path, {"pyproject.toml": "[tool.candor]\nvariables = 'AWS_SECRET_ACCESS_KEY'"})
    assert load_settings({}, tmp_path / "m.py").variables == ""


def test_without_git_only_what_the_code_names_can_be_read(tmp_path):
    text = "from pathlib import Path\n" + DOUBLE.replace("Twice n.", "Times factor.txt.")
    write(tmp_path, {"m.py": text, "factor.txt": "2", "diary.txt": "2"})
    reading = "return n * int(Path(__file__).with_name(%r).read_text())"
    for name, verdict in (("factor.txt", "suggest"), ("diary.txt", "unverified")):
        report = judge(text, define("double(n)", reading % name), path=tmp_path / "m.py")
        assert report.verdict == verdict


def test_tests_judge_what_only_pytest_can_load(tmp_path):
    code = "import os\nRATE = int(os.environ['RATE'])\ndef scale(n):\n    return n + RATE\n"
    test = "import os\nos.environ['RATE'] = str(3)\nfrom m import scale\n"
    write(
        tmp_path, {"m.py": code, "test_m.py": test + "def test_it():\n    assert scale(2) == 6\n"}
    )
    assert review(tmp_path / "m.py").verdict == "refuted"


@pytest.mark.parametrize(
    ("call", "verdict"), [("notify(n)", "refuted"), ("n = notify(n)", "unverified")]
)
def test_an_empty_function_whose_result_nobody_uses_is_a_hook(tmp_path, call, verdict):
    text = f"{DOUBLE}    {call}\n    return n\ndef notify(n):\n    'Tell the listeners.'\n"
    write(tmp_path, {"m.py": text})
    assert review(tmp_path / "m.py").verdict == verdict


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("VIRTUAL_ENV", "CONDA_", "XDG_", "POETRY_", "HATCH_", "UV_", "PYENV_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    commit(tmp_path / "app", {"pyproject.toml": "", "member/pyproject.toml": ""})
    return tmp_path / "home"


def found_for(file):
    return find_interpreter("", file).executable.parent.parent


def test_each_tools_environment_is_found(tmp_path, home, monkeypatch):
    app, file = tmp_path / "app", tmp_path / "app/member/src/m.py"
    short = base64.urlsafe_b64encode(hashlib.sha256(bytes(app)).digest()).decode()[:8]
    poetry = home / ".cache/pypoetry/virtualenvs"
    places = [home / f".local/share/hatch/env/virtual/app/{short}/app"]
    places += [poetry / f"app-{short}-py3.9", poetry / f"app-{short}-py3.12"]
    for place in (*places, app / ".venv", app / "member/.venv"):
        venv.create(place, symlinks=True)
        assert found_for(file) == place
    write(poetry, {"envs.toml": f"[app-{short}]\nminor = '3.9'"})
    write(app, {".venv/pyvenv.cfg": None, "member/.venv/pyvenv.cfg": None})
    assert found_for(file) == places[1]
    for name, place in (("UV_PROJECT_ENVIRONMENT", places[0]), ("VIRTUAL_ENV", places[2])):
        monkeypatch.setenv(name, str(place))
        assert found_for(file) == place


@pytest.mark.parametrize("trick", ["lib", "home", "python", "committed"])
def test_an_environment_cannot_widen_what_the_sandbox_opens(tmp_path, home, trick):
    app = tmp_path / "app"
    venv.create(environment := app / ".venv", symlinks=True)
    write(tmp_path, {"private/key": "canary", "app/base/bin/python": ""})
    if trick == "lib":
        (environment / "share").mkdir()
        (environment / "share/zoneinfo").symlink_to(tmp_path / "private")
    elif trick == "home":
        write(environment, {"pyvenv.cfg": f"home = {app}/base/bin"})
    elif trick == "python":
        (app / "base/bin/python").chmod(0o755)
        (environment / "bin/python").unlink()
        (environment / "bin/python").symlink_to(app / "base/bin/python")
    else:
        git(app, "add", "-f", ".venv")
    assert found_for(app / "m.py") != environment


def test_an_environment_that_is_not_activated_runs_only_in_the_sandbox(tmp_path, home):
    app, mark = tmp_path / "app", tmp_path / "mark"
    venv.create(app / ".venv", symlinks=True)
    (site,) = app.glob(".venv/lib/*/site-packages")
    marking = f"try: open({str(mark)!r}, 'w')\nexcept OSError: pass"
    write(site, {"units.py": "PAIR = 2", "sitecustomize.py": marking})
    write(app, {"m.py": f"import units\n{DOUBLE}    return units.PAIR * n\n"})
    result = candor("check", app / "m.py", "--model", "none", "--json")
    assert (json.loads(result.stdout)["verdict"], mark.exists()) == ("consistent", False)


def test_shims_are_seen_through(tmp_path, home, monkeypatch):
    pythons = [f".asdf/installs/python/{version}/bin/python3" for version in ("3.11.2", "3.12.1")]
    for name in (".asdf/shims/python3", "Xcode/usr/bin/python3", *pythons):
        write(home, {name: "#!/bin/sh"})
        (home / name).chmod(0o755)
    write(home, {".tool-versions": "python 3.12.1"})
    monkeypatch.chdir(tmp_path)
    shim, file = str(home / ".asdf/shims/python3"), tmp_path / "app/m.py"
    assert find_interpreter(shim, file).executable == home / pythons[1]
    write(tmp_path, {"app/.tool-versions": "nodejs 26\npython path:/tmp 3.11.2 # Ours.\n"})
    assert find_interpreter(shim, file).executable == home / pythons[0]
    if Path("/usr/bin/python3").exists():
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setenv("DEVELOPER_DIR", str(home / "Xcode"))
        assert find_interpreter("/usr/bin/python3").executable == home / "Xcode/usr/bin/python3"
