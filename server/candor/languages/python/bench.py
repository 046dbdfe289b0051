"""A runner that also knows how to build the function's inputs."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from candor.core.errors import CannotRunError
from candor.core.ignored import is_ignored
from candor.core.table import STRIKES, Outcome, Unloadable
from candor.core.target import Candidate, Example, Probe, Source
from candor.core.watch import Watch
from candor.languages.python.calls import Callee
from candor.languages.python.inputs import MOST_INPUTS, Domain, generate_calls, known_calls
from candor.languages.python.interpreter import Interpreter
from candor.languages.python.program import Program
from candor.languages.python.recipes import spell_arguments
from candor.languages.python.runner import PythonRunner
from candor.languages.python.scouting import Scout
from candor.languages.python.workspace import read_source

# With fewer distinct results than this, the inputs are probably not valid ones.
_ENOUGH_RESULTS = 2
_MOST_SCOUTS = 3
_MOST_LORE_BYTES = 400_000


class PythonBench(PythonRunner):
    def __init__(
        self, program: Program, interpreter: Interpreter, watch: Watch, intent: str
    ) -> None:
        super().__init__(program, interpreter, watch)
        self._program, self._intent = program, intent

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
            returned = (o for o in outcomes if o.kind == "returned" and o.reached)
            if len({(o.value, o.changed, o.printed) for o in returned}) >= _ENOUGH_RESULTS:
                return []
        program = self._program
        lore = "\n".join([program.source.text, *program.tests.texts, *_neighbours(program.source)])
        for candidate in scouts:
            scout = Scout(partial(self._attempt, candidate), lore, self.shapes()["familiar"], seed)
            if found := [call for callee in callees for call in scout.calls(callee)]:
                return found
        return []

    def _attempt(self, candidate: Candidate, sources: list[str]) -> dict[str, Outcome]:
        outcomes = self.run(candidate, [Probe(source) for source in sources], strikes=STRIKES)
        return (
            {} if isinstance(outcomes, Unloadable) else dict(zip(sources, outcomes, strict=False))
        )


def _neighbours(source: Source) -> Iterator[str]:
    """The modules beside it in its package, where its callers are likeliest to be."""
    if source.path and source.path.with_name("__init__.py").exists():
        room = _MOST_LORE_BYTES
        for path in sorted(source.path.parent.glob("*.py")):
            if path != source.path and room > 0 and not is_ignored(path):
                text = read_source(path) or ""
                room -= len(text)
                yield text
