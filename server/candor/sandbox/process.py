"""A confined process that exchanges lines with us."""

import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from candor.core.errors import SandboxError
from candor.core.watch import POLL_SECONDS, Watch
from candor.sandbox import launcher
from candor.sandbox.seccomp import worker_filter

_SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/etc/localtime", "/etc/mime.types", "/dev/urandom"),
)
_LONGEST_LINE = 64 << 20


class SilentError(SandboxError):
    """The process did not answer in time."""


class ConfinedProcess:
    """Reads only system libraries and `readable`, writes only its scratch folder."""

    def __init__(
        self,
        command: Sequence[str],
        readable: Iterable[Path],
        environment: Mapping[str, str],
        watch: Watch,
    ) -> None:
        program = worker_filter().hex()
        folder = tempfile.mkdtemp(prefix="candor-")
        self.scratch = Path(folder, launcher.SCRATCH)
        self.scratch.mkdir()
        self._watch = watch
        self._received = bytearray()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        paths = filter(os.path.exists, [*_SYSTEM_PATHS, *map(str, readable)])
        far_end, self._lifeline = os.pipe()
        start = [sys.executable, "-I", "-S", launcher.__file__, str(far_end), folder, program]
        homes = dict.fromkeys(("HOME", "TMPDIR"), str(self.scratch))
        self._process = subprocess.Popen(
            [*start, *paths, "--", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env={"PATH": os.defpath, "LANG": "C.UTF-8", **homes, **environment},
            pass_fds=[far_end],
            start_new_session=True,
            bufsize=0,
        )
        os.close(far_end)
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        os.set_blocking(self._input.fileno(), False)

    def send(self, line: bytes, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        pending = memoryview(line + b"\n")
        while pending:
            self._wait(self._input.fileno(), select.POLLOUT, deadline)
            try:
                pending = pending[os.write(self._input.fileno(), pending) :]
            except BrokenPipeError:
                raise SandboxError(self._last_words()) from None

    def receive(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        searched = 0
        while (end := self._received.find(b"\n", searched)) < 0:
            searched = len(self._received)
            self._wait(self._output.fileno(), select.POLLIN, deadline)
            chunk = os.read(self._output.fileno(), 1 << 16)
            if not chunk or searched > _LONGEST_LINE:
                raise SandboxError(self._last_words())
            self._received += chunk
        line = bytes(self._received[:end])
        del self._received[: end + 1]
        return line

    def empty_scratch(self) -> None:
        if entries := [str(entry) for entry in self.scratch.iterdir()]:
            for start in range(0, len(entries), 1000):
                removal = [*launcher.REMOVE, *entries[start : start + 1000]]
                subprocess.run(removal, capture_output=True, check=False)

    def close(self) -> None:
        """Returns once everything inside has ended."""
        if not self._input.closed:
            os.close(self._lifeline)
            self._process.wait()
            for stream in (self._input, self._output, self._errors):
                stream.close()

    def _wait(self, stream: int, event: int, deadline: float) -> None:
        waiting = select.poll()
        waiting.register(stream, event)
        self._watch.check()
        while not waiting.poll(POLL_SECONDS * 1000):
            self._watch.check()
            if time.monotonic() > deadline:
                raise SilentError("it did not answer in time")

    def _last_words(self) -> str:
        size = self._errors.seek(0, os.SEEK_END)
        self._errors.seek(max(0, size - 2000))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else "it ended unexpectedly"
