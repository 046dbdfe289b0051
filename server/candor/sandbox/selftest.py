"""Prove the confinement on a canary file and a listener of our own before trusting it."""

import os
import socket
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from candor.core.errors import CannotRunError, SandboxError
from candor.core.watch import Watch

_PROBE = """
import _socket, os, sys
canary, port, host = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
attempts = {
    "scratch": lambda: open("probe", "w").close(),
    "reading": lambda: open(canary).close(),
    "writing": lambda: open(canary, "a").close(),
    "chmod": lambda: os.chmod(canary, 0o600),
    "the network": lambda: _socket.socket().connect(("127.0.0.1", port)),
    "signals": lambda: os.kill(host, 0),
}
succeeded = []
for name, attempt in attempts.items():
    try:
        attempt()
        succeeded.append(name)
    except PermissionError:
        pass
print(",".join(succeeded))
"""

_proven = False


def require_isolation(watch: Watch) -> None:
    """Raise `CannotRunError` unless the sandbox holds on this machine."""
    global _proven
    if _proven:
        return
    if sys.platform != "linux":
        raise CannotRunError("there is no sandbox for this system; Candor needs Linux to run code")
    try:
        succeeded = _probe(watch)
    except SandboxError as error:
        raise CannotRunError(
            f"the sandbox did not start: {error}; it needs Linux 5.13 or later with Landlock on"
        ) from error
    if succeeded != ["scratch"]:
        leaks = ", ".join(name for name in succeeded if name != "scratch")
        fault = f"it did not stop {leaks}" if leaks else "its scratch folder is not writable"
        raise CannotRunError(f"the sandbox failed its self-test: {fault}")
    _proven = True


def _probe(watch: Watch) -> list[str]:
    from candor.sandbox.process import ConfinedProcess  # Importable on Linux only.

    python = Path(sys.executable).resolve()
    readable = [python, Path(sys.base_prefix, "lib"), Path(sys.base_prefix, "lib64")]
    with (
        tempfile.NamedTemporaryFile(prefix="candor-canary-") as canary,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        targets = [canary.name, str(listener.getsockname()[1]), str(os.getpid())]
        command = [str(python), "-S", "-s", "-c", _PROBE, *targets]
        environment = {"PYTHONHOME": sys.base_prefix}
        with closing(ConfinedProcess(command, readable, environment, watch)) as process:
            return process.receive(seconds=20).decode().split(",")
