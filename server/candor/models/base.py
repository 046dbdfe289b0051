"""The interface that every model offers."""

from collections.abc import Generator
from typing import Protocol

from candor.core.sampling import Batch, Sample
from candor.core.watch import Watch


class Model(Protocol):
    @property
    def name(self) -> str:
        """What to call it. `auto` becomes the model that it took, once that is known."""

    def draw(self, batch: Batch, watch: Watch) -> Generator[Sample, None, None]:
        """Yield each row as it finishes, while the others go on.

        Closing the generator or cancelling the watch stops the work. Raises `ModelError`.
        """

    def describe(self, watch: Watch) -> str:
        """Say in a line whether it can be used, without loading it. Raises `ModelError`."""

    def close(self) -> None:
        """Release every process and connection."""
