"""Draw no more from the model than a verdict needs."""

import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Kind, Sample
from candor.core.target import Probe
from candor.decision.evidence import Evidence
from candor.features.comparison import Comparison
from candor.features.oracle import by_choice, by_scoring
from candor.features.prompts.batches import Feedback, Prompt
from candor.features.request import Request
from candor.models.base import Model

# This many candidates that pass the guards and behave alike, with none against them, are enough.
_QUORUM = 4
# This share of a round, its longest bodies, is not waited for once two others behave alike.
_STRAGGLERS = 0.25


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time in a stage within it counts only for that one."""
        started = time.perf_counter() - sum(self.seconds.values())
        yield
        self.seconds[name] += time.perf_counter() - sum(self.seconds.values()) - started


class Drawing:
    def __init__(
        self,
        request: Request,
        model: Model,
        comparison: Comparison,
        monitor: ProgressMonitor,
        stopwatch: Stopwatch,
    ) -> None:
        self._request, self._model, self._monitor = request, model, monitor
        self._comparison, self._pool, self._stage = comparison, comparison.pool, stopwatch.stage
        # When the first sample came, so that a download is charged to no budget.
        self.started: float | None = None
        self.tokens = 0

    @cached_property
    def prompt(self) -> Prompt:
        with self._stage("locate"):
            return Prompt(self._request.function, self._request.settings)

    def batch(self, round_number: int, feedback: Feedback | None = None) -> Batch:
        kinds: list[Kind] = ["code"] if self._pool.has("calls") else ["code", "calls"]
        return self.prompt.batch(round_number, self._request.settings.samples, kinds, feedback)

    def candidates(self, batch: Batch) -> None:
        """Stops as soon as the rows that are still to come are not worth the wait."""
        is_given = self._request.is_given
        waiting = Counter(branch.kind for branch in batch.branches for _ in range(branch.count))
        wanted, what = waiting["code"], "more candidates" if self._pool.samples else "candidates"
        if not is_given:
            self._monitor.report(f"writing {wanted} {what}")
        for wave in self._waves(batch):
            left = Counter(branch.kind for branch in wave.branches for _ in range(branch.count))
            with closing(self._samples(wave)) as samples:
                for sample in samples:
                    waiting[sample.kind] -= 1
                    left[sample.kind] -= 1
                    with self._stage("run"):
                        self._pool.add(self.prompt.whole(sample))
                        self._comparison.run_examples()
                    if is_given:
                        continue
                    done = wanted - waiting["code"]
                    self._monitor.report(f"writing {what}: {done} of {wanted} done")
                    # A server's replies are paid for once they are asked for.
                    may_stop = not (self._request.settings.is_remote and left.total())
                    if (
                        may_stop
                        and max(waiting["calls"], waiting["format"]) <= 0
                        and self._is_enough(done, wanted)
                    ):
                        return

    def _waves(self, batch: Batch) -> list[Batch]:
        """A local model's steps cost the same for few rows as for one, so it gets all at once."""
        code, *others = batch.branches
        if self._request.is_given or not self._request.settings.is_remote or code.count <= _QUORUM:
            return [batch]
        first, rest = replace(code, count=_QUORUM), replace(code, count=code.count - _QUORUM)
        return [replace(batch, branches=(first, *others)), replace(batch, branches=(rest,), wave=1)]

    def _is_enough(self, done: int, wanted: int) -> bool:
        experiment, is_late = self._comparison.experiment, wanted - done <= _STRAGGLERS * wanted
        needed = 2 if is_late else _QUORUM
        if experiment.obstacle or not min(_QUORUM, wanted) <= done < wanted:
            return False
        with self._stage("run"):
            if self._comparison.evidence().survivors.total < needed:
                return False
            self._comparison.run()
            if experiment.obstacle or not (best := (evidence := self._comparison.evidence()).best):
                return False
            alike = evidence.agreeing(best)
        return alike >= needed and (is_late or alike == evidence.survivors.total)

    def conditions(self) -> list[Sample]:
        """They change no verdict, so only a suggestion gets them."""
        if self._pool.has("conditions") or self._request.settings.model == "none":
            return []
        self._monitor.report("writing postconditions")
        return self._added(self.prompt.batch(0, 0, ["conditions"]))

    def consult(self, evidence: Evidence, probes: Sequence[Probe]) -> bool:
        settings = self._request.settings
        if settings.model == "none" or not self._request.function.spec.has_intent:
            return False
        ask = by_choice if settings.is_remote else by_scoring
        learned = ask(evidence, probes, self.prompt, self._added)
        self._pool.likelihoods |= learned
        return bool(learned)

    def _added(self, batch: Batch) -> list[Sample]:
        samples = list(map(self.prompt.whole, self._samples(batch)))
        for sample in samples:
            self._pool.add(sample)
        return samples

    def _samples(self, batch: Batch) -> Generator[Sample]:
        with closing(self._model.draw(batch, self._monitor)) as samples:
            while True:
                with self._stage("draw"):
                    sample = next(samples, None)
                if sample is None:
                    return
                self.started = self.started or time.monotonic()
                self.tokens += sample.cost
                yield replace(sample, index=sample.index + batch.wave * _QUORUM)
