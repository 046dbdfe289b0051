"""Our end of the model process."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import IO, cast

from candor.core.errors import ModelError
from candor.core.settings import API_KEY_VARIABLE, Settings
from candor.core.watch import POLL_SECONDS, Watch
from candor.models.local.messages import RESTART_STATUS, Cancel, Done, Reply, Request

ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Plain HTTP reports progress from our own thread, so a download can be cancelled.
    "HF_HUB_DISABLE_XET": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "PYTHONWARNINGS": "ignore",
    # A thread that spins while its partner has lost its core to the sandbox or the editor makes
    # every step some twenty times slower.
    "OMP_WAIT_POLICY": "PASSIVE",
    # NumPy's idle threads would spin beside PyTorch's.
    "OPENBLAS_NUM_THREADS": "1",
}
_EXIT_SECONDS = 3


class RestartError(Exception):
    """The process ended, by choice or while idle, before it drew anything. Ask a new one."""


class ModelProcess:
    """Safe to share between threads. Requests are served in the order that they arrive."""

    def __init__(self, settings: Settings) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        inherited = {name: value for name, value in os.environ.items() if name != API_KEY_VARIABLE}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "candor.models.local.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # Not the workspace, which a relative entry of PYTHONPATH would put on the path.
            cwd=sys.prefix,
            env=inherited | ENVIRONMENT,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._sending = threading.Lock()
        self._numbers = count()
        self._inboxes: dict[int, SimpleQueue[Reply]] = {}
        self._failure: str | None = None
        self._send(settings)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: Request, watch: Watch) -> Generator[Reply, None, None]:
        job = next(self._numbers)
        inbox = self._inboxes[job] = SimpleQueue()
        try:
            # Pickled apart, since reading it may import modules and the listener must not wait.
            self._send((job, pickle.dumps(request)))
            # A process that was already dying when it was asked says nothing of this request.
            may_restart = job > 0
            while not isinstance(reply := self._receive(inbox, watch, may_restart), Done):
                may_restart = False
                if isinstance(reply, ModelError):
                    raise reply
                yield reply
        finally:
            del self._inboxes[job]
            self._send((job, Cancel()))

    def stop(self) -> None:
        with self._sending, suppress(OSError):
            self._requests.close()
        self._reader.join(_EXIT_SECONDS)
        self._process.kill()
        self._process.wait()

    def _receive(self, inbox: SimpleQueue[Reply], watch: Watch, may_restart: bool) -> Reply:
        while True:
            watch.check()
            with suppress(Empty):
                return inbox.get(timeout=POLL_SECONDS)
            if self._failure and inbox.empty():
                restart = may_restart or self._process.returncode == RESTART_STATUS
                raise RestartError if restart else ModelError(self._failure)

    def _send(self, message: object) -> None:
        # If the process has ended, the reader says why.
        with self._sending, suppress(OSError, ValueError):
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _read(self) -> None:
        replies = cast(IO[bytes], self._process.stdout)
        with replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                job, reply = pickle.load(replies)
                if inbox := self._inboxes.get(job):
                    inbox.put(reply)
        status = self._process.wait()
        with self._log:
            self._log.seek(0)
            last_lines = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        cause = last_lines[0] if last_lines and status > 0 else f"status {status}"
        self._failure = (
            f"The model's process ended ({cause}). Try again; if memory is short, close other "
            "programs or choose a smaller model."
        )
