"""Weigh what was drawn and run: who passes the guards, who is best, and how sure we are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from candor.core.behaviour import Behaviours
from candor.core.report import Checks
from candor.core.table import Table
from candor.core.target import Candidate, Example, Probe
from candor.core.value import same_kind
from candor.decision.pool import CandidatePool, mean_of_known
from candor.decision.postconditions import Breaks
from candor.decision.uncertainty.clusters import Filter, Samples
from candor.decision.uncertainty.functional import Agreement, agreements
from candor.experiment.guards import ExampleResults, Guards, contracts_met
from candor.languages.outcomes import meets


@dataclass
class Evidence:
    """A reading of the table as it stands."""

    pool: CandidatePool
    guards: Guards
    inputs: list[Probe]
    # For survivors: the model's credible postconditions, and where each is broken.
    conditions: Mapping[Candidate, Breaks] = field(default_factory=dict)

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
        told = (*self.pool.tests, *function.spec.prose_examples)
        probes = [example.probe for example in told] + self.inputs
        votes = {candidate: self.pool.votes[candidate] for candidate in candidates}
        return Behaviours(self.table, votes, probes, function.spec.promises_value)

    @cached_property
    def tests(self) -> list[Example]:
        kept = Filter().kept([test.probe for test in self.pool.tests], self.everyone)
        return [
            test
            for test in self.pool.tests
            if test.probe in kept and any(self._meets(c, test) is not None for c in self.examples)
        ]

    def failed_by_all(self) -> list[Example]:
        """The model's tests on which two or more survivors, and all, give one other result."""
        survivors = self.survivors
        return [
            test
            for test in self.tests
            if [group.votes for group in survivors.groups(test.probe)] == [survivors.total]
            and survivors.total > 1
            and self._meets(next(iter(survivors.votes)), test) is False
        ]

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

    def tests_passed(self, candidate: Candidate) -> int:
        return sum(bool(self._meets(candidate, test)) for test in self.tests)

    @cached_property
    def among_survivors(self) -> Mapping[Candidate, Agreement]:
        return agreements(self.survivors, self.pool.function.spec.may_change_arguments)

    @cached_property
    def among_everyone(self) -> Mapping[Candidate, Agreement]:
        return agreements(self.everyone, self.pool.function.spec.may_change_arguments)

    @cached_property
    def best(self) -> Candidate | None:
        """The best survivor, or else the best attempt."""
        pool = self.survivors.votes or self.examples or self.pool.votes
        return max(pool, key=self._merit, default=None)

    def _merit(self, candidate: Candidate) -> tuple[float, ...]:
        if candidate not in self.examples:
            return (self.pool.votes[candidate],)
        row = self.table.rows[candidate].values()
        agreement = self.among_survivors.get(candidate) or self.among_everyone.get(candidate)
        tests = self.tests_passed(candidate) / len(self.tests) if self.tests else 0
        held = not all(self.conditions.get(candidate, {}).values())
        return (
            len(self.examples[candidate].passed),
            not any(outcome.effects for outcome in row),
            -sum(bool(outcome.breach) for outcome in row),
            any(outcome.kind == "returned" for outcome in row),
            len(self.prose_met(candidate)),
            round((agreement.mean if agreement else 0) + tests / 4 + held / 20, 6),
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
        failing = 1 - self.tests_passed(candidate) / len(self.tests) if self.tests else None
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
            tests=len(self.tests),
            tests_passed=self.tests_passed(best) if best in self.examples else 0,
            contracts=len(met) if best in survivors.votes else 0,
        )
