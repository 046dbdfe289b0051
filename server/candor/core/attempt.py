"""The record of what a request tried. It is only ever appended to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from candor.core.text import shorten


@dataclass(frozen=True)
class Attempt:
    round: int
    step: str
    # A guard's word on one sample; or the workflow's, when it sends a step back or stops.
    verdict: Literal["pass", "retry", "fatal", "sent back", "stopped"]
    feedback: str
    text: str = ""
    tokens: int = 0


def trace_lines(attempts: Sequence[Attempt]) -> Iterator[str]:
    for attempt in attempts:
        said = f": {shorten(attempt.feedback, 600)}" if attempt.feedback else ""
        yield f"round {attempt.round}, {attempt.step}: {attempt.verdict}{said}"
        lines = attempt.text.strip("\n").expandtabs(4).split("\n") if attempt.text.strip() else []
        yield from (f"    | {shorten(line, 200)}" for line in lines)
