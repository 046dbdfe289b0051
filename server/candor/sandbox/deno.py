"""Deno with no permissions, inside the system's own confinement where there is one."""

import json
import socket
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.sandbox.confinement import Confinement
from candor.sandbox.process import ConfinedProcess

_PROBE = Path(__file__).with_name("probe.mjs")
_FLAGS = (
    *("--quiet", "--no-prompt", "--no-config", "--no-lock", "--no-npm", "--no-remote"),
    "--no-code-cache",
    # Pyodide imports this for sockets, which it will never have.
    '--import-map=data:application/json,{"imports":{"ws":"data:text/javascript,"}}',
    # One gigabyte each. Without its trap handler, WebAssembly reserves only what it may use.
    "--v8-flags=--max-old-space-size=1024,--wasm-max-mem-pages=16384,--wasm-enforce-bounds-checks",
)
ENVIRONMENT = {"NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PACKAGE_JSON": "1"}
_proven: set[Confinement] = set()


def deno_path() -> Path:
    from deno import find_deno_bin  # type: ignore[import-untyped]

    return Path(find_deno_bin())


def start_deno(
    confinement: Confinement,
    script: Path,
    arguments: Sequence[str],
    monitor: ProgressMonitor,
    runtime: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> ConfinedProcess:
    """The script may read `runtime`, and must give up that right before it runs anything else."""
    grant = [f"--allow-read={runtime}"] if runtime else []
    command = [str(deno_path()), "run", *_FLAGS, *grant, str(script), *arguments]
    readable = [deno_path(), script.parent, *filter(None, [runtime])]
    return ConfinedProcess(
        confinement, command, readable, {**ENVIRONMENT, **(variables or {})}, monitor
    )


def require_deno(confinement: Confinement, monitor: ProgressMonitor) -> None:
    """Raise `CannotRunError` unless a script is kept from a canary file and a listener of ours."""
    if confinement in _proven:
        return
    with (
        tempfile.NamedTemporaryFile(prefix="candor-canary-") as canary,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        targets = [canary.name, str(listener.getsockname()[1])]
        try:
            with closing(start_deno(confinement, _PROBE, targets, monitor)) as process:
                leaks = json.loads(process.receive(seconds=30))
        except (SandboxError, OSError, ValueError) as error:
            raise CannotRunError(f"Deno did not start: {error}") from error
    if leaks:
        raise CannotRunError(f"Deno failed its self-test: it did not stop {', '.join(leaks)}")
    _proven.add(confinement)
