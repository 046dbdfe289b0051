"""Run candidates in Deno, each time in a new process."""

import json
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Contract, Example, Probe
from candor.core.text import shorten
from candor.languages import variants
from candor.languages.elsewhere import surroundings
from candor.languages.javascript.inputs.generation import (
    distant_variant,
    generate_calls,
    values_of,
    varied,
)
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.runtime.program import Program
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
_CLOCK_SHIFT_MILLISECONDS = (400 * 24 + 13) * 3_600_000


class JavaScriptSession:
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
        self._header, self._intent = parsed.header, parsed.words
        self._monitor, self._domain = monitor, variants.Domain(parsed.words, [])
        self._confinement = choose_confinement(settings, monitor, for_python=False)
        try:
            require_deno(self._confinement, monitor)
        except CannotRunError:
            # Its own permissions are a sandbox, even where the system's will not let it start.
            self._confinement = "none"
            require_deno("none", monitor)
        self._spare = start_deno(
            self._confinement, _GUEST, [], monitor, variables=surroundings(False)
        )

    def run(
        self, candidate: Candidate, probes: Sequence[Probe], *, strikes: int, again: bool = False
    ) -> list[Outcome] | Unloadable:
        return until_struck_out(partial(self._attempt, candidate, again), probes, strikes)

    def _attempt(
        self, candidate: Candidate, again: bool, probes: Sequence[Probe]
    ) -> list[Outcome] | Unloadable:
        variables = surroundings(again)
        process = start_deno(self._confinement, _GUEST, [], self._monitor, variables=variables)
        if not again:
            process, self._spare = self._spare, process
        with closing(process):
            request = self._program.request(candidate) | {
                "probes": list(map(self._sent, probes)),
                "clockShift": _CLOCK_SHIFT_MILLISECONDS * again,
            }
            process.send(json.dumps(request).encode())
            if fault := _fault_at_start(process):
                return fault
            outcomes: list[Outcome] = []
            while len(outcomes) < len(probes) and not (outcomes and outcomes[-1].strikes):
                outcomes.append(_next_outcome(process, probes[len(outcomes)]))
            return outcomes

    def _sent(self, probe: Probe) -> dict[str, Any]:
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

    def inputs(
        self, known: Sequence[Example], scouts: Sequence[Candidate], seed: int
    ) -> list[Probe]:
        seeds, history, variables = [], list[str](), set[str]()
        for example in (example for example in known if example.form not in ("raises", "broken")):
            source = example.probe.source
            for call in list(calls_in(source, self._header.spelled))[:1]:
                seeds.append("\n".join([*history * bool(variables & words_in(call)), call]))
            if example.probe.in_session:
                history.append(f"{source};")
                variables |= (tree := Tree(source)).declared(tree.root)
        self._domain = variants.Domain(self._intent, [v for s in seeds for v in values_of(s)])
        taken = {example.probe.source for example in known}
        calls = (
            c
            for c in generate_calls(self._program.outline, self._header, seeds, seed)
            if c not in taken
        )
        allowed = [call for call in calls if self._domain.allows(values_of(call))]
        return [Probe(call) for call in sorted(allowed[: variants.MOST_INPUTS], key=len)]

    def smaller(self, probe: Probe) -> list[Probe]:
        calls = variants.simplest(varied(probe.source, variants.smaller), probe.source)
        return [Probe(call) for call in calls if self._domain.allows(values_of(call))]

    def distant(self, probes: Sequence[Probe]) -> list[Probe]:
        calls = variants.far_from([probe.source for probe in probes], distant_variant)
        return [Probe(call) for call in calls if self._domain.allows(values_of(call))]

    def close(self) -> None:
        self._spare.close()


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
