"""What Candor has to say about a function that exists already."""

from dataclasses import dataclass
from typing import Literal

from candor.core.report import Question


@dataclass(frozen=True)
class Finding:
    function: str
    verdict: Literal["consistent", "refuted", "suspect", "unverified"]
    reason: str
    # The call or test that shows it.
    input: str | None = None
    # For a suspect: what the others give there, then what it gives.
    question: Question | None = None
    # Why it is unverified: it could not be run, or it ran and nothing judged its results.
    cause: Literal["not-run", "no-evidence"] | None = None

    @property
    def is_fault(self) -> bool:
        return self.verdict in ("refuted", "suspect")

    def as_json(self) -> dict[str, str | None]:
        names = ("function", "verdict", "reason", "input", "cause")
        return {name: getattr(self, name) for name in names}


def not_run(function: str, why: str) -> Finding:
    return Finding(function, "unverified", f"Not run: {why}.", cause="not-run")
