"""The way of a request: draw, run, weigh, decide, and draw again while that may help."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from candor.core.report import Report
from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.decision.evidence import Drawn
from candor.decision.verdict import Policy, no_intent
from candor.languages.base import Function
from candor.models.base import Model
from candor.prompts.batches import Prompt
from candor.workflow.trial import Trial


@dataclass(frozen=True)
class Request:
    function: Function
    settings: Settings
    trusted: bool = True
    given: bool = False
    skipped: frozenset[str] = frozenset()
    # Samples from before the user's answer, judged first, and how many rounds they took.
    earlier: tuple[Sample, ...] = ()
    first_round: int = 0
    # Draw more even if the earlier samples would do.
    harder: bool = False


class Workflow:
    def __init__(self, request: Request, model: Model, watch: Watch) -> None:
        self._request, self._model, self._watch = request, model, watch
        self._drawn = Drawn(request.function)
        self._policy = Policy(request.settings.risk, request.skipped, request.given)
        self._seconds: dict[str, float] = defaultdict(float)
        self._round = request.first_round

    def run(self) -> Report:
        request = self._request
        if not (request.given or request.function.has_intent):
            return replace(no_intent(request.function), model=self._model.name)
        with self._stage("run"):
            trial = Trial(self._drawn, request.settings, self._watch, request.trusted)
        with trial:
            report = self._rounds(trial)
            if report.verdict == "suggest":
                with self._stage("decide"):
                    report = replace(report, postconditions=trial.postconditions(report))
        return replace(
            report,
            code=request.function.render(report.best) if report.best else None,
            model=self._model.name,
            samples=tuple(self._drawn.samples),
            rounds=self._round,
            seconds=dict(self._seconds),
        )

    def _rounds(self, trial: Trial) -> Report:
        request, settings = self._request, self._request.settings
        for sample in request.earlier:
            self._drawn.add(sample)
        if request.earlier and not request.harder:
            report = self._judge(trial)
            if request.given or not _more_may_help(report):
                return report
        with self._stage("locate"):
            prompt = Prompt(request.function, settings)
        for attempt in range(1, settings.rounds + 1):
            batch = prompt.batch(self._round, settings.samples, with_checks=not self._drawn.samples)
            self._round += 1
            report = self._draw(prompt, batch, trial) or self._judge(trial)
            if request.given or attempt == settings.rounds or not _more_may_help(report):
                break
        return report

    def _draw(self, prompt: Prompt, batch: Batch, trial: Trial) -> Report | None:
        """Returns a verdict as soon as the rows still being written could not change it."""
        waiting = Counter(branch.kind for branch in batch.branches for _ in range(branch.count))
        wanted, what = waiting["code"], "more candidates" if self._drawn.samples else "candidates"
        if not self._request.given:
            self._watch.report(f"writing {wanted} {what}")
        with closing(self._model.draw(batch, self._watch)) as samples:
            while True:
                with self._stage("draw"):
                    sample = next(samples, None)
                if sample is None:
                    return None
                waiting[sample.kind] -= 1
                with self._stage("run"):
                    self._drawn.add(prompt.whole(sample))
                    trial.run_examples()
                if self._request.given:
                    continue
                done = f"writing {what}: {wanted - waiting['code']} of {wanted} done"
                self._watch.report(done if waiting["code"] > 0 else "writing tests and plans")
                only_code = all(left <= 0 for kind, left in waiting.items() if kind != "code")
                if only_code and 0 < waiting["code"] <= self._policy.risk * wanted:
                    report = self._judge(trial)
                    if report.verdict == "suggest" and trial.holds(waiting["code"], self._policy):
                        return report

    def _judge(self, trial: Trial) -> Report:
        with self._stage("run"):
            trial.run_inputs()
        with self._stage("decide"):
            return trial.verdict(self._policy)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[name] += time.perf_counter() - started


def _more_may_help(report: Report) -> bool:
    is_hopeless = report.checks.examples > 2 and not report.checks.examples_passed
    return (
        report.verdict == "abstain"
        and report.cause not in ("not-deterministic", "contradiction")
        and not is_hopeless
    )
