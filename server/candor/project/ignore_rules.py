"""The ignore files that bear on a folder, and what git makes of them."""

import os
import stat
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from candor.project.git import git, is_repository, names_in

# Files with their content, which is None for those that do not exist.
_Contents = tuple[tuple[str, bytes | None], ...]
_settings: dict[tuple[str, tuple[str, ...]], _Contents] = {}


@dataclass(frozen=True)
class Rules:
    """All that an answer depends on, so an answer holds for as long as these are equal."""

    repositories: tuple[tuple[str, _Contents], ...]
    gitignores: _Contents
    candorignores: _Contents
    # Whether some of the `gitignores` belong to no repository.
    has_strays: bool


def rules_of(folder: str, home: Path | None) -> Rules:
    """Up to the repository that holds `home`. Raises `OSError` or `GitError` if unreadable."""
    repositories, gitignores, candorignores = [], [], []
    # Git refuses a path that leads through a link.
    is_real, has_strays = os.path.realpath(folder) == folder, False
    while True:
        if rules := _content(file := os.path.join(folder, ".gitignore")):
            gitignores.append((file, rules))
            has_strays = True
        if rules := _content(file := os.path.join(folder, ".candorignore")):
            candorignores.append((file, rules))
        if os.path.lexists(os.path.join(folder, ".git")):
            if is_real and is_repository(folder):
                repositories.append((folder, _settings_of(folder)))
                has_strays = False
            if home and home.is_relative_to(os.path.realpath(folder)):
                break
        if folder == (folder := os.path.dirname(folder)):
            break
    return Rules(tuple(repositories), tuple(gitignores), tuple(candorignores), has_strays)


def matched(asked: Iterable[tuple[Rules, Collection[str]]]) -> set[str]:
    """The paths that any of their rules ignore, with one call for each repository."""
    by_root: dict[str, list[str]] = {}
    loose: list[tuple[dict[str, bytes | None], list[str]]] = [({}, []), ({}, [])]
    for rules, paths in asked:
        for root, _ in rules.repositories:
            by_root.setdefault(root, []).extend(paths)
        kinds = (rules.candorignores, rules.gitignores if rules.has_strays else ())
        for (files, wanted), own in zip(loose, kinds, strict=True):
            files.update(own)
            wanted.extend(paths if own else ())
    found: set[str] = set()
    for root, paths in by_root.items():
        start = len(os.path.join(root, ""))
        found |= _check_ignore(Path(root), {path[start:]: path for path in paths})
    for files, paths in loose:
        found |= _in_a_copy(files, paths) if paths else set()
    return found


def _check_ignore(root: Path, paths: dict[str, str]) -> set[str]:
    """A file that is listed counts even if it is tracked."""
    spelled = {f"./{name}": path for name, path in paths.items()}
    given = b"".join(os.fsencode(name) + b"\0" for name in spelled)
    answer = git(root, "check-ignore", "--no-index", "--stdin", "-z", given=given)
    return {spelled[name] for name in names_in(answer)}


def _in_a_copy(files: dict[str, bytes | None], paths: list[str]) -> set[str]:
    """Git reads only `.gitignore`, and only in a repository, so it gets the rules in that form."""

    def inside(path: str) -> str:
        return os.path.splitdrive(path)[1].lstrip(os.sep)

    with tempfile.TemporaryDirectory(prefix="candor-") as scratch:
        git(root := Path(scratch), "init", "--template=")
        git(root, "config", "core.excludesFile", os.devnull)
        for folder in (*map(os.path.dirname, files), *filter(os.path.isdir, paths)):
            (root / inside(folder)).mkdir(parents=True, exist_ok=True)
        for file, rules in files.items():
            (root / inside(file)).with_name(".gitignore").write_bytes(rules or b"")
        return _check_ignore(root, {inside(path): path for path in paths})


def _settings_of(root: str) -> _Contents:
    """Its lists of excludes, and the files that could name others."""
    get = os.environ.get
    user = os.path.join(get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    usual = (
        *(os.path.join(user, name) for name in ("config", "ignore")),
        get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"),
        get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
        *(os.path.join(root, name) for name in (".git", ".git/config")),
    )
    known = _settings.get((root, usual))
    if known is None or any(_content(file) != content for file, content in known):
        top, own = Path(root), ("info/exclude", "config.worktree", "HEAD")
        places = git(top, "rev-parse", *(word for name in own for word in ("--git-path", name)))
        files = [*usual, *os.fsdecode(places).splitlines()]
        files += names_in(git(top, "config", "-z", "--path", "core.excludesFile"))
        origins = names_in(git(top, "config", "-z", "--list", "--name-only", "--show-origin"))
        files += (origin[5:] for origin in origins[::2] if origin.startswith("file:"))
        paths = dict.fromkeys(os.path.join(root, file) for file in files)
        known = _settings[root, usual] = tuple((path, _content(path)) for path in paths)
    return known


def _content(file: str) -> bytes | None:
    try:
        mode = os.stat(file).st_mode
    except OSError:
        return None
    if stat.S_ISFIFO(mode):
        raise OSError(f"{file} is a pipe, on which git would wait")
    if not stat.S_ISREG(mode):
        return None
    with open(file, "rb", buffering=0) as opened:
        return opened.read()
