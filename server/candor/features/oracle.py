"""Put calls to the model before they are put to the user."""

from collections.abc import Callable, Sequence

from candor.core.sampling import Batch, Sample
from candor.core.table import Outcome
from candor.core.target import Probe
from candor.decision.evidence import Evidence
from candor.decision.oracle import Likelihoods, result_of
from candor.features.prompts import results
from candor.features.prompts.batches import Prompt

type Draw = Callable[[Batch], list[Sample]]

_MOST_RESULTS = 3
# Each is read in full, and a model cannot work out a long one.
_LONGEST_CALL, _LONGEST_RESULT = 200, 160


def by_scoring(
    evidence: Evidence, probes: Sequence[Probe], prompt: Prompt, draw: Draw
) -> Likelihoods:
    """What a local model adds to the pool's likelihoods. Failing candidates' results count too."""
    known, choices = evidence.pool.likelihoods, {}
    for probe in probes:
        outcomes = _surviving(evidence, probe) + [
            g.outcome for g in evidence.everyone.groups(probe)
        ]
        if new := _unasked(evidence, probe, _results(evidence, outcomes)):
            choices[probe.source] = new
    if not choices:
        return {}
    samples = draw(results.scoring(choices, prompt, evidence.pool.function))
    scores = results.read_scores(choices, samples)
    return {call: known.get(call, {}) | scores[call] for call in scores}


def by_choice(
    evidence: Evidence, probes: Sequence[Probe], prompt: Prompt, draw: Draw
) -> Likelihoods:
    """A reply costs the user money, so it is asked for only where survivors differ."""
    choices = {}
    for probe in probes:
        offered = sorted(_results(evidence, _surviving(evidence, probe)))
        if len(offered) > 1 and _unasked(evidence, probe, offered):
            choices[probe.source] = offered
    batch = results.multiple_choice(choices, prompt, evidence.pool.function)
    return results.read_choices(choices, draw(batch)) if batch.branches else {}


def _surviving(evidence: Evidence, probe: Probe) -> list[Outcome]:
    """That of a body on trial comes first, then the commonest."""
    groups, own = evidence.survivors.groups(probe), evidence.guards.own
    return [group.outcome for group in sorted(groups, key=lambda g: own not in g.candidates)]


def _results(evidence: Evidence, outcomes: Sequence[Outcome]) -> list[str]:
    spelled = dict.fromkeys(result_of(outcome, evidence.pool.function) for outcome in outcomes)
    return [one for one in spelled if one and len(one) <= _LONGEST_RESULT][:_MOST_RESULTS]


def _unasked(evidence: Evidence, probe: Probe, offered: Sequence[str]) -> list[str]:
    """Those that have no likelihood yet. No choice is put twice."""
    pool, choice = evidence.pool, (probe.source, frozenset(offered))
    if choice in pool.asked or len(probe.source) > _LONGEST_CALL:
        return []
    pool.asked.add(choice)
    return [one for one in offered if one not in pool.likelihoods.get(probe.source, {})]
