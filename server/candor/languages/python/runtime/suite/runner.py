"""Choose the tests that apply to one function, and run them with each candidate saved in a copy."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property

from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.table import Outcome
from candor.core.target import Candidate
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.suite import replays
from candor.languages.python.runtime.suite.functions import key_of, name_of
from candor.languages.python.runtime.suite.pytest_process import (
    TEST_CPU_SECONDS,
    PytestProcess,
    Run,
)
from candor.languages.python.runtime.suite.results import Case, Results, merged
from candor.languages.python.runtime.suite.snapshot import Snapshot, take_snapshot
from candor.languages.python.runtime.suite.store import MapStore
from candor.languages.python.runtime.suite.suite_map import SuiteMap
from candor.languages.python.runtime.suite.wording import blamed_elsewhere, grounds_of
from candor.languages.python.syntax.modules import Modules
from candor.languages.sessions import SUITE, CallInTest
from candor.sandbox.confinement import Confinement

# A candidate may take this many times as long as one that passed.
_SLOWER = 5
# Every candidate gets this much of the tests, and only one that is to be suggested gets the rest.
_FIRST_TESTS, _FIRST_SECONDS = 60, 1.5
_EDITORS_PATIENCE = 3
_NOT_COLLECTED = Outcome("returned", reached=False)
_NOT_READY = "it is still running, so tests were chosen by name"


class SuiteRunner:
    def __init__(
        self,
        program: Program,
        interpreter: Interpreter,
        confinement: Confinement,
        monitor: ProgressMonitor,
    ) -> None:
        source, target = program.source, program.definition.target
        assert source.path
        self._program, self._editables, self._monitor = program, interpreter.editables, monitor
        self._snapshot = take_snapshot(program.tests, source, self._editables)
        self._file = self._snapshot.name_of(source.path)
        self._key = key_of(self._file, target)
        self._named = [example.probe.source for example in program.tests.examples]
        self._pytest = PytestProcess(confinement, interpreter, monitor)
        self._store, self._mapping = MapStore(self._snapshot, interpreter), ProgressMonitor()
        self._mapper = PytestProcess(confinement, interpreter, self._mapping)
        self._future: Future[SuiteMap] | None = None
        # A run over many functions has made the map already, or may never need it.
        if source.in_editor or not source.watched:
            self._begun()
        self._patience = time.monotonic() + _EDITORS_PATIENCE if source.in_editor else float("inf")
        # The processor time of each test that some candidate has passed.
        self._passed: dict[str, float] = {}
        self._runs: dict[Candidate, Run] = {}
        self._replayed: dict[Candidate, dict[str, Outcome]] = {}

    def close(self) -> None:
        self._pytest.close()
        if self._future and not self._program.source.in_editor:
            self._mapping.cancel()
            self._future.exception()

    def _begun(self) -> Future[SuiteMap]:
        if self._future is None:
            is_kept = self._program.source.in_editor
            self._future = self._store.in_background(self._mapper, self._mapping, is_kept)
        return self._future

    def _map(self) -> SuiteMap | None:
        """None while the editor's is not ready."""
        if not (future := self._begun()).done():
            self._monitor.report("running your test suite")
        while not future.done() and time.monotonic() < self._patience:
            self._monitor.sleep(POLL_SECONDS)
        return future.result() if future.done() else None

    @cached_property
    def _written(self) -> Candidate | None:
        is_written = self._program.definition.target.state == "written"
        return self._program.bodies.as_written() if is_written else None

    @property
    def is_reached(self) -> bool:
        found = self._map()
        return bool(found.applying_to(self._key) if found else self.tests(None))

    def tests(self, body: Candidate | None) -> list[str]:
        """The most telling first. With a `body`, only those that it gets at once."""
        found = self._map()
        if found is None:
            old = self._store.latest() or SuiteMap()
            known = filter(old.passes, old.executing(self._key)[:_FIRST_TESTS])
            return [*dict.fromkeys([*self._named, *known]), SUITE.source]
        applying, executing = found.applying_to(self._key), set(found.executing(self._key))
        named = set(self._named)

        def rank(test: str) -> tuple[bool, bool, bool, float]:
            cases = found.tests[test]
            # A test that runs little else is about this function, and is quick.
            breadth = len(cases[0].ran) + 100 * sum(case.seconds for case in cases)
            return test not in executing, test not in named, found.passes(test), breadth

        applying.sort(key=rank)
        if body and body != self._written:
            seconds = 0.0
            for at, test in enumerate(applying[: _FIRST_TESTS + 1]):
                seconds += sum(case.seconds for case in found.tests[test])
                if at == _FIRST_TESTS or (at and seconds > _FIRST_SECONDS):
                    del applying[at:]
                    break
        # These fail on the way to the function, or the suite never came to them.
        others = [
            test
            for test in self._named
            if any(case.has_failed for case in found.of(test))
            or (found.trouble and not found.of(test))
        ]
        others = [test for test in others if test not in executing]
        return [*dict.fromkeys([*applying, *others]), *[SUITE.source] * bool(found.trouble)]

    def run(self, candidate: Candidate, tests: Sequence[str]) -> list[Outcome]:
        found = self._map()
        outcomes = {t: o for t in tests if (o := self._foregone(t, candidate, found))}
        if pending := [test for test in tests if test not in outcomes]:
            outcomes |= self._judged(candidate, pending, found)
        return [outcomes[test] for test in tests]

    def _foregone(self, test: str, body: Candidate, found: SuiteMap | None) -> Outcome | None:
        """What the suite's one run has settled."""
        if test == SUITE.source:
            why = found.trouble if found and found.trouble else _NOT_READY
            return Outcome("blocked", message=why, reached=False)
        if found is None:
            return None
        if not (cases := found.of(test)):
            has_started = any(case.item for _, case in found.cases())
            return None if has_started else Outcome("blocked", message=found.trouble, reached=False)
        if self._key not in found.early and not any(map(self._executes, cases)):
            return merged([case.outcome(reached=False) for case in cases])
        return self._as_written(test, cases, found) if body == self._written else None

    def _executes(self, case: Case) -> bool:
        return any(self._key in keys for keys in (case.ran, case.raised_in, case.changed))

    def _as_written(self, test: str, cases: list[Case], found: SuiteMap) -> Outcome:
        failed = [case for case in cases if case.has_failed and self._executes(case)]
        if not failed:
            return Outcome("returned", reached=any(case.kind == "returned" for case in cases))
        if not (blame := found.blame.get(test)):
            return merged([self._outcome(case, True, is_excused=True) for case in failed])
        if self._key not in blame.functions:
            return Outcome("raised", message=blamed_elsewhere(blame), unrelated=True)
        message = max(failed, key=lambda case: case.kind == "raised").message
        return Outcome("raised", message=message, echo=grounds_of(blame, self._key))

    def _outcome(self, case: Case, reached: bool, is_excused: bool = False) -> Outcome:
        outcome = case.outcome(reached)
        for stub in (key for key in case.stubs if key != self._key and case.has_failed):
            return replace(outcome, hindrance=f"it calls {name_of(stub)}, which is not written yet")
        return replace(outcome, unrelated=True) if is_excused else outcome

    def _judged(
        self, candidate: Candidate, tests: list[str], found: SuiteMap | None
    ) -> dict[str, Outcome]:
        """A failure counts only if it also happens while nothing observes the function."""
        snapshot, own = self._saved(candidate)
        run = self._pytest.run(snapshot, self._timed(tests), own=own)
        self._runs.setdefault(candidate, run)
        outcomes = {test: self._read(test, run, found) for test in tests}
        doubted = [
            test
            for test, o in outcomes.items()
            if o.kind == "raised" and o.reached and not o.hindrance and test not in self._passed
        ]
        for test in filter(run.passes, tests):
            seconds = max(case.seconds for case in run.of(test))
            self._passed[test] = max(self._passed.get(test, 0), seconds)
        if doubted:
            again = self._pytest.run(
                snapshot, self._timed(doubted), is_observed=False, with_earlier=True
            )
            for test in filter(again.passes, doubted):
                outcomes[test] = Outcome("returned", effects=outcomes[test].effects)
        return outcomes

    def _read(self, test: str, run: Run, found: SuiteMap | None) -> Outcome:
        before = found or Results()
        earlier = {case.item: case for case in before.of(test)}
        blame = found.blame.get(test) if found else None
        outcomes = []
        for case in run.of(test):
            # One that ended its process could not tell what it ran.
            reached = self._executes(case) or self._key in run.early or not case.seconds
            reached &= bool(case.item) or self._key in before.early or self._executes(case)
            was = earlier.get(case.item)
            if case.has_failed and before.passes(test):
                # It passes with the body in the file, whatever it is refused then too.
                is_old = was is not None and was.hindrance == case.hindrance
                case = replace(case, unrelated=False, hindrance="" if is_old else case.hindrance)
            is_others = blame is not None and self._key not in blame.functions
            is_excused = is_others and was is not None and was.message == case.message
            outcome = self._outcome(case, reached, is_excused and case.has_failed)
            if seen := run.seen.get(case.item):
                outcome = replace(outcome, effects=seen[0].effects, calls=seen[0].calls)
            outcomes.append(outcome)
        unrun = Outcome("blocked", message=run.trouble, reached=False)
        return merged(outcomes) if outcomes else unrun if run.trouble else _NOT_COLLECTED

    def _timed(self, tests: Sequence[str]) -> dict[str, float]:
        passed = self._passed
        return {t: 1 + _SLOWER * passed[t] if t in passed else TEST_CPU_SECONDS for t in tests}

    def _saved(self, candidate: Candidate) -> tuple[Snapshot, dict[str, object]]:
        """The project with that candidate in it, and where the function then is."""
        saved = self._program.saved(candidate)
        target = saved.definition.target
        modules = Modules(replace(saved.source, text=saved.mended_text), self._editables)
        needed = modules.newly_needed("").values()
        texts = {module.path: module.text for module in needed if module.path != module.folder}
        lines = [saved.outline.line_number(offset) for offset in target.span]
        own: dict[str, object] = {"file": self._file, "name": target.short_name, "lines": lines}
        return self._snapshot.with_texts(texts), own

    def _observed(self, body: Candidate) -> Run:
        """The suite's one run keeps no arguments, so the body in the file needs one of its own."""
        if body not in self._runs:
            found = self._map()
            tests = self.tests(Candidate(""))
            if found:
                executing = set(found.executing(self._key))
                tests = [test for test in tests if test in executing]
            self._runs[body] = Run()
            if tests := [test for test in tests if test != SUITE.source]:
                snapshot, own = self._saved(body)
                self._runs[body] = self._pytest.run(snapshot, self._timed(tests), own=own)
        return self._runs[body]

    def outcomes_seen(self, body: Candidate) -> list[Outcome]:
        run = self._observed(body)
        passed = (case.item for _, case in run.cases() if case.kind == "returned")
        return [run.seen[item][0] for item in passed if item in run.seen]

    def calls_in_tests(self, body: Candidate) -> list[CallInTest]:
        return replays.calls_in(self._observed(body), self._program.headers[0])

    def replay(
        self, candidate: Candidate, sources: Sequence[str], again: bool, traced: bool
    ) -> list[Outcome]:
        known = {} if again or traced else self._replayed.setdefault(candidate, {})
        if new := [source for source in sources if source not in known]:
            snapshot, own = self._saved(candidate)
            if traced:
                saved = self._program.saved(candidate)
                first = saved.definition.statements[0].start_byte
                own["traced_from"] = saved.outline.line_number(first)
            outcomes = replays.replay(self._pytest, snapshot, own, self._program.contracts, new)
            known.update(zip(new, outcomes, strict=True))
        return [known[source] for source in sources]
