"""Choose the strongest sandbox that holds, proving it on a canary file and a listener of ours."""

import os
import socket
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from candor.core.errors import CannotRunError, SandboxError
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.sandbox.deno import require_deno
from candor.sandbox.process import ConfinedProcess
from candor.sandbox.pyodide import offer_pyodide
from candor.sandbox.walls import Walls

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

_NATIVE: dict[str, Walls] = {"linux": "landlock", "darwin": "seatbelt"}
_proven: set[Walls] = set()


def choose_walls(settings: Settings, watch: Watch, for_python: bool = True) -> Walls:
    """`none` stands for the portable sandbox. Raises `CannotRunError` if none holds."""
    try:
        if settings.sandbox != "portable":
            return native_walls(watch)
        obstacle = ""
    except CannotRunError as error:
        if settings.sandbox == "native":
            raise
        obstacle = f"{error}; and "
    try:
        require_deno("none", watch)
        if for_python and settings.sandbox != "portable":
            offer_pyodide(watch)
    except CannotRunError as error:
        raise CannotRunError(f"{obstacle}{error}") from error
    return "none"


def native_walls(watch: Watch) -> Walls:
    walls = _NATIVE.get(sys.platform)
    if walls is None:
        raise CannotRunError("this system has no native sandbox; only Linux and macOS do")
    if walls in _proven:
        return walls
    try:
        succeeded = _probe(walls, watch)
    except (SandboxError, OSError) as error:
        need = "; it needs Linux 5.13 or later with Landlock on" * (walls == "landlock")
        raise CannotRunError(f"the sandbox did not start: {error}{need}") from error
    if succeeded != ["scratch"]:
        leaks = ", ".join(name for name in succeeded if name != "scratch")
        fault = f"it did not stop {leaks}" if leaks else "its scratch folder is not writable"
        raise CannotRunError(f"the sandbox failed its self-test: {fault}")
    _proven.add(walls)
    return walls


def _probe(walls: Walls, watch: Watch) -> list[str]:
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
        with closing(ConfinedProcess(walls, command, readable, environment, watch)) as process:
            return process.receive(seconds=20).decode().split(",")
