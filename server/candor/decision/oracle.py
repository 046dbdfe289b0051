"""The model as a second oracle: how likely it finds each result, from the documentation alone."""

import math
from dataclasses import dataclass
from functools import cached_property

from candor.core.behaviour import Behaviours
from candor.core.table import Outcome
from candor.core.target import Candidate, Probe
from candor.experiment.wording import describe
from candor.languages.base import Function

# For each call that was put to the model, the log-likelihood of each result.
type Likelihoods = dict[str, dict[str, float]]

RAISES = "an error"
# The lead, in nats, from which the model counts as sure.
SURE = 3.0
# No one call counts for more than this many nats.
_MOST_REGRET = 6.0


def result_of(outcome: Outcome, function: Function) -> str | None:
    """As the model is shown it. None if the call did not end in one."""
    if not outcome.reached or outcome.kind not in ("returned", "raised"):
        return None
    return RAISES if outcome.kind == "raised" else describe(outcome, function)


@dataclass
class Oracle:
    function: Function
    everyone: Behaviours
    likelihoods: Likelihoods

    @cached_property
    def _scores(self) -> dict[Probe, dict[Candidate, float]]:
        """A result that was not put to the model is as unlikely as the least likely that was."""
        scores = {}
        for probe in self.everyone.inputs:
            if known := self.likelihoods.get(probe.source):
                scores[probe] = {
                    candidate: known.get(result, min(known.values()))
                    for group in self.everyone.groups(probe)
                    if (result := result_of(group.outcome, self.function))
                    for candidate in group.candidates
                }
        return scores

    def regrets(self, candidate: Candidate) -> dict[Probe, float]:
        """How far its result is behind the likeliest, where there was a choice."""
        return {
            probe: min(max(known.values()) - scores[candidate], _MOST_REGRET)
            for probe, scores in self._scores.items()
            if candidate in scores and len(known := self.likelihoods[probe.source]) > 1
        }

    def surprises(self, candidate: Candidate) -> dict[Probe, float]:
        return {p: -scores[candidate] for p, scores in self._scores.items() if candidate in scores}

    def weight(self, candidate: Candidate) -> float:
        """What each of its votes is worth."""
        return math.exp(-sum(self.regrets(candidate).values()))

    @cached_property
    def settled(self) -> dict[Probe, str]:
        """The results that it is sure of."""
        settled = {}
        for probe in self._scores:
            known = self.likelihoods[probe.source]
            first, *others = sorted(known, key=known.__getitem__, reverse=True)
            if others and known[first] - known[others[0]] >= SURE:
                settled[probe] = first
        return settled

    def met(self, candidate: Candidate) -> list[Probe]:
        regrets = self.regrets(candidate)
        return [probe for probe in self.settled if regrets.get(probe) == 0]
