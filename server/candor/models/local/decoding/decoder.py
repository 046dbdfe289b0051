"""What the engine needs of a model."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor

from candor.core.progress import ProgressMonitor
from candor.models.local.decoding.text import Ids

# The most tokens in one pass. Cancellation is noticed between passes.
CHUNK = 64


class Decoder(Protocol):
    # Up to this many tokens in a step cost little more than one. Drafts fill the spare places.
    free_rows: int

    def begin(self, chunks: Sequence[Ids], monitor: ProgressMonitor) -> None:
        """Take these as the prompt that every path continues."""

    def fitting(self, paths: Sequence[Ids]) -> int:
        """How many of the first `paths` there is memory for; at least one."""

    def logits(self, paths: Sequence[Ids], monitor: ProgressMonitor) -> Tensor:
        """The next token's logits after each distinct path. Forgets all other paths."""
