"""Python as WebAssembly: fetched once from npm, and checked against a known hash."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs

from candor.core.errors import CannotRunError
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.text import shorten
from candor.sandbox.deno import ENVIRONMENT, deno_path

VERSION = "314.0.8"
_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)
_SHA256 = "8545dca6c58d36f0a5f02bb5ef3c09c5cfd11cade21aa26e63a128390c02926f"
_FETCH_SECONDS = 300
_QUESTION = (
    "This system's own sandbox is not available. Download Pyodide (Python as WebAssembly, 6 MB) "
    "from npm to run code safely?"
)


def offer_pyodide(monitor: ProgressMonitor) -> None:
    """For a user who did not choose it. Raises `CannotRunError` unless it is, or may be, had."""
    if not _folder().is_dir() and not monitor.agrees(_QUESTION):
        raise CannotRunError(
            "the portable sandbox needs a 6 MB download of Pyodide; to allow it, run once with "
            "`--sandbox portable`, or set sandbox to portable"
        )
    pyodide_folder(monitor)


def _folder() -> Path:
    return platformdirs.user_cache_path("candor") / f"pyodide-{VERSION}"


def pyodide_folder(monitor: ProgressMonitor) -> Path:
    folder = _folder()
    if folder.is_dir():
        return folder
    monitor.report("downloading Python as WebAssembly (6 MB)")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as cache:
        _fetch(cache, monitor)
        package, kept = next(Path(cache).rglob(_FILES[1])).parent, Path(cache, "kept")
        kept.mkdir()
        digest = hashlib.sha256()
        for name in _FILES:
            digest.update(Path(shutil.copy(package / name, kept)).read_bytes())
        if digest.hexdigest() != _SHA256:
            raise CannotRunError("the download of Pyodide is not the expected one")
        if not folder.is_dir():
            kept.rename(folder)
    return folder


def _fetch(cache: str, monitor: ProgressMonitor) -> None:
    """Deno follows the user's npm settings and proxy, and runs nothing of the package."""
    command = [
        str(deno_path()),
        "cache",
        "--quiet",
        "--no-config",
        "--no-lock",
        f"npm:pyodide@{VERSION}",
    ]
    variables = {
        "DENO_TLS_CA_STORE": "system,mozilla",
        **os.environ,
        **ENVIRONMENT,
        "DENO_DIR": cache,
    }
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=cache, env=variables, text=True, **streams) as process:  # type: ignore[call-overload]
        try:
            for _ in range(int(_FETCH_SECONDS / POLL_SECONDS)):
                if process.poll() is not None:
                    break
                monitor.sleep(POLL_SECONDS)
        finally:
            process.kill()
        if process.wait():
            why = shorten(" ".join(process.stderr.read().split()) or "no answer", 200)
            raise CannotRunError(f"Pyodide could not be downloaded from npm ({why})")
