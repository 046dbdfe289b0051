"""Run what has been drawn, and keep the table that results."""

from contextlib import AbstractContextManager
from dataclasses import replace

from candor.core.errors import CannotRunError
from candor.core.report import Postcondition, Report
from candor.core.settings import Settings
from candor.core.table import STRIKES, Table, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.text import count
from candor.core.watch import Watch
from candor.decision.evidence import Drawn, Evidence
from candor.decision.verdict import Policy, decide, unverified
from candor.intent.examples import check_examples
from candor.intent.postconditions import best_postconditions

_UNTRUSTED = "this workspace is not trusted"


class Trial(AbstractContextManager["Trial"]):
    """Once code turns out not to be runnable, every later step is skipped for that reason."""

    def __init__(self, drawn: Drawn, settings: Settings, watch: Watch, trusted: bool) -> None:
        self._drawn, self._seed, self._watch = drawn, settings.seed, watch
        self._function = drawn.function
        self._inputs: list[Probe] | None = None
        self._unsteady: set[Candidate] = set()
        self._confirmed: dict[Candidate, bool] = {}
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
            for candidate in self._drawn.votes:
                if self._table and not self.obstacle and candidate not in self._table.rows:
                    self._table.fill(candidate, probes)
        except CannotRunError as error:
            self.obstacle = str(error)

    def run_inputs(self) -> None:
        self.run_examples()
        if self.obstacle or not self._table or not self._drawn.votes:
            return
        try:
            probes = [test.probe for test in self._drawn.tests] + self._chosen_inputs()
            candidates = count(self._drawn.total, "candidate")
            self._watch.report(f"running {candidates} on {count(len(probes), 'input')}")
            for candidate in self._drawn.votes:
                if not any(
                    o.strikes and p.in_session for p, o in self._table.rows[candidate].items()
                ):
                    self._table.fill(candidate, probes)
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
            known = [*self._function.examples, *seen, *self._drawn.tests]
            try:
                inputs = self._bench.inputs(known, scouts, self._seed)
                self._inputs = list(filter(self._function.is_valid_input, inputs))
            except CannotRunError:
                if not self._function.examples:
                    raise
        return self._inputs

    def evidence(self) -> Evidence:
        assert self._table
        return Evidence(self._drawn, self._table, self._inputs or [], frozenset(self._unsteady))

    def verdict(self, policy: Policy) -> Report:
        """A winner runs once more before it is believed."""
        if self.obstacle:
            return unverified(self._drawn, self.obstacle)
        while True:
            report = decide(self.evidence(), policy)
            if report.verdict not in ("suggest", "ask") or report.best is None:
                return report
            is_steady = self._is_steady(report.best)
            if report.best in self._unsteady:
                continue
            if is_steady:
                return report
            return replace(
                report,
                verdict="abstain",
                cause="not-deterministic",
                reason="The best candidate gives different results when run again, so runs "
                "cannot be compared.",
                remedy="Pass the clock or the random generator in as an argument, or say in "
                "the docstring what order the result has.",
                question=None,
            )

    def postconditions(self, report: Report) -> tuple[Postcondition, ...]:
        assert self._table
        assert report.best
        rivals = [c for c in self._drawn.votes if c != report.best and self._table.rows[c]]
        drawn = self._drawn.conditions
        return tuple(best_postconditions(self._function, self._table, report.best, rivals, drawn))

    def holds(self, unseen: int, policy: Policy) -> bool:
        """Whether the best would still be suggested if `unseen` more candidates all opposed it."""
        evidence = self.evidence()
        agreement = evidence.best and evidence.among_survivors.get(evidence.best)
        passing = evidence.survivors.total
        return bool(
            agreement and agreement.dissent * passing + unseen <= policy.risk * (passing + unseen)
        )

    def repeats(self, candidate: Candidate, probe: Probe) -> bool:
        """Whether its outcome there owes nothing to chance."""
        assert self._table
        again = self._table.runner.run(candidate, [probe], strikes=1, again=True)
        return not isinstance(again, Unloadable) and again[0].agrees(
            self._table.rows[candidate][probe]
        )

    def _is_steady(self, candidate: Candidate) -> bool:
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
        return self._confirmed[candidate]
