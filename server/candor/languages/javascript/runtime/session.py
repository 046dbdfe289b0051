"""Run candidates in Deno, each in a process of its own."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Contract, Example, Probe
from candor.core.text import shorten
from candor.languages.elsewhere import surroundings
from candor.languages.inputs.domain import Notation
from candor.languages.inputs.hints import Declaration
from candor.languages.javascript.inputs import values
from candor.languages.javascript.inputs.types import entry_of, named_literals, type_text
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.runtime.program import Program
from candor.languages.javascript.spec.comments import plain_words
from candor.languages.javascript.spec.examples import calls_in
from candor.languages.javascript.syntax.parsing import (
    VARIABLES,
    Tree,
    code_in,
    parse_expression,
    words_in,
)
from candor.languages.outcomes import read_outcome, until_struck_out
from candor.sandbox.deno import require_deno, start_deno
from candor.sandbox.process import ConfinedProcess, SilentError
from candor.sandbox.selftest import choose_confinement

_GUEST = Path(__file__).with_name("guest") / "main.mjs"
_LOADING_SECONDS, _EXAMPLE_SECONDS, _INPUT_SECONDS = 20, 4, 1
_MOST_WARM = 10
_CLOCK_SHIFT_MILLISECONDS = (400 * 24 + 13) * 3_600_000


class JavaScriptSession:
    notation: Notation = values

    def __init__(
        self,
        parsed: ParsedFunction,
        contracts: list[Contract],
        settings: Settings,
        monitor: ProgressMonitor,
    ) -> None:
        if parsed.header.name.startswith("#"):
            raise CannotRunError("a private method cannot be called from outside its class")
        self._program = Program(
            parsed.source, parsed.outline, parsed.target, parsed.header, parsed.splicer, contracts
        )
        self._parsed, self._header, self._monitor = parsed, parsed.header, monitor
        self._request, self._sent = cache(self._program.request), cache(self._as_sent)
        self._confinement = choose_confinement(settings, monitor, for_python=False)
        try:
            require_deno(self._confinement, monitor)
        except CannotRunError:
            # Its own permissions are a sandbox, even where the system's will not let it start.
            self._confinement = "none"
            require_deno("none", monitor)
        self._spare = self._start(False)
        # A process serves one candidate only, and loads its module afresh for each run.
        self._warm: dict[Candidate, ConfinedProcess] = {}

    def _start(self, again: bool) -> ConfinedProcess:
        variables = surroundings(again)
        return start_deno(self._confinement, _GUEST, [], self._monitor, variables=variables)

    def run(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        *,
        strikes: int,
        again: bool = False,
        traced: bool = False,
    ) -> list[Outcome] | Unloadable:
        return until_struck_out(partial(self._attempt, candidate, again, traced), probes, strikes)

    def _attempt(
        self, candidate: Candidate, again: bool, traced: bool, probes: Sequence[Probe]
    ) -> list[Outcome] | Unloadable:
        request = self._request(candidate, traced) | {
            "probes": list(map(self._sent, probes)),
            "clockShift": _CLOCK_SHIFT_MILLISECONDS * again,
        }
        if again:
            process = self._start(True)
        elif candidate in self._warm:
            process = self._warm.pop(candidate)
        else:
            process, self._spare = self._spare, self._start(False)
        with ExitStack() as ending:
            ending.callback(process.close)
            process.send(json.dumps(request).encode())
            if fault := _fault_at_start(process):
                return fault
            outcomes: list[Outcome] = []
            while len(outcomes) < len(probes) and not (outcomes and outcomes[-1].strikes):
                outcomes.append(_next_outcome(process, probes[len(outcomes)]))
            if not (again or any(outcome.strikes for outcome in outcomes[-1:])):
                ending.pop_all()
                self._warm[candidate] = process
        if len(self._warm) > _MOST_WARM:
            self._warm.pop(next(iter(self._warm))).close()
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
            entries=[entry_of(parsed.outline, parsed.header)],
            prose=plain_words(parsed.intent),
            returns=parsed.header.returns,
            preconditions=[c.expression for c in self._program.contracts if c.kind == "pre"],
            types=type_text(parsed.outline),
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
        return found

    def close(self) -> None:
        for process in (self._spare, *self._warm.values()):
            process.close()


def _fault_at_start(process: ConfinedProcess) -> Unloadable | None:
    try:
        process.receive(_LOADING_SECONDS)
    except SandboxError as error:
        raise SandboxError(f"Deno failed: {error}. Try `candor doctor`.") from error
    try:
        report = json.loads(process.receive(_LOADING_SECONDS))
        return (
            Unloadable(shorten(str(report["fault"]), 300), bool(report["blocked"]))
            if report
            else None
        )
    except (SandboxError, ValueError, LookupError, TypeError) as error:
        return Unloadable(f"the file did not load: {shorten(str(error))}", blocked=True)


def _next_outcome(process: ConfinedProcess, probe: Probe) -> Outcome:
    try:
        line = process.receive(_EXAMPLE_SECONDS if probe.in_session else _INPUT_SECONDS)
    except SilentError:
        return Outcome("timeout")
    except SandboxError:
        return Outcome("crashed", message="ended its process")
    return read_outcome(line.decode(errors="replace"))
