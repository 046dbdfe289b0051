"""Deno, which may only read what it is given, inside the system's confinement if it has one."""

import json
import socket
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from candor.core.errors import CannotRunError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.sandbox.confinement import Confinement
from candor.sandbox.process import ConfinedProcess

_PROBE = Path(__file__).with_name("probe.mjs")
_FLAGS = (
    *("--quiet", "--no-prompt", "--no-lock", "--no-remote", "--no-code-cache"),
    # Pyodide imports this for sockets, which it will never have.
    '--import-map=data:application/json,{"imports":{"ws":"data:text/javascript,"}}',
    # One gigabyte each. Without its trap handler, WebAssembly reserves only what it may use.
    "--v8-flags=--max-old-space-size=1024,--wasm-max-mem-pages=16384,--wasm-enforce-bounds-checks",
)
ENVIRONMENT = {"NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PACKAGE_JSON": "1"}
FILES = "files"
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
    packages: Sequence[Path] = (),
    config: Path | None = None,
) -> ConfinedProcess:
    """The script may read `runtime`, and must give up that right before it runs anything else.

    Any other may read the folder `FILES` in its scratch folder, and installed `packages`. Deno's
    own permissions follow links out of those, so they need the system's confinement.
    """
    assert confinement != "none" or not packages
    granted = {str(runtime or FILES), *(str(path.parent) for path in packages)}
    flags = [
        "--allow-read=" + ",".join(path.replace(",", ",,") for path in sorted(granted)),
        f"--config={config}" if config else "--no-config",
        # Few packages load unless they can ask for a variable. They are told that it is not set.
        *(("--node-modules-dir=manual", "--ignore-env") if packages else ("--no-npm",)),
    ]
    command = [str(deno_path()), "run", *_FLAGS, *flags, str(script), *arguments]
    readable = [deno_path(), script.parent, *packages, *filter(None, [runtime])]
    environment = {**ENVIRONMENT, **(variables or {})}
    return ConfinedProcess(confinement, command, readable, environment, monitor)


def module_graph(
    confinement: Confinement, entry: Path, config: Path, readable: Sequence[Path]
) -> dict[tuple[Path, str], list[Path]]:
    """For each importer and specifier, the file that runs, and then the one that has its types.

    No module is run. Empty if Deno refuses the settings that it finds beside `config`.
    """
    flags = ("--json", "--sloppy-imports", "--no-remote", "--no-lock", "--node-modules-dir=manual")
    command = [str(deno_path()), "info", *flags, f"--config={config}", str(entry)]
    variables = {name: value for name, value in ENVIRONMENT.items() if "PACKAGE" not in name}
    process = ConfinedProcess(
        confinement, command, [deno_path(), *readable], variables, ProgressMonitor()
    )
    lines = []
    with closing(process), suppress(SandboxError):
        while True:
            lines.append(process.receive(seconds=30))
    graph = {}
    with suppress(ValueError):
        for module in json.loads(b"".join(lines))["modules"]:
            for one in module.get("dependencies", ()):
                urls = (one.get(use, {}).get("specifier", "") for use in ("code", "type"))
                ends = [Path.from_uri(url) for url in urls if url.startswith("file:")]
                graph[Path.from_uri(module["specifier"]), one["specifier"]] = ends
    return graph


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
