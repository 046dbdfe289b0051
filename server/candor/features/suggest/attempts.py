"""What each step's guard says of a sample, in words that a model or a person can act on."""

from candor.core.attempt import Attempt
from candor.core.sampling import Sample
from candor.core.target import Candidate, Rejected
from candor.decision import reasons
from candor.decision.evidence import CandidatePool, Evidence


def guard(
    sample: Sample, round_number: int, pool: CandidatePool, evidence: Evidence | None
) -> Attempt:
    """There is no `evidence` where code cannot be run, which no retry can mend."""
    function, text, fault = pool.function, sample.text, ""
    if sample.kind == "tests" and not function.read_tests(sample):
        fault = "It holds no assertion about a call."
    elif sample.kind == "conditions" and not function.read_conditions(sample):
        fault = "It holds no usable condition on the result."
    elif sample.kind == "code":
        candidate = pool.readings[sample]
        if isinstance(candidate, Rejected):
            fault = f"It {candidate.reason}."
        elif evidence is None:
            return Attempt(round_number, "code", "fatal", "It could not be run.", text, sample.cost)
        else:
            text, fault = candidate.body, fault_of(candidate, evidence)
    return Attempt(
        round_number, sample.kind, "retry" if fault else "pass", fault, text, sample.cost
    )


def fault_of(candidate: Candidate, evidence: Evidence) -> str:
    """Empty if it passes every hard guard."""
    function = evidence.pool.function
    if fault := evidence.table.unloadable.get(candidate):
        return f"It {fault.reason}."
    results = evidence.examples[candidate]
    for example, outcome in results.failed:
        return f"{reasons.mismatch(example, outcome, function, 'it')}."
    if results.breach:
        return f"It breaks the contract {reasons.breach(*results.breach, function, 'it')}."
    if results.unwanted_effect:
        return f"It {reasons.effect(*results.unwanted_effect)}, which nothing calls for."
    if results.blocked:
        return f"It could not be run: {results.blocked}."
    if candidate in evidence.unsteady:
        return f"It depends on chance, the clock or the time zone: {evidence.unsteady[candidate]}."
    return "" if candidate in evidence.survivors.votes else "It hangs or crashes on some inputs."
