"""The project's files. Each is read again only when it has changed."""

from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from candor.languages.python.outline import LARGEST_FILE

_ROOT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def project_root(path: Path) -> Path | None:
    marked = (f for f in path.parents if any((f / mark).exists() for mark in _ROOT_MARKS))
    return next(marked, None)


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
