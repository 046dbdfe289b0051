"""The server's state: the jobs under way, and the results that they left."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from candor.core.errors import CancelledError, CandorError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Target
from candor.frontends.lsp.client import Client, Progress
from candor.frontends.lsp.consent import agreed_settings
from candor.frontends.lsp.documents import Document, Documents
from candor.frontends.lsp.relay import EditorRelay
from candor.languages.base import Function
from candor.models.base import Model
from candor.service.proofs import Proofs
from candor.service.queue import RequestQueue
from candor.service.results import Note, Place, Result, Standing, Subject, dismissal

MOST_JOBS = 16
_MOST_RERUNS = 3

log = logging.getLogger(__name__)


@dataclass
class Job:
    subject: Subject
    monitor: ProgressMonitor = field(init=False)
    task: asyncio.Task[None] = field(init=False)
    message: str = "waiting"
    needs_model: bool = True
    outcome: object = None


Work = Callable[[Job, Settings], Awaitable[None]]


@dataclass(frozen=True)
class View:
    """A function as it stands now, with its result if that still applies."""

    place: Place
    document: Document
    function: Function
    result: Result | None = None
    standing: Standing | None = None
    note: Finding | Improvement | None = None

    @property
    def finding(self) -> Finding | None:
        return self.note if isinstance(self.note, Finding) else None

    @property
    def improvement(self) -> Improvement | None:
        return self.note if isinstance(self.note, Improvement) else None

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
        self.notes: dict[Place, Note] = {}
        self.on_change: Callable[[], None] = lambda: None
        self.model_name, self.failure = "", ""
        self.latest: Place | None = None
        self.relay = EditorRelay(server)
        self._server, self._queue = server, RequestQueue(self.relay if client.is_rich else None)
        self._proofs = Proofs(self._queue, partial(client.tell, kind=types.MessageType.Warning))
        self._views: dict[Place, View] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # A question is put once, however many jobs come to it.
        self._answers: dict[str, Future[bool]] = {}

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
            note = self.notes.get(place)
            outcome = note.outcome if note and note.is_about(function) else None
            self._views[place] = View(
                place, document, function, result if standing else None, standing, outcome
            )
        return self._views[place]

    def open(self, document: Document, target: Target, subject: Subject | None) -> Function:
        cursor = subject.cursor_in(document.text, target) if subject else None
        return document.language.open(self.documents.source_of(document), target, cursor)

    def views_with_results(self, uri: str) -> Iterator[View]:
        views = (self.view(place) for place in self.known_places if place.uri == uri)
        return (view for view in views if view and (view.result or view.note))

    @property
    def known_places(self) -> list[Place]:
        return list(self.results | self.notes)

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
        if (
            running
            and running.subject == subject
            and subject.body is None
            and not running.monitor.cancelled
            and not options
        ):
            return running
        outdated = self.results.get(view.place)
        if outdated and outdated.subject == subject and view.standing is None and not options:
            options = outdated.reuse
        dismissal(view.place, subject).unlink(missing_ok=True)
        work = partial(self._judge, view.place, function, options)
        return self._begin(view.place, Job(subject), work, token)

    def start_other(
        self,
        view: View,
        work: Callable[[Settings, Model, ProgressMonitor], object],
        needs_model: bool,
    ) -> Job:
        """A finding or an improvement that `work` returns stays with the function."""

        async def run(job: Job, settings: Settings) -> None:
            job.outcome = outcome = await self._queue.run(
                lambda model: work(settings, model, job.monitor), settings, job.monitor
            )
            if isinstance(outcome, Finding | Improvement) and self.documents.snapshot(
                view.place.uri
            ):
                self.notes[view.place] = Note.of(outcome, view.function)

        job = Job(Subject.of(view.function, None), needs_model=needs_model)
        return self._begin(view.place, job, run, None)

    def _begin(self, place: Place, job: Job, work: Work, token: types.ProgressToken | None) -> Job:
        self.cancel(place)
        if len(self.jobs) >= MOST_JOBS:
            raise CandorError(f"{MOST_JOBS} requests are waiting already. Cancel some, or wait.")
        self._proofs.cancel()
        progress = Progress(self._server, token)
        loop = asyncio.get_running_loop()

        def show(message: str) -> None:
            job.message = message
            progress.report(message)
            self.on_change()

        def relay(message: str) -> None:
            if not job.monitor.cancelled:
                loop.call_soon_threadsafe(show, message)

        def ask(question: str) -> bool:
            if question not in self._answers:
                asking = self.client.agrees(question)
                self._answers[question] = asyncio.run_coroutine_threadsafe(asking, loop)
            while not self._answers[question].done():
                job.monitor.sleep(POLL_SECONDS)
            return self._answers[question].result()

        job.monitor = ProgressMonitor(relay, ask)
        job.task = self.spawn(self._run(place, job, progress, work))
        self.jobs[place], self.failure = job, ""
        self.on_change()
        return job

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def cancel(self, place: Place) -> None:
        if job := self.jobs.pop(place, None):
            job.monitor.cancel()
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
        for place in [place for place in (*self.jobs, *self.known_places) if place.uri == uri]:
            self.cancel(place)
            self.notes.pop(place, None)
            self.results.pop(place, None)
        self.documents.forget(uri)
        self.changed()

    def close(self) -> None:
        for job in list(self.jobs.values()):
            job.monitor.cancel()
        self._proofs.cancel()
        self._queue.close()

    async def _run(self, place: Place, job: Job, progress: Progress, work: Work) -> None:
        try:
            await progress.begin(self.client, f"Candor: {place.name}", job.monitor.cancel)
            read = agreed_settings if job.needs_model else Client.settings
            await work(job, await read(self.client, place.uri))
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
        options: dict[str, Any],
        job: Job,
        settings: Settings,
    ) -> None:
        """If code that it calls was edited meanwhile, the same samples are run on the new code."""
        for _ in range(_MOST_RERUNS):
            report = await self._queue.suggest(
                function,
                settings,
                job.monitor,
                trusted=self.client.is_trusted,
                proof="later",
                **options,
            )
            job.monitor.check()
            result = self.results[place] = Result.of(report, function, job.subject)
            result.skipped, result.inputs = (
                options.get("skipped", frozenset()),
                options.get("inputs", ()),
            )
            result.is_usual = not options.get("earlier")
            self.model_name, self.latest = report.model, place
            self.invalidate()
            view = self.view(place)
            if view is None or view.standing or not job.subject.is_asked_by(view.function):
                break
            function, options = view.function, result.reuse
        if report.verdict == "suggest" and settings.proof_seconds:
            self.spawn(self._prove(place, result, function, settings))

    async def _prove(
        self, place: Place, result: Result, function: Function, settings: Settings
    ) -> None:
        revised = await self._proofs.revise(result, function, settings)
        if self.results.get(place) is result:
            self.results[place] = revised
            self.changed()

    def _fail(self, message: str) -> None:
        self.failure = message
        self.client.tell(message, types.MessageType.Error)
