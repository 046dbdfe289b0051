"""What Candor has to say about a function that exists already."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    function: str
    verdict: Literal["consistent", "refuted", "suspect", "unverified"]
    reason: str
    # The call or test that shows it.
    input: str | None = None
