"""The link between running work and whoever waits for it."""

import threading
from collections.abc import Callable

from candor.core.errors import CancelledError

# Whatever blocks wakes this often to look for a cancellation.
POLL_SECONDS = 0.05


class ProgressMonitor:
    """Carries progress and questions out, and cancellation in. Safe to share between threads."""

    def __init__(
        self,
        on_progress: Callable[[str], None] = lambda _: None,
        on_question: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._on_progress, self._on_question = on_progress, on_question
        self._cancelled = threading.Event()

    def report(self, message: str) -> None:
        self._on_progress(message)

    def agrees(self, question: str) -> bool:
        """Waits for the user's yes or no. Where nobody can be asked, it is no."""
        return self._on_question(question)

    def muted(self) -> ProgressMonitor:
        """Cancelled with this one, but its progress goes nowhere."""
        other = ProgressMonitor(on_question=self._on_question)
        other._cancelled = self._cancelled
        return other

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()
