"""The model process: serves requests one after another until its input closes."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, BinaryIO

from candor.core.errors import CancelledError, ModelError
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.models.local.messages import (
    RESTART_STATUS,
    Cancel,
    Describe,
    Done,
    Found,
    Progress,
    Reply,
    Request,
)

if TYPE_CHECKING:
    from candor.models.local.engine import Engine

_NICENESS = 5
# Time for a cancelled download or conversion to remove its partial file.
_GRACE_SECONDS = 1.0


class _Worker:
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests = requests
        self._replies = replies
        self._settings: Settings = pickle.load(requests)
        self._jobs: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
        self._watches: dict[int, Watch] = {}
        self._engine: Engine | None = None

    def listen(self) -> None:
        """The input closes when the parent ends, however it ends."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                job, request = pickle.load(self._requests)
                if not isinstance(request, Cancel):
                    self._watches[job] = self._watch_for(job)
                    self._jobs.put((job, request))
                elif watch := self._watches.get(job):
                    watch.cancel()
        for watch in list(self._watches.values()):
            watch.cancel()
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._watches and time.monotonic() < deadline:
            time.sleep(0.01)
        os._exit(0)

    def serve(self) -> None:
        while True:
            job, request = self._jobs.get()
            try:
                for reply in self._answer(pickle.loads(request), self._watches[job]):
                    self._send(job, reply)
                self._send(job, Done())
            except CancelledError:
                pass
            except ModelError as error:
                self._send(job, error)
            del self._watches[job]

    def _answer(self, request: Request, watch: Watch) -> Iterator[Reply]:
        # Imported here so that `listen` already runs during the seconds that these take.
        from candor.models.local import hub

        watch.check()
        if isinstance(request, Describe):
            yield Found(*hub.describe(self._settings.model))
            return
        if self._engine is None:
            source = hub.obtain(self._settings.model, watch)
            yield Found(source.name)
            watch.report(f"Loading {source.name}")
            from candor.models.local.loading import load_engine

            self._engine = load_engine(source.folder, self._settings, watch, _restart)
        yield from self._engine.draw(request, watch)

    def _watch_for(self, job: int) -> Watch:
        return Watch(lambda message: self._send(job, Progress(message)))

    def _send(self, job: int, reply: Reply) -> None:
        with suppress(BrokenPipeError):
            self._replies.write(pickle.dumps((job, reply)))
            self._replies.flush()


def _restart() -> None:
    """The allocator keeps gigabytes after a conversion, and only exiting returns them."""
    os._exit(RESTART_STATUS)


def main() -> None:
    # Ctrl-C reaches the whole process group; what it means is for the parent to say.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    # Libraries get no way to read our requests or to print among our replies.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    worker = _Worker(requests, replies)
    threading.Thread(target=worker.listen, daemon=True).start()
    worker.serve()


if __name__ == "__main__":
    main()
