"""One piece of work that the user waits for, and what they are told meanwhile."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.service.results import Subject

# After this long without news, the user is told what is awaited.
_SILENCE_SECONDS = 5
_STAGES_WITHOUT_A_MODEL = ("waiting", "running", "searching", "downloading")


class Progress(Protocol):
    """Shows one job to the user."""

    async def begin(self, title: str, on_cancel: Callable[[], None]) -> None: ...

    def report(self, message: str) -> None: ...

    def end(self) -> None: ...


class Activity:
    """The latest news of some work, with the time that it has taken."""

    def __init__(self) -> None:
        self.message, self._remote = "waiting", ""
        self._started = self._heard = time.monotonic()

    def uses(self, settings: Settings) -> None:
        """An address may hold a password, so only its host is shown."""
        host = re.split("[/?#]", settings.endpoint.partition("://")[2])[0].rpartition("@")[2]
        self._remote = "the editor's model" if settings.editor_model else host

    def hear(self, message: str) -> None:
        self.message, self._heard = message, time.monotonic()

    @property
    def is_stalled(self) -> bool:
        """Whether it waits long for another machine."""
        is_silent = time.monotonic() - self._heard > _SILENCE_SECONDS
        if self.message.startswith(("Looking", "Downloading")):
            return is_silent or time.monotonic() - self._started > _SILENCE_SECONDS
        is_drawing = not self.message.startswith(_STAGES_WITHOUT_A_MODEL)
        return is_silent and is_drawing and bool(self._remote)

    @property
    def stage(self) -> str:
        return self.message + f", waiting for {self._remote}" * bool(
            self._remote and self.is_stalled
        )

    @property
    def summary(self) -> str:
        seconds = int(time.monotonic() - self._started)
        return self.stage + f" · {seconds} s" * bool(seconds)


@dataclass
class Job:
    subject: Subject
    needs_model: bool = True
    # False for one that began by itself, which ends as quietly.
    is_asked: bool = True
    monitor: ProgressMonitor = field(init=False)
    task: asyncio.Task[None] = field(init=False)
    activity: Activity = field(default_factory=Activity)
    outcome: object = None

    async def wait(self) -> bool:
        """Whether it ran to its end. If the caller is cancelled, so is the job."""
        try:
            await asyncio.shield(self.task)
        except asyncio.CancelledError:
            self.monitor.cancel()
            raise
        return not self.monitor.cancelled
