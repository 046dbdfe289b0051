"""How far candidates differ in what they do."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from candor.core.behaviour import Behaviours, Group
from candor.core.target import Candidate, Probe
from candor.core.value import same


@dataclass(frozen=True)
class Agreement:
    # The chance that another candidate gives the same outcome, over inputs and candidates.
    mean: float
    # The rest is of weighted votes. The share that gives its outcome, over inputs.
    support: float
    # On each input, the share that parts from it.
    doubts: Mapping[Probe, float]

    @property
    def dissent(self) -> float:
        return max(self.doubts.values())


def agreements(
    behaviours: Behaviours, may_change: bool, weights: Mapping[Candidate, float]
) -> Mapping[Candidate, Agreement]:
    """Empty when there is no second candidate, or no input that says anything."""
    total, inputs = behaviours.total, behaviours.informative_inputs
    if total < 2 or not inputs:
        return {}
    whole = sum(weights[candidate] for candidate in behaviours.votes)
    shared, support = defaultdict[Candidate, float](float), defaultdict[Candidate, float](float)
    doubts: dict[Candidate, dict[Probe, float]] = {c: {} for c in behaviours.votes}
    for probe in inputs:
        groups = behaviours.groups(probe)
        shares = [sum(map(weights.__getitem__, group.candidates)) / whole for group in groups]
        # What a candidate that did not run there is up against.
        returning = sum(s for g, s in zip(groups, shares, strict=True) if g.is_informative)
        for candidate in doubts:
            doubts[candidate][probe] = returning
        for group, share in zip(groups, shares, strict=True):
            objections = (_objection(rival, group, may_change) for rival in groups)
            doubt = math.sumprod(objections, shares)
            for candidate in group.candidates:
                shared[candidate] += _credit(group) * (group.votes - 1) / (total - 1)
                support[candidate] += _credit(group) * share
                doubts[candidate][probe] = doubt
    return {
        c: Agreement(shared[c] / len(inputs), support[c] / len(inputs), doubts[c]) for c in doubts
    }


def _credit(group: Group) -> float:
    """Failing alike is worth half of returning alike, and hanging alike nothing."""
    if group.is_informative or group.outcome.deliberate:
        return 1
    return 0 if group.outcome.strikes else 0.5


def _objection(rival: Group, own: Group, may_change: bool) -> float:
    """An exception is half of one, as is the same result with an unasked change of arguments."""
    if rival is own:
        return 0
    if not rival.is_informative:
        return 0.5 * (own.is_informative and rival.outcome.kind == "raised")
    return 0.5 if own.is_informative and not may_change and _meddles(rival, own) else 1


def _meddles(rival: Group, own: Group) -> bool:
    result = own.outcome.value
    is_same = rival.is_informative and result is not None and same(rival.outcome.value, result)
    return is_same and bool(rival.outcome.changed) and not own.outcome.changed
