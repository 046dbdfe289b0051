"""What each step's guard says of a sample, in words that a model or a person can act on."""

from candor.core.attempt import Attempt
from candor.core.sampling import Sample
from candor.core.target import Rejected
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool


def guard(
    sample: Sample, round_number: int, pool: CandidatePool, evidence: Evidence | None
) -> Attempt:
    """There is no `evidence` where code cannot be run, which no retry can mend."""
    function, text, fault = pool.function, sample.text, ""
    if sample.kind == "calls" and not function.prompting.read_calls(sample):
        fault = "It holds no call of the function."
    elif sample.kind == "conditions" and not function.prompting.read_conditions(sample):
        fault = "It holds no usable condition on the result."
    elif sample.kind in ("code", "format"):
        candidate = pool.readings[sample]
        if isinstance(candidate, Rejected):
            fault = f"It {candidate.reason}."
        elif evidence is None:
            return Attempt(round_number, "code", "fatal", "It could not be run.", text, sample.cost)
        else:
            text, fault = candidate.format or candidate.body, evidence.guards.fault_of(candidate)
    return Attempt(
        round_number, sample.kind, "retry" if fault else "pass", fault, text, sample.cost
    )
