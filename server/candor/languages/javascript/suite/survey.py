"""Which tests run which functions, and how they end, for the project as it stands.

It is kept on disk, and a test file runs again only when something that it rests on has changed.
"""

import hashlib
import os
import re
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from candor import __version__
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.languages.javascript.suite.command import TEST_FILE
from candor.languages.javascript.suite.records import FileResult
from candor.languages.javascript.suite.running import Run, Suite
from candor.languages.javascript.workspace.layout import read_source
from candor.languages.javascript.workspace.resolver import DIALECTS
from candor.sandbox.confinement import Confinement

PATIENCE_SECONDS = 30
# A hang may have been the machine's fault, and a missing runner may have been installed since.
_RETRY_SECONDS = 600
_EDITORS_PATIENCE = 5
_MOST_KEPT = 100
_TIMED_OUT = re.compile(r"[Tt]est timed out (?:in|after) \d|Exceeded timeout of \d")


@dataclass
class Survey:
    files: dict[str, FileResult] = field(default_factory=dict)
    trouble: str = ""
    # Time ran out, so it lacks some test files.
    is_late: bool = False
    # The project's files as they were, and those of them that every test rests on.
    digests: dict[str, str] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    surroundings: str = ""
    made: float = 0

    def all_but(self, wanted: Collection[str]) -> set[str]:
        """The test files that a run of the `wanted` ones can do without."""
        tests = {*self.files, *filter(TEST_FILE.fullmatch, self.digests)}
        loaded = (self.files[name].loaded for name in wanted if name in self.files)
        return tests.difference(wanted, *loaded)


_FORM = TypeAdapter(Survey)
# The run that the editor has left going for each project.
_running: dict[Path, threading.Thread] = {}


class Surveyor:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        name = _digest(f"{suite.command.folder}{suite.workspace.source.version}".encode())
        self._file = platformdirs.user_cache_path("candor") / "npm-tests" / f"{name}.json"

    def known(self) -> Survey | None:
        """If one is up to date. Nothing is run."""
        kept = self._kept()
        is_whole = not kept.trouble and all(result.is_finished for result in kept.files.values())
        is_current = (kept.digests, kept.surroundings) == (self._digests, self._surroundings)
        return kept if is_current and (is_whole or not _is_old(kept)) else None

    def survey(self, confinement: Confinement, monitor: ProgressMonitor) -> Survey:
        if confinement == "none":
            return Survey(trouble="the portable sandbox cannot confine Node.js")
        self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        while not (found := self.known()):
            monitor.check()
            with suppress(Timeout), FileLock(self._file.with_suffix(".lock"), POLL_SECONDS):
                if found := self.known():
                    break
                found = self._updated(self._kept(), confinement, monitor)
                (new := self._file.with_suffix(".new")).write_bytes(_FORM.dump_json(found))
                new.replace(self._file)
                _trim(self._file.parent)
                break
        return found

    def survey_soon(self, confinement: Confinement, monitor: ProgressMonitor) -> Survey:
        """If the suite takes longer than an editor may wait, it goes on, and this one is late."""
        if confinement == "none" or self.known():
            return self.survey(confinement, monitor)
        monitor.report(f"running your tests with {self._suite.command.runner}")
        if not ((thread := _running.get(self._file)) and thread.is_alive()):
            work = partial(self.survey, confinement, ProgressMonitor())
            thread = _running[self._file] = threading.Thread(target=work, daemon=True)
            thread.start()
        deadline = time.monotonic() + _EDITORS_PATIENCE
        while thread.is_alive() and time.monotonic() < deadline:
            monitor.sleep(POLL_SECONDS)
        why = "it is still running, so tests were chosen by name"
        return self.known() or Survey(trouble=why, is_late=True, digests=self._digests)

    def _updated(self, kept: Survey, confinement: Confinement, monitor: ProgressMonitor) -> Survey:
        now = self._digests
        changed = {name for name, _ in now.items() ^ kept.digests.items()}
        # Any test may read a file that is not a module.
        is_general = any(n in kept.shared or Path(n).suffix not in DIALECTS for n in changed)
        if is_general or kept.surroundings != self._surroundings:
            kept = Survey()
        valid = {
            name: result
            for name, result in kept.files.items()
            if changed.isdisjoint([name, *result.loaded])
            # What stopped it from loading may be in a file that it never reached.
            and not (result.failure and (result.is_finished or _is_old(kept)))
        }
        new = Survey(valid, "", False, now, kept.shared, self._surroundings, time.time())
        is_due = now.keys() - kept.digests.keys() or kept.trouble or len(valid) < len(kept.files)
        if is_due:
            monitor.report(f"running your tests with {self._suite.command.runner}")
            imported = (r.loaded - {name} for name, r in kept.files.items() if name not in valid)
            left_out = set(valid).difference(*imported)
            run = self._suite.run(confinement, monitor, left_out, lambda _: True, PATIENCE_SECONDS)
            new = replace(new, files=valid | run.files, trouble=run.trouble, is_late=run.is_late)
            new.shared = kept.shared | run.shared
            for test in (test for result in run.files.values() for test in result.tests):
                if _TIMED_OUT.search(test.failure):
                    test.hindrance = test.hindrance or "it does not finish in time"
            if failed := [name for name, result in run.files.items() if result.has_failed]:
                others = new.all_but(failed)
                plain = self._suite.run(
                    confinement, monitor, others, lambda _: False, PATIENCE_SECONDS
                )
                _excuse(run, plain)
        return new

    def _kept(self) -> Survey:
        try:
            return _read(self._file, self._file.stat().st_mtime_ns)
        except OSError, ValueError:
            return Survey()

    @cached_property
    def _digests(self) -> dict[str, str]:
        source, found = self._suite.workspace.source, {}
        for name, path in self._suite.files.items():
            is_open = path == source.path or path in source.unsaved
            if is_open and (text := self._suite.workspace.text(path) or "") != read_source(path):
                found[name] = _digest(text.encode(errors="replace"))
            elif path.suffix != ".md":
                with suppress(OSError):
                    found[name] = _digest_of(path, path.stat().st_ctime_ns)
        return found

    @cached_property
    def _surroundings(self) -> str:
        folders = self._suite.workspace.package_folders
        # A package manager notes each install in a file there.
        notes = (path for f in folders for path in sorted(f.glob(".*")) if path.is_file())
        times = [path.stat().st_mtime_ns for path in notes]
        parts = __version__, self._suite.command, self._suite.workspace.installed, times
        return _digest(repr(parts).encode())


def _excuse(run: Run, plain: Run) -> None:
    """A failure counts only if it happens again while no function is watched."""
    for name in run.files.keys() & plain.files.keys():
        first, second = run.files[name], plain.files[name]
        passed = {test.name for test in second.tests if not test.failure}
        doubt = "it fails only at times, or only while it is watched"
        for test in first.tests:
            if test.failure and test.name in passed:
                test.hindrance = doubt
        if first.failure and not second.failure:
            first.hindrance = doubt


def _trim(folder: Path) -> None:
    with suppress(OSError):
        for file in sorted(folder.glob("*.json"), key=os.path.getmtime)[:-_MOST_KEPT]:
            file.unlink()
            file.with_suffix(".lock").unlink(missing_ok=True)


def _is_old(survey: Survey) -> bool:
    return time.time() > survey.made + _RETRY_SECONDS


@lru_cache(maxsize=4)
def _read(file: Path, _changed: int) -> Survey:
    return _FORM.validate_json(file.read_bytes())


@lru_cache(maxsize=32768)
def _digest_of(path: Path, _changed: int) -> str:
    return _digest(path.read_bytes())


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()
