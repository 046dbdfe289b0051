"""Start before being asked: read a stub's prompt into the model, and load its module."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from candor.core.errors import CancelledError, CandorError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.languages.base import Function
from candor.languages.sessions import SandboxSession
from candor.models.base import Model
from candor.service.queue import RequestQueue

_KEPT_SECONDS = 120


class _Handover(ProgressMonitor):
    """A sandbox keeps the monitor that it was opened with, so this one becomes the request's."""

    def follow(self, other: ProgressMonitor) -> None:
        vars(self).update(vars(other))


@dataclass(frozen=True)
class _Warm:
    sandbox: SandboxSession
    monitor: _Handover
    key: tuple[object, ...]


def _key(function: Function, settings: Settings) -> tuple[object, ...]:
    """All that a loaded module depends on."""
    texts: Mapping[Path, str] = function.prompting.loaded_texts()
    source = function.source
    return source, source.revision, function.target, function.is_draft, settings, texts


class EarlyStart:
    """Its sandbox is touched only on the queue's thread."""

    def __init__(self, queue: RequestQueue) -> None:
        self._queue, self._monitor = queue, ProgressMonitor()
        self._warm: _Warm | None = None
        self._expiry: asyncio.TimerHandle | None = None

    async def begin(self, function: Function, settings: Settings, is_trusted: bool) -> None:
        """Does nothing unless the model is local and loaded. A request would report any failure."""
        if settings.is_remote or settings.model == "none":
            return
        self.stop()
        monitor = self._monitor = ProgressMonitor()
        self._expiry = asyncio.get_running_loop().call_later(_KEPT_SECONDS, self.stop)

        def work(model: Model) -> None:
            if self._read_prompt(function, settings, model, monitor) and is_trusted:
                self._load_module(function, settings, monitor)

        with suppress(CandorError, CancelledError):
            await self._queue.run(work, settings, monitor)

    @property
    def is_under_way(self) -> bool:
        return self._expiry is not None and not self._monitor.cancelled

    def pause(self) -> None:
        """What has been done so far stays."""
        self._monitor.cancel()

    def stop(self) -> None:
        self.pause()
        if self._expiry:
            self._expiry.cancel()
            self._expiry = None
            self._queue.later(self.close)

    def close(self) -> None:
        warm, self._warm = self._warm, None
        if warm:
            warm.sandbox.close()

    def lent_to(self, function: Function) -> Function:
        """The function, opening the sandbox that is loaded already if that one is right for it."""

        def open_sandbox(settings: Settings, monitor: ProgressMonitor) -> SandboxSession:
            if (warm := self._warm) and warm.key == _key(function, settings):
                self._warm = None
                warm.monitor.follow(monitor)
                return warm.sandbox
            self.close()
            return function.open_sandbox(settings, monitor)

        return replace(function, open_sandbox=open_sandbox)

    def _read_prompt(
        self, function: Function, settings: Settings, model: Model, monitor: ProgressMonitor
    ) -> bool:
        from candor.models.local import LocalModel

        if not (isinstance(model, LocalModel) and model.is_running):
            return False
        from candor.features.prompts.batches import Prompt

        return model.read_ahead(Prompt(function, settings).batch(0, 1, ["code"]), monitor)

    def _load_module(
        self, function: Function, settings: Settings, monitor: ProgressMonitor
    ) -> None:
        self.close()
        own = _Handover()
        own.follow(monitor)
        key = _key(function, settings)
        self._warm = _Warm(function.open_sandbox(settings, own), own, key)
