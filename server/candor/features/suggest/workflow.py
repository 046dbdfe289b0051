"""The way of a request: draw, run, weigh, decide, and recover while that may help."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from candor.core.attempt import Attempt
from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.sampling import Sample
from candor.core.text import count, shorten
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool
from candor.decision.risk import RiskControl
from candor.decision.verdict import Policy, no_intent
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.drawing import Drawing, Stopwatch
from candor.features.prompts.batches import Feedback
from candor.features.prompts.formats import with_formats
from candor.features.prompts.repairs import as_repairs
from candor.features.request import Request
from candor.features.suggest.attempts import guard
from candor.features.suggest.conclusion import conclude
from candor.features.suggest.formats import explained, from_format
from candor.features.suggest.judgements import judgements
from candor.features.suggest.recovery import FATAL, Recovery
from candor.models.base import Model


def suggest(
    request: Request, model: Model, monitor: ProgressMonitor, defers_proof: bool = False
) -> Report:
    """With `defers_proof`, postconditions are left to a later request of the kind `prove`."""
    if report := from_format(request, monitor):
        return report
    if request.settings.model == "none" and not request.is_given:
        raise InputError(
            "The setting model is none, so there is nothing to judge. Choose a model, or give "
            "--candidates."
        )
    return Workflow(request, model, monitor, defers_proof).run()


class Workflow:
    def __init__(
        self,
        request: Request,
        model: Model,
        monitor: ProgressMonitor,
        defers_proof: bool = False,
        observer: Callable[[Report, Evidence], None] | None = None,
    ) -> None:
        """An `observer` hears each verdict, and the request goes on as if none were safe enough."""
        self._request, self._model, self._monitor = request, model, monitor
        self._defers_proof, self._observer = defers_proof, observer
        history, is_given = request.history, request.is_given
        # A calibration hands over a model's recorded samples, whose repeats are real.
        merges_copies = is_given and not observer
        is_answered = not request.is_first and request.kind == "write"
        self._pool = CandidatePool(
            request.function, history.skipped, is_given, merges_copies, is_answered
        )
        self._pool.likelihoods |= history.likelihoods if history.samples else {}
        self._policy = Policy(history.skipped, is_given, request.is_first and not is_given)
        self._recovery = Recovery(request.settings)
        self._attempts, self._stopwatch = list(history.attempts), Stopwatch()
        self._stage, self._round = self._stopwatch.stage, history.rounds

    def run(self) -> Report:
        request = self._request
        if not (request.is_given or request.function.spec.has_intent):
            return replace(no_intent(request.function), model=self._model.name)
        with self._stage("run"):
            experiment = Experiment(
                request.function,
                request.settings,
                self._monitor,
                request.trusted,
                inputs=request.history.inputs,
            )
        with experiment:
            comparison = Comparison(self._pool, experiment)
            drawing = Drawing(request, self._model, comparison, self._monitor, self._stopwatch)
            report = explained(self._rounds(comparison, drawing), comparison)
            if request.is_given and not self._observer:
                report = replace(report, judgements=judgements(comparison, report.best))
        return replace(
            report,
            code=request.function.bodies.render(report.best) if report.best else None,
            model=self._model.name,
            samples=tuple(self._pool.samples),
            attempts=tuple(self._attempts),
            rounds=self._round,
            likelihoods=self._pool.likelihoods,
            seconds=dict(self._stopwatch.seconds),
        )

    def _rounds(self, comparison: Comparison, drawing: Drawing) -> Report:
        request, recovery = self._request, self._recovery
        for sample in request.history.samples:
            self._pool.add(sample)
        if request.history.samples and request.kind != "harder":
            report = self._judge(comparison, drawing)
            if self._is_final(report) or report.cause in FATAL:
                return report
        feedback = None
        while True:
            batch = with_formats(drawing.batch(self._round, feedback), request, drawing.prompt)
            self._round += 1
            before = len(self._pool.samples)
            if recovery.wants_steps:
                misses = comparison.evidence().near_misses if recovery.wants_repairs else []
                batch = as_repairs(
                    drawing.prompt.in_steps(batch), misses, request.settings.samples // 2
                )
            drawing.candidates(batch)
            report = self._judge(comparison, drawing)
            self._guard(self._pool.samples[before:], comparison)
            if self._is_final(report):
                return report
            evidence = comparison.evidence()
            fault = evidence.guards.fault_of(report.best) if report.best else report.reason
            recovery.observe(report, fault, had_feedback=feedback is not None)
            limit = recovery.limit(report, drawing.tokens, drawing.started)
            if why := limit or recovery.futility(report):
                return self._escalate(report, why)
            feedback = (
                Feedback((fault,), report.best) if fault and recovery.wants_feedback else None
            )
            if settled := evidence.oracle.settled.items():
                feedback = Feedback(tuple(f"{p.one_line} gives {result}." for p, result in settled))

    def _is_final(self, report: Report) -> bool:
        return report.verdict != "abstain" or self._request.kind in ("given", "prove")

    def _guard(self, samples: Sequence[Sample], comparison: Comparison) -> None:
        evidence = None if comparison.experiment.obstacle else comparison.evidence()
        drawn = (sample for sample in samples if sample.kind != "result")
        self._attempts += [guard(sample, self._round, self._pool, evidence) for sample in drawn]

    def _escalate(self, report: Report, why: str) -> Report:
        self._attempts.append(Attempt(self._round, "code", "stopped", f"{why.capitalize()}."))
        tried = f"Tried {count(self._pool.total, 'candidate')} in {count(self._round, 'round')}"
        return replace(report, reason=f"{shorten(report.reason, 700)} {tried}; {why}.")

    def _judge(self, comparison: Comparison, drawing: Drawing) -> Report:
        request, observer = self._request, self._observer
        model = "" if request.is_given else self._model.name
        risk = (
            None
            if observer
            else RiskControl.of(request.function, request.settings, model, request.is_first)
        )
        with self._stage("run"):
            comparison.run()
        concluded = partial(conclude, comparison, self._policy, risk, drawing.consult)
        with self._stage("decide"):
            report = concluded()
            is_due = report.verdict == "suggest" and not (self._defers_proof or observer)
            if is_due and drawing.conditions():
                report = concluded()
        while report.verdict == "suggest" and report.best and not self._defers_proof:
            with self._stage("prove"):
                searches = len(comparison.experiment.proved)
                comparison.search(report.best, [c.expression for c in report.postconditions])
                if len(comparison.experiment.proved) == searches:
                    break
                report = concluded()
        if observer and not comparison.experiment.obstacle:
            observer(report, comparison.evidence())
            return replace(report, verdict="abstain") if report.verdict == "suggest" else report
        return report
