"""What a call does besides returning: to its arguments, and to files in its scratch folder."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator
from typing import Any

from .values import encode

_MOST_FILES = 20
_MOST_FILE_BYTES = 100_000
_MOST_MADE, _LARGEST_MADE = 50, 1_000_000
_ABSENT = ["opaque", "absent", []]


def _fields(encoded: Any) -> dict[str, Any] | None:
    is_object = isinstance(encoded, list) and encoded[0] == "object"
    return dict(pair[2] for pair in encoded[2]) if is_object else None


def _differences(place: str, before: Any, after: Any) -> Iterator[list[Any]]:
    """Field by field, so that an object's timestamp or random id is not taken for an effect."""
    # NaN differs from itself, but its spelling does not.
    if after == before or repr(after) == repr(before):
        return
    old, new = _fields(before), _fields(after)
    if old is None or new is None or before[1] != after[1]:
        yield [place, after, before]
        return
    for name in sorted({*old, *new}):
        yield from _differences(f"{place}.{name}", old.get(name, _ABSENT), new.get(name, _ABSENT))


def _contents(top: str) -> Iterator[tuple[str, bytes | None]]:
    """Without the caches that libraries hide in a home folder."""
    for name in sorted(os.listdir(top)):
        path = os.path.join(top, name)
        with contextlib.suppress(OSError):
            if os.path.isdir(path) and name[0] != ".":
                yield path, None
                yield from _contents(path)
            elif os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_MADE:
                with open(path, "rb") as file:
                    yield path, file.read()


class Effects:
    """`begin` comes before each probe, and `enter` when it reaches the function."""

    def __init__(self) -> None:
        self._scratch, self._start = os.environ["TMPDIR"], os.getcwd()
        # What the module made as it loaded, such as a database. None stands for a folder.
        self._made = dict(itertools.islice(_contents(self._scratch), _MOST_MADE))
        self._has_begun = False
        self._watches_files = False
        self._arguments: dict[str, tuple[object, Any]] = {}
        self._files: dict[str, Any] = {}

    def begin(self, is_alone: bool) -> None:
        """A probe that stands alone gets the folder as the module left it."""
        self._arguments, self._files = {}, {}
        self._watches_files = is_alone
        if is_alone or (self._made and not self._has_begun):
            self._restore()
            os.chdir(self._start)
        self._has_begun = True

    def _restore(self) -> None:
        """Files are written in place, so that a connection to one stays valid."""
        for folder in (self._scratch, *(path for path, data in self._made.items() if data is None)):
            with contextlib.suppress(OSError):
                os.makedirs(folder, exist_ok=True)
                for path in {os.path.join(folder, n) for n in os.listdir(folder)} - set(self._made):
                    with contextlib.suppress(OSError):
                        (shutil.rmtree if os.path.isdir(path) else os.unlink)(path)
        for path, data in self._made.items():
            if data is not None:
                with contextlib.suppress(OSError), open(path, "wb") as file:
                    file.write(data)

    def enter(self, arguments: dict[str, object]) -> None:
        self._files = self._read_files()
        for name, value in arguments.items():
            if not isinstance(value, (int, float, str, type)):
                with contextlib.suppress(Exception):
                    self._arguments[name] = value, encode(value, consume=False)

    def changes(self) -> list[list[Any]]:
        """Each is an expression, with its value after the call and before."""
        pairs = [
            (name, before, encode(argument, consume=False))
            for name, (argument, before) in self._arguments.items()
        ]
        files = self._read_files()
        pairs += [
            (place, self._files.get(place, _ABSENT), files.get(place, _ABSENT))
            for place in sorted({*self._files, *files})
        ]
        return [change for pair in pairs for change in _differences(*pair)]

    def _read_files(self) -> dict[str, Any]:
        if not self._watches_files or not os.listdir(self._scratch):
            return {}
        found = {}
        walk = os.walk(self._scratch)
        paths = (os.path.join(top, name) for top, dirs, files in walk for name in files + dirs)
        for path in itertools.islice(paths, _MOST_FILES):
            name = os.path.relpath(path, self._scratch)
            if os.path.isdir(path):
                found[f"os.path.isdir({name!r})"] = True
                continue
            with contextlib.suppress(OSError), open(path, errors="backslashreplace") as file:
                found[f"open({name!r}).read()"] = encode(file.read(_MOST_FILE_BYTES))
        return found
