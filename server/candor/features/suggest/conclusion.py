"""Reach a verdict, running whatever more it takes to believe it."""

from dataclasses import replace

from candor.core.report import Report
from candor.core.target import Candidate
from candor.decision.evidence import Evidence
from candor.decision.postconditions import best_postconditions, refuted_postconditions
from candor.decision.questions import prose_question
from candor.decision.risk import RiskControl
from candor.decision.verdict import MOST_DISSENT, Policy, decide, not_deterministic, unverified
from candor.features.comparison import Comparison

_MOST_TWINS = 8


def conclude(comparison: Comparison, policy: Policy, risk: RiskControl | None) -> Report:
    """A winner runs once more before it is believed, and a question is shrunk."""
    is_shrunk = False
    while not comparison.experiment.obstacle:
        evidence = comparison.evidence()
        report = decide(evidence, policy)
        best = report.best if report.verdict in ("suggest", "ask") else None
        if best and (difference := comparison.experiment.difference_on_rerun(best)):
            if best in comparison.experiment.unsteady or _has_steady_twin(
                comparison, evidence, best
            ):
                comparison.experiment.unsteady[best] = difference
                continue
            report = not_deterministic(report, difference)
        if best and report.verdict == "suggest" and not comparison.experiment.imports(best):
            continue
        if report.verdict == "ask" and report.question and not (is_shrunk or report.question.prose):
            is_shrunk = True
            if comparison.shrink(report.question.probe):
                continue
        report = risk.weigh(report, evidence) if risk else report
        return (
            _offered(report, comparison, evidence, policy)
            if report.verdict == "suggest"
            else report
        )
    return unverified(comparison.pool, comparison.experiment.obstacle)


def _has_steady_twin(comparison: Comparison, evidence: Evidence, best: Candidate) -> bool:
    survivors = evidence.survivors
    twins = [
        c for c in survivors.votes if c != best and not survivors.distinguishing_inputs(best, c)
    ]
    return not all(map(comparison.experiment.difference_on_rerun, twins[:_MOST_TWINS]))


def is_settled(evidence: Evidence, unseen: int) -> bool:
    """Whether the best would still stand if `unseen` more candidates all opposed it."""
    agreement = evidence.best and evidence.among_survivors.get(evidence.best)
    passing = evidence.survivors.total
    return bool(
        agreement and agreement.dissent * passing + unseen <= MOST_DISSENT * (passing + unseen)
    )


def _offered(report: Report, comparison: Comparison, evidence: Evidence, policy: Policy) -> Report:
    best, pool, table = report.best, evidence.pool, evidence.table
    assert best
    rivals = [c for c in pool.votes if c != best and table.rows[c]]
    held = best_postconditions(
        pool.function,
        table,
        best,
        rivals,
        pool.conditions,
        comparison.experiment.distant_inputs(best),
        policy.skipped,
    )
    proved = comparison.experiment.proved.get(best, frozenset())
    shown = [replace(c, status="proved") if c.expression in proved else c for c in held]
    shown += refuted_postconditions(evidence.conditions.get(best, {}), report.checks.inputs)
    unconfirmed = (e for e in evidence.prose_met(best) if e.probe.source not in policy.skipped)
    questions = (prose_question(evidence.survivors, e, pool.function) for e in unconfirmed)
    return replace(report, postconditions=tuple(shown), question=next(questions, None), remedy="")
