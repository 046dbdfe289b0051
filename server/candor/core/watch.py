"""The link between running work and whoever waits for it."""

import threading
from collections.abc import Callable

from candor.core.errors import CancelledError

# Whatever blocks wakes this often to look for a cancellation.
POLL_SECONDS = 0.05


class Watch:
    """Carries progress out and cancellation in. Safe to share between threads."""

    def __init__(self, on_progress: Callable[[str], None] = lambda _: None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()

    def report(self, message: str) -> None:
        self._on_progress(message)

    def muted(self) -> "Watch":
        """Cancelled with this one, but its progress goes nowhere."""
        other = Watch()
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
