"""The warm process: load the project once, then fork for each candidate. It runs none itself."""

from __future__ import annotations

import builtins
import contextlib
import gc
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from .catalog import Catalog
from .clock import move_clock
from .coverage import Coverage
from .forks import Host, Report
from .imports import Missing
from .install import UndefinedName, install
from .probes import Observer, Probe
from .project import Project, Unavailable, describe
from .shapes import Shapes
from .surroundings import ProjectFiles

_DEFINING_SECONDS = 10.0


def _wall_seconds(cpu_seconds: float) -> float:
    return 1.5 * cpu_seconds + 1


def _set_timers(cpu_seconds: float) -> None:
    """Their signals kill by default, which also stops a call that is stuck in C."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, _wall_seconds(cpu_seconds))


class LoadedModule:
    def __init__(self, request: dict[str, Any], files: ProjectFiles) -> None:
        self._files = files
        if request["moves_clock"]:
            move_clock()
        self._probes: list[Probe] = []
        self._project = Project(request)
        self._shapes = Shapes(module_names := vars(self._project.module))
        classes = {k: v for k, v in self._shapes.classes.items() if not hasattr(builtins, k)}
        self._names = {**classes, **_package_names(request["module"])}
        self._observer = Observer(self._project, self._names)
        self._catalog = Catalog(self._shapes, module_names, self._names)

    def turn_to(self, function: dict[str, Any]) -> dict[str, Any]:
        """Returns the shapes of its types. Raises `Unavailable` if it was not defined."""
        self._project.request.update(function)
        _ = self._project.function
        if function["is_async"]:
            import asyncio  # noqa: F401
        self._supply_names(re.findall(r"\w+", str(function["contracts"])))
        return self._shapes_of(function["annotations"])

    def _shapes_of(self, annotations: list[str]) -> dict[str, Any]:
        names, shapes = dict(vars(self._project.module)), self._shapes
        owner = ".".join(self._project.request["classes"])
        with contextlib.suppress(Exception):
            inner = vars(eval(owner, names)).items()
            names = {**{key: value for key, value in inner if isinstance(value, type)}, **names}
        return {
            "annotations": {text: shapes.of_annotation(text, names) for text in annotations},
            "owner": shapes.of_annotation(owner, names) if owner else None,
            "owner_name": owner,
            "failures": self._project.failures,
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

    def _supply_names(self, wanted: Iterable[str]) -> None:
        """A probe need not import well-known names, nor modules that are loaded."""
        fallbacks = self._project.request["fallbacks"]
        for name in wanted:
            is_known = name in self._names or hasattr(self._project.module, name)
            if not is_known and (name in fallbacks or name in sys.modules):
                with contextlib.suppress(Exception):
                    exec(fallbacks.get(name, f"import {name}"), self._names)

    def attempt(
        self, request: dict[str, Any], send: Report, allow: Callable[[float], None]
    ) -> None:
        """Spoils this process. `allow` sets the seconds until it is stopped."""

        def report(message: dict[str, Any]) -> None:
            send({**message, **self._files.report()})

        send({"confined": True})
        allow(_DEFINING_SECONDS)
        self._observer.listen()
        coverage = Coverage(request["lead"], request["traced"])
        try:
            # The symbolic search must see the code as it is.
            watching = None if request["search"] else coverage
            extra_names = install(self._project, request["candidate"], watching)
        except UndefinedName as error:
            return report({"fault": f"uses the undefined name {str(error)!r}"})
        except Missing as error:
            if sys.platform == "emscripten":
                fault = f"in the portable sandbox, which has less than your interpreter, it {error}"
                return report({"fault": fault, "blocked": True})
            return report({"fault": str(error), "lacks_package": error.is_package})
        except BaseException as error:
            blame = self._project.explain(error)
            fault = blame or f"cannot be defined ({describe(error)})"
            return report({"fault": fault, "blocked": bool(blame)})
        send({})
        if request["search"]:
            from .proving import search

            for found in search(self._project, self._names, request["search"], allow):
                report(found)
        for turn, (index, seconds) in enumerate(request["probes"], 1):
            allow(seconds)
            coverage.begin()
            # On a second run, each repeat of a probe is another throw of the dice.
            seed = request["seed"] * turn
            outcome = self._observer.observe(self._probes[index], extra_names, seed)
            report({**outcome, **coverage.report()})
        return None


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


def _patience(request: dict[str, Any], reports: int) -> float:
    seconds: float = max((seconds for _, seconds in request["probes"]), default=0)
    if reports < 2 or request["search"]:
        seconds = _DEFINING_SECONDS + (2 * request["search"]["seconds"] if request["search"] else 0)
    return _wall_seconds(seconds) + 1


def load(
    request: dict[str, Any], reply: Report, choose: Callable[[], dict[str, Any]] | None = None
) -> LoadedModule | None:
    """Unless the request names the function, `choose` does."""
    warnings.simplefilter("ignore")
    files = ProjectFiles(request)
    try:
        worker = LoadedModule(request, files)
        shapes = worker.turn_to(choose() if choose and "line" not in request else request)
    except BaseException as error:
        why = str(error) if isinstance(error, Unavailable) else describe(error)
        reply({"failure": why, **files.report()})
        return None
    reply({**shapes, **files.report()})
    return worker


def _next_function(host: Host) -> dict[str, Any]:
    """Returns in a fork for each function that the host names, so that none leaves a trace."""
    gc.freeze()
    while function := host.receive():
        if (child := os.fork()) == 0:
            return dict(function)
        if os.waitpid(child, 0)[1]:
            break
    os._exit(0)


def main() -> None:
    host = Host()
    worker = load(loading := host.receive(), host.reply, partial(_next_function, host))
    gc.freeze()  # Keeps the collector from copying the shared pages in every fork.
    while worker and (request := host.receive()):
        if "look_up" in request:
            host.reply(worker.look_up(*request["look_up"]))
        else:
            worker.prepare(request)
            attempt = partial(worker.attempt, request, allow=_set_timers)
            host.reply_from_fork(attempt, loading["filter"], partial(_patience, request))
    os._exit(0)
