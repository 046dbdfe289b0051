"""Run pytest in the sandbox, on a copy of a snapshot, and read what the guest reports."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from candor.core.errors import SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.table import Outcome
from candor.languages.outcomes import read_outcome
from candor.languages.python.runtime.guest.node_ids import WHOLE_SUITE
from candor.languages.python.runtime.guests import start_native
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.suite.functions import functions_in
from candor.languages.python.runtime.suite.project_copy import ProjectCopy
from candor.languages.python.runtime.suite.results import Case, Results
from candor.languages.python.runtime.suite.snapshot import Snapshot
from candor.sandbox.confinement import Confinement
from candor.sandbox.process import ConfinedProcess, SilentError
from candor.sandbox.seccomp import filter_for

TEST_CPU_SECONDS = 5.0
LOADING_CPU_SECONDS = 15.0
MOST_SECONDS = 120.0
TOO_LONG = "it takes too long"
# For a test that is stuck where its timers cannot stop it.
_SILENT_SECONDS = 50
_MOST_STARTS = 3
_ENDED = "it hangs, or ends its process"
_GARBLED = LookupError, ValueError, TypeError, AttributeError, RecursionError

type Report = dict[str, Any]


@dataclass
class Run(Results):
    # By item: what the function on trial was called with and tried to do, and for each call
    # the parameters whose values are literals.
    seen: dict[str, tuple[Outcome, list[list[str]]]] = field(default_factory=dict)


class PytestProcess:
    """One warm guest, started on first use."""

    def __init__(
        self, confinement: Confinement, interpreter: Interpreter, monitor: ProgressMonitor
    ) -> None:
        self._start = partial(start_native, "testing", confinement, interpreter, monitor)
        self._seccomp = filter_for(confinement)
        self._guest: tuple[ConfinedProcess, ProjectCopy] | None = None

    def run(self, snapshot: Snapshot, tests: Mapping[str, float], **options: Any) -> Run:
        """Each test comes with its seconds. If one ends the process, the rest start afresh."""
        run, deadline = Run(), time.monotonic() + MOST_SECONDS
        for _ in range(_MOST_STARTS):
            limits = {"done": list(run.tests), "total_seconds": deadline - time.monotonic()}
            begun, reader = WHOLE_SUITE, _Reader(snapshot, run)
            for line, report in self.reports(snapshot, tests, **limits, **options):
                if "trouble" in report:
                    run.trouble = str(report["trouble"])
                    return run
                begun = str(report.get("begun", begun))
                with suppress(*_GARBLED):
                    reader.read(line, report)
            ended = Case(begun * ("::" in begun), "raised", _ENDED, unrelated=True)
            run.tests.setdefault(begun, []).append(ended)
            run.trouble = f"{begun} hangs, or ends its process"
            if begun == WHOLE_SUITE:
                run.trouble = "pytest hangs, or ends its process, as it starts"
                break
        return run

    def reports(
        self, snapshot: Snapshot, tests: Mapping[str, float], **options: Any
    ) -> Iterator[tuple[str, Report]]:
        if self._guest is None:
            process = self._start()
            process.send(json.dumps(snapshot.packages).encode())
            self._guest = process, ProjectCopy(process.scratch)
        process, copy = self._guest
        copy.write(snapshot)
        request = {
            "root": str(process.scratch),
            "real_root": str(snapshot.root),
            "import_paths": [
                [str(process.scratch / snapshot.name_of(folder)) for folder in folders]
                for folders in snapshot.import_paths
            ],
            "options": snapshot.settings.options,
            "tests": dict(tests),
            "seconds": TEST_CPU_SECONDS,
            "loading_seconds": LOADING_CPU_SECONDS,
            "total_seconds": MOST_SECONDS,
            "variables": list(os.environ),
            "patience": _SILENT_SECONDS,
            "filter": self._seccomp,
            "is_observed": True,
        }
        try:
            process.send(json.dumps(request | options).encode())
            reply = json.loads(process.receive(MOST_SECONDS + 2 * _SILENT_SECONDS))
        except SilentError:
            reply = {"status": None, "output": json.dumps({"trouble": TOO_LONG})}
        except (SandboxError, ValueError) as error:
            raise SandboxError(f"The sandbox failed: {error}. Try `candor doctor`.") from error
        if reply["status"] is None:
            self.close()
        for line in reply["output"].replace(f"{process.scratch}/", "").split("\n"):
            with suppress(ValueError, RecursionError):
                if isinstance(report := json.loads(line), dict):
                    yield line, report

    def close(self) -> None:
        if self._guest:
            self._guest[0].close()
            self._guest = None


class _Reader:
    """A fork numbers the code that it meets, and tells what each number means only once."""

    def __init__(self, snapshot: Snapshot, run: Run) -> None:
        self._snapshot, self._run = snapshot, run
        # None for what is no function of the project's.
        self._keys: list[str | None] = []
        self._stubs = set(snapshot.broken)

    def read(self, line: str, report: Report) -> None:
        run, keys = self._run, self._keys
        keys += [self._key_of(*code) for code in report.get("codes", ())]
        run.early.update(filter(None, (keys[number] for number in report.get("early", ()))))
        ran = ((keys[int(number)], int(mask, 16)) for number, mask in report.get("ran", {}).items())
        case = Case(
            item=str(report.get("item", "")),
            kind=report["kind"]
            if report["kind"] in ("returned", "raised", "skipped")
            else "blocked",
            message=str(report.get("message", "")),
            hindrance=str(report.get("hindrance", "")),
            unrelated=bool(report.get("unrelated")),
            seconds=float(report.get("seconds", 0)),
            ran={key: mask for key, mask in ran if key},
            raised_in=list(filter(None, (keys[number] for number in report.get("raised_in", ())))),
        )
        case.stubs = sorted(self._stubs.intersection([*case.ran, *case.raised_in]))
        run.tests.setdefault(str(report["test"]), []).append(case)
        if report.get("calls") or report.get("effects"):
            run.seen[case.item] = read_outcome(line), [list(map(str, c)) for c in report["plain"]]

    def _key_of(self, file: str, line: int, name: str) -> str | None:
        snapshot = self._snapshot
        if file not in snapshot.paths:
            return None
        self._run.loaded.add(file)
        if name.startswith("<") or file in snapshot.test_names or file.endswith("conftest.py"):
            return None
        functions = functions_in(file, snapshot.text_of(file))
        self._stubs |= functions.stubs
        return functions.names.get((line, name))
