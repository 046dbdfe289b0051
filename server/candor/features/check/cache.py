"""Findings on disk, each under a digest of all that it rests on."""

import hashlib
import json
import logging
import os
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

import candor
from candor.core.finding import Finding

_MOST_FILES, _MOST_IN_A_FILE = 5000, 2000


class FindingCache:
    """One file for each source file. What cannot be read or written is merely worked out again."""

    def __init__(self) -> None:
        self._folder = user_cache_path("candor") / "findings"
        self._files: dict[Path, dict[str, dict[str, object]]] = {}

    def get(self, source: Path, grounds: object) -> Finding | None:
        with suppress(LookupError, TypeError):
            return Finding(**self._entries(source)[_key(grounds)])  # type: ignore[arg-type]
        return None

    def put(self, source: Path, grounds: object, finding: Finding) -> None:
        entries = self._entries(source)
        entries[_key(grounds)] = asdict(replace(finding, question=None))
        draft = self._place(source).with_suffix(f".{os.getpid()}")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(json.dumps(dict(list(entries.items())[-_MOST_IN_A_FILE:])))
            draft.replace(self._place(source))
        except OSError as error:
            _warn(error.strerror)

    def trim(self) -> None:
        with suppress(OSError):
            if len(files := list(self._folder.iterdir())) > _MOST_FILES:
                for file in sorted(files, key=os.path.getmtime)[: -_MOST_FILES * 9 // 10]:
                    file.unlink()

    def _entries(self, source: Path) -> dict[str, dict[str, object]]:
        if source not in self._files:
            self._files[source] = {}
            with suppress(OSError, ValueError, TypeError, RecursionError):
                self._files[source] = dict(json.loads(self._place(source).read_bytes()))
        return self._files[source]

    def _place(self, source: Path) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(source)).hexdigest()[:32]}.json"


def _key(grounds: object) -> str:
    return hashlib.sha256(ascii((_own_digest(), grounds)).encode()).hexdigest()[:32]


@cache
def _own_digest() -> str:
    """The version's number stays the same from one commit to the next."""
    files = sorted(Path(candor.__file__).parent.rglob("*"))
    code = (file.read_bytes() for file in files if file.suffix in (".py", ".mjs", ".json"))
    return hashlib.sha256(b"".join(code)).hexdigest()


@cache
def _warn(why: str) -> None:
    logging.getLogger(__name__).warning("Cannot keep results for the next run: %s.", why)
