"""The jobs under way for a front end that stays open, and the results that they leave."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from candor.core.errors import CancelledError, CandorError, InputError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Target
from candor.features.request import History, Kind, Request
from candor.languages.base import Function
from candor.models.base import Model, Relay
from candor.service.dialogue import Dialogue
from candor.service.proofs import Proofs
from candor.service.queue import RequestQueue
from candor.service.results import Note, Place, Result, Standing, Subject, dismissal

MOST_JOBS = 16
_MOST_RERUNS = 3
log = logging.getLogger(__name__)


class Progress(Protocol):
    """Shows one job to the user."""

    async def begin(self, title: str, on_cancel: Callable[[], None]) -> None: ...

    def report(self, message: str) -> None: ...

    def end(self) -> None: ...


class FrontEnd(Protocol):
    @property
    def is_trusted(self) -> bool: ...

    def function_at(self, place: Place, subject: Subject | None) -> Function | None:
        """As it stands now; as a draft if the `subject` was one and its cursor is still there."""

    async def settings(self, place: Place, needs_model: bool) -> Settings: ...

    def progress(self) -> Progress: ...

    async def agrees(self, question: str) -> bool: ...

    def warn(self, message: str, is_failure: bool = False) -> None: ...

    def refresh(self) -> None:
        """A job, a result or a note has changed."""


@dataclass
class Job:
    subject: Subject
    monitor: ProgressMonitor = field(init=False)
    task: asyncio.Task[None] = field(init=False)
    message: str = "waiting"
    needs_model: bool = True
    outcome: object = None

    async def wait(self) -> bool:
        """Whether it ran to its end. If the caller is cancelled, so is the job."""
        try:
            await asyncio.shield(self.task)
        except asyncio.CancelledError:
            self.monitor.cancel()
            raise
        return not self.monitor.cancelled


type Work = Callable[[Job, Settings], Awaitable[None]]


@dataclass(frozen=True)
class State:
    """A function as it stands now, with its result if that still applies."""

    place: Place
    function: Function
    result: Result | None
    standing: Standing | None
    note: Finding | Improvement | None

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

    def require_result(self, even_accepted: bool = False) -> Result:
        if self.result and (self.open_result or (even_accepted and self.standing == "accepted")):
            return self.result
        raise InputError(f"{self.target.name} has changed since that result. Generate it again.")

    @property
    def dialogue(self) -> Dialogue:
        result = self.require_result()
        return Dialogue(self.function, result.report, result.history)


class Service:
    def __init__(self, front_end: FrontEnd, relay: Relay | None) -> None:
        self.jobs: dict[Place, Job] = {}
        self.results: dict[Place, Result] = {}
        self.notes: dict[Place, Note] = {}
        self.model_name, self.failure = "", ""
        self.latest: Place | None = None
        self._front_end, self._queue = front_end, RequestQueue(relay)
        self._proofs = Proofs(self._queue, front_end.warn)
        self._states: dict[Place, State] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # A question is put once, however many jobs come to it.
        self._answers: dict[str, Future[bool]] = {}

    def invalidate(self) -> None:
        """Call it after any edit, since that may touch what any function calls."""
        self._states.clear()

    def changed(self) -> None:
        self.invalidate()
        self._front_end.refresh()

    def state(self, place: Place) -> State | None:
        if place not in self._states:
            result, note = self.results.get(place), self.notes.get(place)
            function = self._front_end.function_at(place, result.subject if result else None)
            if function is None:
                return None
            standing = result.standing(function) if result else None
            outcome = note.outcome if note and note.is_about(function) else None
            self._states[place] = State(place, function, standing and result, standing, outcome)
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
            return running
        outdated = self.results.get(state.place)
        if outdated and outdated.subject == subject and state.standing is None:
            history = history or outdated.history
        dismissal(state.place, subject).unlink(missing_ok=True)

        async def work(job: Job, settings: Settings) -> None:
            trusted = self._front_end.is_trusted
            request = Request(function, settings, kind, history or History(), trusted)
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
            if isinstance(job.outcome, Finding | Improvement) and self.state(state.place):
                self.notes[state.place] = Note.of(job.outcome, state.function)

        job = Job(Subject.of(state.function, None), needs_model=needs_model)
        return self._begin(state.place, job, run, None)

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
            function = self._front_end.function_at(place, job.subject)
            if not function or not job.subject.is_asked_by(function):
                self.cancel(place)

    def dismiss(self, state: State) -> None:
        if state.note and not state.open_result:
            del self.notes[state.place]
        else:
            marker = dismissal(state.place, state.require_result().subject)
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
            del self.results[state.place]
        self.changed()

    def forget(self, uri: str) -> None:
        for place in [place for place in (*self.jobs, *self.known_places) if place.uri == uri]:
            self.cancel(place)
            self.notes.pop(place, None)
            self.results.pop(place, None)
        self.changed()

    def close(self) -> None:
        for job in list(self.jobs.values()):
            job.monitor.cancel()
        self._proofs.cancel()
        self._queue.close()

    def _begin(self, place: Place, job: Job, work: Work, progress: Progress | None) -> Job:
        self.cancel(place)
        if len(self.jobs) >= MOST_JOBS:
            raise CandorError(f"{MOST_JOBS} requests are waiting already. Cancel some, or wait.")
        self._proofs.cancel()
        shown, loop = progress or self._front_end.progress(), asyncio.get_running_loop()

        def show(message: str) -> None:
            job.message = message
            shown.report(message)
            self._front_end.refresh()

        def relay(message: str) -> None:
            if not job.monitor.cancelled:
                loop.call_soon_threadsafe(show, message)

        def ask(question: str) -> bool:
            if question not in self._answers:
                asking = self._front_end.agrees(question)
                self._answers[question] = asyncio.run_coroutine_threadsafe(asking, loop)
            while not self._answers[question].done():
                job.monitor.sleep(POLL_SECONDS)
            return self._answers[question].result()

        job.monitor = ProgressMonitor(relay, ask)
        job.task = self.spawn(self._run(place, job, shown, work))
        self.jobs[place], self.failure = job, ""
        self._front_end.refresh()
        return job

    async def _run(self, place: Place, job: Job, progress: Progress, work: Work) -> None:
        try:
            await progress.begin(f"Candor: {place.name}", job.monitor.cancel)
            await work(job, await self._front_end.settings(place, job.needs_model))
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

    async def _write(self, place: Place, request: Request, job: Job) -> None:
        """If code that it calls was edited meanwhile, the same samples are run on the new code."""
        for _ in range(_MOST_RERUNS):
            report = await self._queue.suggest(request, job.monitor)
            job.monitor.check()
            result = self.results[place] = Result.of(request, report, job.subject)
            self.model_name, self.latest = report.model, place
            self.invalidate()
            now = self.state(place)
            if now is None or now.standing or not job.subject.is_asked_by(now.function):
                break
            request = replace(request, function=now.function, kind="write", history=result.history)
        if report.verdict == "suggest" and request.settings.proof_seconds:
            self.spawn(self._prove(place, result, request))

    async def _prove(self, place: Place, result: Result, request: Request) -> None:
        revised = await self._proofs.revise(result, request)
        if self.results.get(place) is result:
            self.results[place] = revised
            self.changed()

    def _fail(self, message: str) -> None:
        self.failure = message
        self._front_end.warn(message, is_failure=True)
