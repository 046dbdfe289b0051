"""Run the pipeline on one task, and keep what any threshold would have made of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from statistics import fmean

from candor.calibration.grading import Case, Grader
from candor.core.progress import ProgressMonitor
from candor.core.report import Report, Uncertainty
from candor.core.settings import Settings
from candor.core.target import Candidate, Rejected
from candor.decision.evidence import Evidence
from candor.decision.features import Features, features_of
from candor.decision.profile import Profile
from candor.decision.uncertainty.clusters import Filter, cluster_score
from candor.features.request import Request
from candor.features.suggest.workflow import Workflow
from candor.models.base import Model

FILTERS = [Filter(*values) for values in product((0.25, 0.5, 0.9), (0.1, 0.3), (0.25, 0.75))]
# The k of H@k.
_TRIES = 3


@dataclass(frozen=True)
class Reading:
    """One candidate, with the evidence as it stood."""

    is_right: bool
    survives: bool
    features: Features
    uncertainty: Uncertainty = Uncertainty()  # noqa: RUF009 - frozen
    mean_logprob: float | None = None
    # Whether only the risk stood between it and a suggestion; then, its score under each filter.
    is_eligible: bool = False
    cluster_scores: tuple[float, ...] = ()

    def chance(self, profile: Profile) -> float:
        return profile.chance(self.features) if self.survives else 0.0


@dataclass(frozen=True)
class Record:
    task: str
    # The first round's, in the order in which they were asked for.
    samples: tuple[Reading, ...]
    # The best candidate at each point where the request could have ended.
    selected: tuple[Reading, ...]

    def offer(self, accepts: Callable[[Reading], bool]) -> Reading | None:
        return next((one for one in self.selected if one.is_eligible and accepts(one)), None)

    @property
    def all_wrong(self) -> float:
        """H@k: the chance that k of its samples are all wrong."""
        total, wrong = len(self.samples), sum(not sample.is_right for sample in self.samples)
        tries = min(_TRIES, total)
        return math.comb(wrong, tries) / math.comb(total, tries)


def record(
    case: Case, settings: Settings, model: Model, monitor: ProgressMonitor, given: bool = False
) -> Record | None:
    """None if the task cannot be graded, or its code cannot be run."""
    with case.grading(settings, monitor) as grader:
        if grader is None:
            return None
        observer = Observer(cache(grader), settings)
        request = Request(case.open(), settings, "given" if given else "write")
        report = Workflow(request, model, monitor, observer=observer.hear).run()
    if report.verdict == "unverified" or not observer.samples:
        return None
    return Record(case.id, observer.samples, tuple(observer.selected))


class Observer:
    """Grades each verdict that a workflow reaches."""

    def __init__(self, grader: Grader, settings: Settings) -> None:
        self._is_right, self._settings = grader, settings
        self.samples: tuple[Reading, ...] = ()
        self.selected: list[Reading] = []

    def hear(self, report: Report, evidence: Evidence) -> None:
        pool = evidence.pool
        code = [sample for sample in pool.samples if sample.kind == "code"]
        if len(self.samples) < len(code) <= self._settings.samples:
            read = cache(lambda candidate: self._read(candidate, evidence))
            self.samples = tuple(
                replace(
                    read(pool.readings[sample]),
                    mean_logprob=fmean(t.logprob for t in sample.tokens) if sample.tokens else None,
                )
                for sample in sorted(code, key=lambda sample: sample.index)
            )
        best = self._read(report.best, evidence)
        if report.verdict == "suggest":
            scores = tuple(cluster_score(evidence.samples, dual) for dual in FILTERS)
            best = replace(best, is_eligible=True, cluster_scores=scores)
        tokens = next((s.tokens for s in code if pool.readings[s] == report.best), None)
        logprob = fmean(token.logprob for token in tokens) if tokens else None
        self.selected.append(replace(best, mean_logprob=logprob))

    def _read(self, candidate: Candidate | Rejected | None, evidence: Evidence) -> Reading:
        if not isinstance(candidate, Candidate) or candidate not in evidence.examples:
            return Reading(False, False, {})
        return Reading(
            self._is_right(candidate),
            candidate in evidence.survivors.votes,
            features_of(evidence, candidate, self._settings.is_remote),
            evidence.pool.uncertainty(candidate, evidence.functional(candidate)),
        )
