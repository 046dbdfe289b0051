"""Run candidates in the user's interpreter, inside the sandbox."""

import json
import re
import signal
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from candor.core.errors import CannotRunError, SandboxError
from candor.core.table import Change, Outcome, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.text import shorten
from candor.core.value import read_value
from candor.core.watch import Watch
from candor.languages.python.interpreter import Interpreter
from candor.languages.python.modules import Modules
from candor.languages.python.program import Program
from candor.sandbox.process import ConfinedProcess, SilentError
from candor.sandbox.seccomp import candidate_filter

EXAMPLE_CPU_SECONDS = 2.0
INPUT_CPU_SECONDS = 0.25
# All of the project's tests run at the first one's probe.
SUITE_CPU_SECONDS = 10.0
LOADING_SECONDS = 60

_GUEST = Path(__file__).with_name("guest")
# The guest loads under a name of its own, so that no module of the user's can clash with it.
_BOOTSTRAP = """
import sys
if sys.version_info < (3, 9):
    sys.exit("Candor needs Python 3.9 or later, and this is %d.%d" % sys.version_info[:2])
sys.modules["_candor_guest"] = guest = type(sys)("_candor_guest")
guest.__path__ = [sys.argv.pop()]
from _candor_guest.worker import main
main()
"""
_MOST_SPOILED = 16
_KINDS = ("returned", "raised", "timeout", "crashed", "blocked")
_TIMER_SIGNALS = (signal.SIGALRM, signal.SIGPROF, signal.SIGXCPU)
_DEPENDS_ON_HASHES = re.compile(r"\b(?:set|frozenset|hash)\b|\{")
_GARBLED = Outcome("crashed", message="wrote over its own report")


class Worker:
    """One warm guest. It starts loading at once, and is waited for on first use."""

    def __init__(
        self,
        program: Program,
        interpreter: Interpreter,
        watch: Watch,
        hash_seed: int,
        needless: frozenset[int],
    ) -> None:
        self._program = program
        self._modules = Modules(program.source, interpreter.editables)
        self._probes: dict[Probe, int] = {}
        self._shapes: dict[str, Any] | None = None
        threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
        environment = {"PYTHONHASHSEED": str(hash_seed), **dict.fromkeys(threads, "1")}
        request = program.load_request(self._modules, needless) | {
            "filter": candidate_filter().hex()
        }
        self.process = ConfinedProcess(
            [str(interpreter.executable), "-B", "-c", _BOOTSTRAP, str(_GUEST)],
            [*interpreter.readable, _GUEST],
            environment | interpreter.environment,
            watch,
        )
        try:
            self.process.send(json.dumps(request).encode(), LOADING_SECONDS)
        except SandboxError:
            pass  # `shapes` reports why.
        except BaseException:
            self.process.close()
            raise

    def shapes(self) -> dict[str, Any]:
        if self._shapes is None:
            try:
                reply = json.loads(self.process.receive(LOADING_SECONDS))
            except (SandboxError, ValueError) as error:
                raise CannotRunError(f"the file did not load: {shorten(str(error))}") from error
            if "failure" in reply:
                raise CannotRunError(f"the function did not load: {shorten(reply['failure'], 300)}")
            self._shapes = reply
        return self._shapes

    def exchange(self, request: dict[str, Any], seconds: float = 0) -> Any:
        self.shapes()
        try:
            self.process.send(json.dumps(request).encode(), LOADING_SECONDS)
            return json.loads(self.process.receive(LOADING_SECONDS + seconds))
        except SilentError:
            raise
        except (SandboxError, ValueError) as error:
            raise SandboxError(f"The sandbox failed: {error}. Try `candor doctor`.") from error

    def ask(
        self, candidate: Candidate, probes: Sequence[Probe], seed: int
    ) -> tuple[list[str], int | None]:
        """The fork's lines and its exit status, which is None if it would not end."""
        self.shapes()  # The scratch folder is the loading module's until then.
        new = [probe for probe in dict.fromkeys(probes) if probe not in self._probes]
        self._probes |= {probe: index for index, probe in enumerate(new, len(self._probes))}
        budgets = list(map(_cpu_seconds, probes))
        if any(probe.is_test for probe in probes):
            self.process.empty_scratch()
            self._program.tests.copy_into(self.process.scratch)
        request = self._program.candidate_request(candidate, new, self._modules) | {
            "new_probes": new,
            "probes": [(self._probes[p], s) for p, s in zip(probes, budgets, strict=True)],
            "seed": seed,
        }
        try:
            reply = self.exchange(request, 6 * sum(budgets))
        except SilentError:
            return ['{"confined":true}', "{}"], None
        if reply["status"] is not None:
            self.process.empty_scratch()
        return reply["output"].split("\n")[:-1], reply["status"]


