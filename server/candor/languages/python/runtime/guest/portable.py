"""The worker as WebAssembly, where there are no forks and the host's script keeps the time."""

from __future__ import annotations

import json
import os
import shutil
import signal
from collections.abc import Callable
from typing import Any

from .worker import LoadedModule, load

_SCRATCH = "/scratch"
# WebAssembly is this much slower, and is timed by the wall clock.
_SLOWER = 4
_TIMED_OUT = -14


class _TimedOut(BaseException):
    pass


class Guest:
    def __init__(self, reply: Callable[[str], None], set_timer: Callable[[float], None]) -> None:
        self._reply, self._set_timer = reply, set_timer
        self._worker: LoadedModule | None = None
        self._request: dict[str, Any] = {}
        self._is_late = False
        os.environ["TMPDIR"] = _SCRATCH
        vars(signal)["alarm"] = self._allow

    def prepare(self, line: str) -> bool:
        """Whether `attempt` must follow."""
        request = self._request = json.loads(line)
        os.chdir("/")
        for top, folders, _ in os.walk(_SCRATCH):
            for folder in folders:
                os.chmod(os.path.join(top, folder), 0o700)
        shutil.rmtree(_SCRATCH, ignore_errors=True)
        os.makedirs(_SCRATCH, exist_ok=True)
        os.chdir(_SCRATCH)
        if self._worker is None:
            self._worker = load(request, self._send)
        elif "look_up" in request:
            self._send(self._worker.look_up(*request["look_up"]))
        else:
            self._worker.prepare(request)
            return True
        return False

    def attempt(self) -> int:
        """Returns the exit status that a fork would have had."""
        assert self._worker
        signal.signal(signal.SIGALRM, self._interrupt)

        def report(message: dict[str, Any]) -> None:
            self._allow(0)
            if self._is_late:
                raise _TimedOut
            self._send(message)

        try:
            self._worker.attempt(self._request | {"search": None}, report, self._allow)
        except _TimedOut:
            return _TIMED_OUT
        return 0

    def _allow(self, seconds: float) -> None:
        self._set_timer(_SLOWER * seconds)

    def _interrupt(self, *_: object) -> None:
        self._is_late = True
        raise _TimedOut

    def _send(self, message: dict[str, Any]) -> None:
        self._reply(json.dumps(message, separators=(",", ":")))
