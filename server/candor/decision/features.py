"""The evidence about one candidate, as the numbers that an ensemble weighs."""

import math
from statistics import fmean

from candor.core.target import Candidate
from candor.decision.evidence import Evidence
from candor.decision.oracle import SURE

Features = dict[str, float | None]

# Whether more of each speaks for a candidate or against it. No fit may reverse that.
DIRECTIONS = {
    "examples": 1,
    "passing": 1,
    "cluster": 1,
    "backers": 1,
    "dissent": -1,
    "disagreement": -1,
    "failures": -1,
    "survival": 1,
    "regret": -1,
    "surprise": -1,
    "answered": -1,
    "lexical": -1,
    "listed_lexical": -1,
    "structure": -1,
}
# More of these than a calibration has seen are no further evidence.
_MOST_EXAMPLES, _MOST_BACKERS = 6, 8
# Fewer given candidates than a usual round are weighed as one, with the usual number of backers.
_USUAL_ROUND, _USUAL_BACKERS = 7, 4


def features_of(evidence: Evidence, candidate: Candidate, is_remote: bool) -> Features:
    """None stands for what could not be measured. The candidate must have been run."""
    pool, checks = evidence.pool, evidence.checks(candidate)
    # Given entries may be pasted copies, so each way of failing the guards counts once.
    failing = checks.candidates - checks.passing
    if pool.is_given:
        failing = len(pool.votes.keys() - evidence.survivors.votes.keys()) + len(pool.rejected)
    # Nor are a few of them a whole round's worth of evidence against it.
    is_round = not pool.is_given or checks.passing + failing >= _USUAL_ROUND
    total = checks.passing + failing if is_round else _USUAL_ROUND
    agreement = evidence.among_survivors.get(candidate)
    if agreement is None and is_round:
        agreement = evidence.among_everyone.get(candidate)
    row = evidence.table.rows[candidate].items()
    outcomes = [o for p, o in row if o.reached and not p.step]
    regrets, surprises = evidence.oracle.regrets(candidate), evidence.oracle.surprises(candidate)
    stated = checks.examples_passed + 2 * checks.contracts + len(evidence.prose_met(candidate))
    return {
        "examples": math.log1p(min(stated, _MOST_EXAMPLES)),
        "passing": 1 - failing / total,
        "cluster": 1 - (failing + checks.passing - checks.agreeing) / total,
        "backers": math.log(
            min(max(checks.agreeing, 1 if is_round else _USUAL_BACKERS), _MOST_BACKERS)
        ),
        "dissent": agreement.dissent if agreement else None,
        "disagreement": 1 - agreement.mean if agreement else None,
        "failures": fmean(o.kind != "returned" and not o.deliberate for o in outcomes)
        if outcomes
        else None,
        # It falls steeply for a weak model, few of whose candidates pass.
        "survival": None if pool.is_given else math.log(max(checks.passing, 1) / total),
        "regret": max(regrets.values()) / SURE if regrets else None,
        # An endpoint only picks among results, which says nothing of one alone.
        "surprise": math.log1p(max(surprises.values())) if surprises and not is_remote else None,
        "answered": float(pool.is_answered),
        # An endpoint lists only its top alternatives, which makes a different quantity.
        "listed_lexical" if is_remote else "lexical": pool.lexical.get(candidate),
        "structure": pool.structure_uncertainty(candidate) if is_round else None,
    }
