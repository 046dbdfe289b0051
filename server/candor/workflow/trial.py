"""Run what has been drawn, and keep the table that results."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from candor.core.errors import CannotRunError
from candor.core.settings import Settings
from candor.core.table import STRIKES, Table, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.text import count
from candor.core.watch import Watch
from candor.decision.evidence import Drawn, Evidence
from candor.intent.examples import check_examples
from candor.intent.postconditions import Breaks, credible_conditions
from candor.intent.shrinking import shrunk

_UNTRUSTED = "this workspace is not trusted"
_MOST_SEARCHES = 2
_MOST_SEARCHED_RIVALS = 2
_MOST_STUDIED = 16


class Trial(AbstractContextManager["Trial"]):
    """Once code turns out not to be runnable, every later step is skipped for that reason."""

    def __init__(
        self,
        drawn: Drawn,
        settings: Settings,
        watch: Watch,
        trusted: bool,
        inputs: Iterable[Probe] = (),
    ) -> None:
        self.drawn, self._settings, self._watch = drawn, settings, watch
        self._function = drawn.function
        self._given_inputs = list(filter(self._function.stands_alone, inputs))
        self._inputs: list[Probe] | None = None
        self._unsteady: set[Candidate] = set()
        self._confirmed: dict[Candidate, bool] = {}
        self._conditions: dict[Candidate, Breaks] = {}
        self._studied: object = None
        self.proved: dict[Candidate, frozenset[str]] = {}
        self.obstacle = "" if trusted else _UNTRUSTED
        self._bench = None
        try:
            self._bench = self._function.open_bench(settings, watch) if trusted else None
        except CannotRunError as error:
            self.obstacle = str(error)
        self._table = self._bench and Table(self._bench)

    def __exit__(self, *_: object) -> None:
        if self._bench:
            self._bench.close()

    def run_examples(self) -> None:
        """The hard guards, which can run while the model is still writing."""
        probes = [example.probe for example in self._function.examples]
        try:
            for candidate in self.drawn.votes:
                if self._table and not self.obstacle and candidate not in self._table.rows:
                    self._table.fill(candidate, probes)
        except CannotRunError as error:
            self.obstacle = str(error)

    def run_inputs(self) -> None:
        self.run_examples()
        if self.obstacle or not self._table or not self.drawn.votes:
            return
        try:
            told = (*self.drawn.tests, *self._function.prose_examples)
            probes = [example.probe for example in told] + self._chosen_inputs()
            candidates = count(self.drawn.total, "candidate")
            self._watch.report(f"running {candidates} on {count(len(probes), 'input')}")
            for candidate in self.drawn.votes:
                if not any(
                    o.strikes and p.in_session for p, o in self._table.rows[candidate].items()
                ):
                    self._table.fill(candidate, probes)
            self._study_conditions(len(probes))
        except CannotRunError as error:
            self.obstacle = str(error)

    def _chosen_inputs(self) -> list[Probe]:
        assert self._bench
        if self._inputs is None:
            self._inputs = []
            evidence = self.evidence()
            scouts = list(evidence.survivors.votes or evidence.everyone.votes)
            outcomes = (o for scout in scouts[:1] for o in evidence.table.rows[scout].values())
            seen = [call for outcome in outcomes for call in self._bench.calls_seen(outcome)]
            function = self._function
            known = [*function.examples, *seen, *function.prose_examples, *self.drawn.tests]
            try:
                inputs = self._bench.inputs(known, scouts, self._settings.seed)
                self._inputs = list(filter(function.is_valid_input, inputs + self._given_inputs))
            except CannotRunError:
                if not function.examples:
                    raise
        return self._inputs

    def _study_conditions(self, inputs: int) -> None:
        assert self._table
        texts = list(dict.fromkeys(self.drawn.conditions))
        if self._studied != (texts, inputs):
            self._studied, self._conditions = (texts, inputs), {}
        for candidate in list(self.evidence().survivors.votes if texts else ())[:_MOST_STUDIED]:
            if candidate not in self._conditions:
                breaks = credible_conditions(self._table, candidate, texts)
                if breaks is None:
                    self.drawn.conditions, self._conditions = [], {}
                    return
                self._conditions[candidate] = breaks

    def evidence(self) -> Evidence:
        assert self._table
        unsteady, inputs = frozenset(self._unsteady), list(self._inputs or ())
        return Evidence(self.drawn, self._table, inputs, unsteady, dict(self._conditions))

    def _add_inputs(self, probes: Iterable[Probe]) -> bool:
        inputs = self._chosen_inputs()
        new = [p for p in probes if p not in inputs and self._function.is_valid_input(p)]
        if new:
            inputs += new
            self.run_inputs()
        return bool(new)

    def distant_inputs(self, best: Candidate) -> list[Probe]:
        assert self._table
        assert self._bench
        row = self._table.rows[best].items()
        return self._bench.distant([probe for probe, o in row if o.result and not probe.in_session])

    def shrink(self, probe: Probe) -> bool:
        """Whether a simpler input that splits the survivors alike has joined the others."""
        assert self._table
        assert self._bench
        survivors = self.evidence().survivors
        asked = next((p for p in survivors.telling if p.source == probe.source), None)
        if asked is None:
            return False
        simplest = shrunk(asked, self._table, survivors.votes, self._bench.smaller)
        return simplest != asked and self._add_inputs([simplest])

    def search(self, best: Candidate, conditions: list[str]) -> bool:
        """Whether a symbolic search found inputs, which have then been run like any others.

        It tries to part `best` from the survivors that behave like it, and to break `conditions`.
        """
        assert self._bench
        survivors, seconds = self.evidence().survivors, self._settings.proof_seconds
        if best in self.proved or len(self.proved) >= _MOST_SEARCHES or not seconds:
            return False
        alike = (c for c in survivors.votes if not survivors.parting(best, c))
        by_votes = sorted(alike, key=survivors.votes.__getitem__)
        trees = {self.drawn.tree(candidate): candidate for candidate in by_votes}
        trees.pop(self.drawn.tree(best), None)
        rivals = list(reversed(trees.values()))[:_MOST_SEARCHED_RIVALS]
        if not (conditions or rivals):
            return False
        self._watch.report("searching for a counterexample")
        proof = self._bench.search(best, conditions, rivals, seconds)
        self.proved[best] = proof.proved
        return self._add_inputs(proof.inputs)

    def repeats(self, candidate: Candidate, probe: Probe) -> bool:
        """Whether its outcome there owes nothing to chance."""
        assert self._table
        again = self._table.runner.run(candidate, [probe], strikes=1, again=True)
        return not isinstance(again, Unloadable) and again[0].agrees(
            self._table.rows[candidate][probe]
        )

    def is_steady(self, candidate: Candidate) -> bool:
        """Runs it once more. If it then fails an example, it is no longer a survivor."""
        assert self._table
        if candidate not in self._confirmed:
            row = {p: o for p, o in self._table.rows[candidate].items() if not o.strikes}
            self._confirmed[candidate] = True
            for in_session in (True, False):
                probes = [probe for probe in row if probe.in_session == in_session]
                outcomes = self._table.runner.run(candidate, probes, strikes=STRIKES, again=True)
                if isinstance(outcomes, Unloadable):
                    self._unsteady.add(candidate)
                    break
                second = dict(zip(probes, outcomes, strict=False))
                if check_examples(self._function, second).failed:
                    self._unsteady.add(candidate)
                if not in_session and any(
                    not (o.strikes or o.agrees(row[p])) for p, o in second.items()
                ):
                    self._confirmed[candidate] = False
        return self._confirmed[candidate] and candidate not in self._unsteady
