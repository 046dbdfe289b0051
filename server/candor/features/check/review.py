"""Judge a function that has a body: guards first, then candidates that never saw that body."""

from dataclasses import replace

from candor.core.finding import Finding, not_run
from candor.core.progress import ProgressMonitor
from candor.core.target import Candidate
from candor.decision import findings
from candor.decision.pool import CandidatePool
from candor.decision.rows import telling_calls
from candor.experiment.conformance import extent_of_format
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.drawing import Drawing, Stopwatch
from candor.features.request import Request
from candor.models.base import Model


def review(request: Request, model: Model, monitor: ProgressMonitor) -> Finding:
    function, settings = request.function, request.settings
    own = function.bodies.as_written()
    if own is None:
        return not_run(function.target.name, "it has a syntax error")
    pool = CandidatePool(function, merges_copies=request.is_given)
    pool.vote(own)
    stated = function.formats.stated if function.formats else None
    needs_model = function.spec.has_intent and not (stated and stated.judges_results)
    is_compared = request.is_given or (settings.model != "none" and needs_model)

    with Experiment(function, settings, monitor, request.trusted, own) as experiment:
        comparison = Comparison(pool, experiment)
        comparison.run_examples()
        # Further inputs could not change a verdict that rests on examples and tests alone.
        if is_compared or function.spec.contracts or not _is_judged(experiment, own):
            comparison.run()
        if experiment.obstacle:
            return not_run(function.target.name, experiment.obstacle)
        if finding := findings.by_guards(comparison.evidence(), own):
            return finding
        if is_compared:
            _compare(Drawing(request, model, comparison, monitor, Stopwatch()), comparison, own)
        if finding := _suspicion(comparison, own, request.is_given):
            return finding
        promised = [c.expression for c in function.spec.contracts if c.kind == "post"]
        if comparison.search(own, promised):
            finding = findings.by_guards(comparison.evidence(), own)
            finding = finding or _suspicion(comparison, own, request.is_given)
        if finding:
            return finding
        finding = findings.unrefuted(comparison.evidence(), own, experiment.proved.get(own, {}))
        return replace(finding, reason=finding.reason + extent_of_format(function))


def _compare(drawing: Drawing, comparison: Comparison, own: Candidate) -> None:
    """The model is asked about the calls on which its candidates part from the body."""
    drawing.candidates(drawing.batch(0))
    comparison.run()
    if not comparison.experiment.obstacle:
        evidence = comparison.evidence()
        telling = telling_calls(evidence, own)
        drawing.consult(evidence, [p for p in telling if len(evidence.survivors.groups(p)) > 1])


def _is_judged(experiment: Experiment, own: Candidate) -> bool:
    results = None if experiment.obstacle else experiment.guards().results.get(own)
    return bool(results and (results.passed or results.failed))


def _suspicion(
    comparison: Comparison, own: Candidate, given: bool, may_shrink: bool = True
) -> Finding | None:
    evidence = comparison.evidence()
    for probe, finding in findings.suspicions(evidence, own, given):
        rival = next(g for g in evidence.survivors.groups(probe) if own not in g.candidates)
        if comparison.experiment.repeats(rival.candidates[0], probe):
            is_shrunk = may_shrink and comparison.shrink(probe)
            return (_suspicion(comparison, own, given, False) if is_shrunk else None) or finding
    return None
