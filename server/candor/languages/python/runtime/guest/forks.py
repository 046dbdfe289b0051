"""Run untrusted work in a fork of a warm process, and carry its reports to the host.

Requests and replies are lines of JSON. A fork cannot reach the host's pipes, so a candidate can
misreport only itself.
"""

from __future__ import annotations

import ctypes
import json
import os
import select
import signal
import struct
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

_MOST_BYTES = 16 << 20
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

Report = Callable[[dict[str, Any]], None]


def host_streams() -> tuple[BinaryIO, BinaryIO]:
    """Takes the standard streams for the host, so that nothing printed reaches it."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    sys.path[:] = [path for path in sys.path if path]
    return requests, replies


def confine_further(seccomp: bytes) -> None:
    """From here on there are no more processes."""
    if _prctl is None:
        import resource

        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        return
    zero, instructions = ctypes.c_ulong(0), ctypes.create_string_buffer(seccomp)
    program = struct.pack("HP", len(seccomp) // 8, ctypes.addressof(instructions))
    _prctl(1, ctypes.c_ulong(signal.SIGKILL), zero, zero, zero)  # PR_SET_PDEATHSIG
    if _prctl(22, ctypes.c_ulong(2), program, zero, zero):  # PR_SET_SECCOMP
        raise OSError("seccomp")


class Host:
    def __init__(self) -> None:
        self._requests, self._replies = host_streams()

    def receive(self) -> Any:
        """None once the host has gone."""
        return json.loads(self._requests.readline() or "null")

    def reply(self, message: dict[str, Any]) -> None:
        self._replies.write(json.dumps(message).encode() + b"\n")
        self._replies.flush()

    def reply_from_fork(
        self, work: Callable[[Report], None], seccomp: str, patience: Callable[[int], float]
    ) -> None:
        """`patience` gives the seconds to wait for a report, from how many have come."""
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                for pipe in (reading, self._requests.fileno(), self._replies.fileno()):
                    os.close(pipe)
                confine_further(bytes.fromhex(seccomp))
                work(_reporter(writing))
            finally:
                os._exit(0)
        os.close(writing)
        output, ended = _collect(reading, patience)
        os.close(reading)
        status = _reap(child) if ended else None
        self.reply({"output": output.decode("ascii", "replace"), "status": status})


def _reporter(pipe: int) -> Report:
    """It holds on to what it uses, which a candidate might replace."""
    dumps, write = json.JSONEncoder(separators=(",", ":")).encode, os.write

    def report(message: dict[str, Any]) -> None:
        write(pipe, dumps(message).encode() + b"\n")

    return report


def _collect(pipe: int, patience: Callable[[int], float]) -> tuple[bytes, bool]:
    """All that the child writes, and whether it closed the pipe in time."""
    output, lines = bytearray(), 0
    while len(output) < _MOST_BYTES and select.select([pipe], [], [], patience(lines))[0]:
        chunk = os.read(pipe, 1 << 16)
        if not chunk:
            return bytes(output), True
        output += chunk
        lines += chunk.count(b"\n")
    return bytes(output), False


def _reap(child: int) -> int | None:
    """None if it closed its pipe but lives on: the host must then replace this process."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(2)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except TimeoutError:
        return None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
