"""What a change did to one function."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from candor.core.table import Outcome
from candor.core.target import Candidate, Probe, Target

# `dependent`: its own code is as it was, and something that it rests on is not.
type Status = Literal["edited", "dependent", "new", "removed"]
type Cause = Literal["not-run", "not-reached", "unrepeatable", "changed-data", "no-counterpart"]


@dataclass(frozen=True)
class Witness:
    """A call on which the two versions differ."""

    # As the old version is called, and as the new one is. They differ after a rename.
    input: str
    probe: Probe
    old: Outcome
    new: Outcome
    # The outcomes in words, such as "0" or "raises ValueError: no items".
    before: str
    after: str


@dataclass(frozen=True)
class Difference:
    function: str
    file: Path
    # Of its name, from one. For a removed function, in the old text.
    line: int
    verdict: Literal["changed", "same", "unverified"]
    # One line, such as "same on 412 inputs" or "`shipping(5000)` was 0, now 499".
    reason: str
    status: Status = "edited"
    # Its place in the new text.
    target: Target | None = None
    # The old body at no indentation, for `Bodies.body_edits`.
    old_body: Candidate | None = None
    witness: Witness | None = None
    inputs: int = 0
    # The share of the changed branches that ran.
    coverage: float | None = None
    proved: bool = False
    cause: Cause | None = None
    # The functions that a change reaches, the nearest first.
    callers: tuple[str, ...] = ()
    # Each of these only where it is not as it is now.
    old_name: str | None = None
    old_file: Path | None = None
    old_signature: str | None = None

    def as_json(self) -> dict[str, Any]:
        witness = self.witness
        return {
            "function": self.function,
            "file": str(self.file),
            "line": self.line,
            "verdict": self.verdict,
            "reason": self.reason,
            "status": self.status,
            "input": witness and witness.input,
            "before": witness and witness.before,
            "after": witness and witness.after,
            "callers": list(self.callers),
            "inputs": self.inputs,
            "coverage": self.coverage,
            "proved": self.proved,
            "cause": self.cause,
            "old_name": self.old_name,
            "old_file": self.old_file and str(self.old_file),
            "old_signature": self.old_signature,
        }
