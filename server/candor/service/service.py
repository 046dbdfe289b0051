"""The jobs under way for a front end that stays open, and the results that they leave."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from candor.core.errors import CancelledError, CandorError, InputError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.settings import Settings
from candor.features.request import History, Kind, Request
from candor.languages.base import Function
from candor.models.base import Model, Relay
from candor.service.differences import Differences, compare
from candor.service.early import EarlyStart
from candor.service.jobs import Job, Progress
from candor.service.proofs import Proofs
from candor.service.queue import RequestQueue
from candor.service.results import Note, Place, Result, Subject, dismissal
from candor.service.state import State
from candor.service.store import Store

MOST_JOBS = 16
# Of documents that are closed. The oldest go first.
_MOST_CLOSED = 200
_MOST_RERUNS = 3
log = logging.getLogger(__name__)


class FrontEnd(Protocol):
    @property
    def is_trusted(self) -> bool: ...

    def text_of(self, uri: str) -> str | None:
        """None while it is closed."""

    def function_at(self, place: Place, subject: Subject | None) -> Function | None:
        """As it stands now; as a draft if the `subject` was one and its cursor is still there."""

    async def settings(self, place: Place, needs_model: bool) -> Settings: ...

    def progress(self) -> Progress: ...

    async def agrees(self, question: str) -> bool | None:
        """None if the user gave no answer."""

    def warn(self, message: str, is_failure: bool = False) -> None: ...

    def refresh(self) -> None:
        """A job, a result or a note has changed."""


class Failure(NamedTuple):
    uri: str
    message: str


type Work = Callable[[Job, Settings], Awaitable[None]]


class Service:
    def __init__(self, front_end: FrontEnd, relay: Relay | None, keep_in: Path | None) -> None:
        """Results found in the folder `keep_in` are taken up, and new ones are copied there."""
        self._stores = Store[Result](keep_in, "result"), Store[Note](keep_in, "note")
        self.jobs: dict[Place, Job] = {}
        # The latest last.
        self.results = self._stores[0].load()
        self.notes = self._stores[1].load()
        self.differences = Differences()
        self.model_name = ""
        self.failure: Failure | None = None
        self._front_end, self._queue = front_end, RequestQueue(relay)
        self.early = EarlyStart(self._queue)
        self._proofs = Proofs(self._queue, self.results, front_end.warn, self.changed)
        self._states: dict[Place, State] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # A question is put once, however many jobs come to it.
        self._answers: dict[str, Future[bool | None]] = {}

    def invalidate(self) -> None:
        """Call it after any edit, since that may touch what any function calls."""
        self._states.clear()

    def changed(self) -> None:
        self.invalidate()
        self._front_end.refresh()
        self.save()

    def save(self) -> None:
        self._stores[0].update(self.results)
        self._stores[1].update(self.notes)

    def state(self, place: Place) -> State | None:
        if place not in self._states:
            result, note = self.results.get(place), self.notes.get(place)
            function = self._front_end.function_at(place, result.subject if result else None)
            if function is None:
                return None
            note = note if note and note.is_about(function) else None
            self._states[place] = State(
                place,
                function,
                result,
                result.standing(function) if result else None,
                note.outcome if note else None,
                is_note_stale=bool(note and not note.is_fresh(function)),
                difference=self.differences.of(function),
            )
        return self._states[place]

    @property
    def known_places(self) -> list[Place]:
        return list(self.results | self.notes)

    def start(
        self,
        state: State,
        cursor: int | None = None,
        history: History | None = None,
        kind: Kind = "write",
        progress: Progress | None = None,
    ) -> Job:
        """Write the function, or complete it at the `cursor`. Joins a job that asks the same."""
        function = self._front_end.function_at(state.place, Subject.of(state.function, cursor))
        assert function
        subject, running = Subject.of(function, cursor), self.jobs.get(state.place)
        is_repeat = running and running.subject == subject and not running.monitor.cancelled
        if running and is_repeat and subject.body is None and history is None:
            running.is_asked = True
            return running
        if last := state.last:
            if history:
                # If this request is cut short, the next one goes on from the same answers.
                last.history, last.answered = history, subject
            elif subject in (last.subject, last.answered) and state.standing != "open":
                history = last.history
        dismissal(state.place, subject).unlink(missing_ok=True)

        async def work(job: Job, settings: Settings) -> None:
            trusted, lent = self._front_end.is_trusted, self.early.lent_to(function)
            request = Request(lent, settings, kind, history or History(), trusted)
            await self._write(state.place, request, job)

        return self._begin(state.place, Job(subject), work, progress)

    def start_other(
        self,
        state: State,
        work: Callable[[Settings, Model, ProgressMonitor], object],
        needs_model: bool = True,
    ) -> Job:
        """A finding or an improvement that `work` returns stays with the function."""

        async def run(job: Job, settings: Settings) -> None:
            job.outcome = await self._queue.run(
                lambda model: work(settings, model, job.monitor), settings, job.monitor
            )
            if isinstance(job.outcome, Finding | Improvement):
                self.notes[state.place] = Note.of(job.outcome, state.function)

        job = Job(Subject.of(state.function, None), needs_model)
        return self._begin(state.place, job, run, None)

    def review(self, uri: str, under: Path, unsaved: Mapping[Path, str], is_asked: bool) -> Job:
        """Its outcome is the differences from the last commit, and why files were left out."""

        async def run(job: Job, settings: Settings) -> None:
            try:
                found, skipped, notes = await self._queue.run(
                    lambda _: compare(under, unsaved, settings, job.monitor), settings, job.monitor
                )
            except InputError:
                # A save outside a repository, or amid a merge, is no failure.
                if is_asked:
                    raise
                found, skipped, notes = [], [], {}
            job.monitor.check()
            self.differences.replace(under, notes)
            job.outcome = found, skipped

        # It belongs to no function, so no edit makes it outdated.
        place = Place(uri, "your changes" if is_asked else "this file's changes", 0)
        job = Job(Subject("", "", None), needs_model=False, is_asked=is_asked)
        return self._begin(place, job, run, None)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def cancel(self, place: Place) -> None:
        if job := self.jobs.pop(place, None):
            job.monitor.cancel()
            self._front_end.refresh()

    def cancel_outdated(self) -> None:
        """A job is wasted once its own function has changed."""
        for place, job in list(self.jobs.items()):
            text, subject = self._front_end.text_of(place.uri), job.subject
            if text is None or not subject.is_gone(
                self._front_end.function_at(place, subject), text
            ):
                continue
            if job.is_asked and not job.monitor.cancelled:
                self._front_end.warn(f"Stopped work on {place.name}, since it has changed.")
            self.cancel(place)

    def dismiss(self, state: State) -> None:
        if state.note and not state.open_result:
            del self.notes[state.place]
        else:
            marker = dismissal(state.place, state.require_result("outdated").subject)
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
            del self.results[state.place]
        self.changed()

    def closed(self, uri: str, is_for_good: bool) -> None:
        """Work on a document that can be opened again goes on, and its results stay."""
        shut = [place for place in self.known_places if self._front_end.text_of(place.uri) is None]
        own = [place for place in (*self.jobs, *shut) if place.uri == uri and is_for_good]
        for place in (*own, *shut[:-_MOST_CLOSED]):
            self.cancel(place)
            self.notes.pop(place, None)
            self.results.pop(place, None)
        self.early.stop()
        self.changed()

    def close(self) -> None:
        for job in list(self.jobs.values()):
            job.monitor.cancel()
        self._proofs.pause()
        self.early.pause()
        self._queue.close()
        self.early.close()

    def _begin(self, place: Place, job: Job, work: Work, progress: Progress | None) -> Job:
        self.cancel(place)
        if len(self.jobs) >= MOST_JOBS:
            raise CandorError(f"{MOST_JOBS} requests are waiting already. Cancel some, or wait.")
        self._proofs.pause()
        self.early.pause()
        # One that the user let pass is put again.
        self._answers = {
            q: a for q, a in self._answers.items() if not a.done() or a.result() is not None
        }
        shown, loop = progress or self._front_end.progress(), asyncio.get_running_loop()

        def show(message: str) -> None:
            job.activity.hear(message)
            shown.report(job.activity.summary)
            self._front_end.refresh()

        def relay(message: str) -> None:
            if not job.monitor.cancelled:
                loop.call_soon_threadsafe(show, message)

        def ask(question: str) -> bool:
            if (answer := self._answers.get(question)) is None:
                asking = self._front_end.agrees(question)
                answer = self._answers[question] = asyncio.run_coroutine_threadsafe(asking, loop)
            while not answer.done():
                job.monitor.sleep(POLL_SECONDS)
            return bool(answer.result())

        job.monitor = ProgressMonitor(relay, ask)
        job.task = self.spawn(self._run(place, job, shown, work))
        self.jobs[place], self.failure = job, None
        self.changed()
        return job

    async def _run(self, place: Place, job: Job, progress: Progress, work: Work) -> None:
        clock = self.spawn(self._tick(job, progress))
        try:
            await progress.begin(f"Candor: {place.name}", job.monitor.cancel)
            settings = await self._front_end.settings(place, job.needs_model)
            job.activity.uses(settings)
            await work(job, settings)
        except CancelledError:
            job.monitor.cancel()
        except CandorError as error:
            self._fail(place, str(error))
        except Exception:
            log.exception("The request for %s failed", place.name)
            self._fail(
                place, f"The request for {place.name} failed inside Candor. The log has details."
            )
        finally:
            clock.cancel()
            progress.end()
            if self.jobs.get(place) is job:
                del self.jobs[place]
            self.changed()
            if not self.jobs:
                self.spawn(self._prove())

    async def _tick(self, job: Job, progress: Progress) -> None:
        while True:
            await asyncio.sleep(1)
            progress.report(job.activity.summary)
            self._front_end.refresh()

    async def _prove(self) -> None:
        if not self.jobs:
            await self._proofs.resume()

    async def _write(self, place: Place, request: Request, job: Job) -> None:
        """If code that it calls was edited meanwhile, the same samples are run on the new code."""
        for _ in range(_MOST_RERUNS):
            report = await self._queue.suggest(request, job.monitor)
            job.monitor.check()
            result = Result.of(request, report, job.subject, self.results.get(place))
            self.results.pop(place, None)
            job.outcome = self.results[place] = result
            self.model_name = report.model
            self.invalidate()
            now = self.state(place)
            if now is None or now.standing != "outdated":
                break
            request = replace(request, function=now.function, kind="write", history=result.history)
        if report.verdict == "suggest" and request.settings.proof_seconds:
            self._proofs.add(place, result, request)

    def _fail(self, place: Place, message: str) -> None:
        self.failure = Failure(place.uri, message)
        self._front_end.warn(message, is_failure=True)
