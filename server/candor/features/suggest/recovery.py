"""When another round is worth its cost, and how to draw it (Thompson, arXiv 2512.20660)."""

import math
import time
from difflib import SequenceMatcher

from candor.core.report import Checks, Report
from candor.core.settings import Settings

# The chance with which the retry budget should get some candidate past the guards.
_RELIABILITY = 0.9
# If a usual round has less chance than this of a first pass, the task is out of reach.
_LEAST_CHANCE, _USUAL_ROUND = 0.12, 8
_ALIKE, _STAGNANT_ROUNDS = 0.7, 3
FATAL = {
    "contradiction": "no code can satisfy both",
    "not-deterministic": "more could not be compared either",
}


def attempts_needed(pass_rate: float) -> int:
    """R >= ln(1 - reliability) / ln(1 - pass rate)."""
    return math.ceil(math.log(1 - _RELIABILITY) / math.log(1 - pass_rate))


def _closeness(checks: Checks) -> float:
    return (checks.examples_passed + 1) / (checks.examples + 1) if checks.inputs else 0.5


def _pass_rate(checks: Checks) -> float:
    """Never zero: a near miss is worth up to half a pass."""
    return (checks.passing + _closeness(checks) / 2) / (checks.candidates + 1)


class Recovery:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._faults: list[str] = []
        # Whether the next round should begin by spelling out its steps.
        self.wants_steps = False
        # How near the best had come to passing, after each round, and whether that was told why.
        self._progress: list[tuple[float, bool]] = []

    def observe(self, report: Report, fault: str, had_feedback: bool) -> None:
        self._faults.append(fault)
        self.wants_steps = self._settings.retries_in_steps and not report.checks.passing
        self._progress.append((_closeness(report.checks), had_feedback))

    @property
    def wants_repairs(self) -> bool:
        """Only once: the same misses would be redrawn from the same points."""
        return len(self._faults) == 1

    @property
    def wants_feedback(self) -> bool:
        """It does not help a small local model. Others get feedback unless it just failed."""
        if self._settings.retry != "auto":
            return self._settings.retry == "feedback"
        (before, _), (now, had_feedback) = [(0.0, False), *self._progress][-2:]
        return self._settings.is_remote and (now > before or not had_feedback)

    def limit(self, report: Report, tokens: int, started: float | None) -> str:
        """Why nothing more may be drawn, or empty."""
        settings = self._settings
        if report.cause in FATAL:
            return FATAL[report.cause]
        spent = {
            "rounds": len(self._faults) >= settings.rounds,
            "budget_tokens": tokens >= settings.budget_tokens,
            "budget_seconds": time.monotonic() - (started or math.inf) > settings.budget_seconds,
        }
        return next((f"the setting {name} allows no more" for name in spent if spent[name]), "")

    def futility(self, report: Report) -> str:
        """Why more candidates are unlikely to help, or empty."""
        rate, last = _pass_rate(report.checks), self._faults[-_STAGNANT_ROUNDS:]
        if 1 - (1 - rate) ** _USUAL_ROUND < _LEAST_CHANCE:
            return "none came near enough for more to be likely to help"
        alike = (
            fault and SequenceMatcher(None, fault, last[0]).ratio() >= _ALIKE for fault in last
        )
        if len(last) == _STAGNANT_ROUNDS and all(alike):
            return "the same failure keeps coming back"
        # Told what it is sure of, the model may yet write code that gives it.
        is_overruled = report.checks.tests_passed < report.checks.tests
        if report.checks.candidates >= attempts_needed(rate) and not is_overruled:
            return "more would add little"
        return ""
