"""Findings that a project has accepted for now, so that only new ones fail it."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.project.files import read_bytes


@dataclass(frozen=True, order=True)
class _Entry:
    """Without a line or a reason, which change while the fault stays."""

    file: str
    function: str
    verdict: str
    # What refutes it. A suspect's input depends on the samples.
    input: str


class Baseline:
    def __init__(self, path: Path, may_be_new: bool = False) -> None:
        self._path, self._entries = path, set[_Entry]()
        if not (may_be_new and not os.path.lexists(path)):
            try:
                rows = json.loads(read_bytes(path))["findings"]
                self._entries = {_Entry(**{k: str(v) for k, v in row.items()}) for row in rows}
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise InputError(
                    f"{path} is not a baseline. Name another file, or delete it and write it "
                    "anew with --update-baseline."
                ) from error

    def holds(self, file: Path, finding: Finding) -> bool:
        return self._entry(file, finding) in self._entries

    def update(self, checked: Iterable[tuple[Path, Finding]]) -> None:
        """What was not judged this time keeps its entry, for as long as its file exists."""
        new = [(self._entry(file, finding), finding) for file, finding in checked]
        judged = {(e.file, e.function) for e, finding in new if finding.cause != "not-run"}
        self._entries = {entry for entry, finding in new if finding.is_fault} | {
            old
            for old in self._entries
            if (old.file, old.function) not in judged
            and os.path.exists(self._path.parent / old.file)
        }
        rows = list(map(asdict, sorted(self._entries)))
        try:
            self._path.write_text(json.dumps({"findings": rows}, indent=1) + "\n", newline="\n")
        except OSError as error:
            raise InputError(f"Cannot write {self._path}: {error.strerror}.") from error

    def _entry(self, file: Path, finding: Finding) -> _Entry:
        name = Path(os.path.relpath(file.resolve(), self._path.parent.resolve())).as_posix()
        shown = finding.input if finding.verdict == "refuted" else None
        return _Entry(name, finding.function, finding.verdict, shown or "")
