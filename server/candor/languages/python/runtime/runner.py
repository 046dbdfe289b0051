"""Run candidates in the user's interpreter, inside the sandbox."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile
from typing import Any

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.text import shorten
from candor.languages.outcomes import read_outcome, until_struck_out
from candor.languages.python.runtime.guests import start_native, start_portable
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.project_files import MOST_LENT, Loan, lend
from candor.languages.python.syntax.modules import Modules
from candor.sandbox.confinement import Confinement, NamesOnly
from candor.sandbox.process import SilentError
from candor.sandbox.seccomp import filter_for

EXAMPLE_CPU_SECONDS = 2.0
INPUT_CPU_SECONDS = 0.25
LOADING_SECONDS = 60

# Those of SIGALRM, SIGXCPU and SIGPROF, on Linux and macOS alike.
_TIMER_SIGNALS = (14, 24, 27)
_NO_CODE = re.compile(r"\s*(?:#.*)?")


class GuestProcess:
    """One warm guest. It starts loading at once, and is waited for on first use."""

    def __init__(
        self,
        program: Program,
        confinement: Confinement,
        interpreter: Interpreter,
        monitor: ProgressMonitor,
        again: bool,
        needless: frozenset[int],
    ) -> None:
        self._program, self._is_portable = program, confinement == "none"
        self._confinement, self._interpreter, self._monitor = confinement, interpreter, monitor
        self._again, self._needless = again, needless
        self._root = None if self._is_portable else program.tests.root
        self._loan: Loan | None = None
        self._failure = ""
        self._start()

    def _start(self) -> None:
        program, interpreter, loan = self._program, self._interpreter, self._loan or Loan()
        self._modules = Modules(program.source, interpreter.editables)
        self._probes: dict[Probe, int] = {}
        self._shapes: dict[str, Any] | None = None
        request = program.load_request(self._modules, self._needless) | {
            "filter": filter_for(self._confinement),
            "moves_clock": self._again,
            "project": str(self._root or ""),
            "import_roots": [
                str(f) for f in (*self._modules.roots, *program.tests.settings.python_path)
            ],
            "lent": list(map(str, loan.files)),
            "at_hand": loan.at_hand,
        }
        self._code = [text for entry in request["modules"].values() for _, text in entry["pieces"]]
        if self._is_portable:
            request["environment"]["always"][:0] = [
                (*pair, False) for pair in interpreter.environment.items()
            ]
            self.process = start_portable(self._monitor, self._again)
        else:
            lent = [*loan.files, *map(NamesOnly, loan.folders)]
            self.process = start_native(
                "worker", self._confinement, interpreter, self._monitor, self._again, lent
            )
        self.process.send(json.dumps(request).encode())

    def _starts_afresh_for(self, reports: Iterable[str]) -> bool:
        """With the project's files, the first time that code reaches for one."""
        reached: list[object] = []
        for report in reports:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                reached += json.loads(report)["files"] if '"files":' in report else ()
        path = self._program.source.path
        if self._loan:
            self._loan.note_read(path, reached)
        elif reached and path and self._root:
            most = MOST_LENT[self._confinement]
            self._loan = lend(self._root, path, "\n".join(self._code), most)
            self.process.close()
            self._start()
            return True
        return False

    def shapes(self) -> dict[str, Any]:
        if self._shapes is None:
            try:
                reply = json.loads(line := self.process.receive(LOADING_SECONDS).decode())
            except (SandboxError, ValueError) as error:
                self._shapes, self._failure = {}, f"the file did not load: {shorten(str(error))}"
                raise CannotRunError(self._failure) from error
            if self._starts_afresh_for([line]):
                return self.shapes()
            if "failure" in reply:
                self._failure = f"the function did not load: {shorten(reply['failure'], 300)}"
            self._shapes = reply
        if self._failure:
            raise CannotRunError(self._failure)
        return self._shapes

    def close(self) -> None:
        self.process.close()

    def exchange(self, request: dict[str, Any], seconds: float = 0) -> Any:
        self.shapes()
        try:
            self.process.send(json.dumps(request).encode())
            return json.loads(self.process.receive(LOADING_SECONDS + seconds))
        except SilentError:
            raise
        except (SandboxError, ValueError) as error:
            raise SandboxError(f"The sandbox failed: {error}. Try `candor doctor`.") from error

    def ask(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        seed: int,
        search: dict[str, Any] | None = None,
        traced: bool = False,
    ) -> tuple[list[str], int | None]:
        """The fork's lines and its exit status, which is None if the worker must be replaced."""
        self.shapes()  # The scratch folder is the loading module's until then.
        new = [probe for probe in dict.fromkeys(probes) if probe not in self._probes]
        self._probes |= {probe: index for index, probe in enumerate(new, len(self._probes))}
        budgets = [EXAMPLE_CPU_SECONDS if p.in_session else INPUT_CPU_SECONDS for p in probes]
        request = self._program.candidate_request(candidate, new, self._modules) | {
            "new_probes": new,
            "probes": [(self._probes[p], s) for p, s in zip(probes, budgets, strict=True)],
            "seed": seed,
            "search": search,
            "traced": traced,
            "lead": len(list(takewhile(_NO_CODE.fullmatch, candidate.body.split("\n")))),
        }
        if self._is_portable:
            return self._streamed(request, budgets)
        try:
            reply = self.exchange(
                request, 6 * sum(budgets) + 6 * (search["seconds"] if search else 0)
            )
        except SilentError:
            return ['{"confined":true}', "{}"], None
        if reply["status"] is not None:
            self.process.empty_scratch()
        if self._starts_afresh_for(lines := reply["output"].split("\n")[:-1]):
            return self.ask(candidate, probes, seed, search, traced)
        return lines, reply["status"]

    def _streamed(
        self, request: dict[str, Any], budgets: list[float]
    ) -> tuple[list[str], int | None]:
        """With no fork, a candidate that hangs or dies takes the worker along."""
        self.process.send(json.dumps(request).encode())
        lines: list[str] = []
        try:
            for seconds in (LOADING_SECONDS, LOADING_SECONDS, *budgets, 1):
                line = self.process.receive(2 + 6 * seconds).decode("ascii", "replace")
                if ending := re.fullmatch(r'\{"status":(0|-14|null)\}', line):
                    return lines, json.loads(ending[1])
                lines.append(line)
        except SilentError:
            pass
        except SandboxError:
            lines += ['{"kind":"crashed","message":"ended its process"}'] * (len(lines) > 1)
        return lines, None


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
