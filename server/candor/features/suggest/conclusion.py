"""Reach a verdict, running whatever more it takes to believe it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from candor.core.report import Report
from candor.core.target import Candidate, Probe
from candor.decision.evidence import Evidence
from candor.decision.postconditions import best_postconditions, near_misses
from candor.decision.questions import prose_question
from candor.decision.risk import RiskControl
from candor.decision.rows import behaviour, oracle_calls, overview
from candor.decision.verdict import Policy, asking, decide, not_deterministic, unverified
from candor.features.comparison import Comparison
from candor.features.suggest.choices import open_choice

# Puts calls to the model, and says whether that taught anything.
type Consult = Callable[[Evidence, Sequence[Probe]], bool]

_MOST_TWINS = 8
_MOST_CONSULTATIONS = 3


def conclude(
    comparison: Comparison, policy: Policy, risk: RiskControl | None, consult: Consult
) -> Report:
    """A winner runs once more before it is believed. A question is shrunk, and put to the model."""
    is_shrunk, consultations = False, 0
    while not comparison.experiment.obstacle:
        evidence = comparison.evidence()
        if not consultations and evidence.best and evidence.survivors.total:
            consultations += 1
            if consult(evidence, oracle_calls(evidence, evidence.best)):
                continue
        report = decide(evidence, policy)
        best = report.best if report.verdict in ("suggest", "ask") else None
        if best and (difference := comparison.experiment.difference_on_rerun(best)):
            if best in comparison.experiment.unsteady or _has_steady_twin(
                comparison, evidence, best
            ):
                comparison.experiment.unsteady[best] = difference
                continue
            report = not_deterministic(report, difference)
        if best and report.verdict == "suggest" and not comparison.experiment.holds_up(best):
            continue
        if report.verdict == "ask" and report.question and not (is_shrunk or report.question.prose):
            is_shrunk = True
            if comparison.shrink(report.question.probe):
                continue
        if report.verdict == "ask" and report.question and consultations < _MOST_CONSULTATIONS:
            consultations += 1
            if consult(evidence, [report.question.probe]):
                continue
        if best and report.verdict == "suggest" and policy.seeks_choices:
            question = open_choice(comparison.experiment, evidence, best)
            report = asking(report, question) if question else report
        report = risk.weigh(report, evidence) if risk else report
        if report.verdict == "suggest":
            report = _offered(report, comparison, evidence, policy)
        elif report.cause == "too-risky" and report.best:
            report = replace(report, behaviour=tuple(behaviour(evidence, report.best)))
        if report.best and report.best in evidence.examples:
            return replace(report, overview=overview(evidence, report.best))
        return report
    return unverified(comparison.pool, comparison.experiment.obstacle)


def _has_steady_twin(comparison: Comparison, evidence: Evidence, best: Candidate) -> bool:
    survivors = evidence.survivors
    twins = [
        c for c in survivors.votes if c != best and not survivors.distinguishing_inputs(best, c)
    ]
    return not all(map(comparison.experiment.difference_on_rerun, twins[:_MOST_TWINS]))


def _offered(report: Report, comparison: Comparison, evidence: Evidence, policy: Policy) -> Report:
    best, pool, table = report.best, evidence.pool, evidence.table
    assert best
    rivals = [c for c in pool.votes if c != best and table.rows[c]]
    missed = near_misses(table, best, drawn := list(dict.fromkeys(pool.conditions)))
    repairs = (weaker for text in missed for weaker in pool.function.prompting.weakenings(text))
    drawn += [text for text in repairs if text not in policy.skipped]
    distant = comparison.experiment.distant_inputs(best)
    held = best_postconditions(pool.function, table, best, rivals, drawn, distant, policy.skipped)
    proved = comparison.experiment.proved.get(best, {})
    shown = [
        replace(c, status="proved", bound=proved[c.expression] or None)
        if c.expression in proved
        else c
        for c in held
    ]
    # Either the model's guess or the code is wrong there, which a person sees at a glance.
    doubted = [broken[0] for broken in sorted(missed.values(), key=len)[:1]]
    report = replace(report, behaviour=tuple(behaviour(evidence, best, doubted)))
    unconfirmed = (e for e in evidence.prose_met(best) if e.probe.source not in policy.skipped)
    questions = (prose_question(evidence.survivors, e, pool.function) for e in unconfirmed)
    return replace(report, postconditions=tuple(shown), question=next(questions, None), remedy="")
