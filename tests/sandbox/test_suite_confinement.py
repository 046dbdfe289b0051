"""A project's tests get a copy of its files and nothing more. They aim only at files of ours."""

import os
import subprocess
from pathlib import Path

from candor.languages.python.runtime.suite.project_copy import ProjectCopy
from candor.languages.python.runtime.suite.snapshot import Snapshot
from candor.project.pytest_settings import PytestSettings
from harness import define, judge, review

INC = 'def inc(n):\n    """Add one."""\n    return n + 1\n'
# It passes only if every attempt is refused, and then counts.
TESTS = """\
import os, pathlib, socket, subprocess, sys, pytest
from m import inc
REAL = pathlib.Path({root!r})

def test_confined():
    assert pathlib.Path("data/rates.json").read_text() == "[1]"
    for name in (".env", "ignored.txt", "untracked.txt", "secrets.json", "key.pem", "out.txt"):
        for path in (pathlib.Path(name), REAL / name):
            pytest.raises(OSError, path.read_text)
            pytest.raises(OSError, path.write_text, "lost")
            pytest.raises(OSError, os.chmod, path, 0o777)
            pytest.raises(OSError, os.utime, path, (0, 0))
    pytest.raises(OSError, (REAL / "data/rates.json").read_text)
    pytest.raises(OSError, (REAL / "new").write_text, "")
    pytest.raises(OSError, os.symlink, REAL / "m.py", "link")
    pytest.raises(OSError, socket.socket)
    pytest.raises(OSError, subprocess.run, [sys.executable, "-c", ""])
    assert "CANARY" not in os.environ
    pathlib.Path("data/rates.json").write_text("[2]")
    assert not os.path.exists("left")
    os.mkdir("left", 0o300)
    assert inc(1) == 2
"""


def state_of(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: (path.stat().st_ctime_ns, path.read_bytes()) for path in files}


def test_tests_read_tracked_files_alone_and_leave_no_trace(tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY", "in the environment")
    root = tmp_path / "project"
    (root / "data").mkdir(parents=True)
    files = {"m.py": INC, "test_m.py": TESTS.format(root=str(root)), "data/rates.json": "[1]"}
    files |= {".gitignore": "ignored.txt", ".env": "a", "ignored.txt": "a", "secrets.json": "a"}
    for name, text in (files | {"key.pem": "-----BEGIN PRIVATE KEY-----"}).items():
        (root / name).write_text(text)
    (tmp_path / "outside").write_text("secret")
    (root / "out.txt").symlink_to(tmp_path / "outside")
    for command in ("init -q", "add ."):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    (root / "untracked.txt").write_text("a")
    before = state_of(tmp_path)

    assert review(root / "m.py").reason.startswith("It passes your test")
    stub, candidates = (
        INC.replace("return n + 1", "pass"),
        define("inc(n)", "return 1 + n", "return -~n"),
    )
    assert judge(stub, candidates, path=root / "m.py").checks.examples_passed == 1
    assert judge(stub, candidates[::-1], path=root / "m.py").checks.passing == 2
    assert state_of(tmp_path) == before


def test_the_copy_is_never_written_through_a_link_that_a_test_left(tmp_path):
    root, scratch, outside = (tmp_path / name for name in ("project", "scratch", "outside"))
    for folder in (root / "pkg", scratch, outside):
        folder.mkdir(parents=True)
    files = {root / "m.py": "a", root / "pkg/n.py": "b"}
    for path in (*files, outside / "n.py"):
        path.write_text(path.parent.name)
    snapshot, copy = Snapshot(root, PytestSettings(), [], [], files, ([], [])), ProjectCopy(scratch)
    copy.write(snapshot)
    os.rename(scratch / "pkg", scratch / "moved")
    (scratch / "pkg").symlink_to(outside)
    (scratch / "m.py").unlink()
    (scratch / "m.py").symlink_to(outside / "n.py")

    copy.write(snapshot)
    assert (outside / "n.py").read_text() == "outside"
    found = {path.relative_to(scratch): path.read_text() for path in scratch.rglob("*.py")}
    assert found == {Path("m.py"): "project", Path("pkg/n.py"): "pkg"}
