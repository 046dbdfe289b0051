"""The warm process: load the project once, then fork for each candidate.

Requests and replies are lines of JSON. This process never runs a candidate, and a fork cannot
reach the host's pipes, so a candidate can misreport only itself.
"""

from __future__ import annotations

import builtins
import contextlib
import ctypes
import gc
import json
import os
import re
import select
import signal
import struct
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from .catalog import Catalog
from .imports import Missing
from .install import UndefinedName, install
from .probes import Observer, Probe
from .project import Project, Unavailable, describe
from .shapes import Shapes
from .suite import warm_up

_DEFINING_SECONDS = 10.0
_MOST_BYTES = 16 << 20
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

Report = Callable[[dict[str, Any]], None]


def _wall_seconds(cpu_seconds: float) -> float:
    return 1.5 * cpu_seconds + 1


def _set_timers(cpu_seconds: float) -> None:
    """Their signals kill by default, which also stops a call that is stuck in C."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, _wall_seconds(cpu_seconds))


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


class Worker:
    def __init__(self, request: dict[str, Any]) -> None:
        self._filter = bytes.fromhex(request["filter"])
        self._probes: list[Probe] = []
        if request["is_async"]:
            import asyncio  # noqa: F401
        self._project = Project(request)
        if request["tests"]:
            with contextlib.suppress(Exception):
                warm_up()
        self._shapes = Shapes(module_names := vars(self._project.module))
        classes = {k: v for k, v in self._shapes.classes.items() if not hasattr(builtins, k)}
        self._names = {**classes, **_package_names(request["module"])}
        self._supply_names(re.findall(r"\w+", str(request["contracts"])))
        self._observer = Observer(self._project, self._names)
        self._catalog = Catalog(self._shapes, module_names, self._names)

    def shapes(self, annotations: list[str]) -> dict[str, Any]:
        names, shapes = dict(vars(self._project.module)), self._shapes
        owner = ".".join(self._project.request["classes"])
        with contextlib.suppress(Exception):
            inner = vars(eval(owner, names)).items()
            names = {**{key: value for key, value in inner if isinstance(value, type)}, **names}
        return {
            "annotations": {text: shapes.of_annotation(text, names) for text in annotations},
            "owner": shapes.of_annotation(owner, names) if owner else None,
            "owner_name": owner,
        }

    def look_up(self, topic: str, subject: Any) -> dict[str, Any]:
        try:
            if topic == "about":
                self._supply_names([subject.partition(".")[0]])
            return {"found": getattr(self._catalog, topic)(subject)}
        except Exception:
            return {"found": None}

    def prepare(self, request: dict[str, Any]) -> None:
        self._project.modules.update(request["modules"])
        for fields in request["new_probes"]:
            self._probes.append(probe := Probe(*fields))
            self._supply_names(probe.names)

    def run(self, request: dict[str, Any], host_pipes: tuple[int, int]) -> dict[str, Any]:
        self.prepare(request)
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                for pipe in (reading, *host_pipes):
                    os.close(pipe)
                confine_further(self._filter)
                self.attempt(request, _reporter(writing), _set_timers)
            finally:
                os._exit(0)
        os.close(writing)
        longest = max((seconds for _, seconds in request["probes"]), default=0)
        if request["search"]:
            longest = _DEFINING_SECONDS + 2 * request["search"]["seconds"]
        output, ended = _collect(reading, _wall_seconds(longest) + 1)
        os.close(reading)
        status = _reap(child) if ended else None
        return {"output": output.decode("ascii", "replace"), "status": status}

    def _supply_names(self, wanted: Iterable[str]) -> None:
        """A probe need not import well-known names, nor modules that are loaded."""
        fallbacks = self._project.request["fallbacks"]
        for name in wanted:
            is_known = name in self._names or hasattr(self._project.module, name)
            if not is_known and (name in fallbacks or name in sys.modules):
                with contextlib.suppress(Exception):
                    exec(fallbacks.get(name, f"import {name}"), self._names)

    def attempt(
        self, request: dict[str, Any], report: Report, allow: Callable[[float], None]
    ) -> None:
        """Spoils this process. `allow` sets the seconds until it is stopped."""
        report({"confined": True})
        allow(_DEFINING_SECONDS)
        try:
            extra_names = install(self._project, request["candidate"])
        except UndefinedName as error:
            return report({"fault": f"uses the undefined name {str(error)!r}"})
        except Missing as error:
            if "pyodide" in sys.modules and _prctl is None:
                fault = f"in the portable sandbox, which has less than your interpreter, it {error}"
                return report({"fault": fault, "blocked": True})
            return report({"fault": str(error), "lacks_package": error.is_package})
        except BaseException as error:
            blame = self._project.explain(error)
            fault = blame or f"cannot be defined ({describe(error)})"
            return report({"fault": fault, "blocked": bool(blame)})
        report({})
        if request["search"]:
            from .proving import search

            for found in search(self._project, self._names, request["search"], allow):
                report(found)
        for index, seconds in request["probes"]:
            allow(seconds)
            report(self._observer.observe(self._probes[index], extra_names, request["seed"]))
        return None


def _reporter(pipe: int) -> Report:
    """It holds on to what it uses, which a candidate might replace."""
    dumps, write = json.JSONEncoder(separators=(",", ":")).encode, os.write

    def report(message: dict[str, Any]) -> None:
        write(pipe, dumps(message).encode() + b"\n")

    return report


def _package_names(module: str) -> dict[str, Any]:
    """Examples may use the names of the packages around the module, and the module's own."""
    names: dict[str, Any] = {}
    parts = module.split(".")
    for length in range(1, len(parts) + 1):
        loaded = sys.modules[".".join(parts[:length])]
        names[parts[length - 1]] = loaded
        if length < len(parts):
            names.update({key: value for key, value in vars(loaded).items() if key[:2] != "__"})
    return names


def _collect(pipe: int, patience: float) -> tuple[bytes, bool]:
    """All that the child writes, and whether it closed the pipe in time."""
    output, lines = bytearray(), 0
    while len(output) < _MOST_BYTES:
        seconds = patience if lines >= 2 else _wall_seconds(_DEFINING_SECONDS) + 1
        if not select.select([pipe], [], [], seconds)[0]:
            break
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


def host_streams() -> tuple[BinaryIO, BinaryIO]:
    """Takes the standard streams for the host, so that nothing printed reaches it."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    warnings.simplefilter("ignore")
    sys.path[:] = [path for path in sys.path if path]
    return requests, replies


def load(request: dict[str, Any], reply: Report) -> Worker | None:
    try:
        worker = Worker(request)
    except BaseException as error:
        reply({"failure": str(error) if isinstance(error, Unavailable) else describe(error)})
        return None
    reply(worker.shapes(request["annotations"]))
    return worker


def main() -> None:
    requests, replies = host_streams()

    def reply(message: dict[str, Any]) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    worker = load(json.loads(requests.readline()), reply)
    gc.freeze()  # Keeps the collector from copying the shared pages in every fork.
    pipes = requests.fileno(), replies.fileno()
    for request in map(json.loads, requests) if worker else ():
        assert worker
        is_look_up = "look_up" in request
        reply(worker.look_up(*request["look_up"]) if is_look_up else worker.run(request, pipes))
