"""The project's files. Each is read again only when it has changed."""

from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from stat import S_ISREG

from candor.core.text import LARGEST_FILE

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
        is_readable = S_ISREG(status.st_mode) and status.st_size < LARGEST_FILE
        return _decoded(path, status.st_mtime_ns) if is_readable else None
    except OSError, SyntaxError, ValueError, LookupError:
        return None


@lru_cache(maxsize=8192)
def _decoded(path: Path, _changed: int) -> str:
    return decode_source(path.read_bytes())
