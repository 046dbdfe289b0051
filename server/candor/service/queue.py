"""Runs requests off the event loop, one at a time, on a model that stays loaded between them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.settings import Settings
from candor.features.request import Request
from candor.models.base import Model, Relay
from candor.models.choose import open_model

_OF_A_MODEL = (
    "model",
    "endpoint",
    "api_key",
    "context_tokens",
    "device",
    "threads",
    "idle_minutes",
)


class RequestQueue:
    def __init__(self, relay: Relay | None) -> None:
        self._relay = relay
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="candor")
        self._model: tuple[Settings, Model] | None = None

    async def run[Outcome](
        self, work: Callable[[Model], Outcome], settings: Settings, monitor: ProgressMonitor
    ) -> Outcome:
        """`work` imports what it needs, so that neither start-up nor the event loop waits."""

        def checked() -> Outcome:
            monitor.check()
            return work(self._model_for(settings))

        return await asyncio.wrap_future(self._thread.submit(checked))

    async def suggest(self, request: Request, monitor: ProgressMonitor) -> Report:
        """The symbolic search is left to a request of its own, so that the verdict shows first."""

        def work(model: Model) -> Report:
            from candor.features.suggest.workflow import suggest

            defers = request.kind != "prove" and request.settings.proof_seconds > 0
            return suggest(request, model, monitor, defers)

        return await self.run(work, request.settings, monitor)

    def later(self, chore: Callable[[], None]) -> None:
        self._thread.submit(chore)

    def close(self) -> None:
        """Its requests must have been cancelled."""
        self._thread.shutdown(cancel_futures=True)
        if self._model:
            self._model[1].close()

    def _model_for(self, settings: Settings) -> Model:
        key = replace(Settings(), **{name: getattr(settings, name) for name in _OF_A_MODEL})
        if self._model and self._model[0] != key:
            self._model[1].close()
            self._model = None
        self._model = self._model or (key, open_model(settings, self._relay))
        return self._model[1]
