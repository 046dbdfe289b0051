"""Score a candidate, with the objective in one sandbox and the candidate in another."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from candor.core.errors import CannotRunError, InputError, SandboxError
from candor.core.objective import Evaluation, Objective
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate, Source, Target
from candor.core.text import shorten, words_in
from candor.languages.base import Function
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies.knowledge import knowledge_graph
from candor.languages.python.runtime.guest_process import LOADING_SECONDS
from candor.languages.python.runtime.guests import start_native
from candor.languages.python.runtime.interpreter import interpreter_for
from candor.languages.python.runtime.objectives import reached, tests_of, text_of, without_objective
from candor.languages.python.runtime.program import Program, module_entries
from candor.languages.python.runtime.suite.project_copy import ProjectCopy
from candor.languages.python.runtime.suite.pytest_process import (
    LOADING_CPU_SECONDS,
    TEST_CPU_SECONDS,
)
from candor.languages.python.runtime.suite.snapshot import take_snapshot
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.outline import outline_of
from candor.sandbox.process import ConfinedProcess, SilentError
from candor.sandbox.seccomp import filter_for
from candor.sandbox.selftest import native_confinement

MOST_SECONDS = 60.0
# A candidate may take this many times as long as the first evaluation did.
_SLOWER, _LEAST_SECONDS = 5, 2.0
_FORWARDING = Candidate("return __candor_forward__(__candor_locals__())")
_DONE = b'{"done"'


class PythonScorer:
    def __init__(
        self,
        whole: ParsedFunction,
        open_function: Callable[[Source, Target], Function],
        objective: Objective,
        settings: Settings,
        monitor: ProgressMonitor,
    ) -> None:
        source, self._hidden = without_objective(whole.source, whole.target, objective)
        public = whole.within(source)
        self.function = open_function(source, public.target)
        self._objective, self._seed, self._monitor = objective, settings.seed, monitor
        self._player, self._judge = Program(public), Program(whole)
        if len(self._player.headers) > 1:
            raise InputError("A nested function cannot be improved alone. Name the one around it.")
        tests = self._judge.tests.instead([] if objective.function else tests_of(objective))
        if not objective.function and not tests.examples:
            raise InputError(f"{objective.path} holds no test in this project. Check the path.")
        self._judge.tests = tests
        self._interpreter = interpreter_for(settings, whole.source.path)
        self._seconds: float | None = None
        try:
            self._confinement = native_confinement(monitor)
        except CannotRunError as error:
            raise CannotRunError(f"Improving needs a native sandbox, and {error}.") from error

    def knowledge(self, incumbent: Candidate, evaluation: Evaluation) -> str:
        return knowledge_graph(self.function, incumbent, evaluation.calls)

    def evaluate(self, candidate: Candidate, traced: bool = False) -> Evaluation:
        """Raises `CannotRunError` if the objective itself cannot run."""
        seconds = (self._seconds or MOST_SECONDS) * (_SLOWER if traced else 1)
        with ExitStack() as stack:
            judge, player = (
                stack.enter_context(
                    closing(
                        start_native(
                            "scoring.sides", self._confinement, self._interpreter, self._monitor
                        )
                    )
                )
                for _ in range(2)
            )
            self._brief(judge, player, candidate, {"seconds": seconds, "traced": traced})
            if fault := _fault_at_start(judge):
                raise CannotRunError(f"The objective cannot run: {fault}.")
            if fault := _fault_at_start(player):
                return Evaluation(None, failures=(fault,))
            started = time.monotonic()
            try:
                scored, played = _relay(judge, player, started + 3 * seconds)
            except SandboxError as error:
                why = (
                    "it takes too long"
                    if isinstance(error, SilentError)
                    else "it ended its process"
                )
                scored, played = {"failures": [why], "callers": ["?"]}, {}
        if "fault" in scored:
            raise CannotRunError(f"The objective cannot run: {shorten(scored['fault'], 300)}.")
        self._seconds = self._seconds or min(
            MOST_SECONDS, _LEAST_SECONDS + _SLOWER * (time.monotonic() - started)
        )
        return self._evaluation(scored, played)

    def _brief(
        self,
        judge: ConfinedProcess,
        player: ConfinedProcess,
        candidate: Candidate,
        limits: dict[str, Any],
    ) -> None:
        public, whole, objective = self.function.source, self._judge.source, self._objective
        editables, code = self._interpreter.editables, self.function.prompting.bare(candidate)
        modules = Modules(public, editables)
        own = self._player.load_request(modules, self._player.needless(_all_names(public)))
        spliced = self._player.candidate_request(candidate, [], modules)
        own["modules"] |= spliced["modules"]
        common = {
            "shared": list(own["modules"]),
            "hidden": sorted(self._hidden),
            "seed": self._seed,
        }
        own |= {
            "side": "player",
            "candidate": spliced["candidate"],
            "filter": filter_for(self._confinement),
        }

        text = text_of(objective.path, whole) if objective.function else ""
        needless = self._judge.needless(_all_names(whole))
        theirs = self._judge.load_request(Modules(whole, editables), needless)
        home = theirs["module"]
        if objective.function and objective.path != whole.path:
            beside = Modules(Source(text, objective.path, unsaved=whole.unsaved), editables)
            beside.also_search(modules.top)
            home = beside.name
            theirs["modules"] = module_entries(beside.newly_needed("")) | theirs["modules"]
        statements = outline_of(public.text).statements
        used = reached(list(statements), public.text, words_in(code))
        theirs |= {
            "side": "judge",
            "candidate": self._judge.spliced(_FORWARDING),
            "objective": objective.function and (home, objective.function),
            "target": self.function.target.name,
            "state": sorted(name for s in used if not s.is_import for name in s.names),
        }
        tests = self._judge.tests
        theirs |= {
            "options": tests.settings.options,
            "tests": {example.probe.source: TEST_CPU_SECONDS for example in tests.examples},
            "seconds": TEST_CPU_SECONDS,
            "loading_seconds": LOADING_CPU_SECONDS,
        }
        if not objective.function:
            theirs["modules"] = module_entries(tests.modules(editables)) | theirs["modules"]
            snapshot = take_snapshot(tests, whole, editables)
            ProjectCopy(judge.scratch).write(snapshot)
            theirs["options"] += [
                str(judge.scratch / snapshot.name_of(f)) for f in tests.test_files
            ]
        for process, request in ((judge, theirs), (player, own | limits)):
            process.send(json.dumps(request | common).encode())

    def _evaluation(self, scored: dict[str, Any], played: Any) -> Evaluation:
        name, score = self.function.target.short_name, scored.get("score")
        if not scored["callers"]:
            raise CannotRunError(f"The objective never calls {name}. Check what it imports.")
        failures = tuple(scored.get("failures", ()))
        callers = tuple((caller, name) for caller in scored["callers"])
        evaluation = Evaluation(
            None if score is None else -score if self._objective.minimize else score,
            scored.get("is_perfect", False),
            failures,
            tuple(scored.get("violations", ())),
            calls=callers,
        )
        # The candidate wrote this part, and may have written anything.
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            for kind, detail in played["effects"]:
                if not self.function.spec.calls_for(kind):
                    return Evaluation(None, failures=(f"it tries to {shorten(str(detail))}",))
            raised = tuple(map(str, played["raised"])) if score is None else ()
            return replace(
                evaluation,
                failures=raised or failures,
                unreached=tuple(map(str, played.get("unreached", ()))),
                hot=tuple((str(place), float(share)) for place, share in played.get("hot", ())),
                calls=callers + tuple((str(a), str(b)) for a, b in played.get("calls", ())),
            )
        return evaluation


def _all_names(source: Source) -> str:
    """The objective may hand over any of them; only a script's own work is left out."""
    return " ".join(
        name for statement in outline_of(source.text).statements for name in statement.names
    )


def _fault_at_start(process: ConfinedProcess) -> str:
    try:
        line = process.receive(LOADING_SECONDS)
        return (
            shorten(str(json.loads(line)["done"]["fault"]), 300) if line.startswith(_DONE) else ""
        )
    except (SandboxError, ValueError, LookupError, TypeError) as error:
        return f"it did not load ({shorten(str(error))})"


def _relay(judge: ConfinedProcess, player: ConfinedProcess, deadline: float) -> tuple[Any, Any]:
    """Only the judge's word ends it, so a candidate cannot announce a score."""

    def left() -> float:
        if time.monotonic() > deadline:
            raise SilentError
        return deadline - time.monotonic()

    while not (line := judge.receive(left())).startswith(_DONE):
        player.send(line)
        judge.send(player.receive(left()))
    played = None
    with suppress(SandboxError, ValueError, LookupError, TypeError, RecursionError):
        player.send(b"{}")
        played = json.loads(player.receive(_LEAST_SECONDS))["done"]
    return json.loads(line)["done"], played
