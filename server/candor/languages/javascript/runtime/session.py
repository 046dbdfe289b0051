"""Run candidates in Deno, each in a process of its own."""

import json
import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, cached_property, partial
from itertools import takewhile
from typing import Any, NamedTuple

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Contract, Example, Probe
from candor.core.text import shorten
from candor.languages.elsewhere import surroundings
from candor.languages.inputs.domain import Notation
from candor.languages.inputs.hints import Declaration
from candor.languages.javascript.editing.bodies import JavaScriptBodies
from candor.languages.javascript.inputs import values
from candor.languages.javascript.inputs.types import Types, entry_of, named_literals
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.runtime.program import Program
from candor.languages.javascript.runtime.staging import GUEST, Stage
from candor.languages.javascript.spec.comments import plain_words
from candor.languages.javascript.spec.examples import calls_in
from candor.languages.javascript.suite.project_tests import ProjectTests
from candor.languages.javascript.suite.running import suite_of
from candor.languages.javascript.syntax.parsing import (
    VARIABLES,
    Tree,
    code_in,
    parse_expression,
    words_in,
)
from candor.languages.outcomes import read_outcome, until_struck_out
from candor.languages.sessions import SUITE, CallInTest
from candor.sandbox.deno import require_deno, start_deno
from candor.sandbox.process import ConfinedProcess, SilentError
from candor.sandbox.selftest import choose_confinement

_OLD_DECORATORS = re.compile(r'(?m)^(?!\s*/[/*]).*"experimentalDecorators"\s*:\s*true')
_LOADING_SECONDS, _EXAMPLE_SECONDS, _INPUT_SECONDS = 20, 4, 1
_MOST_WARM = 10
_PRIVATE = "a private method cannot be called from outside its class"
_CLOCK_SHIFT_MILLISECONDS = (400 * 24 + 13) * 3_600_000


class _Guest(NamedTuple):
    process: ConfinedProcess
    stage: Stage


