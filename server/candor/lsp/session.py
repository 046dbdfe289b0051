"""The server's state: the jobs under way, and the results that they left."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from candor.core.errors import CancelledError, CandorError
from candor.core.settings import Settings
from candor.core.target import Target
from candor.core.watch import Watch
from candor.languages.base import Function
from candor.lsp.client import Client, Progress
from candor.lsp.documents import Document, Documents
from candor.lsp.results import Place, Result, Standing, Subject, dismissal
from candor.lsp.worker import Worker

MOST_JOBS = 16
_MOST_RERUNS = 3

log = logging.getLogger(__name__)


@dataclass
class Job:
    subject: Subject
    watch: Watch = field(init=False)
    task: "asyncio.Task[None]" = field(init=False)
    message: str = "waiting"


@dataclass(frozen=True)
class View:
    """A function as it stands now, with its result if that still applies."""

    place: Place
    document: Document
    function: Function
    result: Result | None = None
    standing: Standing | None = None

    @property
    def target(self) -> Target:
        return self.function.target

    @property
    def open_result(self) -> Result | None:
        return self.result if self.standing == "open" else None


class Session:
    def __init__(self, server: LanguageServer, documents: Documents, client: Client) -> None:
        self.documents, self.client = documents, client
        self.jobs: dict[Place, Job] = {}
        self.results: dict[Place, Result] = {}
        self.on_change: Callable[[], None] = lambda: None
        self.model_name, self.failure = "", ""
        self.latest: Place | None = None
        self._server, self._worker = server, Worker()
        self._views: dict[Place, View] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def invalidate(self) -> None:
        """Any edit may touch what any function calls."""
        self._views.clear()

    def changed(self) -> None:
        self.invalidate()
        self.on_change()

    def view(self, place: Place) -> View | None:
        if place not in self._views:
            document = self.documents.snapshot(place.uri)
            target = document and document.targets.get((place.name, place.ordinal))
            if not document or not target:
                return None
            result = self.results.get(place)
            function = self.open(document, target, result.subject if result else None)
            standing = result.standing(function) if result else None
            self._views[place] = View(
                place, document, function, result if standing else None, standing
            )
        return self._views[place]

    def open(self, document: Document, target: Target, subject: Subject | None) -> Function:
        cursor = subject.cursor_in(document.text, target) if subject else None
        return document.language.open(self.documents.source_of(document), target, cursor)

    def views_with_results(self, uri: str) -> Iterator[View]:
        views = (self.view(place) for place in list(self.results) if place.uri == uri)
        return (view for view in views if view and view.result)

    def start(
        self,
        view: View,
        cursor: int | None = None,
        token: types.ProgressToken | None = None,
        **options: Any,
    ) -> Job:
        """Joins a job that already asks the same. `options` are those of a workflow's request."""
        function = view.document.language.open(view.function.source, view.target, cursor)
        subject, running = Subject.of(function, cursor), self.jobs.get(view.place)
        if running and running.subject == subject and not running.watch.cancelled and not options:
            return running
        self.cancel(view.place)
        if len(self.jobs) >= MOST_JOBS:
            raise CandorError(f"{MOST_JOBS} requests are waiting already. Cancel some, or wait.")
        outdated = self.results.get(view.place)
        if outdated and outdated.subject == subject and view.standing is None and not options:
            options = outdated.reuse
        dismissal(view.place, subject).unlink(missing_ok=True)
        job, progress = Job(subject), Progress(self._server, token)
        loop = asyncio.get_running_loop()

        def show(message: str) -> None:
            job.message = message
            progress.report(message)
            self.on_change()

        def relay(message: str) -> None:
            if not job.watch.cancelled:
                loop.call_soon_threadsafe(show, message)

        job.watch = Watch(relay)
        job.task = self.spawn(self._run(view.place, function, job, progress, options))
        self.jobs[view.place], self.failure = job, ""
        self.on_change()
        return job

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def cancel(self, place: Place) -> None:
        if job := self.jobs.pop(place, None):
            job.watch.cancel()
            self.on_change()

    def cancel_outdated(self) -> None:
        """A job is wasted once its own function has changed."""
        for place, job in list(self.jobs.items()):
            view = self.view(place)
            if not view or not job.subject.is_asked_by(
                self.open(view.document, view.target, job.subject)
            ):
                self.cancel(place)

    def forget(self, uri: str) -> None:
        for place in [place for place in (*self.jobs, *self.results) if place.uri == uri]:
            self.cancel(place)
            self.results.pop(place, None)
        self.documents.forget(uri)
        self.changed()

    def close(self) -> None:
        for job in list(self.jobs.values()):
            job.watch.cancel()
        self._worker.close()

    async def _run(
        self,
        place: Place,
        function: Function,
        job: Job,
        progress: Progress,
        options: dict[str, Any],
    ) -> None:
        try:
            await progress.begin(self.client, f"Candor: {place.name}", job.watch.cancel)
            settings = await self._agreed_settings(place.uri)
            await self._judge(place, function, job, settings, options)
        except CancelledError:
            pass
        except CandorError as error:
            self._fail(str(error))
        except Exception:
            log.exception("The request for %s failed", place.name)
            self._fail(f"The request for {place.name} failed inside Candor. The log has details.")
        finally:
            progress.end()
            if self.jobs.get(place) is job:
                del self.jobs[place]
            self.changed()

    async def _judge(
        self,
        place: Place,
        function: Function,
        job: Job,
        settings: Settings,
        options: dict[str, Any],
    ) -> None:
        """If code that it calls was edited meanwhile, the same samples are run on the new code."""
        for _ in range(_MOST_RERUNS):
            report = await self._worker.suggest(
                function, settings, job.watch, trusted=self.client.is_trusted, **options
            )
            job.watch.check()
            result = self.results[place] = Result.of(report, function, job.subject)
            result.skipped = options.get("skipped", frozenset())
            self.model_name, self.latest = report.model, place
            self.invalidate()
            view = self.view(place)
            if view is None or view.standing or not job.subject.is_asked_by(view.function):
                return
            function, options = view.function, result.reuse

    async def _agreed_settings(self, uri: str) -> Settings:
        """An editor that can ask the user does so before anything is downloaded."""
        settings = await self.client.settings(uri)
        if self.client.is_rich and not settings.endpoint and settings.model != "none":
            from candor.models.local import cached_model

            if not cached_model(settings):
                if not await self.client.ask("chooseModel", model=settings.model):
                    raise CancelledError
                return await self.client.settings(uri)
        return settings

    def _fail(self, message: str) -> None:
        self.failure = message
        self.client.tell(message, types.MessageType.Error)
