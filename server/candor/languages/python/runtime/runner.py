"""Run candidates in the user's interpreter, inside the sandbox."""

import json
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.text import shorten
from candor.languages.outcomes import read_outcome, until_struck_out
from candor.languages.python.runtime.guest_process import GuestProcess
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.program import Program
from candor.sandbox.confinement import Confinement

# Those of SIGALRM, SIGXCPU and SIGPROF, on Linux and macOS alike.
_TIMER_SIGNALS = (14, 24, 27)


class PythonRunner:
    def __init__(
        self,
        program: Program,
        confinement: Confinement,
        interpreter: Interpreter,
        monitor: ProgressMonitor,
    ) -> None:
        self._start = partial(
            GuestProcess, confinement=confinement, interpreter=interpreter, monitor=monitor
        )
        self._program = program
        self._needless = program.needless("")
        # By whether it serves second runs.
        self._guests: dict[bool, GuestProcess] = {}
        self._guest(False)

    def shapes(self) -> dict[str, Any]:
        return self._guest(False).shapes()

    def look_up(self, topic: str, subject: object) -> Any:
        """Ask the guest's `Catalog`. None if it cannot tell."""
        return self._guest(False).exchange({"look_up": [topic, subject]})["found"]

    def run(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        *,
        strikes: int,
        again: bool = False,
        traced: bool = False,
    ) -> list[Outcome] | Unloadable:
        code = "\n".join([candidate.body, *candidate.helpers])
        self._load_for([code, *(f"{p.source} {p.expected}" for p in probes)])
        return until_struck_out(partial(self._attempt, candidate, again, traced), probes, strikes)

    def _attempt(
        self, candidate: Candidate, again: bool, traced: bool, probes: Sequence[Probe]
    ) -> list[Outcome] | Unloadable:
        lines, status = self._ask(again, candidate, probes, int(again), None, traced)
        if not lines:
            raise SandboxError("The sandbox could not confine a candidate. Try `candor doctor`.")
        if lines[1:2] != ["{}"]:
            return _unloadable(lines[1:2], status)
        outcomes = [read_outcome(line) for line in lines[2 : 2 + len(probes)]]
        is_told = status is None and outcomes and outcomes[-1].strikes
        return outcomes + [_ending(status)] * (len(outcomes) < len(probes) and not is_told)

    def import_fault(self, candidate: Candidate) -> str:
        try:
            failures = self._import_failures(self._program.saved(candidate))
        except CannotRunError as error:
            return str(error)
        before = self._import_failures(self._program) if failures else {}
        new = (why for key, (why, is_own) in failures.items() if is_own or key not in before)
        return next(new, "")

    def _import_failures(self, program: Program) -> dict[str, tuple[str, bool]]:
        guest = self._start(program, again=False, needless=program.needless_on_import())
        with closing(guest):
            return dict(guest.shapes()["failures"])

    def close(self) -> None:
        self._close_guests()

    def _close_guests(self) -> None:
        while self._guests:
            self._guests.popitem()[1].close()

    def _ask(self, again: bool, *question: Any) -> tuple[list[str], int | None]:
        lines, status = self._guest(again).ask(*question)
        if status is None:
            self._guests.pop(again).close()
        return lines, status

    def _load_for(self, code: list[str]) -> None:
        """Start afresh if it needs more of a script, whose statements must run in their order."""
        if self._needless:
            needless = self._needless & self._program.needless("\n".join(code))
            if needless != self._needless:
                self._needless = needless
                self._close_guests()

    def _guest(self, again: bool) -> GuestProcess:
        if again not in self._guests:
            self._guests[again] = self._start(self._program, again=again, needless=self._needless)
        return self._guests[again]


def _ending(status: int | None) -> Outcome:
    if status is None or -status in _TIMER_SIGNALS:
        return Outcome("timeout")
    how = f"signal {-status}" if status < 0 else f"status {status}"
    return Outcome("crashed", message=f"ended its process with {how}")


def _unloadable(lines: list[str], status: int | None) -> Unloadable:
    try:
        report = json.loads(lines[0])
        flags = (bool(report.get(name)) for name in ("blocked", "lacks_package"))
        return Unloadable(shorten(str(report["fault"]), 300), *flags)
    except LookupError, ValueError, TypeError, RecursionError:
        return Unloadable(f"cannot be defined (it {_ending(status).message or 'timed out'})")
