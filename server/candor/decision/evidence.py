"""Weigh what was drawn and run: who passes the guards, who is best, and how sure we are."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from candor.core.behaviour import Behaviours
from candor.core.report import Checks
from candor.core.sampling import Sample
from candor.core.table import Table
from candor.core.target import Candidate, Example, Probe
from candor.core.value import same_kind
from candor.decision.oracle import Oracle
from candor.decision.pool import CandidatePool, mean_of_known
from candor.decision.uncertainty.clusters import Samples
from candor.decision.uncertainty.functional import Agreement, agreements
from candor.experiment.guards import ExampleResults, Guards, contracts_met
from candor.languages.outcomes import meets


@dataclass
class Evidence:
    """A reading of the table as it stands."""

    pool: CandidatePool
    guards: Guards
    inputs: list[Probe]
    # Inputs that the documentation does not seem to allow, each with its kind.
    unlikely: Mapping[Probe, str] = field(default_factory=dict)
    # A rough chance that the function is meant for a call.
    validity: Callable[[Probe], float] = lambda _: 1.0

    @property
    def table(self) -> Table:
        return self.guards.table

    @property
    def examples(self) -> dict[Candidate, ExampleResults]:
        return self.guards.results

    @cached_property
    def everyone(self) -> Behaviours:
        return self._behaviours(self.examples)

    @cached_property
    def survivors(self) -> Behaviours:
        return self._behaviours(self.guards.passing)

    def _behaviours(self, candidates: Iterable[Candidate]) -> Behaviours:
        function = self.pool.function
        probes = [example.probe for example in function.spec.prose_examples] + self.inputs
        votes = {candidate: self.pool.votes[candidate] for candidate in candidates}
        return Behaviours(self.table, votes, probes, function.spec.promises_value)

    @cached_property
    def oracle(self) -> Oracle:
        return Oracle(self.pool.function, self.everyone, self.pool.likelihoods)

    @cached_property
    def weights(self) -> dict[Candidate, float]:
        """Votes, each worth less where the model finds another candidate's results likelier."""
        return {c: votes * self.oracle.weight(c) for c, votes in self.everyone.votes.items()}

    @property
    def unspecified(self) -> tuple[str, ...]:
        """The kinds of unlikely input on which survivors differ."""

        def splits(probe: Probe) -> bool:
            cells = (self.table.aside.get(c, {}).get(probe) for c in self.survivors.votes)
            return not all(a.agrees(b) for a, b in pairwise(filter(None, cells)))

        return tuple(dict.fromkeys(kind for probe, kind in self.unlikely.items() if splits(probe)))

    @cached_property
    def prose(self) -> list[Example]:
        """A reading is believed if some survivor gives a value of the kind that it names."""
        return [
            example
            for example in self.pool.function.spec.prose_examples
            if any(
                g.is_informative
                and g.outcome.expected
                and same_kind(g.outcome.value, *g.outcome.expected)
                for g in self.survivors.groups(example.probe)
            )
        ]

    def prose_met(self, candidate: Candidate) -> list[Example]:
        return [example for example in self.prose if self._meets(candidate, example)]

    @property
    def samples(self) -> Samples:
        return Samples(self.survivors, self.pool.total)

    def _meets(self, candidate: Candidate, test: Example) -> bool | None:
        outcome = self.table.rows[candidate].get(test.probe)
        return meets(test, outcome) if outcome and outcome.reached else None

    @cached_property
    def among_survivors(self) -> Mapping[Candidate, Agreement]:
        return agreements(
            self.survivors, self.pool.function.spec.may_change_arguments, self.weights
        )

    @cached_property
    def among_everyone(self) -> Mapping[Candidate, Agreement]:
        return agreements(self.everyone, self.pool.function.spec.may_change_arguments, self.weights)

    @cached_property
    def best(self) -> Candidate | None:
        """The best survivor, or else the best attempt."""
        pool = self.survivors.votes or self.examples or self.pool.votes
        return max(pool, key=self._merit, default=None)

    @property
    def near_misses(self) -> list[Sample]:
        """Those that fail just one example or test, and by a wrong value."""
        near = {
            candidate
            for candidate, results in self.examples.items()
            if [outcome.kind for _, outcome in results.failed] == ["returned"]
        }
        return [sample for sample, read in self.pool.readings.items() if read in near]

    def _merit(self, candidate: Candidate) -> tuple[float, ...]:
        if candidate not in self.examples:
            return (self.pool.votes[candidate],)
        row = self.table.rows[candidate].values()
        agreement = self.among_survivors.get(candidate) or self.among_everyone.get(candidate)
        return (
            len(self.examples[candidate].passed),
            not any(outcome.effects for outcome in row),
            -sum(bool(outcome.breach) for outcome in row),
            any(outcome.kind == "returned" for outcome in row),
            len(self.prose_met(candidate)),
            round(agreement.support if agreement else 0, 6),
            bool(candidate.format),
            -sum(outcome.kind != "returned" for outcome in row),
            -sum(bool(outcome.changed) and outcome.value is not None for outcome in row),
            self.pool.votes[candidate],
            -len(candidate.body),
        )

    def functional(self, candidate: Candidate) -> float | None:
        """Rivals that break the user's examples are heard only when there are no others."""
        if candidate not in self.examples:
            return None
        agreement = self.among_survivors.get(candidate) or self.among_everyone.get(candidate)
        settled = self.oracle.settled
        failing = 1 - len(self.oracle.met(candidate)) / len(settled) if settled else None
        return mean_of_known([1 - agreement.mean if agreement else None, failing])

    def agreeing(self, candidate: Candidate) -> int:
        """The survivors that behave like it on every input."""
        survivors = self.survivors
        alike = (
            c
            for c in survivors.votes
            if candidate in survivors.votes and survivors.informative_inputs
        )
        return sum(
            survivors.votes[c] for c in alike if not survivors.distinguishing_inputs(candidate, c)
        )

    def checks(self, best: Candidate) -> Checks:
        results = self.examples.get(best, ExampleResults())
        survivors = self.survivors
        met = contracts_met(self.pool.function, self.table.rows[best])
        return Checks(
            candidates=self.pool.total,
            passing=survivors.total,
            agreeing=self.agreeing(best),
            inputs=len({probe.source for row in self.table.rows.values() for probe in row}),
            examples=len(results.passed) + len(results.failed),
            examples_passed=len(results.passed),
            tests=len(self.oracle.settled),
            tests_passed=len(self.oracle.met(best)),
            contracts=len(met) if best in survivors.votes else 0,
        )
