"""Everything that a model has said of one function, read and counted."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from statistics import fmean

from candor.core.report import Uncertainty
from candor.core.sampling import Kind, Sample
from candor.core.target import Candidate, Probe, Rejected
from candor.decision.oracle import Likelihoods
from candor.decision.uncertainty.algorithmic import structure_uncertainty
from candor.decision.uncertainty.lexical import lexical_uncertainty
from candor.languages.base import Function

_MOST_CALLS = 16
# An argument that changes from run to run would make right code look unsteady.
_UNSTEADY = re.compile(
    r"\b(?:(?:today|now|utcnow|time|monotonic|Date|uuid[14])\(\)|now\(|random\b[.(])"
)


@dataclass
class CandidatePool:
    function: Function
    # Postconditions that the user wants no more of.
    unwanted: Collection[str] = ()
    is_given: bool = False
    # Given entries that are one program repeated count once. A model's repeats are evidence.
    merges_copies: bool = False
    # An answer of the user's has picked among these very candidates.
    is_answered: bool = False
    samples: list[Sample] = field(default_factory=list)
    votes: Counter[Candidate] = field(default_factory=Counter)
    rejected: list[Rejected] = field(default_factory=list)
    calls: list[Probe] = field(default_factory=list)
    likelihoods: Likelihoods = field(default_factory=dict)
    # Each call that was put to the model, with the results that it could choose from.
    asked: set[tuple[str, frozenset[str]]] = field(default_factory=set)
    conditions: list[str] = field(default_factory=list)
    lexical: dict[Candidate, float | None] = field(default_factory=dict)
    readings: dict[Sample, Candidate | Rejected] = field(default_factory=dict)
    _trees: dict[Candidate, tuple[str, ...]] = field(default_factory=dict)
    _originals: dict[str, Candidate] = field(default_factory=dict)

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)
        if sample.kind == "conditions":
            read = self.function.prompting.read_conditions(sample)
            self.conditions += [text for text in read if text not in self.unwanted]
        elif sample.kind == "calls":
            stated = {_spelling(example.probe) for example in self.function.spec.examples}
            read_calls = self.function.prompting.read_calls(sample)
            new = (call for call in read_calls if _is_usable(call, stated))
            self.calls = list(dict.fromkeys([*self.calls, *new]))[:_MOST_CALLS]
        elif sample.kind in ("code", "format"):
            self._add_code(sample)

    def has(self, kind: Kind) -> bool:
        return any(sample.kind == kind for sample in self.samples)

    def _add_code(self, sample: Sample) -> None:
        self.readings[sample] = candidate = self._read(sample)
        if isinstance(candidate, Rejected):
            self.rejected.append(candidate)
        else:
            self.readings[sample] = candidate = self.vote(candidate)
            left_out = self.function.prompting.comments(sample.text)
            self.lexical.setdefault(candidate, lexical_uncertainty(sample.tokens, left_out))

    def _read(self, sample: Sample) -> Candidate | Rejected:
        formats = self.function.formats
        if formats and sample.kind == "format":
            return formats.read(sample)
        read = self.function.prompting.read_candidate(sample)
        return formats.screened(read) if formats and isinstance(read, Candidate) else read

    def vote(self, candidate: Candidate) -> Candidate:
        """Returns the candidate that the vote went to."""
        if self.merges_copies:
            candidate = self._originals.setdefault(
                self.function.bodies.fingerprint(candidate), candidate
            )
        self.votes[candidate] = 1 if self.merges_copies else self.votes[candidate] + 1
        return candidate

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
        return Uncertainty(self.lexical[best], self.structure_uncertainty(best), functional)


def _is_usable(call: Probe, stated: Collection[str]) -> bool:
    return _spelling(call) not in stated and not _UNSTEADY.search(call.source)


def _spelling(probe: Probe) -> str:
    return "".join(probe.source.split()).replace("'", '"')


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
