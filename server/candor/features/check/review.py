"""Judge a function that has a body: guards first, then candidates that never saw that body."""

from contextlib import closing

from candor.core.finding import Finding, not_run
from candor.core.progress import ProgressMonitor
from candor.core.target import Candidate
from candor.decision import findings
from candor.decision.evidence import CandidatePool
from candor.features.comparison import Trial
from candor.features.prompts.batches import Prompt
from candor.features.suggest.workflow import Request
from candor.models.base import Model


def review(request: Request, model: Model, monitor: ProgressMonitor) -> Finding:
    function, settings = request.function, request.settings
    own = function.as_written()
    if own is None:
        return not_run(function.target.name, "it has a syntax error")
    pool = CandidatePool(function, merges_copies=request.given, own=own)
    pool.vote(own)

    with Trial(pool, settings, monitor, request.trusted) as trial:
        trial.run_inputs()
        if trial.obstacle:
            return not_run(function.target.name, trial.obstacle)
        if finding := findings.by_guards(trial.evidence(), own):
            return finding
        if request.given or (settings.model != "none" and function.has_intent):
            monitor.report(f"writing {settings.samples} candidates")
            batch = Prompt(function, settings).batch(0, settings.samples, ["code"])
            with closing(model.draw(batch, monitor)) as samples:
                for sample in samples:
                    pool.add(sample)
            trial.run_inputs()
        if finding := _suspicion(trial, own, request.given):
            return finding
        promised = [c.expression for c in function.contracts if c.kind == "post"]
        if trial.search(own, promised):
            finding = findings.by_guards(trial.evidence(), own)
            finding = finding or _suspicion(trial, own, request.given)
        return finding or findings.unrefuted(trial.evidence(), own, trial.proved.get(own, ()))


def _suspicion(
    trial: Trial, own: Candidate, given: bool, may_shrink: bool = True
) -> Finding | None:
    evidence = trial.evidence()
    for probe, finding in findings.suspicions(evidence, own, given):
        rival = next(g for g in evidence.survivors.groups(probe) if own not in g.candidates)
        if trial.repeats(rival.candidates[0], probe):
            is_shrunk = may_shrink and trial.shrink(probe)
            return (_suspicion(trial, own, given, False) if is_shrunk else None) or finding
    return None