class PythonRunner:
    def __init__(self, program: Program, interpreter: Interpreter, watch: Watch) -> None:
        self._start = partial(Worker, program, interpreter, watch)
        self._program = program
        self._needless = program.needless("")
        self._workers = {0: self._start(0, self._needless)}

    def shapes(self) -> dict[str, Any]:
        return self._worker(0).shapes()

    def look_up(self, topic: str, subject: object) -> Any:
        """Ask the guest's `Catalog`. None if it cannot tell."""
        return self._worker(0).exchange({"look_up": [topic, subject]})["found"]

    def run(
        self, candidate: Candidate, probes: Sequence[Probe], *, strikes: int, again: bool = False
    ) -> list[Outcome] | Unloadable:
        # The order of a set of strings is fixed for a process, so varying it takes another.
        code = "\n".join([candidate.body, *candidate.helpers])
        hash_seed = int(again and bool(_DEPENDS_ON_HASHES.search(code)))
        self._load_for([code, *(f"{p.source} {p.expected}" for p in probes)])
        outcomes: list[Outcome] = []
        while True:
            pending = probes[len(outcomes) :]
            lines, status = self._worker(hash_seed).ask(candidate, pending, seed=int(again))
            if status is None:
                self._workers.pop(hash_seed).process.close()
            if not lines:
                raise SandboxError(
                    "The sandbox could not confine a candidate. Try `candor doctor`."
                )
            if lines[1:2] != ["{}"]:
                return _unloadable(lines[1:2], status)
            fresh = [_read_outcome(line) for line in lines[2 : 2 + len(pending)]]
            for outcome in fresh + [_ending(status)] * (len(fresh) < len(pending)):
                outcomes.append(outcome)
                strikes -= outcome.strikes
                # Later examples would miss the variables of the process that was lost.
                if strikes <= 0 or (outcome.strikes and probes[len(outcomes) - 1].in_session):
                    return outcomes
            if len(outcomes) == len(probes):
                return outcomes

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].process.close()

    def _load_for(self, code: list[str]) -> None:
        """Start afresh if it needs more of a script, whose statements must run in their order."""
        if self._needless:
            needless = self._needless & self._program.needless("\n".join(code))
            if needless != self._needless:
                self._needless = needless
                self.close()

    def _worker(self, hash_seed: int) -> Worker:
        if hash_seed not in self._workers:
            self._workers[hash_seed] = self._start(hash_seed, self._needless)
        return self._workers[hash_seed]


def _cpu_seconds(probe: Probe) -> float:
    if probe.is_test:
        return SUITE_CPU_SECONDS
    return EXAMPLE_CPU_SECONDS if probe.in_session else INPUT_CPU_SECONDS


def _ending(status: int | None) -> Outcome:
    if status is None or -status in _TIMER_SIGNALS:
        return Outcome("timeout")
    how = f"signal {-status}" if status < 0 else f"status {status}"
    return Outcome("crashed", message=f"ended its process with {how}")


def _unloadable(lines: list[str], status: int | None) -> Unloadable:
    try:
        report = json.loads(lines[0])
        return Unloadable(shorten(str(report["fault"]), 300), bool(report.get("blocked")))
    except (LookupError, ValueError, TypeError, RecursionError):
        return Unloadable(f"cannot be defined (it {_ending(status).message or 'timed out'})")


def _read_outcome(line: str) -> Outcome:
    # Candidates that agree send the same lines, so most are decoded only once.
    return _decode(line) if len(line) < 2000 else _decode.__wrapped__(line)


@lru_cache(maxsize=2048)
def _decode(line: str) -> Outcome:
    try:
        report = json.loads(line)
        outcome = Outcome(
            kind=report["kind"],
            value=read_value(report.get("value")),
            exception=tuple(map(str, report.get("exception", ()))),
            message=str(report.get("message", "")),
            deliberate=bool(report.get("deliberate")),
            printed=str(report.get("printed", "")),
            changed=tuple(
                Change(str(place), read_value(after), read_value(before))
                for place, after, before in report.get("changed", ())
            ),
            reached=bool(report.get("reached", True)),
            echo=str(report.get("echo", "")),
            expected=(read_value(report["expected"][0]),) if "expected" in report else None,
            calls=tuple(
                tuple((str(k), str(v)) for k, v in c.items()) for c in report.get("calls", ())
            ),
            unrelated=bool(report.get("unrelated")),
            accepted=bool(report.get("accepted")),
            checked=bool(report.get("checked")),
            breach=str(report.get("breach", "")),
            scores=tuple(map(int, report.get("scores", ()))),
            spoiled=min(int(report.get("spoiled", 0)), _MOST_SPOILED),
        )
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError, OverflowError):
        return _GARBLED
    return outcome if outcome.kind in _KINDS else _GARBLED
