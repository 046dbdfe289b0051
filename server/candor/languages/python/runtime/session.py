"""A runner that also runs the project's tests, and knows how to build the function's inputs."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import STRIKES, Outcome, Proof, Unloadable
from candor.core.target import Candidate, Example, Probe
from candor.core.text import words_in
from candor.languages.edits import Bodies
from candor.languages.inputs.domain import Notation
from candor.languages.inputs.hints import Declaration
from candor.languages.python.inputs import notation
from candor.languages.python.inputs.calls import Callee, spell_arguments
from candor.languages.python.inputs.known import class_text, known_calls, named_literals
from candor.languages.python.inputs.scouting import InputFinder
from candor.languages.python.inputs.searching import InputSearch
from candor.languages.python.inputs.usages import Usages
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.runtime.interpreter import interpreter_for
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.proofs import is_explorable, lent_packages
from candor.languages.python.runtime.runner import PythonRunner
from candor.languages.python.runtime.suite.runner import SuiteRunner
from candor.languages.python.spec.prose import plain_words
from candor.languages.python.syntax.snippets import parse_expression
from candor.languages.sessions import SUITE, CallInTest
from candor.sandbox.selftest import choose_confinement

_LONGEST_FIND = 400
_NO_PYTEST = Outcome("blocked", message="the portable sandbox has no pytest", reached=False)


class PythonSession(PythonRunner):
    notation: Notation = notation

    def __init__(
        self, parsed: ParsedFunction, bodies: Bodies, settings: Settings, monitor: ProgressMonitor
    ) -> None:
        interpreter = interpreter_for(settings, parsed.source.path)
        confinement = choose_confinement(settings, monitor)
        super().__init__(Program(parsed, bodies), confinement, interpreter, monitor)
        self._parsed, self._suite = parsed, None
        # Why its module loads only under pytest, as one does that needs the tests' settings.
        self._needs_tests = ""
        if confinement != "none" and parsed.tests.all_files:
            try:
                self._suite = SuiteRunner(self._program, interpreter, confinement, monitor)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        super().close()
        if self._suite:
            self._suite.close()

    def shapes(self) -> dict[str, Any]:
        if not self._needs_tests:
            try:
                return super().shapes()
            except CannotRunError as error:
                if not (self._suite and self._suite.is_reached):
                    raise
                self._needs_tests = str(error)
        return {"annotations": {}, "owner": None, "owner_name": ""}

    def _loads_alone(self) -> bool:
        self.shapes()
        return not self._needs_tests

    def run(
        self, candidate: Candidate, probes: Sequence[Probe], **options: Any
    ) -> list[Outcome] | Unloadable:
        """The project's tests run apart from other probes, and only once it is known to load."""
        direct = [probe for probe in probes if not probe.is_test]
        outcomes = self._run_directly(candidate, direct, **options)
        if isinstance(outcomes, Unloadable) or len(direct) == len(probes):
            return outcomes
        found = dict(zip(direct, outcomes, strict=False))
        if len(outcomes) == len(direct):
            tests = [probe for probe in probes if probe.is_test]
            again, traced = options.get("again", False), options.get("traced", False)
            found |= self._run_in_tests(candidate, tests, again, traced)
        return [found[probe] for probe in takewhile(found.__contains__, probes)]

    def _run_directly(
        self, candidate: Candidate, probes: Sequence[Probe], **options: Any
    ) -> list[Outcome] | Unloadable:
        why = "" if self._loads_alone() else self._needs_tests
        outcomes = Unloadable(why, True) if why else super().run(candidate, probes, **options)
        is_blocked = isinstance(outcomes, Unloadable) and outcomes.blocked
        if is_blocked and self._suite and self._suite.is_reached:
            assert isinstance(outcomes, Unloadable)
            return [Outcome("blocked", message=outcomes.reason, reached=False)] * len(probes)
        return outcomes

    def _run_in_tests(
        self, candidate: Candidate, probes: list[Probe], again: bool, traced: bool
    ) -> dict[Probe, Outcome]:
        if self._suite is None:
            return dict.fromkeys(probes, _NO_PYTEST)
        found: dict[Probe, Outcome] = {}
        replay = partial(self._suite.replay, again=again, traced=traced)
        for in_session, run in ((True, self._suite.run), (False, replay)):
            if alike := [probe for probe in probes if probe.in_session == in_session]:
                found.update(zip(alike, run(candidate, [p.source for p in alike]), strict=True))
        return found

    def tests(self, body: Candidate | None) -> list[Probe]:
        named = (example.probe.source for example in self._parsed.tests.examples)
        names = self._suite.tests(body) if self._suite else named
        return [SUITE._replace(source=name) for name in names]

    def outcomes_seen(self, body: Candidate) -> list[Outcome]:
        return self._suite.outcomes_seen(body) if self._suite else []

    def calls_in_tests(self, body: Candidate) -> list[CallInTest]:
        return self._suite.calls_in_tests(body) if self._suite else []

    def import_fault(self, candidate: Candidate) -> str:
        return super().import_fault(candidate) if self._loads_alone() else ""

    def declaration(self) -> Declaration:
        parsed, program = self._parsed, self._program
        return Declaration(
            name=parsed.header.name,
            entries=[callee.entry for callee in self._callees()],
            prose=plain_words(parsed.intent, program.contracts),
            returns=parsed.header.returns,
            preconditions=[c.expression for c in program.contracts if c.kind == "pre"],
            types=class_text(parsed.outline),
            constants=named_literals(parsed.outline),
        )

    def calls_in(self, examples: Sequence[Example]) -> list[tuple[Example, str]]:
        return [pair for h in self._program.headers for pair in known_calls(examples, h)]

    def calls_seen(self, outcome: Outcome) -> list[Example]:
        sources = [self._call_with(dict(arguments)) for arguments in outcome.calls]
        return [Example(Probe(source), source, "runs") for source in sources]

    def search(
        self,
        best: Candidate,
        conditions: Sequence[str],
        rivals: Sequence[Candidate],
        seconds: float,
        strict: bool = False,
    ) -> Proof:
        program = self._program
        if len(program.headers) > 1 or not is_explorable(program.headers[0]) or self._needs_tests:
            return Proof()
        decorated = {c.expression for c in program.contracts if c.is_decorator}
        request = {
            "lent": lent_packages(),
            "seconds": seconds,
            "strict": strict,
            "preconditions": [c.expression for c in program.contracts if c.kind == "pre"],
            # A decorator's lambda may give the result any name.
            "conditions": [c for c in conditions if c not in decorated or "result" in words_in(c)],
            # Their helpers must not take the place of the best candidate's.
            "rivals": [program.spliced(program.bodies.self_contained(rival)) for rival in rivals],
        }
        proved, calls = {}, []
        for line in self._ask(False, best, [], 0, request)[0][2:]:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                if "proved" in (found := json.loads(line)):
                    proved[str(found["proved"])] = str(found["bound"])
                else:
                    calls.append(
                        self._call_with({k: str(v) for k, v in found["arguments"].items()})
                    )
        readable = (call for call in calls if len(call) < _LONGEST_FIND and parse_expression(call))
        return Proof(proved, tuple(map(Probe, readable)))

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

    def scouted(self, scouts: Sequence[Candidate], seed: int) -> list[str]:
        usages = Usages(self._program.source, [code for _, code in self._program.tests.shortest])
        for candidate in scouts if self._loads_alone() else ():
            search = InputSearch(partial(self._try_calls, candidate), seed)
            scout = InputFinder(
                search, self.look_up, usages, [other.body for other in scouts], seed
            )
            if found := [call for callee in self._callees() for call in scout.calls(callee)]:
                return found
        return []

    def _try_calls(self, candidate: Candidate, sources: list[str]) -> dict[str, Outcome]:
        outcomes = self.run(candidate, [Probe(source) for source in sources], strikes=STRIKES)
        return (
            {} if isinstance(outcomes, Unloadable) else dict(zip(sources, outcomes, strict=False))
        )
