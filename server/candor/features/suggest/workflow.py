"""The way of a request: draw, run, weigh, decide, and recover while that may help."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from candor.core.attempt import Attempt
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.sampling import Batch, Kind, Sample
from candor.core.settings import Settings
from candor.core.target import Probe
from candor.core.text import count, shorten
from candor.decision.evidence import CandidatePool, Evidence
from candor.decision.risk import RiskControl
from candor.decision.verdict import MOST_DISSENT, Policy, no_intent
from candor.features.comparison import Trial
from candor.features.prompts.batches import Feedback, Prompt
from candor.features.suggest.attempts import fault_of, guard
from candor.features.suggest.conclusion import conclude, is_settled
from candor.features.suggest.recovery import FATAL, Recovery
from candor.features.suggest.steps import Steps
from candor.languages.base import Function
from candor.models.base import Model

_NEEDS: dict[Kind, tuple[Kind, ...]] = {
    "tests": (),
    "plan": (),
    "conditions": (),
    "code": ("tests", "conditions"),
}


@dataclass(frozen=True)
class Request:
    function: Function
    settings: Settings
    trusted: bool = True
    given: bool = False
    # Calls that the user chose not to answer, and postconditions that they rejected.
    skipped: frozenset[str] = frozenset()
    # Samples from before the user's answer, judged first, and how many rounds they took.
    earlier: tuple[Sample, ...] = ()
    first_round: int = 0
    attempts: tuple[Attempt, ...] = ()
    # Inputs that are known to matter, such as a counterexample.
    inputs: tuple[Probe, ...] = ()
    # Draw more even if the earlier samples would do.
    harder: bool = False
    # False once the request has left the path that a calibration takes.
    is_usual: bool = True
    # `later` leaves the symbolic search to a request with `only`, which draws nothing.
    proof: Literal["now", "later", "only"] = "now"
    # For calibration: it hears each verdict, and the request goes on as if none were safe enough.
    observer: Callable[[Report, Evidence], None] | None = None

    @property
    def is_first(self) -> bool:
        return self.is_usual and (not self.earlier or self.proof == "only")

    def after(self, report: Report) -> Request:
        return replace(
            self, earlier=report.samples, first_round=report.rounds, attempts=report.attempts
        )


class Workflow:
    def __init__(self, request: Request, model: Model, monitor: ProgressMonitor) -> None:
        self._request, self._model, self._monitor = request, model, monitor
        # A calibration hands over a model's recorded samples, whose repeats are real.
        merges_copies = request.given and not request.observer
        self._pool = CandidatePool(request.function, request.skipped, request.given, merges_copies)
        self._policy = Policy(request.skipped, request.given, not request.is_first)
        self._steps, self._recovery = Steps(_NEEDS), Recovery(request.settings)
        self._attempts = list(request.attempts)
        self._seconds: dict[str, float] = defaultdict(float)
        self._round = request.first_round

    def run(self) -> Report:
        request = self._request
        if not (request.given or request.function.has_intent):
            return replace(no_intent(request.function), model=self._model.name)
        with self._stage("run"):
            trial = Trial(
                self._pool, request.settings, self._monitor, request.trusted, request.inputs
            )
        with trial:
            report = self._rounds(trial)
        return replace(
            report,
            code=request.function.render(report.best) if report.best else None,
            model=self._model.name,
            samples=tuple(self._pool.samples),
            attempts=tuple(self._attempts),
            rounds=self._round,
            seconds=dict(self._seconds),
        )

    def _rounds(self, trial: Trial) -> Report:
        request, recovery = self._request, self._recovery
        for sample in request.earlier:
            self._pool.add(sample)
            self._steps.satisfy(sample.kind)
        if request.earlier and not request.harder:
            report = self._judge(trial)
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
            report = self._draw(prompt, batch, trial) or self._judge(trial)
            self._guard(self._pool.samples[before:], trial)
            if self._is_final(report):
                return report
            fault = fault_of(report.best, trial.evidence()) if report.best else report.reason
            recovery.observe(report, fault, had_feedback="code" in feedback)
            limit, futility = recovery.limit(report), recovery.futility(report)
            feedback = {} if limit else self._backtrack(trial)
            if limit or (futility and not feedback):
                return self._escalate(report, limit or futility)
            kinds = [*feedback] if futility else ["code", *feedback]
            if fault and recovery.wants_feedback:
                feedback["code"] = Feedback((fault,), report.best)

    def _is_final(self, report: Report) -> bool:
        return report.verdict != "abstain" or self._request.given or self._request.proof == "only"

    def _guard(self, samples: Sequence[Sample], trial: Trial) -> None:
        evidence = None if trial.obstacle else trial.evidence()
        for sample in samples:
            self._attempts.append(attempt := guard(sample, self._round, self._pool, evidence))
            if attempt.verdict == "pass":
                self._steps.satisfy(sample.kind)

    def _backtrack(self, trial: Trial) -> dict[Kind, Feedback]:
        """A model's test that all who pass the user's guards fail alike may be the wrong one."""
        doubted = [] if trial.obstacle else trial.evidence().failed_by_all()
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

    def _draw(self, prompt: Prompt, batch: Batch, trial: Trial) -> Report | None:
        """Returns a verdict as soon as the rows still being written could not change it."""
        waiting = Counter(branch.kind for branch in batch.branches for _ in range(branch.count))
        wanted, what = waiting["code"], "more candidates" if self._pool.samples else "candidates"
        if not self._request.given:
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
                    trial.run_examples()
                if self._request.given:
                    continue
                done = f"writing {what}: {wanted - waiting['code']} of {wanted} done"
                self._monitor.report(done if waiting["code"] > 0 else "writing tests and plans")
                only_code = all(left <= 0 for kind, left in waiting.items() if kind != "code")
                if only_code and 0 < waiting["code"] <= MOST_DISSENT * wanted:
                    with self._stage("run"):
                        trial.run_inputs()
                    is_safe = not trial.obstacle and is_settled(trial.evidence(), waiting["code"])
                    if is_safe and (report := self._judge(trial)).verdict == "suggest":
                        return report

    def _judge(self, trial: Trial) -> Report:
        request, observer = self._request, self._request.observer
        model = "" if request.given else self._model.name
        risk = (
            None
            if observer
            else RiskControl.of(request.function, request.settings, model, request.is_first)
        )
        with self._stage("run"):
            trial.run_inputs()
        with self._stage("decide"):
            report = conclude(trial, self._policy, risk)
        while report.verdict == "suggest" and report.best and request.proof != "later":
            with self._stage("prove"):
                searches = len(trial.proved)
                held = [c.expression for c in report.postconditions if c.status != "refuted"]
                trial.search(report.best, held)
                if len(trial.proved) == searches:
                    break
                report = conclude(trial, self._policy, risk)
        if observer and not trial.obstacle:
            observer(report, trial.evidence())
            return replace(report, verdict="abstain") if report.verdict == "suggest" else report
        return report

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[name] += time.perf_counter() - started
