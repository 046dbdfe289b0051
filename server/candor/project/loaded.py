"""The project's files that were read for the sandbox, whoever asked for them.

A candidate or a test can import a file that the function's own does not, and from then on any
run may show its values.
"""

from collections.abc import Mapping
from pathlib import Path

_loaded: dict[Path | None, dict[Path, str]] = {}


def note_loaded(place: Path | None, texts: Mapping[Path, str]) -> None:
    """For runs of the file at `place`, or of any file under it."""
    _loaded.setdefault(place, {}).update(texts)


def loaded_with(path: Path | None) -> dict[Path, str]:
    found: dict[Path, str] = {}
    for place in (path, *(path.parents if path else ())):
        found |= _loaded.get(place, {})
    return found
