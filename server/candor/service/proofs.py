"""Search a suggestion symbolically while the user is already reading it."""

import logging
from collections.abc import Callable
from dataclasses import replace

from candor.core.errors import CancelledError, CandorError
from candor.core.progress import ProgressMonitor
from candor.features.request import Request
from candor.service.queue import RequestQueue
from candor.service.results import Result


class Proofs:
    """One at a time, and any request of the user's goes first."""

    def __init__(self, queue: RequestQueue, tell: Callable[[str], None]) -> None:
        self._queue, self._tell, self._monitor = queue, tell, ProgressMonitor()

    def cancel(self) -> None:
        self._monitor.cancel()

    async def revise(self, result: Result, asked: Request) -> Result:
        """The same result with what was proved, or another if an input turned up against it."""
        self.cancel()
        self._monitor, before = ProgressMonitor(), result.report
        request = replace(asked, kind="prove", history=result.history)
        try:
            report = await self._queue.suggest(request, self._monitor)
        except CancelledError:
            return result
        except CandorError as error:
            logging.getLogger(__name__).warning("No symbolic search: %s", error)
            return result
        if report.verdict == "suggest" and report.best == before.best:
            result.report = report
            return result
        found = "A symbolic search found an input that counts against the suggestion."
        self._tell(f"{report.function}: {found} {report.reason}")
        if result.was_accepted:
            result.report = replace(
                before,
                verdict="abstain",
                cause="disagreement",
                reason=f"{found} {report.reason}",
                p_correct=None,
            )
            return result
        return Result.of(request, report, result.subject)
