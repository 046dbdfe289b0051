"""Which tests reach which functions, and how to bring that up to date when files change."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from candor.languages.python.runtime.guest.node_ids import WHOLE_SUITE, is_within
from candor.languages.python.runtime.suite.blame import Blame, blame
from candor.languages.python.runtime.suite.functions import (
    REST,
    changed_between,
    file_of,
    functions_in,
)
from candor.languages.python.runtime.suite.pytest_process import (
    TEST_CPU_SECONDS,
    TOO_LONG,
    PytestProcess,
)
from candor.languages.python.runtime.suite.results import Results
from candor.languages.python.runtime.suite.snapshot import Snapshot
from candor.project.git import GitError, repository_of
from candor.project.revision import Revision

# Before the changes in the working tree, and before the last commit or merge.
_REVISIONS = ("HEAD", "HEAD~1")
_MOST_SLOW_TESTS = 4
_UNSTEADY = "it fails in one run, and not in the next"


@dataclass
class SuiteMap(Results):
    # The digest of each file, and of each function in the files of which one ran.
    files: dict[str, str] = field(default_factory=dict)
    functions: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def _reaching(self) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = {}
        for test, case in self.cases():
            for key in (*case.ran, *case.raised_in, *case.changed):
                found.setdefault(key, {})[test] = None
        return found

    def executing(self, key: str) -> list[str]:
        return list(self._reaching.get(key, ()))

    def applying_to(self, key: str) -> list[str]:
        return list(self.tests) if key in self.early else self.executing(key)

    @cached_property
    def blame(self) -> dict[str, Blame]:
        """For each test whose failure some function has to answer for."""
        return blame(self)


def updated(old: SuiteMap | None, snapshot: Snapshot, pytest: PytestProcess) -> SuiteMap:
    """Runs the tests that a change may have touched."""
    stale = _stale_tests(old, snapshot) if old else None
    chosen = snapshot.suite if stale is None else stale
    run = pytest.run(snapshot, _timed(chosen), most_slow=_MOST_SLOW_TESTS) if chosen else Results()
    _confirm(run, snapshot, pytest)
    _look_back(run, snapshot, pytest)
    # A test may rely on one in another file, and only a run of them all can tell.
    if old and stale and any(old.passes(t) and not b.passes_at for t, b in blame(run).items()):
        return updated(None, snapshot, pytest)
    new = SuiteMap(run.tests, run.early, run.loaded, run.trouble, snapshot.digests)
    if old and stale is not None:
        parts = [part for part in stale if "::" not in part]
        kept = {t: c for t, c in old.tests.items() if not any(is_within(t, p) for p in parts)}
        new.tests = {test: cases for test, cases in kept.items() if test not in stale} | run.tests
        new.early, new.loaded = old.early | run.early, old.loaded | run.loaded
        new.trouble = run.trouble or old.trouble
    keys = new.early.union(*(case.ran for _, case in new.cases()))
    for file in set(map(file_of, keys)):
        is_same = old and file in old.functions and old.files[file] == new.files[file]
        new.functions[file] = old.functions[file] if old and is_same else _digests(file, snapshot)
    return new


def _digests(file: str, snapshot: Snapshot) -> dict[str, str]:
    return functions_in(file, snapshot.text_of(file)).digests


def _timed(tests: Iterable[str]) -> dict[str, float]:
    return dict.fromkeys(sorted(tests), TEST_CPU_SECONDS)


def _stale_tests(old: SuiteMap, snapshot: Snapshot) -> set[str] | None:
    """None for all. Which tests reach a function does not depend on its own body."""
    if old.trouble not in ("", TOO_LONG) or WHOLE_SUITE in old.tests:
        return None
    # These may have stopped at a file that never ran, or on what another test left behind.
    stale = {test for test, case in old.cases() if not case.item or case.has_failed}
    for file in changed_between(old.files, snapshot.digests):
        if file in snapshot.test_names and not _is_imported(file, snapshot):
            stale.add(file)
        elif file not in old.files or file not in snapshot.paths or not file.endswith(".py"):
            return None
        elif file in old.functions:
            changed = changed_between(old.functions[file], _digests(file, snapshot))
            if REST in changed or changed & old.early:
                return None
            stale.update(test for key in changed for test in old.executing(key))
        elif file in old.loaded:
            return None
    return {test for test in stale if "::" not in test or file_of(test) not in stale}


def _is_imported(file: str, snapshot: Snapshot) -> bool:
    mention = re.compile(rf"(?m)^\s*(?:from|import)\b.*\b{re.escape(Path(file).stem)}\b")
    return any(mention.search(snapshot.text_of(n)) for n in snapshot.test_names & {*snapshot.paths})


def _confirm(run: Results, snapshot: Snapshot, pytest: PytestProcess) -> None:
    """A failure counts only if it happens again, with nothing observing."""
    failed = {t for t, c in run.cases() if c.kind == "raised" and not (c.unrelated or c.stubs)}
    if failed:
        again = pytest.run(snapshot, _timed(failed), is_observed=False, with_earlier=True)
        for case in (case for test in filter(again.passes, failed) for case in run.tests[test]):
            if case.has_failed:
                case.kind, case.message = "blocked", _UNSTEADY


def _look_back(run: Results, snapshot: Snapshot, pytest: PytestProcess) -> None:
    """A test that passes with the functions of a revision has judged those that differ now."""
    for name in _REVISIONS:
        failures = [
            (test, case, {*case.ran, *case.raised_in} | run.early)
            for test, case in run.cases()
            if case.has_failed and case.message != _UNSTEADY and not (case.passes_at or case.stubs)
        ]
        files = {file_of(key) for *_, executed in failures for key in executed}
        texts = _texts_at(name, files, snapshot)
        changed = {
            key
            for file, text in texts.items()
            for key in changed_between(functions_in(file, text).digests, _digests(file, snapshot))
        }
        if not any(executed & changed for *_, executed in failures):
            continue
        earlier = snapshot.with_texts({snapshot.paths[f]: text for f, text in texts.items()})
        then = pytest.run(earlier, _timed({test for test, *_ in failures}), is_observed=False)
        mended = [(case, executed & changed) for t, case, executed in failures if then.passes(t)]
        # A test that fails halfway may leave a state on which others fail.
        if culprits := {key for _, keys in mended for key in keys}:
            for case, keys in mended:
                case.passes_at, case.changed = name, sorted(keys or culprits)


def _texts_at(name: str, files: set[str], snapshot: Snapshot) -> dict[str, str]:
    """Of those that were there, and differed."""
    texts = {}
    if files and (repository := repository_of(snapshot.root)):
        with suppress(GitError, SyntaxError, ValueError):
            revision = Revision(repository, name)
            for file, path in ((file, snapshot.paths[file]) for file in files):
                if path in revision.blobs and (
                    path in snapshot.texts or not revision.is_same(path)
                ):
                    texts[file] = decode_source(revision.read(path))
    return texts
