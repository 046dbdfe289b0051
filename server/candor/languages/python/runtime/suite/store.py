"""Keep each project's map of tests on disk. Of all who need it at once, one builds it."""

import json
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.suite.pytest_process import PytestProcess
from candor.languages.python.runtime.suite.results import Case
from candor.languages.python.runtime.suite.snapshot import Snapshot, digest_of
from candor.languages.python.runtime.suite.suite_map import SuiteMap, updated

_MOST_KEPT = 100
# The latest that this process has read or built, by its file.
_known: dict[Path, SuiteMap] = {}
_editors: dict[Path, Future[SuiteMap]] = {}


class MapStore:
    def __init__(self, snapshot: Snapshot, interpreter: Interpreter) -> None:
        self._snapshot = snapshot
        sites = (s for path in interpreter.readable for s in (path, *path.glob("python3*/site-*")))
        # Installing or removing a package changes the time of its folder.
        installed = sorted(str((site, site.stat().st_mtime_ns)) for site in sites if site.exists())
        key = snapshot.root, interpreter.executable, interpreter.environment, installed, _version()
        name = digest_of(repr(key)) + f"-{snapshot.version}" * bool(snapshot.version)
        self._file = user_cache_path("candor") / "suites" / f"{name}.json"

    def latest(self) -> SuiteMap | None:
        """It may be of an earlier content."""
        if not self._is_current(_known.get(self._file)):
            with suppress(OSError, ValueError, TypeError, LookupError):
                _known[self._file] = _decoded(self._file.read_bytes())
        return _known.get(self._file)

    def _is_current(self, found: SuiteMap | None) -> bool:
        return found is not None and found.files == self._snapshot.digests

    def in_background(
        self, pytest: PytestProcess, monitor: ProgressMonitor, is_kept: bool
    ) -> Future[SuiteMap]:
        """A build that `is_kept` outlives its request, and a project has one at a time."""
        future = Future[SuiteMap]()
        if (known := _known.get(self._file)) and self._is_current(known):
            future.set_result(known)
            return future
        waits_for = _editors.get(self._file) if is_kept else None
        if is_kept:
            _editors[self._file] = future

        def build() -> None:
            try:
                if waits_for:
                    waits_for.exception()
                # Only the newest content is worth a run.
                is_wanted = not is_kept or _editors[self._file] is future
                with closing(pytest):
                    if not is_wanted:
                        monitor.cancel()
                    future.set_result(self.current(pytest, monitor))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=build, daemon=True).start()
        return future

    def current(self, pytest: PytestProcess, monitor: ProgressMonitor) -> SuiteMap:
        if (found := self.latest()) and self._is_current(found):
            return found
        with self._locked(monitor):
            if not ((found := self.latest()) and self._is_current(found)):
                found = _known[self._file] = updated(found, self._snapshot, pytest)
                with suppress(OSError):
                    self._save(found)
        return found

    @contextmanager
    def _locked(self, monitor: ProgressMonitor) -> Iterator[None]:
        """Where the cache cannot be written, each process builds a map of its own."""
        lock = FileLock(self._file.with_suffix(".lock"))
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            while not lock.is_locked:
                monitor.check()
                with suppress(Timeout):
                    lock.acquire(timeout=POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    def _save(self, found: SuiteMap) -> None:
        fields = {"tests": {test: list(map(vars, cases)) for test, cases in found.tests.items()}}
        others = {name: getattr(found, name) for name in ("trouble", "files", "functions")}
        sets = {"early": sorted(found.early), "loaded": sorted(found.loaded)}
        draft = self._file.with_suffix(".new")
        draft.write_text(json.dumps(fields | others | sets))
        draft.replace(self._file)
        kept = sorted(self._file.parent.glob("*.json"), key=os.path.getmtime)
        for file in kept[:-_MOST_KEPT]:
            file.unlink()
            file.with_suffix(".lock").unlink(missing_ok=True)


def _decoded(data: bytes) -> SuiteMap:
    fields = json.loads(data)
    tests = {test: [Case(**case) for case in cases] for test, cases in fields["tests"].items()}
    sets = {name: set(fields[name]) for name in ("early", "loaded")}
    return SuiteMap(**fields | sets | {"tests": tests})


@cache
def _version() -> str:
    """Of the code that makes a map."""
    here = Path(__file__).parent
    files = sorted([*here.glob("*.py"), *here.with_name("guest").glob("*.py")])
    return digest_of(b"".join(file.read_bytes() for file in files))
