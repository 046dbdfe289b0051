import os

from candor.project import readable
from candor.project.readable import readable_files
from repositories import commit, write

KEY = "-----BEGIN " + "PRIVATE KEY-----\nabc\n"


def names(root):
    return {path.relative_to(root).as_posix() for path in readable_files(root)}


def test_a_repository_gives_tracked_files_package_data_and_source(tmp_path):
    root = tmp_path / "project"
    shown = {"rates.json": "", ".coveragerc": "", ".env.example": "", "pkg/secrets.py": ""}
    shown |= {"pkg/__init__.py": "", "données/a b.csv": "", ".gitignore": "*.db\n"}
    secrets = [".env", "prod.env", "db_credentials.json", "tls.key", ".aws/config", "secrets/db"]
    commit(root, shown | dict.fromkeys(secrets, "") | {"account.json": KEY, "listed.txt": ""})
    new = {"new.py": "", "pytest.ini": "", "pkg/templates/page.html": ""}
    write(root, new | {"notes.txt": "", "pkg/local.db": "", "pkg/.private": ""})
    write(root, {".candorignore": "listed.txt", "env/pyvenv.cfg": "", "env/lib/a.py": ""})
    write(tmp_path, {"outside": ""})
    links = {"out": "../../outside", "env": "../.env", "notes": "../notes.txt", "up": "../.."}
    links |= {"key.py": "../account.json", "db": "local.db", "loop": "loop", "ok": "../rates.json"}
    for name, end in links.items():
        (root / "pkg" / name).symlink_to(end)
    os.mkfifo(root / "pkg/pipe")
    assert names(root) == {*shown, *new, "pkg/ok"}
    assert names(root / "données") == {"a b.csv"}


def test_without_git_all_that_is_in_plain_view_counts(tmp_path, monkeypatch):
    files = ["m.py", "data/a.csv", "pkg/__init__.py", "pkg/b.txt", "diary.txt"]
    write(tmp_path, dict.fromkeys([*files, ".env", ".config/x", "node_modules/a.js"], ""))
    assert names(tmp_path) == set(files)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert names(tmp_path) == {"m.py", "pkg/__init__.py", "pkg/b.txt"}


def test_past_the_limits_source_stays_and_then_the_smallest(tmp_path, monkeypatch):
    write(tmp_path, {"m.py": "#" * 30, "a": "a" * 10, "b": "b" * 20, "c": "c" * 25, "d": "d" * 41})
    monkeypatch.setattr(readable, "LARGEST_FILE_BYTES", 40)
    assert names(tmp_path) == {"m.py", "a", "b", "c"}
    monkeypatch.setattr(readable, "MOST_BYTES", 65)
    assert names(tmp_path) == {"m.py", "a", "b"}
    monkeypatch.setattr(readable, "MOST_FILES", 2)
    assert names(tmp_path) == {"m.py", "a"}
