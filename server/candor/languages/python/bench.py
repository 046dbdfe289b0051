"""A runner that also knows how to build the function's inputs."""

import re
from collections.abc import Sequence
from functools import partial

from candor.core.errors import CannotRunError
from candor.core.table import STRIKES, Outcome, Unloadable
from candor.core.target import Candidate, Example, Probe
from candor.core.watch import Watch
from candor.languages.python.inputs.calls import Callee
from candor.languages.python.inputs.generation import (
    MOST_INPUTS,
    Domain,
    generate_calls,
    known_calls,
)
from candor.languages.python.inputs.lore import Lore
from candor.languages.python.inputs.recipes import spell_arguments
from candor.languages.python.inputs.scouting import ENOUGH_RESULTS, Scout
from candor.languages.python.inputs.searching import Search
from candor.languages.python.interpreter import Interpreter
from candor.languages.python.program import Program
from candor.languages.python.runner import PythonRunner

_MOST_SCOUTS = 3


class PythonBench(PythonRunner):
    def __init__(
        self, program: Program, interpreter: Interpreter, watch: Watch, intent: str
    ) -> None:
        super().__init__(program, interpreter, watch)
        self._intent = intent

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
        domain = Domain(self._intent, seeds)
        taken = {e.probe.source for e in known if e.probe.in_session or e.probe.expected}
        calls = [call for call in calls if call not in taken and domain.allows(call)][:MOST_INPUTS]
        calls.sort(key=len)
        if scouted := self._scouted(callees, seeds + calls, scouts[:_MOST_SCOUTS], seed):
            scouted = [call for call in scouted if call not in taken and domain.allows(call)]
            calls = sorted(scouted[: MOST_INPUTS - 8] + calls[:8], key=len)
        if obstacle and not calls:
            raise obstacle
        return [Probe(call) for call in calls]

    def calls_seen(self, outcome: Outcome) -> list[Example]:
        callee, sources = self._callees()[0], []
        for arguments in map(dict, outcome.calls):
            values = [arguments.get(parameter["name"], "") for parameter in callee.parameters]
            inside = spell_arguments(callee.parameters, values)
            is_instance = callee.receiver is callee.shapes["owner"]
            on = (
                next(iter(arguments.values()), "") if is_instance else callee.receiver["options"][0]
            )
            sources.append(callee.spell(on, inside))
        return [Example(Probe(source), source, "runs") for source in sources]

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
            outcomes = self._attempt(candidate, calls).values()
            if len({outcome.result for outcome in outcomes} - {None}) >= ENOUGH_RESULTS:
                return []
        lore = Lore(self._program.source, self._program.tests.texts)
        for candidate in scouts:
            search = Search(partial(self._attempt, candidate), seed)
            scout = Scout(search, self.look_up, lore, [other.body for other in scouts], seed)
            if found := [call for callee in callees for call in scout.calls(callee)]:
                return found
        return []

    def _attempt(self, candidate: Candidate, sources: list[str]) -> dict[str, Outcome]:
        outcomes = self.run(candidate, [Probe(source) for source in sources], strikes=STRIKES)
        return (
            {} if isinstance(outcomes, Unloadable) else dict(zip(sources, outcomes, strict=False))
        )
