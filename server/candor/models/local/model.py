"""A model that runs on this machine, in a process that exists only while it is in use."""

import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.models.local.messages import Describe, Found, Progress, Reply, Request
from candor.models.local.process import ModelProcess, RestartError
from candor.models.local.source import anchored, cached_model


class LocalModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = replace(settings, model=anchored(settings.model), api_key="")
        self._name = None if settings.model == "auto" else settings.model
        self._lock = threading.RLock()
        self._process: ModelProcess | None = None
        self._users = 0
        self._idle_timer: threading.Timer | None = None

    @property
    def name(self) -> str:
        self._name = self._name or cached_model(self._settings)
        return self._name or self._settings.model

    def draw(self, batch: Batch, watch: Watch) -> Generator[Sample, None, None]:
        with closing(self._ask(batch, watch)) as replies:
            yield from (reply for reply in replies if isinstance(reply, Sample))

    def describe(self, watch: Watch) -> str:
        replies = self._ask(Describe(), watch)
        return "".join(reply.description for reply in replies if isinstance(reply, Found))

    def close(self) -> None:
        with self._lock:
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._process:
                self._process.stop()
            self._process = None

    def _ask(self, request: Request, watch: Watch) -> Generator[Reply, None, None]:
        watch.check()
        process = self._acquire()
        try:
            with closing(process.ask(request, watch)) as replies:
                shown = None
                for reply in replies:
                    if isinstance(reply, Progress) and reply != shown:
                        shown = reply
                        watch.report(reply.message)
                    elif isinstance(reply, Found) and self._settings.model == "auto":
                        self._name = reply.name
                    yield reply
        except RestartError:
            yield from self._ask(request, watch)
        finally:
            self._release()

    def _acquire(self) -> ModelProcess:
        with self._lock:
            if self._process is None or not self._process.alive:
                self.close()
                self._process = ModelProcess(self._settings)
            self._users += 1
            return self._process

    def _release(self) -> None:
        with self._lock:
            self._users -= 1
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._process:
                self._idle_timer = threading.Timer(60 * self._settings.idle_minutes, self._unload)
                self._idle_timer.daemon = True
                self._idle_timer.start()

    def _unload(self) -> None:
        with self._lock:
            if self._users == 0:
                self.close()
