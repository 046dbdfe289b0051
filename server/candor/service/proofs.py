"""Search suggestions symbolically while the user is already reading them."""

import logging
from collections.abc import Callable
from dataclasses import replace

from candor.core.errors import CancelledError, CandorError
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.features.request import Request
from candor.service.dialogue import questions_of
from candor.service.queue import RequestQueue
from candor.service.results import Place, Result


class Proofs:
    """One at a time. Any request of the user's goes first, and the search then starts again."""

    def __init__(
        self,
        queue: RequestQueue,
        results: dict[Place, Result],
        tell: Callable[[str], None],
        on_change: Callable[[], None],
    ) -> None:
        self._queue, self._results, self._tell, self._on_change = queue, results, tell, on_change
        self._due: dict[Place, tuple[Result, Request]] = {}
        self._monitor = ProgressMonitor()

    def add(self, place: Place, result: Result, asked: Request) -> None:
        self._due[place] = result, replace(asked, kind="prove", history=result.history)

    def pause(self) -> None:
        self._monitor.cancel()

    async def resume(self) -> None:
        """The latest suggestion first."""
        self.pause()
        monitor = self._monitor = ProgressMonitor()
        while self._due and not monitor.cancelled:
            place, due = next(reversed(self._due.items()))
            result, request = due
            try:
                if self._results.get(place) is result:
                    report = await self._queue.suggest(request, monitor)
                    monitor.check()
                    self._revise(place, result, request, report)
            except CancelledError:
                return
            except CandorError as error:
                logging.getLogger(__name__).warning("No symbolic search: %s", error)
            if self._due.get(place) is due:
                del self._due[place]

    def _revise(self, place: Place, result: Result, request: Request, report: Report) -> None:
        """With what was proved, or by another result if an input turned up against it."""
        before = result.report
        if self._results.get(place) is not result:
            return
        found = "A symbolic search found an input that counts against the suggestion."
        if report.verdict == "suggest" and report.best == before.best:
            result.report, result.history = report, request.after(report).history
            result.unanswered = result.unanswered | questions_of(report)
        elif result.was_accepted:
            result.report = replace(
                before,
                verdict="abstain",
                cause="disagreement",
                reason=f"{found} {report.reason}",
                p_correct=None,
            )
        else:
            self._results[place] = Result.of(request, report, result.subject, result)
        if result.report is not report:
            self._tell(f"{report.function}: {found} {report.reason}")
        self._on_change()
