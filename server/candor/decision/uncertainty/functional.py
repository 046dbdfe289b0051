"""How far candidates differ in what they do."""

from collections.abc import Mapping
from dataclasses import dataclass

from candor.core.behaviour import Behaviours, Group
from candor.core.target import Candidate
from candor.core.value import same


@dataclass(frozen=True)
class Agreement:
    # The chance that another candidate gives the same outcome, over inputs and candidates.
    mean: float
    # The largest share of the candidates that part from this one on any single input.
    dissent: float


def agreements(behaviours: Behaviours, may_change: bool) -> Mapping[Candidate, Agreement]:
    """Empty when there is no second candidate, or no input that says anything."""
    total, inputs = behaviours.total, behaviours.informative_inputs
    if total < 2 or not inputs:
        return {}
    shared = dict.fromkeys(behaviours.votes, 0.0)
    dissent = dict.fromkeys(behaviours.votes, 0.0)
    for probe in inputs:
        groups = behaviours.groups(probe)
        failing = total - sum(group.votes for group in groups if group.is_informative)
        own = {candidate: group for group in groups for candidate in group.candidates}
        for candidate in behaviours.votes:
            group = own.get(candidate)
            if group and group.is_informative:
                shared[candidate] += (group.votes - 1) / (total - 1)
                # Against a result, a timeout is no objection, and an exception is half of one.
                raising = sum(g.votes for g in groups if g.outcome.kind == "raised")
                # So is the same result with a change of the arguments that nobody asked for.
                meddling = 0 if may_change else sum(g.votes for g in groups if _meddles(g, group))
                against = total - group.votes - failing + (raising - meddling) / 2
            else:
                # Failing alike earns half the credit of returning alike.
                shared[candidate] += (failing - 1) / (total - 1) / 2
                against = total - failing
            dissent[candidate] = max(dissent[candidate], against / total)
    return {c: Agreement(shared[c] / len(inputs), dissent[c]) for c in behaviours.votes}


def _meddles(rival: Group, own: Group) -> bool:
    result = own.outcome.value
    is_same = rival.is_informative and result is not None and same(rival.outcome.value, result)
    return is_same and bool(rival.outcome.changed) and not own.outcome.changed
