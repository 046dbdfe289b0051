"""Run some bodies of one function on the same inputs, and keep the table of outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import STRIKES, Outcome, Table, Unloadable
from candor.core.target import FOLLOWS_FORMAT, Candidate, Example, Probe
from candor.core.text import count, shorten
from candor.experiment import conformance, wording
from candor.experiment.guards import Guards, check_examples
from candor.experiment.replays import replays
from candor.experiment.shrinking import shrunk
from candor.languages.base import Function
from candor.languages.sessions import ProjectSession, Prover, SuiteSession

if TYPE_CHECKING:
    from candor.experiment.inputs import Inputs
    from candor.experiment.search import Search

_MOST_SEARCHES, _MOST_FAILING = 2, 3


class Experiment(AbstractContextManager["Experiment"]):
    """Once code turns out not to be runnable, `obstacle` says why, and nothing more is run."""

    def __init__(
        self,
        function: Function,
        settings: Settings,
        monitor: ProgressMonitor,
        trusted: bool = True,
        own: Candidate | None = None,
        inputs: Iterable[Probe] = (),
    ) -> None:
        """`own` is the body in the file, if that is on trial. The `inputs` are known to matter."""
        self.function, self._settings, self._monitor = function, settings, monitor
        self.own, self.bodies = own, [own] if own else []
        # The project's tests are slow to start, and not every reader needs them.
        self.uses_tests = True
        # Calls that a model wrote from the docstring. They may be invalid, or may not even run.
        self.calls: Sequence[Probe] = ()
        # Bodies that are out since a second run differed, and how it did.
        self.unsteady: dict[Candidate, str] = {}
        self.proved: dict[Candidate, Mapping[str, str]] = {}
        self._given_inputs = list(filter(function.spec.stands_alone, inputs))
        self._inputs: Inputs | None = None
        # The calls that the project's tests make.
        self._tested: list[Example] = []
        # Calls that are made from inside those tests. None until some body has passed them.
        self._replays: list[Probe] | None = None
        # Tests that only a likely suggestion was given, until one failed them.
        self._telling_tests: list[Probe] = []
        self._differences: dict[Candidate, str] = {}
        self._imported: set[Candidate] = set()
        self._fully_tested: set[Candidate] = set()
        self._cleanup = ExitStack()
        self.obstacle = "" if trusted else "this workspace is not trusted"
        try:
            if trusted:
                self._sandbox = function.open_sandbox(settings, monitor)
                self._cleanup.callback(self._sandbox.close)
                self.table = Table(conformance.held_to_format(self._sandbox, function))
        except CannotRunError as error:
            self.obstacle = str(error)

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def inputs(self) -> list[Probe]:
        """Only those that are likely valid."""
        return [*self._inputs.likely, *(self._replays or ())] if self._inputs else []

    @property
    def unlikely(self) -> dict[Probe, str]:
        """A few others, each with its kind, such as "negative size". See `Table.aside`."""
        return dict(self._inputs.unlikely) if self._inputs else {}

    @property
    def parameters(self) -> list[str]:
        return [field.name for field in self._sandbox.declaration().entries[0].parameters]

    def validity(self, probe: Probe) -> float:
        """A rough chance that the function is meant for that call."""
        return 1 if probe.is_test else (self._inputs or self._opened_inputs()).validity(probe)

    def guards(self) -> Guards:
        return Guards(self.function, self.table, list(self.bodies), dict(self.unsteady), self.own)

    def run_examples(self) -> None:
        """Only the user's examples, tests and format, which is quick."""
        of_format = conformance.stated_probes(self.function)
        try:
            for body in self.bodies:
                if not self.obstacle and body not in self.table.rows:
                    self.table.fill(body, self._examples_for(body) + of_format)
        except CannotRunError as error:
            self.obstacle = str(error)

    def _examples_for(self, body: Candidate) -> list[Probe]:
        spec, sandbox = self.function.spec, self._sandbox
        stated = [example.probe for example in spec.stated_examples]
        if not self.uses_tests:
            return stated
        if not isinstance(sandbox, SuiteSession):
            return [example.probe for example in spec.examples]
        return [*stated, *sandbox.tests(body), *self._telling_tests]

    def run(self) -> None:
        """Fill in whatever the table still lacks."""
        self.run_examples()
        if self.obstacle or not self.bodies:
            return
        try:
            self._search_inputs()
            probes = [example.probe for example in self.function.spec.prose_examples] + self.inputs
            bodies = count(len(self.bodies), "candidate")
            self._monitor.report(f"running {bodies} on {count(len(probes), 'input')}")
            # Each replay takes a run of pytest, which a body that is out does not deserve.
            direct, deserving = [p for p in probes if not p.is_test], self._contenders()
            for body in self.bodies:
                if not any(o.strikes and p.in_session for p, o in self.table.rows[body].items()):
                    self.table.fill(body, probes if body in deserving else direct)
            if self.unlikely and len(passing := self.guards().passing) > 1:
                for body in passing:
                    self.table.fill_aside(body, list(self.unlikely))
        except CannotRunError as error:
            self.obstacle = str(error)

    def open_search(self, explores: bool = True) -> Search:
        """For a caller that takes it further. Unless it `explores`, it has only the known calls."""
        self.run_examples()
        if self.obstacle:
            raise CannotRunError(self.obstacle)
        if explores:
            self._search_inputs()
        return self._opened_inputs().search

    def _opened_inputs(self) -> Inputs:
        spec, sandbox = self.function.spec, self._sandbox
        if self._inputs is None:
            # Slow to import, and the editor starts without it.
            from candor.experiment.inputs import Inputs

            self._inputs = Inputs(spec, sandbox, self._monitor, self._settings.seed)
        if self._inputs.is_unsearched and isinstance(sandbox, ProjectSession):
            outcomes = (
                o for body in self.guards().passing[:1] or self.bodies[:1] for o in self._seen(body)
            )
            self._tested = [call for outcome in outcomes for call in sandbox.calls_seen(outcome)]
        self._inputs.learn([*spec.examples, *self._tested, *spec.prose_examples], list(self.calls))
        return self._inputs

    def _seen(self, body: Candidate) -> Iterable[Outcome]:
        if (
            self.uses_tests
            and isinstance(self._sandbox, SuiteSession)
            and body not in self.table.unloadable
        ):
            return self._sandbox.outcomes_seen(body)
        return self.table.rows.get(body, {}).values()

    def _contenders(self) -> list[Candidate]:
        """Those that pass, and the one in the file."""
        own = [self.own] if self.own and self.own not in self.table.unloadable else []
        return list(dict.fromkeys([*self.guards().passing, *own]))

    def _search_inputs(self) -> None:
        """Among the bodies that pass, or if none does, among a few of the others."""
        guards, rows, before = self.guards(), self.table.rows, self.inputs
        finished = (b for b in guards.results if not any(o.strikes for o in rows[b].values()))
        if bodies := guards.passing or list(finished)[:_MOST_FAILING]:
            is_tested = any(p.is_test and o.reached for p, o in rows[bodies[0]].items())
            telling = conformance.telling_probes(self.function, guards.passing)
            self._opened_inputs().update(self._given_inputs + telling, bodies, is_tested)
            if self.uses_tests and guards.passing:
                self.calls_in_tests(bodies[0])
        for probe in set(before).difference(self.inputs):
            self.table.set_aside(probe)

    def calls_in_tests(self, body: Candidate) -> list[Probe]:
        """Inputs that are made from inside the project's tests. The first body chooses them."""
        if self._replays is None and isinstance(self._sandbox, SuiteSession):
            self.run_examples()
            if self.obstacle:
                raise CannotRunError(self.obstacle)
            calls = self._sandbox.calls_in_tests(body)
            self._replays = replays(calls, self._opened_inputs(), self.table.runner, body)
        return self._replays or []

    def calls_made_by(self, tests: Sequence[str], body: Candidate) -> list[Probe]:
        """All that those tests make with that body, unvaried. They do not become inputs."""
        calls = (
            self._sandbox.calls_in_tests(body) if isinstance(self._sandbox, SuiteSession) else ()
        )
        return [call.probe(call.call) for call in calls if any(map(call.is_made_by, tests))]

    def _add_inputs(self, probes: Sequence[Probe]) -> bool:
        has_new = self._opened_inputs().add(probes)
        self.run()
        return has_new

    def distant_inputs(self, body: Candidate) -> list[Probe]:
        """Valid inputs that are not in the table."""
        return self._opened_inputs().spare()

    def shrink(self, probe: Probe, witnesses: Sequence[Candidate]) -> bool:
        """Whether a simpler input that tells the `witnesses` apart has joined the others."""
        simplest = shrunk(probe, self.table, witnesses, self._opened_inputs().smaller)
        return simplest != probe and self._add_inputs([simplest])

    def equivalence(self, body: Candidate, rival: Candidate) -> tuple[Sequence[Probe], bool]:
        """Inputs on which a symbolic search told them apart, and whether it proved them alike."""
        if not (self._settings.proof_seconds and isinstance(self._sandbox, Prover)):
            return (), False
        proof = self._sandbox.search(body, [], [rival], self._settings.proof_seconds, strict=True)
        return proof.inputs, bool(proof.proved)

    def search(self, body: Candidate, conditions: list[str], rivals: list[Candidate]) -> bool:
        """Whether a symbolic search found inputs, which have then been run like any others.

        It tries to break the `conditions`, and to tell the body from its `rivals`.
        """
        seconds, sandbox = self._settings.proof_seconds, self._sandbox
        conditions = [text for text in conditions if text != FOLLOWS_FORMAT.expression]
        is_due = seconds and body not in self.proved and len(self.proved) < _MOST_SEARCHES
        if not (is_due and (conditions or rivals) and isinstance(sandbox, Prover)):
            return False
        self._monitor.report("searching for a counterexample")
        proof = sandbox.search(body, conditions, rivals, seconds)
        self.proved[body] = proof.proved
        return self._add_inputs(proof.inputs)

    def holds_up(self, body: Candidate) -> bool:
        """Whether the module still imports with that body, and no test was left to run.

        If not, the table has changed, and the body may now fail the guards.
        """
        if body not in self._imported and isinstance(self._sandbox, ProjectSession):
            self._imported.add(body)
            if fault := self._sandbox.import_fault(body):
                why = f"breaks the import of its module: {shorten(fault, 300)}"
                self.table.unloadable[body] = Unloadable(why)
        return body not in self.table.unloadable and not self._runs_remaining_tests(body)

    def _runs_remaining_tests(self, body: Candidate) -> bool:
        """Whether there were any. Those that it fails are given to all."""
        if not isinstance(self._sandbox, SuiteSession) or body in self._fully_tested:
            return False
        self._fully_tested.add(body)
        row = self.table.rows[body]
        if not (remaining := [probe for probe in self._sandbox.tests(None) if probe not in row]):
            return False
        self._monitor.report(f"running {count(len(remaining), 'more test')}")
        self.table.fill(body, remaining)
        failed = [e.probe for e, _ in self.guards().results[body].failed][:_MOST_FAILING]
        self._telling_tests += failed
        for other in self.guards().passing if failed else ():
            self.table.fill(other, failed)
        return True

    def repeats(self, body: Candidate, probe: Probe) -> bool:
        """Whether its outcome there owes nothing to chance."""
        again = self._sandbox.run(body, [probe], strikes=1, again=True)
        return not isinstance(again, Unloadable) and again[0].agrees(self.table.rows[body][probe])

    def difference_on_rerun(self, body: Candidate) -> str:
        """Empty if there is none. If it now fails an example, it fails the guards."""
        if body not in self._differences:
            self._differences[body] = self._rerun(body)
        return self._differences[body]

    def _rerun(self, body: Candidate) -> str:
        function, row = self.function, self.table.rows[body]
        for in_session in (True, False):
            probes = [
                p
                for p, o in row.items()
                if p.in_session == in_session and not (p.is_test or o.strikes)
            ]
            outcomes = self.table.runner.run(body, probes, strikes=STRIKES, again=True)
            if isinstance(outcomes, Unloadable):
                return self.unsteady.setdefault(body, f"it {outcomes.reason}")
            second = dict(zip(probes, outcomes, strict=False))
            for example, outcome in check_examples(function, second).failed:
                failure = wording.mismatch(example, outcome, function, "it then")
                return self.unsteady.setdefault(body, failure)
            for probe, later in second.items():
                if not (in_session or later.strikes or later.agrees(first := row[probe])):
                    return (
                        f"{shorten(probe.one_line)} {wording.told(first, function, [later])}, "
                        f"and then {wording.told(later, function, [first])}"
                    )
        return ""
