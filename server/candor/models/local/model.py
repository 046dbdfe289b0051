"""A model that runs on this machine, in a process that all of the user's requests share."""

import logging
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from dataclasses import replace

from candor.core.errors import ModelError
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings
from candor.models.local import auto
from candor.models.local.serving.address import own_address
from candor.models.local.serving.messages import Request
from candor.models.local.serving.process import ask
from candor.models.local.source import Source, anchored, cached_model, find_on_disk

# Time for a cancelled download to close its partial file.
_GRACE_SECONDS = 0.5


class LocalModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = replace(settings, model=anchored(settings.model), api_key="")
        self._name = None if settings.model == "auto" else settings.model
        # Free memory changes, but the rounds of one request must come from one model.
        self._is_settled_until = 0.0

    @property
    def name(self) -> str:
        self._name = self._name or cached_model(self._settings)
        return self._name or self._settings.model

    @property
    def is_running(self) -> bool:
        """Whether the model's process is, with this model or another."""
        return own_address().process() is not None

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        monitor.check()
        address, source = own_address(), self._source(monitor)
        self._settle(source.name)
        try:
            yield from ask(
                address, Request(source.name, source.folder, self._settings, batch), monitor
            )
        except ModelError:
            self._is_settled_until = 0.0
            raise

    def read_ahead(self, batch: Batch, monitor: ProgressMonitor) -> bool:
        """Put its prompt in the prefix cache, but only if the model is loaded. Says if it was."""
        if not (source := find_on_disk(self._current())):
            return False
        rows = tuple(replace(branch, count=1, max_tokens=1) for branch in batch.branches)
        request = Request(
            source.name, source.folder, self._settings, replace(batch, branches=rows), is_early=True
        )
        return bool(list(ask(own_address(), request, monitor)))

    def describe(self, monitor: ProgressMonitor) -> str:
        from candor.models.local import hub  # Slow to import; start-up does without.

        process = own_address().process()
        name, line = _apart(lambda _: hub.describe(self._settings.model), monitor)
        if self._settings.model == "auto":
            self._name = name
        return f"{line}. The model process is running, as {process.pid}" if process else line

    def close(self) -> None:
        """A draw has its own connection, and the process stays for others until it is idle."""

    def _settle(self, name: str) -> None:
        if self._settings.model == "auto":
            self._name = name
            self._is_settled_until = time.time() + 60 * self._settings.idle_minutes

    def _current(self) -> str:
        return self.name if time.time() < self._is_settled_until else self._settings.model

    def _source(self, monitor: ProgressMonitor) -> Source:
        model = self._current()
        if source := find_on_disk(model):
            if model == "auto" and source.name != auto.BEST.name:
                _explain(source.name)
            return source
        from candor.models.local import hub

        return _apart(lambda own: hub.obtain(model, own), monitor)


def _explain(name: str) -> None:
    """Of a better model that the user has, always; of one that could be had, once."""
    best = auto.BEST.name
    if find_on_disk(best) or (best in auto.fitting() and auto.is_first_mention()):
        logging.getLogger(__name__).warning("Using %s: %s.", name, auto.reason(name, True))


def _apart[Result](work: Callable[[ProgressMonitor], Result], monitor: ProgressMonitor) -> Result:
    """On a thread that can be left behind, since the hub's client cannot be interrupted."""
    result: Future[Result] = Future()
    own = ProgressMonitor(monitor.report)

    def run() -> None:
        try:
            result.set_result(work(own))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([result], POLL_SECONDS).done:
            monitor.check()
    finally:
        own.cancel()
        wait([result], _GRACE_SECONDS)
    return result.result()
