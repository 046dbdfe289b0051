"""Judge a function that has a body: guards first, then candidates that never saw that body."""

from contextlib import closing

from candor.core.finding import Finding, not_run
from candor.core.target import Candidate
from candor.core.watch import Watch
from candor.decision import findings
from candor.decision.evidence import Drawn
from candor.models.base import Model
from candor.prompts.batches import Prompt
from candor.workflow.loop import Request
from candor.workflow.trial import Trial


def review(request: Request, model: Model, watch: Watch) -> Finding:
    function, settings = request.function, request.settings
    own = function.as_written()
    if own is None:
        return not_run(function.target.name, "it has a syntax error")
    drawn = Drawn(function, merges_copies=request.given, own=own)
    drawn.vote(own)

    with Trial(drawn, settings, watch, request.trusted) as trial:
        trial.run_inputs()
        if trial.obstacle:
            return not_run(function.target.name, trial.obstacle)
        if finding := findings.by_guards(trial.evidence(), own):
            return finding
        if request.given or (settings.model != "none" and function.has_intent):
            watch.report(f"writing {settings.samples} candidates")
            batch = Prompt(function, settings).batch(0, settings.samples, ["code"])
            with closing(model.draw(batch, watch)) as samples:
                for sample in samples:
                    drawn.add(sample)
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
