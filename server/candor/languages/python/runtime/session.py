"""A runner that also knows how to build the function's inputs."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import STRIKES, Outcome, Proof, Unloadable
from candor.core.target import Candidate, Example, Probe
from candor.core.text import words_in
from candor.languages.edits import Bodies
from candor.languages.python.inputs.calls import Callee
from candor.languages.python.inputs.generation import (
    generate_calls,
    known_calls,
)
from candor.languages.python.inputs.mutations import distant_variant, values_of
from candor.languages.python.inputs.recipes import spell_arguments
from candor.languages.python.inputs.scouting import ENOUGH_RESULTS, InputFinder
from candor.languages.python.inputs.searching import InputSearch
from candor.languages.python.inputs.shrinking import smaller_calls
from candor.languages.python.inputs.usages import Usages
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.runtime.interpreter import find_interpreter
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.proofs import is_explorable, lent_packages
from candor.languages.python.runtime.runner import PythonRunner
from candor.languages.python.syntax.snippets import parse_expression
from candor.languages.variants import MOST_INPUTS, Domain, far_from
from candor.sandbox.selftest import choose_confinement

_LONGEST_FIND = 400
_MOST_SCOUTS = 3


class PythonSession(PythonRunner):
    def __init__(
        self, parsed: ParsedFunction, bodies: Bodies, settings: Settings, monitor: ProgressMonitor
    ) -> None:
        interpreter = find_interpreter(settings.interpreter)
        confinement = choose_confinement(settings, monitor)
        super().__init__(Program(parsed, bodies), confinement, interpreter, monitor)
        self._intent = "\n".join(line for _, line in parsed.intent)
        self._domain = Domain(self._intent, [])

    def inputs(
        self, known: Sequence[Example], scouts: Sequence[Candidate], seed: int
    ) -> list[Probe]:
        callees = self._callees()
        seeds = [call for callee in callees for call in known_calls(known, callee.header)]
        obstacle = None
        try:
            calls = generate_calls(callees, seeds, seed)
        except CannotRunError as error:
            calls, obstacle = [], error
        domain = self._domain = Domain(self._intent, values_of(*seeds))
        taken = {e.probe.source for e in known if e.probe.in_session or e.probe.expected}
        calls = [call for call in calls if call not in taken and domain.allows(values_of(call))][
            :MOST_INPUTS
        ]
        calls.sort(key=len)
        if scouted := self._scouted(callees, seeds + calls, scouts[:_MOST_SCOUTS], seed):
            scouted = [
                call for call in scouted if call not in taken and domain.allows(values_of(call))
            ]
            calls = sorted(scouted[: MOST_INPUTS - 8] + calls[:8], key=len)
        if obstacle and not calls:
            raise obstacle
        return [Probe(call) for call in calls]

    def calls_seen(self, outcome: Outcome) -> list[Example]:
        sources = [self._call_with(dict(arguments)) for arguments in outcome.calls]
        return [Example(Probe(source), source, "runs") for source in sources]

    def smaller(self, probe: Probe) -> list[Probe]:
        return [
            Probe(call)
            for call in smaller_calls(probe.source)
            if self._domain.allows(values_of(call))
        ]

    def distant(self, probes: Sequence[Probe]) -> list[Probe]:
        calls = far_from([probe.source for probe in probes], distant_variant)
        return [Probe(call) for call in calls if self._domain.allows(values_of(call))]

    def search(
        self,
        best: Candidate,
        conditions: Sequence[str],
        rivals: Sequence[Candidate],
        seconds: float,
    ) -> Proof:
        program = self._program
        if len(program.headers) > 1 or not is_explorable(program.headers[0]):
            return Proof()
        decorated = {c.expression for c in program.contracts if c.is_decorator}
        request = {
            "lent": lent_packages(),
            "seconds": seconds,
            "preconditions": [c.expression for c in program.contracts if c.kind == "pre"],
            # A decorator's lambda may give the result any name.
            "conditions": [c for c in conditions if c not in decorated or "result" in words_in(c)],
            # Their helpers must not take the place of the best candidate's.
            "rivals": [program.spliced(program.bodies.self_contained(rival)) for rival in rivals],
        }
        proved, calls = set(), []
        for line in self._ask(False, best, [], 0, request)[0][2:]:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                if "proved" in (found := json.loads(line)):
                    proved.add(str(found["proved"]))
                else:
                    calls.append(
                        self._call_with({k: str(v) for k, v in found["arguments"].items()})
                    )
        readable = (call for call in calls if len(call) < _LONGEST_FIND and parse_expression(call))
        return Proof(
            frozenset(proved),
            tuple(Probe(call) for call in readable if self._domain.allows(values_of(call))),
        )

    def _call_with(self, arguments: dict[str, str]) -> str:
        callee = self._callees()[0]
        values = [arguments.get(parameter["name"], "") for parameter in callee.parameters]
        is_instance = callee.receiver is callee.shapes["owner"]
        on = next(iter(arguments.values()), "") if is_instance else callee.receiver["options"][0]
        return callee.spell(on, spell_arguments(callee.parameters, values))

    def _callees(self) -> list[Callee]:
        program = self._program
        own, *around = (Callee(header, self.shapes()) for header in program.headers)
        outer_code = program.outer.target.body.of(program.source.text)
        returning = rf"\breturn {re.escape(own.header.name)}[ \t]*(?:#|$)"
        then = own if re.search(returning, outer_code, re.MULTILINE) else None
        return [own, *(Callee(callee.header, callee.shapes, then) for callee in around)]

    def _scouted(
        self, callees: list[Callee], calls: list[str], scouts: Sequence[Candidate], seed: int
    ) -> list[str]:
        """Nothing if `calls` will do."""
        for candidate in scouts:
            outcomes = self._try_calls(candidate, calls).values()
            if len({outcome.result for outcome in outcomes} - {None}) >= ENOUGH_RESULTS:
                return []
        usages = Usages(self._program.source, [code for _, code in self._program.tests.shortest])
        for candidate in scouts:
            search = InputSearch(partial(self._try_calls, candidate), seed)
            scout = InputFinder(
                search, self.look_up, usages, [other.body for other in scouts], seed
            )
            if found := [call for callee in callees for call in scout.calls(callee)]:
                return found
        return []

    def _try_calls(self, candidate: Candidate, sources: list[str]) -> dict[str, Outcome]:
        outcomes = self.run(candidate, [Probe(source) for source in sources], strikes=STRIKES)
        return (
            {} if isinstance(outcomes, Unloadable) else dict(zip(sources, outcomes, strict=False))
        )
