"""Start a command inside what this system has: Landlock with seccomp, Seatbelt, or nothing."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Literal

import psutil

from candor.sandbox import keeper
from candor.sandbox.seccomp import worker_filter

# `none` is only for a runtime that has no permissions of its own.
Confinement = Literal["landlock", "seatbelt", "none"]

_LAUNCHER = Path(__file__).with_name("launcher.py")
_LINUX_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/etc/localtime", "/etc/mime.types", "/dev/urandom"),
)
_MACOS_PATHS = (
    *("/System/Library", "/System/Volumes/Preboot/Cryptexes", "/usr/lib", "/usr/share"),
    *("/Library/Frameworks", "/private/var/db/dyld", "/private/var/db/timezone", "/dev/urandom"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/private/etc/localtime"),
)
_SEATBELT = """(version 1)
(deny default)
(allow process-fork file-read-metadata)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name "kern.hostname" "kern.version" "kern.usrstack64" "kern.maxfilesperproc"))
(allow signal (target self))
(allow file-read-data (literal "/"))
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-write* (subpath (param "SCRATCH")))
"""


class NamesOnly(Path):
    """Among the readable paths, a folder that may be listed, which opens none of its files."""


def start(
    confinement: Confinement,
    command: Sequence[str],
    readable: Iterable[Path],
    folder: Path,
    environment: Mapping[str, str],
    errors: IO[bytes],
) -> tuple[subprocess.Popen[bytes], Callable[[], None]]:
    """Returns a supervisor whose streams are the command's, and what tells it to end."""

    def launch(arguments: list[str], pass_fds: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment,
            start_new_session=True,
            pass_fds=pass_fds,
        )

    if confinement == "landlock":
        present = filter(os.path.exists, [*map(Path, _LINUX_PATHS), *readable])
        paths = [f"{path}{'/' * isinstance(path, NamesOnly)}" for path in present]
        far_end, lifeline = os.pipe()
        own = [sys.executable, "-I", "-S", str(_LAUNCHER), str(far_end), str(folder)]
        process = launch([*own, worker_filter().hex(), *paths, "--", *command], pass_fds=[far_end])
        os.close(far_end)
        return process, partial(os.close, lifeline)
    if confinement == "seatbelt":
        command = [*seatbelt_prefix(readable, folder / keeper.SCRATCH), *command]

    def end() -> None:
        with suppress(FileNotFoundError):
            (folder / keeper.STOP).touch()

    # Its environment is the command's, which knows nothing of where our packages are.
    packages = str(Path(psutil.__file__).parents[1])
    own = [sys.executable, "-I", keeper.__file__, str(os.getpid()), packages, str(folder)]
    return launch([*own, *command]), end


def seatbelt_prefix(readable: Iterable[Path], scratch: Path) -> list[str]:
    """Paths go in as parameters, so that none is read as a rule. Seatbelt sees through links."""
    paths = {os.path.realpath(path): path for path in [*map(Path, _MACOS_PATHS), *readable]}
    named = {f"READ{number}": path for number, path in enumerate(paths)}
    rules = (
        f'(allow file-read-data (require-all (vnode-type DIRECTORY) (subpath (param "{name}"))))'
        if isinstance(paths[path], NamesOnly)
        else f'(allow file-read* file-map-executable process-exec (subpath (param "{name}")))'
        for name, path in named.items()
    )
    parameters = (f"-D{name}={path}" for name, path in (named | {"SCRATCH": str(scratch)}).items())
    return ["/usr/bin/sandbox-exec", "-p", _SEATBELT + "\n".join(rules), *parameters, "--"]
