"""A confined process that exchanges lines with us."""

import os
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from candor.core.errors import SandboxError
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.sandbox.confinement import Confinement, start
from candor.sandbox.keeper import SCRATCH, remove

_LONGEST_LINE = 64 << 20
_MOST_WAITING_BYTES, _LEAST_CHARGE = 2 * _LONGEST_LINE, 128


class SilentError(SandboxError):
    """The process did not answer in time."""


class ConfinedProcess:
    """Reads only system libraries and `readable`, writes only its scratch folder.

    Threads serve its pipes, since Windows cannot wait on one with a time limit.
    """

    def __init__(
        self,
        confinement: Confinement,
        command: Sequence[str],
        readable: Iterable[Path],
        environment: Mapping[str, str],
        monitor: ProgressMonitor,
    ) -> None:
        folder = Path(tempfile.mkdtemp(prefix="candor-")).resolve()
        self.scratch = folder / SCRATCH
        self.scratch.mkdir()
        self._monitor, self._errors = monitor, tempfile.TemporaryFile()  # noqa: SIM115
        homes = dict.fromkeys(("HOME", "TMPDIR", "DENO_DIR"), str(self.scratch))
        # Windows cannot start a program without it.
        system = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
        variables = {"PATH": os.defpath, "LANG": "C.UTF-8", **system, **homes, **environment}
        self._process, self._end = start(
            confinement, command, readable, folder, variables, self._errors
        )
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self._read_bytes = self._taken_bytes = 0
        self._is_closed = False
        for serve in (self._write, self._read):
            threading.Thread(target=serve, daemon=True).start()

    def send(self, line: bytes) -> None:
        """If it has ended, the next `receive` says why."""
        self._outbox.put(line + b"\n")

    def receive(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        while True:
            self._monitor.check()
            try:
                line = self._inbox.get(timeout=POLL_SECONDS)
                break
            except Empty:
                if time.monotonic() > deadline:
                    raise SilentError("it did not answer in time") from None
        if not line:
            self._inbox.put(line)
            raise SandboxError(self._last_words())
        self._taken_bytes += len(line)
        return line.rstrip(b"\r\n")

    def empty_scratch(self) -> None:
        for entry in self.scratch.iterdir():
            remove(str(entry))

    def close(self) -> None:
        """Returns once everything inside has ended."""
        if not self._is_closed:
            self._is_closed = True
            self._end()
            self._process.wait()
            self._outbox.put(b"")
            self._errors.close()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while self._read_bytes - self._taken_bytes < _MOST_WAITING_BYTES:
                if not (line := pipe.readline(_LONGEST_LINE)).endswith(b"\n"):
                    break
                # An empty line is charged too, or a flood of them would fill our memory.
                self._read_bytes += len(line := line.ljust(_LEAST_CHARGE, b"\n"))
                self._inbox.put(line)
        self._inbox.put(b"")

    def _last_words(self) -> str:
        size = self._errors.seek(0, os.SEEK_END)
        self._errors.seek(max(0, size - 2000))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else "it ended unexpectedly"
