"""The host's end of one guest, which loads a function's module and tries candidates in forks."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.target import Candidate, Probe
from candor.core.text import shorten
from candor.languages.python.runtime.guests import start_native, start_portable
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.project_files import MOST_LENT, Loan, lend, names_a_file
from candor.languages.python.runtime.spare import Spare, keep_spare, take_spare
from candor.languages.python.syntax.modules import Modules
from candor.sandbox.confinement import Confinement, NamesOnly
from candor.sandbox.process import SilentError
from candor.sandbox.seccomp import filter_for

EXAMPLE_CPU_SECONDS = 2.0
INPUT_CPU_SECONDS = 0.25
LOADING_SECONDS = 60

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
        self._is_shared = program.source.runs_as_written and not (again or self._is_portable)
        self._failure = ""
        self._start()

    def _start(self) -> None:
        program, interpreter = self._program, self._interpreter
        self._modules = Modules(program.source, interpreter.editables)
        self._probes: dict[Probe, int] = {}
        self._shapes: dict[str, Any] | None = None
        self._is_idle = False
        folders = (*self._modules.roots, *program.tests.settings.python_path)
        request: dict[str, Any] = program.module_request(self._modules, self._needless) | {
            "filter": filter_for(self._confinement),
            "moves_clock": self._again,
            "project": str(self._root or ""),
            "import_roots": list(map(str, folders)),
        }
        self._code = [text for entry in request["modules"].values() for _, text in entry["pieces"]]
        own = program.function_request()
        if not self._is_shared:
            self._launch(request | own)
            return
        self._origin = request, interpreter, self._monitor, program.source.revision
        if spare := take_spare(self._origin):
            self.process, self._loan = spare.process, spare.loan
        else:
            self._launch(request | {"kept": program.outer_lines, "has_class_cell": False})
        # The body in the file needs no other cell than it has.
        self.process.send(json.dumps(own | {"has_class_cell": False}).encode())

    def _launch(self, request: dict[str, Any]) -> None:
        # Nothing hears code that only asks whether a file exists.
        if self._root and not self._loan and names_a_file(self._root, self._program.source.text):
            self._borrow()
        loan, interpreter = self._loan or Loan(), self._interpreter
        request |= {"lent": list(map(str, loan.files)), "at_hand": loan.at_hand}
        if self._is_portable:
            listed = [(*pair, False) for pair in interpreter.environment.items()]
            request["environment"]["always"][:0] = listed
            self.process = start_portable(self._monitor, self._again)
        else:
            lent = [*loan.files, *map(NamesOnly, loan.folders)]
            self.process = start_native(
                "worker", self._confinement, interpreter, self._monitor, self._again, lent
            )
        self.process.send(json.dumps(request).encode())

    def _borrow(self) -> None:
        root, path = self._root, self._program.source.path
        assert root and path
        self._loan = lend(root, path, "\n".join(self._code), MOST_LENT[self._confinement])

    def _starts_afresh_for(self, reports: Iterable[str]) -> bool:
        """With the project's files, the first time that code reaches for one."""
        reached: list[object] = []
        for report in reports:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                reached += json.loads(report)["files"] if '"files":' in report else ()
        if self._loan:
            self._loan.note_read(self._program.source.path, reached)
        elif reached and self._root:
            self._borrow()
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
            self._shapes, self._is_idle = reply, not self._failure
        if self._failure:
            raise CannotRunError(self._failure)
        return self._shapes

    def close(self) -> None:
        if self._is_shared and self._is_idle:
            self._is_idle = False
            self.process.send(b"null")
            keep_spare(Spare(self._origin, self.process, self._loan))
        else:
            self.process.close()

    def exchange(self, request: dict[str, Any], seconds: float = 0) -> Any:
        self.shapes()
        self._is_idle = False
        try:
            self.process.send(json.dumps(request).encode())
            reply = json.loads(self.process.receive(LOADING_SECONDS + seconds))
        except SilentError:
            raise
        except (SandboxError, ValueError) as error:
            raise SandboxError(f"The sandbox failed: {error}. Try `candor doctor`.") from error
        self._is_idle = reply.get("status", 0) is not None
        return reply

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
