"""Which of a project's test files hold a word."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import Source
from candor.core.text import words_in
from candor.project.layout import read_source

MOST_FOLDERS = 50_000
# Those that pytest passes over by default, and installed packages.
_SKIPPED = re.compile(r"\..*|.*\.egg|build|dist|node_modules|venv|site-packages|__pycache__")


def tests_mentioning(
    word: str | None, root: Path, source: Source, patterns: tuple[str, ...]
) -> list[Path]:
    """All, for no `word`. While `root` is watched and unchanged, the disk is not looked at."""
    index = _index_of(root, patterns)
    is_watched = any(map(root.is_relative_to, source.watched))
    if not is_watched or index.revision != source.revision:
        index.refresh()
        index.revision = source.revision if is_watched else None
    unsaved = (
        p for p in source.unsaved if is_test_file(str(p), patterns) and p.is_relative_to(root)
    )
    return sorted({*map(Path, index.files.get(word, ()) if word else index.known), *unsaved})


def test_files_in(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(Path(file) for file, _ in _test_files(folder, patterns))


def is_test_file(path: str, patterns: tuple[str, ...]) -> bool:
    name = os.path.basename(path)
    return any(fnmatch(path, f"*/{p}") if "/" in p else fnmatch(name, p) for p in patterns)


class _Index:
    def __init__(self, root: Path, patterns: tuple[str, ...]) -> None:
        self._root, self._patterns = root, patterns
        self.known: dict[str, tuple[int, set[str]]] = {}
        self.files: dict[str, set[str]] = defaultdict(set)
        self.revision: int | None = None

    def refresh(self) -> None:
        now = dict(_test_files(self._root, self._patterns))
        for file in [f for f, (changed, _) in self.known.items() if now.get(f) != changed]:
            for word in self.known.pop(file)[1]:
                self.files[word].remove(file)
        for file in now.keys() - self.known.keys():
            self.known[file] = now[file], (words := words_in(read_source(Path(file)) or ""))
            for word in words:
                self.files[word].add(file)


_index_of = lru_cache(maxsize=8)(_Index)


def _test_files(root: Path, patterns: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Each test file, with the time of its last change."""
    pending = [str(root)]
    for _ in range(MOST_FOLDERS + 1):
        if not pending:
            return
        folder = pending.pop()
        try:
            folders, files = _listing(folder, os.stat(folder).st_mtime_ns, patterns)
            pending += folders
            yield from ((file, os.stat(file).st_mtime_ns) for file in files)
        except OSError:
            continue
    raise InputError(
        f"{root} has more than {MOST_FOLDERS:,} folders, too many to search for tests. Put a "
        "pyproject.toml in the folder of your own project."
    )


@lru_cache(maxsize=MOST_FOLDERS)
def _listing(folder: str, _changed: int, patterns: tuple[str, ...]) -> tuple[list[str], list[str]]:
    entries = list(os.scandir(folder))
    if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return [], []
    folders = [e for e in entries if e.is_dir(follow_symlinks=False)]
    return (
        [entry.path for entry in folders if not _SKIPPED.fullmatch(entry.name)],
        [entry.path for entry in entries if is_test_file(entry.path, patterns) and entry.is_file()],
    )
