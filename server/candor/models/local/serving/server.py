"""The model process: serves all of a user's requests in order, and exits when idle."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from queue import Empty

from filelock import FileLock, Timeout

from candor.core.progress import POLL_SECONDS
from candor.models.local.serving.address import Address
from candor.models.local.serving.jobs import Job, Jobs
from candor.models.local.serving.messages import PULSE_SECONDS, End, Pulse
from candor.models.local.wording import brief

_NICENESS = 5
_BACKLOG = 64
# Whoever started the process may have gone before it listened.
_FIRST_REQUEST_SECONDS = 10.0
_IDLE_POLL_SECONDS = 0.5


class _Server:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._secret = address.claim()
        self._listener = Listener(address.socket, backlog=_BACKLOG)
        self._jobs = Jobs()
        self._clients: set[Connection] = set()
        # Held from the decision to exit onwards, so that nobody is greeted and then dropped.
        self._door = threading.Lock()

    def serve(self) -> None:
        logging.getLogger("candor").addHandler(self._jobs.notices)
        threading.Thread(target=self._accept, daemon=True).start()
        deadline, unload_at = time.time() + _FIRST_REQUEST_SECONDS, 0.0
        while True:
            if job := self._jobs.next(_IDLE_POLL_SECONDS):
                self._jobs.run(job)
                if not job.request.is_early:
                    unload_at = max(unload_at, time.time() + 60 * job.request.settings.idle_minutes)
                deadline = unload_at if self._jobs.has_model else 0.0
                continue
            self._door.acquire()
            if not self._clients and (time.time() > deadline or not self._is_reachable()):
                return
            self._door.release()

    def _is_reachable(self) -> bool:
        """Removing the record is how another process asks this one to leave."""
        has_socket = sys.platform == "win32" or os.path.exists(self._address.socket)
        return has_socket and _owns(self._address)

    def _accept(self) -> None:
        while True:
            connection = self._listener.accept()
            with self._door:
                self._clients.add(connection)
            threading.Thread(target=self._attend, args=(connection,), daemon=True).start()

    def _attend(self, connection: Connection) -> None:
        """A thread for each client, so that one that does not read holds up no other."""
        try:
            with connection, suppress(EOFError, OSError, AuthenticationError):
                deliver_challenge(connection, self._secret)
                answer_challenge(connection, self._secret)
                job = self._jobs.add(connection.recv())
                try:
                    _relay(job, connection)
                finally:
                    job.monitor.cancel()
        finally:
            self._clients.discard(connection)


def _relay(job: Job, connection: Connection) -> None:
    """A client sends nothing after its request, so anything to read is its hanging up."""
    last_sent = time.monotonic()
    while not connection.poll():
        try:
            reply = job.replies.get(timeout=POLL_SECONDS)
        except Empty:
            if time.monotonic() - last_sent < PULSE_SECONDS:
                continue
            reply = Pulse()
        connection.send(reply)
        last_sent = time.monotonic()
        if isinstance(reply, End):
            return


def _owns(address: Address) -> bool:
    process = address.process()
    return process is not None and process.pid == os.getpid()


def main() -> None:
    address = Address(Path(sys.argv[1]))
    # Unwinding removes a conversion in progress.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    lock = FileLock(address.lock)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    try:
        with suppress(KeyboardInterrupt):
            _open(address).serve()
    finally:
        if _owns(address) or not address.process():
            address.clear()
            with suppress(OSError):
                address.lock.unlink()
    # Python would take seconds to free the model.
    os._exit(0)


def _open(address: Address) -> _Server:
    try:
        return _Server(address)
    except OSError as error:
        sys.exit(
            f"it cannot listen at {address.socket} ({brief(error)}). Set XDG_RUNTIME_DIR to a "
            "folder with a short path, that only you can open."
        )


if __name__ == "__main__":
    main()
