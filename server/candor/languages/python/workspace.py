"""The project's files. A folder is listed, and a file read, again only when it has changed."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from candor.core.errors import InputError
from candor.languages.python.outline import LARGEST_FILE

MOST_FOLDERS = 50_000
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
# Those that pytest passes over by default, and installed packages.
_SKIPPED = re.compile(r"\..*|.*\.egg|build|dist|node_modules|venv|site-packages|__pycache__")


def find_test_files(root: Path) -> Iterator[Path]:
    pending = [str(root)]
    for _ in range(MOST_FOLDERS):
        if not pending:
            return
        folder = pending.pop()
        try:
            folders, files = _listing(folder, os.stat(folder).st_mtime_ns)
        except OSError:
            continue
        pending += folders
        yield from files
    raise InputError(
        f"{root} has more than {MOST_FOLDERS:,} folders, too many to search for tests. Put a "
        "pyproject.toml in the folder of your own project."
    )


@lru_cache(maxsize=MOST_FOLDERS)
def _listing(folder: str, _changed: int) -> tuple[list[str], list[Path]]:
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return [], []
    folders = [e for e in entries if e.is_dir(follow_symlinks=False)]
    return (
        [entry.path for entry in folders if not _SKIPPED.fullmatch(entry.name)],
        [Path(entry.path) for entry in entries if _TEST_FILE.fullmatch(entry.name)],
    )


def read_source(path: Path) -> str | None:
    """None unless it is a file that Python could read."""
    try:
        status = path.stat()
        return _decoded(path, status.st_mtime_ns) if status.st_size < LARGEST_FILE else None
    except (OSError, SyntaxError, ValueError):
        return None


@lru_cache(maxsize=8192)
def _decoded(path: Path, _changed: int) -> str:
    return decode_source(path.read_bytes())
