"""The interface that every model offers, and the one through which an editor lends its own."""

from collections.abc import Callable, Generator
from typing import Protocol

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Sample


class Model(Protocol):
    @property
    def name(self) -> str:
        """What to call it. `auto` becomes the model that it took, once that is known."""

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        """Yield each row as it finishes, while the others go on.

        Closing the generator or cancelling the watch stops the work. Raises `ModelError`.
        """

    def describe(self, monitor: ProgressMonitor) -> str:
        """Say in a line whether it can be used, without loading it. Raises `ModelError`."""

    def close(self) -> None:
        """Release every process and connection."""


class RelayError(ModelError):
    """The editor gave no reply. `code` is its name for the cause."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Relay(Protocol):
    async def ask(
        self, model: str, prompt: str, temperature: float | None, take: Callable[[str], bool]
    ) -> None:
        """Give `take` each piece of one reply, until that ends or `take` returns False.

        Any event loop may await it. Cancelling stops the model. Raises `RelayError`.
        """
