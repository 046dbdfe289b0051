"""Choose the strongest sandbox that holds, proving it on a canary file and a listener of ours."""

import os
import socket
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.sandbox.confinement import Confinement
from candor.sandbox.deno import require_deno
from candor.sandbox.process import ConfinedProcess
from candor.sandbox.pyodide import offer_pyodide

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

_NATIVE: dict[str, Confinement] = {"linux": "landlock", "darwin": "seatbelt"}
_proven: set[Confinement] = set()


def choose_confinement(
    settings: Settings, monitor: ProgressMonitor, for_python: bool = True
) -> Confinement:
    """`none` stands for the portable sandbox. Raises `CannotRunError` if none holds."""
    try:
        if settings.sandbox != "portable":
            return native_confinement(monitor)
        obstacle = ""
    except CannotRunError as error:
        if settings.sandbox == "native":
            raise
        obstacle = f"{error}; and "
    try:
        require_deno("none", monitor)
        if for_python and settings.sandbox != "portable":
            offer_pyodide(monitor)
    except CannotRunError as error:
        raise CannotRunError(f"{obstacle}{error}") from error
    return "none"


def native_confinement(monitor: ProgressMonitor) -> Confinement:
    confinement = _NATIVE.get(sys.platform)
    if confinement is None:
        raise CannotRunError("this system has no native sandbox; only Linux and macOS do")
    if confinement in _proven:
        return confinement
    try:
        succeeded = _probe(confinement, monitor)
    except (SandboxError, OSError) as error:
        need = "; it needs Linux 5.13 or later with Landlock on" * (confinement == "landlock")
        raise CannotRunError(f"the sandbox did not start: {error}{need}") from error
    if succeeded != ["scratch"]:
        leaks = ", ".join(name for name in succeeded if name != "scratch")
        fault = f"it did not stop {leaks}" if leaks else "its scratch folder is not writable"
        raise CannotRunError(f"the sandbox failed its self-test: {fault}")
    _proven.add(confinement)
    return confinement


def _probe(confinement: Confinement, monitor: ProgressMonitor) -> list[str]:
    python = Path(sys.executable).resolve()
    readable = [python, Path(sys.base_prefix, "lib"), Path(sys.base_prefix, "lib64")]
    # A framework build keeps its library and its real program beside those.
    readable += [Path(sys.base_prefix, name) for name in ("Python", "Resources")]
    with (
        tempfile.NamedTemporaryFile(prefix="candor-canary-") as canary,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        targets = [canary.name, str(listener.getsockname()[1]), str(os.getpid())]
        command = [str(python), "-S", "-s", "-c", _PROBE, *targets]
        environment = {"PYTHONHOME": sys.base_prefix}
        with closing(
            ConfinedProcess(confinement, command, readable, environment, monitor)
        ) as process:
            return process.receive(seconds=20).decode().split(",")
