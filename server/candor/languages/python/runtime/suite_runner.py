"""Run the project's tests with pytest, on a copy of the project that holds the candidate."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from candor.core.errors import SandboxError
from candor.core.table import Outcome
from candor.core.target import Candidate
from candor.languages.outcomes import read_outcome
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.project_copy import ProjectCopy
from candor.languages.python.syntax.modules import Module, Modules
from candor.sandbox.process import ConfinedProcess

TEST_CPU_SECONDS = 5.0
# A candidate may take this many times as long as one that passed.
_SLOWER = 5
_SILENT_SECONDS = 60
_MOST_STARTS = 3
_MOST_CALLS = 12
_NOT_COLLECTED = Outcome("returned", reached=False)


class SuiteRunner:
    def __init__(
        self,
        program: Program,
        interpreter: Interpreter,
        seccomp: str,
        start: Callable[[], ConfinedProcess],
    ) -> None:
        self._program, self._editables = program, interpreter.editables
        self._seccomp, self._start = seccomp, start
        self._modules = program.tests.modules(self._editables)
        self._names = program.tests.names
        self._process: ConfinedProcess | None = None
        self._copy = ProjectCopy(program.tests, self._modules)
        # The processor time of each test that some candidate has passed.
        self._passed: dict[str, float] = {}

    def run(self, candidate: Candidate, tests: list[str]) -> list[Outcome]:
        """A failure counts only if it also happens while nothing observes the function."""
        saved = self._program.saved(candidate)
        outcomes = self._outcomes(saved, tests, is_observed=True)
        doubted = [
            test
            for test, o in outcomes.items()
            if o.kind == "raised" and o.reached and not o.hindrance and test not in self._passed
        ]
        for test, plain in self._outcomes(saved, doubted, is_observed=False).items():
            if plain.kind == "returned" and plain is not _NOT_COLLECTED:
                outcomes[test] = Outcome("returned", effects=outcomes[test].effects)
        return [outcomes[test] for test in tests]

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _outcomes(self, saved: Program, tests: list[str], is_observed: bool) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        trouble = "too many tests before it ended their process"
        for _ in range(_MOST_STARTS):
            if not (pending := [test for test in tests if test not in outcomes]):
                break
            begun, last = "", dict[str, Any]()
            for line, last in self._reports(saved, pending, is_observed):
                begun = str(last.get("begun", begun))
                if (test := last.get("test")) in pending:
                    outcomes[test] = _merged(outcomes.get(test), outcome := read_outcome(line))
                    if outcome.kind == "returned" and type(last.get("seconds")) is float:
                        self._passed[test] = max(self._passed.get(test, 0), last["seconds"])
            if "trouble" in last or begun not in pending:
                trouble = str(last.get("trouble", "pytest ended unexpectedly"))
                break
            message = "it hangs, or ends its process"
            ended = Outcome("raised", message=message, unrelated=True)
            outcomes[begun] = _merged(outcomes.get(begun), ended)
        unrun = Outcome("blocked", message=trouble, reached=False) if trouble else _NOT_COLLECTED
        return {test: outcomes.get(test, unrun) for test in tests}

    def _reports(
        self, saved: Program, tests: list[str], is_observed: bool
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        own = Modules(replace(saved.source, text=saved.mended_text), self._editables)
        modules = own.newly_needed("")
        if self._process is None:
            self._process = self._start()
            packages = {name.partition(".")[0] for name in modules | self._modules}
            self._process.send(json.dumps(sorted(packages)).encode())
        process, copy = self._process, self._copy
        process.empty_scratch()
        copy.write(process.scratch, modules)
        folders = dict.fromkeys([own.top, *self._editable_folders(modules | self._modules)])
        request = saved.suite_request() | {
            "root": str(process.scratch),
            "file": str(copy.place(modules[own.name].path, process.scratch)),
            "import_paths": [str(copy.place(folder, process.scratch)) for folder in folders],
            "tests": {test: self._seconds_for(test) for test in tests},
            "seconds": TEST_CPU_SECONDS,
            "is_observed": is_observed,
            "names": self._names,
            "variables": list(os.environ),
            "patience": _SILENT_SECONDS,
            "filter": self._seccomp,
        }
        try:
            process.send(json.dumps(request).encode())
            reply = json.loads(process.receive(_SILENT_SECONDS * (2 + len(tests))))
        except (SandboxError, ValueError) as error:
            raise SandboxError(f"The sandbox failed: {error}. Try `candor doctor`.") from error
        if reply["status"] is None:
            self.close()
        for line in reply["output"].replace(f"{process.scratch}/", "").split("\n"):
            with suppress(ValueError, RecursionError):
                if isinstance(report := json.loads(line), dict):
                    yield line, report

    def _seconds_for(self, test: str) -> float:
        return 1 + _SLOWER * self._passed[test] if test in self._passed else TEST_CPU_SECONDS

    def _editable_folders(self, modules: dict[str, Module]) -> Collection[Path]:
        known = {*self._editables.roots, *(p.parent for p in self._editables.places.values())}
        tops = {(m.folder or m.path).parent for name, m in modules.items() if "." not in name}
        return sorted(known & tops)


def _merged(earlier: Outcome | None, later: Outcome) -> Outcome:
    """A test with parameters reports once for each. What reached the function tells most."""
    if earlier is None:
        return later
    worst = max(earlier, later, key=lambda o: (o.reached, o.kind != "returned"))
    effects = tuple(dict.fromkeys(earlier.effects + later.effects))
    return replace(worst, effects=effects, calls=(earlier.calls + later.calls)[:_MOST_CALLS])
