"""How each candidate that was handed in fared."""

from candor.core.report import Judgement
from candor.core.target import Candidate, Rejected
from candor.core.text import shorten
from candor.decision.evidence import Evidence
from candor.decision.reasons import yours
from candor.experiment.guards import ExampleResults
from candor.experiment.wording import told
from candor.features.comparison import Comparison


def judgements(comparison: Comparison, best: Candidate | None) -> tuple[Judgement, ...]:
    """In the order that they were given."""
    pool, obstacle = comparison.pool, comparison.experiment.obstacle
    evidence = None if obstacle else comparison.evidence()

    def of(candidate: Candidate | Rejected) -> Judgement:
        if isinstance(candidate, Rejected):
            return Judgement(False, f"It {candidate.reason}.")
        if evidence is None:
            return Judgement(None, f"Not run: {obstacle}.")
        if fault := evidence.guards.fault_of(candidate):
            return _failure(evidence, candidate, fault)
        return _survival(evidence, candidate, best)

    return tuple(of(pool.readings[sample]) for sample in pool.samples if sample.kind == "code")


def _failure(evidence: Evidence, candidate: Candidate, fault: str) -> Judgement:
    """What the sandbox or the project stopped is no fault of the candidate's."""
    if unloadable := evidence.table.unloadable.get(candidate):
        return Judgement(None if unloadable.blocked else False, fault)
    results = evidence.examples[candidate]
    if call := _failing_call(results):
        return Judgement(False, fault, call)
    if results.blocked:
        return Judgement(None, fault)
    row = evidence.table.rows[candidate]
    struck = (probe.one_line for probe, outcome in row.items() if outcome.strikes)
    return Judgement(False, fault, min(struck, key=len, default=None))


def _failing_call(results: ExampleResults) -> str | None:
    """The one that `Guards.fault_of` speaks of."""
    for example, _ in results.failed:
        return example.text if example.form == "test" else example.probe.one_line
    found = results.breach or results.unwanted_effect
    return found[0].one_line if found else None


def _survival(evidence: Evidence, candidate: Candidate, best: Candidate | None) -> Judgement:
    checks, survivors = evidence.checks(candidate), evidence.survivors
    backing = yours(checks, evidence.examples[candidate].passed)
    reason = f"{backing.capitalize() or 'No example, contract or test judges it'}."
    passed = checks.is_anchored or None
    if not best or not (differing := survivors.distinguishing_inputs(candidate, best)):
        return Judgement(passed, reason, is_best=candidate == best)
    function, probe = evidence.pool.function, min(differing, key=lambda probe: len(probe.source))
    pair = [o for c in (candidate, best) if (o := evidence.table.outcome(c, probe))]
    if len(pair) == 2:
        own, others = (told(outcome, function, pair) for outcome in pair)
        reason += f" On {shorten(probe.one_line)} it {own}, and the best {others}."
    return Judgement(passed, reason, differs_on=probe.one_line)
