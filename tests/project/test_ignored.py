import os
import random

import pytest

from candor.project.ignored import is_ignored, walk
from repositories import commit, git, write


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(folder := tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return folder


def visible(root):
    return {path.relative_to(root).as_posix() for path, _ in walk(root) if path.is_file()}


@pytest.mark.parametrize("seed", range(8))
def test_every_kind_of_list_means_what_it_means_to_git(tmp_path, seed):
    chance = random.Random(seed)
    lines = ["a/", "!x.py", "*.py", "/b", "a/*", "!a/b", "**/b/x.py", "!*/", "é*", "[[]y].txt"]
    folders, names = ["", "a/", "b/", "a/b/"], ["x.py", "[y].txt", ":é z"]
    files = {folder + name: "" for folder in folders for name in names}
    rules = {folder: "\r\n".join(chance.sample(lines, 3)) for folder in ("", "a/")}
    kinds = {"real": ".gitignore", "loose": ".gitignore", "own": ".candorignore"}
    for kind, name in kinds.items():
        write(tmp_path / kind, files | {folder + name: text for folder, text in rules.items()})
    git(tmp_path / "real", "init")
    listed = git(tmp_path / "real", "ls-files", "-zo", "--exclude-standard").stdout.split("\0")
    for kind in kinds:
        shown = {name for name in files if not is_ignored(tmp_path / kind / name)}
        assert shown == visible(tmp_path / kind) & files.keys() == files.keys() & listed


def test_every_change_of_the_rules_counts_at_once(tmp_path, home):
    commit(tmp_path, {"src/a.py": ""})
    file = tmp_path / "src/a.py"
    lists = ["src/.gitignore", ".candorignore", ".git/info/exclude", home / ".config/git/ignore"]
    for name in lists:
        for text, expected in (("b.py", False), ("a.py", True), (None, False)):
            write(tmp_path, {name: text})
            assert is_ignored(file) == expected
    write(home, {"mine": "a.py", ".gitconfig": "[core]\nexcludesFile = ~/mine"})
    assert is_ignored(file)
    write(home, {"mine": "b.py"})
    assert not is_ignored(file)


def test_neither_list_can_undo_the_other(tmp_path):
    commit(tmp_path, {".gitignore": "a\n!b", ".candorignore": "b\n!a", "a": "", "b": ""})
    assert visible(tmp_path) == {".gitignore", ".candorignore"}


def test_links(tmp_path):
    root = tmp_path / "project"
    write(tmp_path, {"outside": ""})
    commit(root, {".gitignore": "local\nhidden\nprivate/", "local": "", "a": "", "private/b": ""})
    links = {"to_local": "local", "hidden": "a", "via": "hidden", "folder": "private", "to_a": "a"}
    for name, end in (links | {"out": "../outside", "loop": "loop", "gone": "absent"}).items():
        (root / name).symlink_to(end)
    os.mkfifo(root / "pipe")
    for name in ("to_local", "hidden", "via", "folder/b", "folder/../local", "loop"):
        assert is_ignored(root / name), name
    assert visible(root) == {".gitignore", "a", "to_a", "out"}


def test_nested_repositories_and_worktrees(tmp_path):
    commit(tmp_path, {".gitignore": "vendor/\ntrees/", "a": ""})
    commit(tmp_path / "vendor", {"b": ""})
    commit(tmp_path / "inner", {"c": ""})
    write(tmp_path, {"inner/.git/info/exclude": "d", "inner/d": "", ".git/info/exclude": "e"})
    git(tmp_path, "worktree", "add", tree := tmp_path / "trees/one")
    write(tree, {"e": ""})
    assert visible(tmp_path) == {".gitignore", "a", "inner/c"}
    assert is_ignored(tmp_path / "vendor/b", tmp_path / "a")
    assert visible(tree) == {".gitignore", "a"}
    assert (is_ignored(tree / "a", tree), is_ignored(tree / "e", tree)) == (False, True)


def test_a_hooks_variables_do_not_mislead(tmp_path, monkeypatch):
    commit(tmp_path / "other", {"a": ""})
    commit(root := tmp_path / "own", {"a": "", "b": ""})
    write(root, {".git/info/exclude": "a"})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "other/.git/index"))
    assert visible(root) == {"b"}


@pytest.mark.parametrize("fault", ["no git", "bad settings", "pipe"])
def test_where_git_cannot_tell_a_file_is_ignored(tmp_path, monkeypatch, caplog, fault):
    commit(tmp_path, {"a": ""})
    if fault == "no git":
        monkeypatch.setenv("PATH", str(tmp_path))
    elif fault == "pipe":
        os.mkfifo(tmp_path / ".gitignore")
    else:
        write(tmp_path, {".git/config": "["})
    assert is_ignored(tmp_path / "a")
    assert "git" in caplog.text