class JavaScriptSession:
    notation: Notation = values

    def __init__(
        self,
        parsed: ParsedFunction,
        contracts: list[Contract],
        settings: Settings,
        monitor: ProgressMonitor,
    ) -> None:
        self._parsed, self._header, self._monitor = parsed, parsed.header, monitor
        self._confinement = choose_confinement(settings, monitor, for_python=False)
        suite = suite_of(parsed.workspace)
        self._tests = suite and ProjectTests(parsed, suite, self._confinement, monitor)
        self._is_tested = any(probe != SUITE for probe in self.tests(None))
        if parsed.header.name.startswith("#") and not self._is_tested:
            raise CannotRunError(_PRIVATE)
        try:
            require_deno(self._confinement, monitor)
        except CannotRunError:
            # Its own permissions are a sandbox, even where the system's will not let it start.
            self._confinement = "none"
            require_deno("none", monitor)
        self._packages = parsed.workspace.installed if self._confinement != "none" else []
        self._types = Types(parsed.outline, parsed.resolver)
        for generic in (parsed.definition.owner, parsed.definition.node):
            self._types.bind(generic)
        self._entry = entry_of(self._types, parsed.header)
        refused: dict[str, str] | None = {} if self._packages else None
        self._program = Program(parsed, contracts, self._types.offered, refused)
        self._request, self._sent = cache(self._program.request), cache(self._as_sent)
        # Tests alone may settle it.
        self._spare = None if self._is_tested else self._start(False)
        # A process serves one candidate only, and loads its module afresh for each run.
        self._warm: dict[Candidate, _Guest] = {}
        self._unloadable: dict[Candidate, Unloadable] = {}

    def _start(self, again: bool) -> _Guest:
        process = start_deno(
            self._confinement,
            GUEST / "main.mjs",
            [],
            self._monitor,
            variables=surroundings(again),
            packages=self._packages,
            config=GUEST / "decorators.json" if self._has_old_decorators else None,
        )
        return _Guest(process, Stage(self._parsed.workspace, process.scratch))

    @cached_property
    def _has_old_decorators(self) -> bool:
        workspace = self._parsed.workspace
        folders = filter(None, [workspace.package, workspace.package and workspace.root])
        files = (path for folder in folders for path in folder.glob("tsconfig*.json"))
        return any(_OLD_DECORATORS.search(workspace.text(path) or "") for path in files)

    def tests(self, body: Candidate | None) -> list[Probe]:
        is_all = body is None or self._is_written(body)
        return self._tests.probes(is_all) if self._tests else []

    def outcomes_seen(self, body: Candidate) -> list[Outcome]:
        """The tests' calls are among those that `calls_in` gives."""
        return []

    def calls_in_tests(self, body: Candidate) -> list[CallInTest]:
        return []

    def _is_written(self, body: Candidate) -> bool:
        parsed = self._parsed
        return parsed.target.state == "written" and body == JavaScriptBodies(parsed).as_written()

    def run(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        *,
        strikes: int,
        again: bool = False,
        traced: bool = False,
    ) -> list[Outcome] | Unloadable:
        own = [probe for probe in probes if not probe.is_test]
        tests = [probe for probe in probes if probe.is_test]
        attempt = partial(self._attempt, candidate, again, traced)
        is_written = self._is_written(candidate)
        is_needless = tests and is_written and not own
        ran = self._unloadable.get(candidate) or (
            [] if is_needless else until_struck_out(attempt, own, strikes)
        )
        if isinstance(ran, Unloadable):
            if not (ran.blocked and self._is_tested):
                return ran
            # The project's own runner may load what Deno cannot.
            self._unloadable[candidate] = ran
            ran = [Outcome("blocked", message=ran.reason, reached=False)] * len(own)
        outcomes = dict(zip(own, ran, strict=False))
        if tests and self._tests and len(ran) == len(own):
            body = None if is_written else candidate
            found = self._tests.outcomes(body, tests)
            outcomes |= zip(tests, found, strict=True)
        return [outcomes[probe] for probe in takewhile(outcomes.__contains__, probes)]

    def _attempt(
        self, candidate: Candidate, again: bool, traced: bool, probes: Sequence[Probe]
    ) -> list[Outcome] | Unloadable:
        if self._header.name.startswith("#"):
            return Unloadable(_PRIVATE, blocked=True)
        modules, request = self._request(candidate, traced)
        if again:
            guest = self._start(True)
        elif candidate in self._warm:
            guest = self._warm.pop(candidate)
        else:
            guest, self._spare = self._spare or self._start(False), self._start(False)
        process = guest.process
        with ExitStack() as ending:
            ending.callback(process.close)
            request = request | guest.stage.request(modules, bool(self._packages))
            request["probes"] = list(map(self._sent, probes))
            request["clockShift"] = _CLOCK_SHIFT_MILLISECONDS * again
            process.send(json.dumps(request).encode())
            if report := _report_at_start(process):
                if self._program.adapts(report, modules):
                    self._request.cache_clear()
                    return self._attempt(candidate, again, traced, probes)
                return Unloadable(shorten(report["fault"], 300), bool(report.get("blocked")))
            outcomes: list[Outcome] = []
            while len(outcomes) < len(probes) and not (outcomes and outcomes[-1].strikes):
                outcomes.append(_next_outcome(process, probes[len(outcomes)]))
            if not (again or any(outcome.strikes for outcome in outcomes[-1:])):
                ending.pop_all()
                self._warm[candidate] = guest
        if len(self._warm) > _MOST_WARM:
            self._warm.pop(next(iter(self._warm))).process.close()
        return outcomes

    def _as_sent(self, probe: Probe) -> dict[str, Any]:
        tree, steps = Tree(probe.source), []
        for node in [] if parse_expression(probe.source) else code_in(tree.root):
            # Examples share their variables.
            names = tree.declared(node) if node.type in VARIABLES and probe.in_session else ()
            kept = [
                name
                for part in code_in(node)
                if names
                for name in tree.bound_by(part.child_by_field_name("name"))
            ]
            steps += [tree.of(node), *(f"globalThis.{name} = {name}" for name in kept)]
        steps = steps or [probe.source]
        last = steps.pop().rstrip(";") if parse_expression(steps[-1].rstrip(";")) else "undefined"
        is_kept = last.startswith("globalThis.")
        parsed, name = parse_expression(last.removeprefix("await ")), self._header.spelled
        return {
            "body": ";\n".join([*steps, last if is_kept else f"return ({last}\n)"]),
            "expected": probe.expected,
            "inSession": probe.in_session,
            "conditions": probe.conditions,
            "isDirect": bool(parsed)
            and list(calls_in(last, name)) == [last.removeprefix("await ")],
        }

    def declaration(self) -> Declaration:
        parsed = self._parsed
        return Declaration(
            name=parsed.header.name,
            entries=[self._entry],
            prose=plain_words(parsed.intent),
            returns=parsed.header.returns,
            preconditions=[c.expression for c in self._program.contracts if c.kind == "pre"],
            types=self._types.text,
            constants=named_literals(parsed.outline),
        )

    def calls_in(self, examples: Sequence[Example]) -> list[tuple[Example, str]]:
        found, history, variables = [], list[str](), set[str]()
        for example in (example for example in examples if example.form != "broken"):
            source = example.probe.source
            for call in list(calls_in(source, self._header.spelled))[:1]:
                steps = history * bool(variables & words_in(call))
                found.append((example, "\n".join([*steps, call])))
            if example.probe.in_session and example.form != "raises":
                history.append(f"{source};")
                variables |= (tree := Tree(source)).declared(tree.root)
        tested = self._tests.calls if self._tests else []
        return found + [(Example(Probe(call), call, "runs"), call) for call in tested]

    def close(self) -> None:
        for guest in filter(None, [self._spare, *self._warm.values()]):
            guest.process.close()


def _report_at_start(process: ConfinedProcess) -> dict[str, Any] | None:
    """None if the modules have loaded."""
    try:
        process.receive(_LOADING_SECONDS)
    except SandboxError as error:
        raise SandboxError(f"Deno failed: {error}. Try `candor doctor`.") from error
    try:
        report = json.loads(process.receive(_LOADING_SECONDS))
        if report is None:
            return None
        return {**report, "fault": str(report["fault"]), "broken": dict(report.get("broken", {}))}
    except (SandboxError, ValueError, LookupError, TypeError) as error:
        return {"fault": f"the file did not load: {shorten(str(error))}", "blocked": True}


def _next_outcome(process: ConfinedProcess, probe: Probe) -> Outcome:
    try:
        line = process.receive(_EXAMPLE_SECONDS if probe.in_session else _INPUT_SECONDS)
    except SilentError:
        return Outcome("timeout")
    except SandboxError:
        return Outcome("crashed", message="ended its process")
    return read_outcome(line.decode(errors="replace"))
