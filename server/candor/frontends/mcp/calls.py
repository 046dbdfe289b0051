"""The life of one call of a tool: it waits its turn, tells its progress, and can be cancelled."""

import asyncio
from collections.abc import Callable
from itertools import count

from mcp.server.mcpserver import Context

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.base import Model
from candor.service.jobs import Activity
from candor.service.queue import RequestQueue

# Clients give up on a call that stays silent for long.
_NEWS_SECONDS = 1


class Calls:
    def __init__(self) -> None:
        self._queue = RequestQueue(None)
        self._monitors: set[ProgressMonitor] = set()

    async def run[Outcome](
        self,
        context: Context,
        settings: Settings,
        work: Callable[[Model, ProgressMonitor], Outcome],
    ) -> Outcome:
        activity = Activity()
        activity.uses(settings)
        self._monitors.add(monitor := ProgressMonitor(activity.hear))
        task = asyncio.ensure_future(
            self._queue.run(lambda model: work(model, monitor), settings, monitor)
        )
        try:
            for step in count():
                if task.done():
                    break
                await context.report_progress(step, message=activity.summary)
                await asyncio.wait([task], timeout=_NEWS_SECONDS)
            return task.result()
        finally:
            # The library cancels only this coroutine.
            monitor.cancel()
            task.cancel()
            self._monitors.remove(monitor)

    def close(self) -> None:
        for monitor in self._monitors:
            monitor.cancel()
        self._queue.close()
