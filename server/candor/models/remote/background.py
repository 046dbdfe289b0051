"""Runs asynchronous work behind a generator. Only a task can be stopped in the middle of a read."""

import asyncio
import queue
import threading
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future

from candor.core.errors import CancelledError
from candor.core.progress import POLL_SECONDS

# Sockets close at once; only a name lookup, which cannot be interrupted, takes longer.
_WIND_DOWN_SECONDS = 1.0


def in_background[Item](
    work: Callable[[Callable[[Item], None]], Coroutine[None, None, None]],
    is_cancelled: Callable[[], bool],
) -> Generator[Item]:
    """Yield what `work` emits. It goes on, and can be cancelled, while the caller is busy."""
    items: queue.SimpleQueue[tuple[Item] | None] = queue.SimpleQueue()
    outcome: Future[None] = Future()
    abandoned = threading.Event()

    async def supervise() -> None:
        task = asyncio.create_task(work(lambda item: items.put((item,))))
        try:
            while not task.done():
                if abandoned.is_set() or is_cancelled():
                    task.cancel()
                    await asyncio.gather(task, return_exceptions=True)
                    raise CancelledError
                await asyncio.wait([task], timeout=POLL_SECONDS)
            outcome.set_result(task.result())
        except BaseException as error:
            outcome.set_exception(error)
        items.put(None)

    if is_cancelled():
        raise CancelledError
    thread = threading.Thread(target=lambda: asyncio.run(supervise()), daemon=True)
    thread.start()
    try:
        while entry := items.get():
            if is_cancelled():
                raise CancelledError
            yield entry[0]
        outcome.result()
    finally:
        abandoned.set()
        thread.join(_WIND_DOWN_SECONDS)
