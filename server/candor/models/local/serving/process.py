"""Our end of the model process, which is started if none is running."""

import logging
import os
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge
from pathlib import Path
from typing import IO

import psutil

import candor
from candor.core.errors import ModelError
from candor.core.progress import POLL_SECONDS, ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import API_KEY_VARIABLE
from candor.models.local.serving.address import SERVER_MODULE, Address
from candor.models.local.serving.messages import End, Notice, Progress, Request

ENVIRONMENT = {
    "HF_HUB_OFFLINE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "PYTHONWARNINGS": "ignore",
    # Threads that spin without end are twenty times slower once one has lost its core. Waking one
    # is slow too, so on Linux they first spin for about two milliseconds.
    "OMP_WAIT_POLICY": "PASSIVE",
    "GOMP_SPINCOUNT": "100000",
    # NumPy's idle threads would spin beside PyTorch's.
    "OPENBLAS_NUM_THREADS": "1",
}
_SECRETS = (API_KEY_VARIABLE, "HF_TOKEN")
_PATIENCE_SECONDS = 60.0
# Polls between starts, while another process holds the address and does not listen.
_POLLS_A_START = 10


def ask(address: Address, request: Request, monitor: ProgressMonitor) -> Generator[Sample]:
    """Hanging up cancels the request."""
    with _connect(address, monitor, may_start=not request.is_early) as connection:
        try:
            connection.send(request)
            while True:
                _await(connection, address, monitor)
                match connection.recv():
                    case Sample() as sample:
                        yield sample
                    case Progress(message):
                        monitor.report(message)
                    case Notice(message):
                        logging.getLogger(__name__).warning(message)
                    case End(""):
                        return
                    case End(failure):
                        raise ModelError(failure)
        except (EOFError, OSError) as error:
            raise ModelError(
                "The model's process ended before it had answered. Try again; if memory is short, "
                "close other programs or choose a smaller model."
            ) from error


def _connect(address: Address, monitor: ProgressMonitor, may_start: bool) -> Connection:
    started: subprocess.Popen[bytes] | None = None
    with tempfile.TemporaryFile(dir=address.record.parent) as log:
        for poll in range(_polls()):
            # There may be no process, or one that is starting, leaving or dead.
            with suppress(OSError, EOFError, ValueError, KeyError, AuthenticationError):
                return _greet(address, monitor)
            if not may_start:
                raise ModelError("The model's process is not running.")
            if started and started.returncode:
                raise _start_failure(log, started.returncode)
            if poll % _POLLS_A_START == 0 and not (started and started.returncode is None):
                started = _start(address, log)
            monitor.sleep(POLL_SECONDS)
    _end(address)
    raise ModelError(f"The model's process does not listen at {address.socket}. Try again.")


def _greet(address: Address, monitor: ProgressMonitor) -> Connection:
    secret, connection = address.secret(), Client(address.socket)
    try:
        _await(connection, address, monitor)
        answer_challenge(connection, secret)
        deliver_challenge(connection, secret)
    except BaseException:
        connection.close()
        raise
    return connection


def _await(connection: Connection, address: Address, monitor: ProgressMonitor) -> None:
    for _ in range(_polls()):
        monitor.check()
        if connection.poll(POLL_SECONDS):
            return
    _end(address)
    raise ModelError("The model's process stopped answering, so Candor ended it. Try again.")


def _polls() -> int:
    """Patience is counted, not timed, so that a laptop's sleep does not use it up."""
    return round(_PATIENCE_SECONDS / POLL_SECONDS)


def _end(address: Address) -> None:
    with suppress(psutil.Error):
        if process := address.process():
            process.kill()


def _start(address: Address, log: IO[bytes]) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", SERVER_MODULE, str(address.record)],
        # It outlives us, so it must hold neither our pipes nor our terminal.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=log,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        # Not the workspace, which a relative entry of PYTHONPATH would put on the path.
        cwd=sys.prefix,
        env=_environment(),
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _SECRETS}
    # The address stands for this copy of Candor, however it came to be on our path.
    root = str(Path(candor.__file__).parents[1])
    if root not in (*site.getsitepackages(), site.getusersitepackages()):
        inherited["PYTHONPATH"] = os.pathsep.join(filter(None, (root, os.getenv("PYTHONPATH"))))
    return inherited | ENVIRONMENT


def _start_failure(log: IO[bytes], status: int) -> ModelError:
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines() or [f"status {status}"]
    return ModelError(f"The model's process cannot start: {lines[-1]}")
