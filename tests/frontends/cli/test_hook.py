"""The hook as it is published, run by pre-commit itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import DOUBLE
from repositories import commit, git, write

RIGHT, WRONG = DOUBLE + "    return 2 * n\n", DOUBLE + "    return n\n"
MANIFEST = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"


@pytest.fixture
def root(tmp_path, monkeypatch):
    commit(hooks := tmp_path / "hooks", {MANIFEST.name: MANIFEST.read_text()})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    hook = {"id": "candor", "args": ["--all", "--model", "none", "--interpreter", sys.executable]}
    revision = git(hooks, "rev-parse", "HEAD").stdout.strip()
    settings = {"repos": [{"repo": str(hooks), "rev": revision, "hooks": [hook]}]}
    write(root := tmp_path / "project", {".pre-commit-config.yaml": json.dumps(settings)})
    git(root, "init", "-b", "main")
    return root


def pre_commit(root, *arguments):
    command = [sys.executable, "-m", "pre_commit", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def run(root, *arguments):
    result = pre_commit(root, "run", "--verbose", *arguments)
    lines = (line.split(": ") for line in result.stdout.splitlines() if ".py:" in line)
    return result.returncode, [
        f"{at.split(':')[0]} {said.split('.')[0]}" for at, _, said, *_ in lines
    ]


def test_all_files_and_only_what_a_commit_touches(root):
    commit(root, {"m.py": WRONG})
    assert run(root, "--all-files") == (1, ["m.py refuted"])
    write(root, {"m.py": WRONG + RIGHT.replace("double", "twice"), "untracked.py": WRONG})
    git(root, "add", "m.py")
    assert run(root) == (0, ["m.py consistent"])
    assert run(root, "-a") == (1, ["m.py refuted", "m.py consistent"])


def test_a_first_commit_and_unverified_code(root):
    write(root, {"a.py": "import absent\n" + DOUBLE + "    return absent.f(n)\n"})
    git(root, "add", ".")
    assert run(root) == (0, ["a.py unverified"])
    write(root, {"m.py": WRONG})
    git(root, "add", ".")
    assert run(root) == (1, ["a.py unverified", "m.py refuted"])


def test_a_range_of_commits(root):
    user = "from k import K\n" + DOUBLE + "    return K * n\n"
    commit(root, {"old.py": WRONG, "k.py": "K = 2", "m.py": user})
    git(root, "branch", "topic")
    commit(root, {"old.py": RIGHT})
    git(root, "checkout", "topic")
    commit(root, {"k.py": "K = 3"})
    assert run(root, "--from-ref", "main", "--to-ref", "HEAD") == (1, ["m.py refuted"])


def test_real_commits_in_a_worktree(root):
    commit(root, {"src/m.py": RIGHT})
    assert pre_commit(root, "install").returncode == 0
    git(root, "worktree", "add", tree := root.parent / "tree")
    write(tree, {"src/m.py": WRONG})
    refused = git(tree, "commit", "-am", "Break", check=False)
    assert (refused.returncode, "double: refuted" in refused.stderr) == (1, True)
    write(tree, {"src/m.py": DOUBLE + "    return n + n\n"})
    assert "Passed" in git(tree, "commit", "-am", "Add").stderr
