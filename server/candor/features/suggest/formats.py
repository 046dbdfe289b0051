"""Write a function from the user's format, and say how drawn formats were compared."""

from collections import Counter
from dataclasses import replace

from candor.core.progress import ProgressMonitor
from candor.core.report import Report, Uncertainty
from candor.core.text import count
from candor.decision.pool import CandidatePool
from candor.decision.verdict import Policy
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.drawing import Stopwatch
from candor.features.request import Request
from candor.features.suggest.conclusion import conclude

_BASIS = "It is as right as your format."


def from_format(request: Request, monitor: ProgressMonitor) -> Report | None:
    """With no model. None unless the user's format decides the whole function."""
    function, formats = request.function, request.function.formats
    if not (formats and formats.decides) or request.is_given:
        return None
    for line, why in formats.faults:
        reason, remedy = f"Your format cannot be used: {why}.", "Correct that line."
        name, unusable = function.target.name, ((line, why),)
        return Report(
            name, "abstain", "bad-format", reason, remedy, unusable=unusable, model="none"
        )
    assert formats.stated
    parser = formats.stated.parser
    pool, stopwatch = CandidatePool(function), Stopwatch()
    pool.lexical[pool.vote(parser)] = None
    with (
        stopwatch.stage("run"),
        Experiment(function, request.settings, monitor, request.trusted) as experiment,
    ):
        comparison = Comparison(pool, experiment)
        comparison.run()
        report = conclude(comparison, Policy(request.history.skipped), None, lambda *_: False)
    if report.verdict == "suggest":
        reason = f"It is compiled from your format. {report.reason}"
        report = replace(report, reason=reason, basis=_BASIS, uncertainty=Uncertainty())
    elif report.cause in ("example-failed", "contract-failed"):
        report = replace(
            report, remedy="That is what your format gives, so correct one of the two."
        )
    code = function.bodies.render(parser)
    return replace(report, code=code, model="none", seconds=dict(stopwatch.seconds))


def explained(report: Report, comparison: Comparison) -> Report:
    """A suggestion that comes from a drawn format says so, and how sure the comparison is."""
    best, formats = report.best, comparison.pool.function.formats
    if not (report.verdict == "suggest" and formats and best and best.format):
        return report
    others = comparison.pool.votes - Counter([best])
    survivors = comparison.evidence().survivors
    alike = [c for c in survivors.votes if not survivors.distinguishing_inputs(best, c)]
    found = [formats.difference(best, c) for c in others.elements() if c.format and c in alike]
    said = " It is compiled from a format, which goes into the docstring: read that."
    if equal := sum(not any(difference) for difference in found):
        said += f" {count(equal, 'other drawn format')} proved equal to it."
    if doubt := next((d.doubt for d in found if d.doubt), ""):
        said += f" Formats were compared on samples only, since for one of them {doubt}."
    return replace(report, reason=report.reason + said)
