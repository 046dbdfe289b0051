"""Put calls to the model before they are put to the user."""

from collections.abc import Callable, Sequence

from candor.core.behaviour import Behaviours
from candor.core.sampling import Batch, Sample
from candor.core.target import Probe
from candor.decision.evidence import Evidence
from candor.decision.oracle import result_of
from candor.features.prompts import results
from candor.features.prompts.batches import Prompt

_MOST_RESULTS = 3
# Each is read in full, and a model cannot work out a long one.
_LONGEST_CALL, _LONGEST_RESULT = 200, 160


def consult(
    evidence: Evidence,
    probes: Sequence[Probe],
    prompt: Prompt,
    draw: Callable[[Batch], list[Sample]],
    is_remote: bool,
) -> bool:
    """Whether the pool has learned something. No choice is put twice."""
    pool, choices = evidence.pool, {}
    for probe in probes:
        known = pool.likelihoods.get(probe.source, {})
        passing = _results(evidence, probe, evidence.survivors)
        offered = list(dict.fromkeys(passing + _results(evidence, probe, evidence.everyone)))
        # A reply costs the user money, and is worth that only where it spares a question.
        offered = sorted(passing[:_MOST_RESULTS]) if is_remote else offered[:_MOST_RESULTS]
        choice = probe.source, frozenset(offered)
        is_new = choice not in pool.asked and not known.keys() >= set(offered)
        if is_new and len(offered) > is_remote and len(probe.source) <= _LONGEST_CALL:
            pool.asked.add(choice)
            choices[probe.source] = [one for one in offered if is_remote or one not in known]
    if not choices:
        return False
    ask, read = (
        (results.multiple_choice, results.read_choices)
        if is_remote
        else (results.scoring, results.read_scores)
    )
    batch = ask(choices, prompt, pool.function)
    learned = read(choices, draw(batch) if batch.branches else [])
    for call, scores in learned.items():
        pool.likelihoods[call] = scores if is_remote else pool.likelihoods.get(call, {}) | scores
    return bool(learned)


def _results(evidence: Evidence, probe: Probe, behaviours: Behaviours) -> list[str]:
    spelled = (result_of(g.outcome, evidence.pool.function) for g in behaviours.groups(probe))
    return [one for one in dict.fromkeys(spelled) if one and len(one) <= _LONGEST_RESULT]
