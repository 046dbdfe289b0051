"""Everything that a model has said of one function, read and counted."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from candor.core.report import Uncertainty
from candor.core.sampling import Sample
from candor.core.target import Candidate, Example, Rejected
from candor.decision.uncertainty.algorithmic import plan_uncertainty, structure_uncertainty
from candor.decision.uncertainty.lexical import lexical_uncertainty
from candor.languages.base import Function


@dataclass
class CandidatePool:
    function: Function
    # Postconditions that the user wants no more of.
    unwanted: Collection[str] = ()
    is_given: bool = False
    # Given entries that are one program repeated count once. A model's repeats are evidence.
    merges_copies: bool = False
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
            read = self.function.prompting.read_conditions(sample)
            self.conditions += [text for text in read if text not in self.unwanted]
        elif sample.kind == "tests":
            self._add_tests(sample)
        else:
            self._add_code(sample)

    def discard(self, tests: Sequence[Example]) -> None:
        """With the samples that hold them, so that they stay out of any later decision."""
        drawn = [sample for sample in self.samples if sample.kind == "tests"]
        self.samples = [sample for sample in self.samples if sample.kind != "tests"]
        self.tests = []
        for sample in drawn:
            if set(tests).isdisjoint(self.function.prompting.read_tests(sample)):
                self.add(sample)

    def _add_code(self, sample: Sample) -> None:
        self.readings[sample] = candidate = self.function.prompting.read_candidate(sample)
        if isinstance(candidate, Rejected):
            self.rejected.append(candidate)
        else:
            self.readings[sample] = candidate = self.vote(candidate)
            left_out = self.function.prompting.comments(sample.text)
            self.lexical.setdefault(candidate, lexical_uncertainty(sample.tokens, left_out))

    def vote(self, candidate: Candidate) -> Candidate:
        """Returns the candidate that the vote went to."""
        if self.merges_copies:
            candidate = self._originals.setdefault(
                self.function.bodies.fingerprint(candidate), candidate
            )
        self.votes[candidate] = 1 if self.merges_copies else self.votes[candidate] + 1
        return candidate

    def _add_tests(self, sample: Sample) -> None:
        """A copy of the user's example, or of another test, is no new evidence."""
        stated = {"".join(example.probe.source.split()) for example in self.function.spec.examples}
        for test in self.function.prompting.read_tests(sample):
            spelled = "".join(test.probe.source.split())
            is_copy = spelled in stated or spelled.replace("'", '"') in stated
            is_new = not is_copy and all(test.probe != known.probe for known in self.tests)
            if is_new and self.function.spec.is_valid_input(test.probe):
                self.tests.append(test)

    @property
    def total(self) -> int:
        return self.votes.total() + len(self.rejected)

    def tree(self, candidate: Candidate) -> tuple[str, ...]:
        if candidate not in self._trees:
            self._trees[candidate] = tuple(self.function.bodies.structure(candidate))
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
