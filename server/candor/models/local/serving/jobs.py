"""The model process's queue of requests."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Timer
from typing import TYPE_CHECKING

import psutil

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.models.local.memory import ShortOfMemoryError
from candor.models.local.serving.address import missing_library, running
from candor.models.local.serving.messages import End, Notice, Progress, Reply, Request
from candor.models.local.wording import brief

if TYPE_CHECKING:
    from candor.models.local.serving.resident import Resident

_LEAVING_SECONDS = 5


class Job:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.replies: SimpleQueue[Reply] = SimpleQueue()
        self.monitor = ProgressMonitor(lambda message: self.replies.put(Progress(message)))
        self.model: tuple[Path, str] = (request.folder, request.settings.device)


class _Everyone(ProgressMonitor):
    """Loading may take minutes, so it goes on while any request still waits for that model."""

    def __init__(self, waiting: Callable[[], list[Job]]) -> None:
        super().__init__()
        self._waiting = waiting

    def report(self, message: str) -> None:
        for job in self._waiting():
            job.monitor.report(message)

    @property
    def cancelled(self) -> bool:
        return all(job.monitor.cancelled for job in self._waiting())


class _Notices(logging.Handler):
    def __init__(self, unfinished: list[Job]) -> None:
        super().__init__(logging.WARNING)
        self._unfinished = unfinished

    def emit(self, record: logging.LogRecord) -> None:
        for job in list(self._unfinished):
            job.replies.put(Notice(record.getMessage()))


class Jobs:
    """Any thread may add a job. One thread runs them, with one model in memory at a time."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Job] = SimpleQueue()
        self._unfinished: list[Job] = []
        self._resident: Resident | None = None
        self.notices: logging.Handler = _Notices(self._unfinished)

    @property
    def has_model(self) -> bool:
        return self._resident is not None and self._resident.is_loaded

    def add(self, request: Request) -> Job:
        job = Job(request)
        for early in (other for other in list(self._unfinished) if other.request.is_early):
            early.monitor.cancel()
        if earlier := list(self._unfinished):
            # It takes a poll to notice that a client has hung up, as one that stops early does.
            Timer(2 * POLL_SECONDS, _tell_of_waiting, (job, earlier)).start()
        self._unfinished.append(job)
        self._queue.put(job)
        return job

    def next(self, seconds: float) -> Job | None:
        with suppress(Empty):
            return self._queue.get(timeout=seconds)
        return None

    def run(self, job: Job) -> None:
        failure = ""
        try:
            self._draw(job)
        except CancelledError:
            pass
        except ModelError as error:
            failure = str(error)
        except Exception as error:  # One request's failure must not end the others.
            failure = (
                f"The model failed ({brief(error)}). Try again; if memory is short, close other "
                "programs or choose a smaller model."
            )
            if self._resident:
                self._resident.unload()
        self._unfinished.remove(job)
        job.replies.put(End(failure))

    def _draw(self, job: Job) -> None:
        job.monitor.check()
        if job.request.is_early and not (self._resident and self._resident.holds(job.request)):
            return
        loading = _Everyone(lambda: [j for j in list(self._unfinished) if j.model == job.model])
        resident = self._resident = self._resident or _new_resident(job.request, loading)
        try:
            resident.load(job.request, loading)
        except ShortOfMemoryError:
            if not _dismiss_others():
                raise
            resident.load(job.request, loading)
        for sample in resident.draw(job.request, job.monitor, loading):
            job.replies.put(sample)


def _tell_of_waiting(job: Job, earlier: list[Job]) -> None:
    if not all(other.monitor.cancelled for other in earlier):
        job.monitor.report("Waiting for the model, which another request is using")


def _new_resident(request: Request, monitor: ProgressMonitor) -> Resident:
    monitor.report(f"Loading {request.name}")
    try:
        # Imported here so that the process already answers during the seconds that this takes.
        from candor.models.local.serving.resident import Resident
    except (ImportError, OSError) as error:
        raise missing_library(f"they cannot be loaded ({brief(error)})") from error
    return Resident()


def _dismiss_others() -> bool:
    """Ask processes of other versions to leave once they are idle. Says whether any did."""
    others = {address: other for address, other in running().items() if other.pid != os.getpid()}
    for address in others:
        address.clear()
    gone, _ = psutil.wait_procs(list(others.values()), _LEAVING_SECONDS)
    return bool(gone)
