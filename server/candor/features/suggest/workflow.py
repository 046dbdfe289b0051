"""The way of a request: draw, run, weigh, decide, and recover while that may help."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from candor.core.attempt import Attempt
from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.sampling import Batch, Kind, Sample
from candor.core.text import count, shorten
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool
from candor.decision.risk import RiskControl
from candor.decision.verdict import MOST_DISSENT, Policy, no_intent
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.prompts.batches import Feedback, Prompt
from candor.features.request import Request
from candor.features.suggest.attempts import guard
from candor.features.suggest.conclusion import conclude, is_settled
from candor.features.suggest.recovery import FATAL, Recovery
from candor.features.suggest.steps import Steps
from candor.models.base import Model

_NEEDS: dict[Kind, tuple[Kind, ...]] = {
    "tests": (),
    "plan": (),
    "conditions": (),
    "code": ("tests", "conditions"),
}


def suggest(
    request: Request, model: Model, monitor: ProgressMonitor, defers_proof: bool = False
) -> Report:
    """With `defers_proof`, the symbolic search is left to a later request of the kind `prove`."""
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
        self._pool = CandidatePool(request.function, history.skipped, is_given, merges_copies)
        self._policy = Policy(history.skipped, is_given, not request.is_first)
        self._steps, self._recovery = Steps(_NEEDS), Recovery(request.settings)
        self._attempts = list(history.attempts)
        self._seconds: dict[str, float] = defaultdict(float)
        self._round = history.rounds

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
            report = self._rounds(Comparison(self._pool, experiment))
        return replace(
            report,
            code=request.function.bodies.render(report.best) if report.best else None,
            model=self._model.name,
            samples=tuple(self._pool.samples),
            attempts=tuple(self._attempts),
            rounds=self._round,
            seconds=dict(self._seconds),
        )

    def _rounds(self, comparison: Comparison) -> Report:
        request, recovery = self._request, self._recovery
        for sample in request.history.samples:
            self._pool.add(sample)
            self._steps.satisfy(sample.kind)
        if request.history.samples and request.kind != "harder":
            report = self._judge(comparison)
            if self._is_final(report) or report.cause in FATAL:
                return report
        with self._stage("locate"):
            prompt = Prompt(request.function, request.settings)
        kinds: list[Kind] = ["code", *self._steps.pending]
        feedback: dict[Kind, Feedback] = {}
        while True:
            batch = prompt.batch(self._round, request.settings.samples, kinds, feedback)
            batch = prompt.in_steps(batch) if recovery.wants_steps else batch
            self._round += 1
            before = len(self._pool.samples)
            report = self._draw(prompt, batch, comparison) or self._judge(comparison)
            self._guard(self._pool.samples[before:], comparison)
            if self._is_final(report):
                return report
            fault = (
                comparison.evidence().guards.fault_of(report.best) if report.best else report.reason
            )
            recovery.observe(report, fault, had_feedback="code" in feedback)
            limit, futility = recovery.limit(report), recovery.futility(report)
            feedback = {} if limit else self._backtrack(comparison)
            if limit or (futility and not feedback):
                return self._escalate(report, limit or futility)
            kinds = [*feedback] if futility else ["code", *feedback]
            if fault and recovery.wants_feedback:
                feedback["code"] = Feedback((fault,), report.best)

    def _is_final(self, report: Report) -> bool:
        return report.verdict != "abstain" or self._request.kind in ("given", "prove")

    def _guard(self, samples: Sequence[Sample], comparison: Comparison) -> None:
        evidence = None if comparison.experiment.obstacle else comparison.evidence()
        for sample in samples:
            self._attempts.append(attempt := guard(sample, self._round, self._pool, evidence))
            if attempt.verdict == "pass":
                self._steps.satisfy(sample.kind)

    def _backtrack(self, comparison: Comparison) -> dict[Kind, Feedback]:
        """A model's test that all who pass the user's guards fail alike may be the wrong one."""
        doubted = [] if comparison.experiment.obstacle else comparison.evidence().failed_by_all()
        if not doubted or not self._steps.may_send_back("tests"):
            return {}
        self._steps.send_back("tests")
        self._pool.discard(doubted)
        notes = tuple(f"This test may be wrong: {test.text}" for test in doubted)
        self._attempts += [Attempt(self._round, "tests", "sent back", note) for note in notes]
        return {"tests": Feedback(notes)}

    def _escalate(self, report: Report, why: str) -> Report:
        self._attempts.append(Attempt(self._round, "code", "stopped", f"{why.capitalize()}."))
        tried = f"Tried {count(self._pool.total, 'candidate')} in {count(self._round, 'round')}"
        if replaced := sum(attempt.verdict == "sent back" for attempt in self._attempts):
            tried += f", and replaced {count(replaced, 'doubtful test')} of the model's"
        return replace(report, reason=f"{shorten(report.reason, 700)} {tried}; {why}.")

    def _draw(self, prompt: Prompt, batch: Batch, comparison: Comparison) -> Report | None:
        """Returns a verdict as soon as the rows still being written could not change it."""
        waiting = Counter(branch.kind for branch in batch.branches for _ in range(branch.count))
        wanted, what = waiting["code"], "more candidates" if self._pool.samples else "candidates"
        if not self._request.is_given:
            self._monitor.report(f"writing {wanted} {what}" if wanted else "writing new tests")
        with closing(self._model.draw(batch, self._monitor)) as samples:
            while True:
                with self._stage("draw"):
                    sample = next(samples, None)
                if sample is None:
                    return None
                waiting[sample.kind] -= 1
                self._recovery.spend(sample.cost)
                with self._stage("run"):
                    self._pool.add(prompt.whole(sample))
                    comparison.run_examples()
                if self._request.is_given:
                    continue
                done = f"writing {what}: {wanted - waiting['code']} of {wanted} done"
                self._monitor.report(done if waiting["code"] > 0 else "writing tests and plans")
                only_code = all(left <= 0 for kind, left in waiting.items() if kind != "code")
                if only_code and 0 < waiting["code"] <= MOST_DISSENT * wanted:
                    with self._stage("run"):
                        comparison.run()
                    is_safe = not comparison.experiment.obstacle and is_settled(
                        comparison.evidence(), waiting["code"]
                    )
                    if is_safe and (report := self._judge(comparison)).verdict == "suggest":
                        return report

    def _judge(self, comparison: Comparison) -> Report:
        request, observer = self._request, self._observer
        model = "" if request.is_given else self._model.name
        risk = (
            None
            if observer
            else RiskControl.of(request.function, request.settings, model, request.is_first)
        )
        with self._stage("run"):
            comparison.run()
        with self._stage("decide"):
            report = conclude(comparison, self._policy, risk)
        while report.verdict == "suggest" and report.best and not self._defers_proof:
            with self._stage("prove"):
                searches = len(comparison.experiment.proved)
                held = [c.expression for c in report.postconditions if c.status != "refuted"]
                comparison.search(report.best, held)
                if len(comparison.experiment.proved) == searches:
                    break
                report = conclude(comparison, self._policy, risk)
        if observer and not comparison.experiment.obstacle:
            observer(report, comparison.evidence())
            return replace(report, verdict="abstain") if report.verdict == "suggest" else report
        return report

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[name] += time.perf_counter() - started
