"""Runs requests off the event loop, one at a time, on a model that stays loaded between them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from candor.core.report import Report
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.languages.base import Function
from candor.models.base import Model
from candor.models.choose import open_model


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="candor")
        self._model: tuple[Settings, Model] | None = None

    async def suggest(
        self, function: Function, settings: Settings, watch: Watch, **options: Any
    ) -> Report:
        def work() -> Report:
            # Imported here, so that neither start-up nor the event loop waits for the pipeline.
            from candor.jobs.suggest import suggest
            from candor.workflow.loop import Request

            watch.check()
            return suggest(Request(function, settings, **options), self._model_for(settings), watch)

        return await asyncio.wrap_future(self._thread.submit(work))

    def close(self) -> None:
        """Its requests must have been cancelled."""
        self._thread.shutdown(cancel_futures=True)
        if self._model:
            self._model[1].close()

    def _model_for(self, settings: Settings) -> Model:
        key = replace(
            settings, interpreter="", risk=0, samples=0, rounds=0, seed=0, automatic=False
        )
        if self._model and self._model[0] != key:
            self._model[1].close()
            self._model = None
        self._model = self._model or (key, open_model(settings))
        return self._model[1]
