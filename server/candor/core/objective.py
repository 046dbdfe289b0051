"""What a search for a better body is after, and what one try of it shows."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Objective:
    path: Path
    # A function in that file. Without one, `path` holds tests, and each that passes is a point.
    function: str = ""
    minimize: bool = False


@dataclass(frozen=True)
class Evaluation:
    # None if it failed before it had one.
    score: float | None
    # No score is higher.
    is_perfect: bool = False
    failures: tuple[str, ...] = ()
    violations: tuple[str, ...] = ()
    # The rest come only from a traced run.
    unreached: tuple[str, ...] = ()
    # Lines and routines, with their share of the time.
    hot: tuple[tuple[str, float], ...] = ()
    # Who called whom.
    calls: tuple[tuple[str, str], ...] = ()

    def notes(self) -> list[str]:
        return [
            *(f"Failure: {failure}" for failure in self.failures[:3]),
            *(f"Violation: {violation}" for violation in self.violations[:3]),
            *(f"Never reached: {line}" for line in self.unreached[:2]),
            *(f"{share:.0%} of the time: {place}" for place, share in self.hot[:1]),
        ]
