"""Run what has been drawn, and keep the table that results."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import STRIKES, Table, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.text import count, shorten
from candor.decision import reasons
from candor.decision.evidence import CandidatePool, Evidence
from candor.decision.postconditions import Breaks, credible_conditions
from candor.experiment.guards import check_examples
from candor.experiment.shrinking import shrunk

_UNTRUSTED = "this workspace is not trusted"
_MOST_SEARCHES = 2
_MOST_SEARCHED_RIVALS = 2
_MOST_STUDIED = 16


class Trial(AbstractContextManager["Trial"]):
    """Once code turns out not to be runnable, every later step is skipped for that reason."""

    def __init__(
        self,
        pool: CandidatePool,
        settings: Settings,
        monitor: ProgressMonitor,
        trusted: bool,
        inputs: Iterable[Probe] = (),
    ) -> None:
        self.pool, self._settings, self._monitor = pool, settings, monitor
        self._function = pool.function
        self._given_inputs = list(filter(self._function.stands_alone, inputs))
        self._inputs: list[Probe] | None = None
        self.unsteady: dict[Candidate, str] = {}
        self._differences: dict[Candidate, str] = {}
        self._imported: set[Candidate] = set()
        self._conditions: dict[Candidate, Breaks] = {}
        self._studied: object = None
        self.proved: dict[Candidate, frozenset[str]] = {}
        self.obstacle = "" if trusted else _UNTRUSTED
        self._sandbox = None
        try:
            self._sandbox = self._function.open_sandbox(settings, monitor) if trusted else None
        except CannotRunError as error:
            self.obstacle = str(error)
        self._table = self._sandbox and Table(self._sandbox)

    def __exit__(self, *_: object) -> None:
        if self._sandbox:
            self._sandbox.close()

    def run_examples(self) -> None:
        """The hard guards, which can run while the model is still writing."""
        probes = [example.probe for example in self._function.examples]
        try:
            for candidate in self.pool.votes:
                if self._table and not self.obstacle and candidate not in self._table.rows:
                    self._table.fill(candidate, probes)
        except CannotRunError as error:
            self.obstacle = str(error)

    def run_inputs(self) -> None:
        self.run_examples()
        if self.obstacle or not self._table or not self.pool.votes:
            return
        try:
            told = (*self.pool.tests, *self._function.prose_examples)
            probes = [example.probe for example in told] + self._chosen_inputs()
            candidates = count(self.pool.total, "candidate")
            self._monitor.report(f"running {candidates} on {count(len(probes), 'input')}")
            for candidate in self.pool.votes:
                if not any(
                    o.strikes and p.in_session for p, o in self._table.rows[candidate].items()
                ):
                    self._table.fill(candidate, probes)
            self._study_conditions(len(probes))
        except CannotRunError as error:
            self.obstacle = str(error)

    def _chosen_inputs(self) -> list[Probe]:
        assert self._sandbox
        if self._inputs is None:
            self._inputs = []
            evidence = self.evidence()
            scouts = list(evidence.survivors.votes or evidence.everyone.votes)
            outcomes = (o for scout in scouts[:1] for o in evidence.table.rows[scout].values())
            seen = [call for outcome in outcomes for call in self._sandbox.calls_seen(outcome)]
            function = self._function
            known = [*function.examples, *seen, *function.prose_examples, *self.pool.tests]
            try:
                inputs = self._sandbox.inputs(known, scouts, self._settings.seed)
                self._inputs = list(filter(function.is_valid_input, inputs + self._given_inputs))
            except CannotRunError:
                if not function.examples:
                    raise
        return self._inputs

    def _study_conditions(self, inputs: int) -> None:
        assert self._table
        texts = list(dict.fromkeys(self.pool.conditions))
        if self._studied != (texts, inputs):
            self._studied, self._conditions = (texts, inputs), {}
        for candidate in list(self.evidence().survivors.votes if texts else ())[:_MOST_STUDIED]:
            if candidate not in self._conditions:
                breaks = credible_conditions(self._table, candidate, texts)
                if breaks is None:
                    self.pool.conditions, self._conditions = [], {}
                    return
                self._conditions[candidate] = breaks

    def evidence(self) -> Evidence:
        assert self._table
        unsteady, inputs = dict(self.unsteady), list(self._inputs or ())
        return Evidence(self.pool, self._table, inputs, unsteady, dict(self._conditions))

    def _add_inputs(self, probes: Iterable[Probe]) -> bool:
        inputs = self._chosen_inputs()
        new = [p for p in probes if p not in inputs and self._function.is_valid_input(p)]
        if new:
            inputs += new
            self.run_inputs()
        return bool(new)

    def distant_inputs(self, best: Candidate) -> list[Probe]:
        assert self._table
        assert self._sandbox
        row = self._table.rows[best].items()
        return self._sandbox.distant(
            [probe for probe, o in row if o.result and not probe.in_session]
        )

    def shrink(self, probe: Probe) -> bool:
        """Whether a simpler input that splits the survivors alike has joined the others."""
        assert self._table
        assert self._sandbox
        survivors = self.evidence().survivors
        asked = next((p for p in survivors.informative_inputs if p.source == probe.source), None)
        if asked is None:
            return False
        simplest = shrunk(asked, self._table, survivors.votes, self._sandbox.smaller)
        return simplest != asked and self._add_inputs([simplest])

    def search(self, best: Candidate, conditions: list[str]) -> bool:
        """Whether a symbolic search found inputs, which have then been run like any others.

        It tries to part `best` from the survivors that behave like it, and to break `conditions`.
        """
        assert self._sandbox
        survivors, seconds = self.evidence().survivors, self._settings.proof_seconds
        if best in self.proved or len(self.proved) >= _MOST_SEARCHES or not seconds:
            return False
        alike = (c for c in survivors.votes if not survivors.distinguishing_inputs(best, c))
        by_votes = sorted(alike, key=survivors.votes.__getitem__)
        trees = {self.pool.tree(candidate): candidate for candidate in by_votes}
        trees.pop(self.pool.tree(best), None)
        rivals = list(reversed(trees.values()))[:_MOST_SEARCHED_RIVALS]
        if not (conditions or rivals):
            return False
        self._monitor.report("searching for a counterexample")
        proof = self._sandbox.search(best, conditions, rivals, seconds)
        self.proved[best] = proof.proved
        return self._add_inputs(proof.inputs)

    def repeats(self, candidate: Candidate, probe: Probe) -> bool:
        """Whether its outcome there owes nothing to chance."""
        assert self._table
        again = self._table.runner.run(candidate, [probe], strikes=1, again=True)
        return not isinstance(again, Unloadable) and again[0].agrees(
            self._table.rows[candidate][probe]
        )

    def imports(self, candidate: Candidate) -> bool:
        """Whether the module still imports with it. If not, it is no longer a survivor."""
        assert self._table
        assert self._sandbox
        if candidate not in self._imported:
            self._imported.add(candidate)
            if fault := self._sandbox.import_fault(candidate):
                why = f"breaks the import of its module: {shorten(fault, 300)}"
                self._table.unloadable[candidate] = Unloadable(why)
        return candidate not in self._table.unloadable

    def difference_on_rerun(self, candidate: Candidate) -> str:
        """Empty if there is none. If it now fails an example, it is no longer a survivor."""
        if candidate not in self._differences:
            self._differences[candidate] = self._rerun(candidate)
        return self._differences[candidate]

    def _rerun(self, candidate: Candidate) -> str:
        assert self._table
        function, row = self._function, self._table.rows[candidate]
        for in_session in (True, False):
            probes = [
                p
                for p, o in row.items()
                if p.in_session == in_session and not (p.is_test or o.strikes)
            ]
            outcomes = self._table.runner.run(candidate, probes, strikes=STRIKES, again=True)
            if isinstance(outcomes, Unloadable):
                return self.unsteady.setdefault(candidate, f"it {outcomes.reason}")
            second = dict(zip(probes, outcomes, strict=False))
            for example, outcome in check_examples(function, second).failed:
                failure = reasons.mismatch(example, outcome, function, "it then")
                return self.unsteady.setdefault(candidate, failure)
            for probe, later in second.items():
                if not (in_session or later.strikes or later.agrees(first := row[probe])):
                    return (
                        f"{shorten(probe.one_line)} {reasons.told(first, function, [later])}, "
                        f"and then {reasons.told(later, function, [first])}"
                    )
        return ""
