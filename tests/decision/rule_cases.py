"""Situations for the decision rule, with outcomes given outright: nothing is run."""

from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.table import Effect, Outcome, Table
from candor.core.target import Probe
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool
from candor.decision.risk import RiskControl
from candor.decision.verdict import Policy, decide
from candor.experiment.guards import Guards
from harness import define, open_function

EXAMPLE = 'def double(n: int) -> int:\n    """Twice n. double(2) -> 4"""\n'
BARE = 'def double(n: int) -> int:\n    """Twice n."""\n'
RAISED = Outcome("raised", exception=("KeyError",), message="KeyError")
DELETES = Outcome("blocked", message="it needs to delete", effects=(Effect("delete", "delete x"),))
OFFLINE = Outcome("blocked", message="it needs the network")
# What each kind of body gives on n.
BODIES = {
    "right": lambda n: 2 * n,
    "square": lambda n: n * n,
    "clamped": lambda n: max(0, 2 * n),
    "wrong": lambda n: n,
    "none": lambda n: None,
    "fussy": lambda n: RAISED if n < 0 else 2 * n,
    "raising": lambda n: RAISED,
    "memorised": lambda n: 4 if n == 2 else RAISED,
    "slow": lambda n: Outcome("timeout") if n == 5 else 2 * n,
    "deleting": lambda n: DELETES if n < 0 else 2 * n,
    "offline": lambda n: OFFLINE,
}
# The stub, the votes, the calls that the user skipped, and then the cause and the best body.
CASES = {
    "all agree": (EXAMPLE, {"right": 8}, (), "suggested", "right"),
    "an example outranks votes": (EXAMPLE, {"wrong": 7, "right": 1}, (), "suggested", "right"),
    "one dissenter": (EXAMPLE, {"right": 7, "square": 1}, (), "suggested", "right"),
    "two dissenters": (EXAMPLE, {"right": 6, "square": 2}, (), "question", "right"),
    "raising is half a dissent": (EXAMPLE, {"right": 5, "fussy": 3}, (), "suggested", "right"),
    "much raising": (EXAMPLE, {"right": 4, "fussy": 4}, (), "question", "right"),
    "a timeout is no dissent": (EXAMPLE, {"right": 5, "slow": 3}, (), "suggested", "right"),
    "skipped": (EXAMPLE, {"right": 5, "clamped": 3}, ("double(-1)",), "disagreement", "right"),
    "none passes": (EXAMPLE, {"wrong": 8}, (), "example-failed", "wrong"),
    "only the example works": (EXAMPLE, {"memorised": 8}, (), "weak-evidence", "memorised"),
    "no example": (BARE, {"right": 8}, (), "suggested", "right"),
    "no example, one candidate": (BARE, {"right": 1}, (), "weak-evidence", "right"),
    "no two alike": (BARE, {"right": 1, "wrong": 1}, (), "disagreement", "right"),
    "all raise": (BARE, {"raising": 8}, (), "weak-evidence", "raising"),
    "all give None": (BARE, {"none": 8}, (), "weak-evidence", "none"),
    "an unwanted effect": (EXAMPLE, {"deleting": 8}, (), "side-effect", "deleting"),
    "a pure one among them": (EXAMPLE, {"deleting": 7, "right": 1}, (), "suggested", "right"),
    "blocked": (EXAMPLE, {"offline": 8}, (), "not-run", "offline"),
}


def outcome_of(kind, probe):
    result = BODIES[kind](int(probe.source[len("double(") : -1]))
    expected = (int(probe.expected),) if probe.expected else None
    return result if isinstance(result, Outcome) else Outcome("returned", result, expected=expected)


def verdict_on(stub, votes, skipped=(), **settings):
    """With `settings`, the risk is weighed too."""
    function, table = open_function(stub), Table(runner=None)
    pool, inputs = CandidatePool(function), [Probe(f"double({n})") for n in (-1, 0, 1, 3, 5)]
    for kind, number in votes.items():
        (reply,) = define("double(n)", f"return {kind!r}")
        for index in range(number):
            pool.add(sample := Sample("code", index, reply))
        probes = [example.probe for example in function.spec.examples] + inputs
        table.rows[pool.readings[sample]] = {probe: outcome_of(kind, probe) for probe in probes}

    evidence = Evidence(pool, Guards(function, table, list(pool.votes)), inputs)
    report = decide(evidence, Policy(skipped))
    risk = settings and RiskControl.of(function, Settings(**settings), "", True)
    return risk.weigh(report, evidence) if risk else report
