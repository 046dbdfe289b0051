"""Weigh what was drawn and run: who passes the guards, who is best, and how sure we are."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from candor.core.behaviour import Behaviours
from candor.core.report import Checks, Uncertainty
from candor.core.sampling import Sample
from candor.core.table import Table
from candor.core.target import Candidate, Example, Probe, Rejected
from candor.core.value import same_kind
from candor.decision.postconditions import Breaks
from candor.decision.uncertainty.algorithmic import plan_uncertainty, structure_uncertainty
from candor.decision.uncertainty.clusters import Filter, Samples
from candor.decision.uncertainty.functional import Agreement, agreements
from candor.decision.uncertainty.lexical import lexical_uncertainty
from candor.experiment.guards import ExampleResults, check_examples, contracts_met
from candor.languages.base import Function


@dataclass
class CandidatePool:
    """Everything that the model has said so far, read."""

    function: Function
    # Postconditions that the user wants no more of.
    unwanted: Collection[str] = ()
    is_given: bool = False
    # Given entries that are one program repeated count once. A model's repeats are evidence.
    merges_copies: bool = False
    # The body in the file, when that is on trial. Its effects are its author's choice.
    own: Candidate | None = None
    samples: list[Sample] = field(default_factory=list)
    votes: Counter[Candidate] = field(default_factory=Counter)
    rejected: list[Rejected] = field(default_factory=list)
    tests: list[Example] = field(default_factory=list)
    plans: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    lexical: dict[Candidate, float | None] = field(default_factory=dict)
    readings: dict[Sample, Candidate | Rejected] = field(default_factory=dict)
    _trees: dict[Candidate, tuple[str, ...]] = field(default_factory=dict)
    _originals: dict[str, Candidate] = field(default_factory=dict)

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)
        if sample.kind == "plan":
            self.plans.append(sample.text)
        elif sample.kind == "conditions":
            read = self.function.read_conditions(sample)
            self.conditions += [text for text in read if text not in self.unwanted]
        elif sample.kind == "tests":
            self._add_tests(sample)
        else:
            self._add_code(sample)

    def discard(self, tests: Sequence[Example]) -> None:
        """With the samples that hold them, so that they stay out of any later decision."""
        pool = [sample for sample in self.samples if sample.kind == "tests"]
        self.samples = [sample for sample in self.samples if sample.kind != "tests"]
        self.tests = []
        for sample in pool:
            if set(tests).isdisjoint(self.function.read_tests(sample)):
                self.add(sample)

    def _add_code(self, sample: Sample) -> None:
        self.readings[sample] = candidate = self.function.read_candidate(sample)
        if isinstance(candidate, Rejected):
            self.rejected.append(candidate)
        else:
            self.readings[sample] = candidate = self.vote(candidate)
            left_out = self.function.comments(sample.text)
            self.lexical.setdefault(candidate, lexical_uncertainty(sample.tokens, left_out))

    def vote(self, candidate: Candidate) -> Candidate:
        """Returns the candidate that the vote went to."""
        if self.merges_copies:
            candidate = self._originals.setdefault(self.function.fingerprint(candidate), candidate)
        self.votes[candidate] = 1 if self.merges_copies else self.votes[candidate] + 1
        return candidate

    def _add_tests(self, sample: Sample) -> None:
        """A copy of the user's example, or of another test, is no new evidence."""
        stated = {"".join(example.probe.source.split()) for example in self.function.examples}
        for test in self.function.read_tests(sample):
            spelled = "".join(test.probe.source.split())
            is_copy = spelled in stated or spelled.replace("'", '"') in stated
            is_new = not is_copy and all(test.probe != known.probe for known in self.tests)
            if is_new and self.function.is_valid_input(test.probe):
                self.tests.append(test)

    @property
    def total(self) -> int:
        return self.votes.total() + len(self.rejected)

    def tree(self, candidate: Candidate) -> tuple[str, ...]:
        if candidate not in self._trees:
            self._trees[candidate] = tuple(self.function.structure(candidate))
        return self._trees[candidate]

    def structure_uncertainty(self, candidate: Candidate) -> float | None:
        others = (self.votes - Counter([candidate])).elements()
        return structure_uncertainty(self.tree(candidate), list(map(self.tree, others)))

    def uncertainty(self, best: Candidate, functional: float | None) -> Uncertainty:
        algorithmic = mean_of_known(
            [plan_uncertainty(self.plans), self.structure_uncertainty(best)]
        )
        return Uncertainty(self.lexical[best], algorithmic, functional)


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


@dataclass
class Evidence:
    """A reading of the table as it stands."""

    pool: CandidatePool
    table: Table
    inputs: list[Probe]
    # Candidates that are out since a second run differed, and how it did.
    unsteady: Mapping[Candidate, str] = field(default_factory=dict)
    # For survivors: the model's credible postconditions, and where each is broken.
    conditions: Mapping[Candidate, Breaks] = field(default_factory=dict)

    @cached_property
    def examples(self) -> dict[Candidate, ExampleResults]:
        """For each candidate that could be defined."""
        function = self.pool.function
        rows = {c: self.table.rows[c] for c in self.pool.votes if c not in self.table.unloadable}
        passable = {e for row in rows.values() for e in check_examples(function, row).passed}
        results = {c: check_examples(function, row, passable) for c, row in rows.items()}
        if self.pool.own in results:
            results[self.pool.own].unwanted_effect = None
        return results

    @cached_property
    def everyone(self) -> Behaviours:
        return self._behaviours(self.examples)

    @cached_property
    def survivors(self) -> Behaviours:
        """Those that pass every guard. One that was dropped counts only if all were."""
        passing = [
            candidate
            for candidate, results in self.examples.items()
            if results.is_clean and candidate not in self.unsteady
        ]
        return self._behaviours([c for c in passing if not self.table.is_dropped(c)] or passing)

    def _behaviours(self, candidates: Iterable[Candidate]) -> Behaviours:
        function = self.pool.function
        told = (*self.pool.tests, *function.prose_examples)
        probes = [example.probe for example in told] + self.inputs
        votes = {candidate: self.pool.votes[candidate] for candidate in candidates}
        return Behaviours(self.table, votes, probes, function.promises_value)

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
            for example in self.pool.function.prose_examples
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
        return self.pool.function.meets(test, outcome) if outcome and outcome.reached else None

    def tests_passed(self, candidate: Candidate) -> int:
        return sum(bool(self._meets(candidate, test)) for test in self.tests)

    @cached_property
    def among_survivors(self) -> Mapping[Candidate, Agreement]:
        return agreements(self.survivors, self.pool.function.may_change_arguments)

    @cached_property
    def among_everyone(self) -> Mapping[Candidate, Agreement]:
        return agreements(self.everyone, self.pool.function.may_change_arguments)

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
