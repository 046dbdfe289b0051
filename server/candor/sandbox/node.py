"""The user's Node.js, inside the system's own confinement."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.sandbox.confinement import Confinement
from candor.sandbox.process import ConfinedProcess


def find_node(project: Path) -> Path:
    """Never one that the project has put on PATH."""
    folders = (Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder))
    for folder in (f for f in folders if not f.is_relative_to(project)):
        found = shutil.which(folder / "node")
        if found and (real := Path(found).resolve()).name in ("node", "nodejs"):
            with real.open("rb") as program:
                # A version manager's shim is a script.
                if program.read(2) != b"#!":
                    return real
    raise CannotRunError("Node.js is not on PATH, or only as a version manager's shim")


def start_node(
    confinement: Confinement,
    node: Path,
    script: Path,
    readable: Iterable[Path],
    monitor: ProgressMonitor,
) -> ConfinedProcess:
    assert confinement != "none", "Node.js has no sandbox of its own"
    libraries = [*node.parents[1].glob("lib/lib*.so*"), *node.parents[1].glob("lib/lib*.dylib")]
    # Debian keeps some of Node's own modules there.
    own = [node, *libraries, Path("/usr/share/nodejs")]
    environment = {
        "OPENSSL_CONF": os.devnull,
        # Go, in which esbuild is written, would signal its own threads.
        "GODEBUG": "asyncpreemptoff=1",
    }
    command = [str(node), str(script)]
    return ConfinedProcess(confinement, command, [*own, *readable], environment, monitor)
