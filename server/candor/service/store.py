"""Results and notes, copied to a private folder so that they outlive a restart of the server."""

import hashlib
import logging
import pickle
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from candor import __version__
from candor.service.results import Note, Place, Result


class Store[Item: (Result, Note)]:
    def __init__(self, folder: Path | None, kind: str) -> None:
        """The front end owns the `folder`, and deletes it when it closes."""
        self._folder, self._suffix = folder, f"-{__version__}.{kind}"
        self._saved: dict[Place, dict[str, object]] = {}

    def load(self) -> dict[Place, Item]:
        items: dict[Place, Item] = {}
        files = self._folder.glob(f"*{self._suffix}") if self._folder else ()
        for file in sorted(files, key=lambda file: file.stat().st_mtime_ns):
            # The server may have been killed while it wrote.
            with suppress(Exception):
                place, item = pickle.loads(file.read_bytes())
                items[place], self._saved[place] = item, dict(vars(item))
        return items

    def update(self, items: Mapping[Place, Item]) -> None:
        if self._folder is None:
            return
        for place in self._saved.keys() | items.keys():
            name = hashlib.sha256(ascii(place).encode()).hexdigest()[:32]
            file, item = self._folder / f"{name}{self._suffix}", items.get(place)
            try:
                if item is None:
                    del self._saved[place]
                    file.unlink(missing_ok=True)
                elif vars(item) != self._saved.get(place):
                    self._saved[place] = dict(vars(item))
                    file.write_bytes(pickle.dumps((place, item)))
            except OSError as error:
                logging.getLogger(__name__).warning("A restart would lose a result: %s", error)
