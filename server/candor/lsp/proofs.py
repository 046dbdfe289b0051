"""Search a suggestion symbolically while the user is already reading it."""

import logging
from collections.abc import Callable
from dataclasses import replace

from candor.core.errors import CancelledError, CandorError
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.languages.base import Function
from candor.lsp.results import Result
from candor.lsp.worker import Worker


class Proofs:
    """One at a time, and any request of the user's goes first."""

    def __init__(self, worker: Worker, tell: Callable[[str], None]) -> None:
        self._worker, self._tell, self._watch = worker, tell, Watch()

    def cancel(self) -> None:
        self._watch.cancel()

    async def revise(self, result: Result, function: Function, settings: Settings) -> Result:
        """The same result with what was proved, or another if an input turned up against it."""
        self.cancel()
        self._watch, before = Watch(), result.report
        options = result.reuse | {"proof": "only", "is_usual": result.is_usual}
        try:
            report = await self._worker.suggest(function, settings, self._watch, **options)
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
        return replace(
            Result.of(report, function, result.subject),
            skipped=result.skipped,
            inputs=result.inputs,
        )
