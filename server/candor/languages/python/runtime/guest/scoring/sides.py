"""The two processes of one evaluation: the judge has the objective, the player the candidate."""

from __future__ import annotations

import builtins
import contextlib
import importlib
import inspect
import io
import json
import math
import os
import random
import reprlib
import signal
import sys
import traceback
import warnings
from types import ModuleType
from typing import Any

from ..forks import confine_further, host_streams
from ..imports import Missing
from ..install import UndefinedName, install
from ..project import Project, Unavailable, describe
from ..refusals import Refusals
from ..suite import Suite
from ..values import finish
from .channel import Broken, Channel
from .copies import Copies, class_name
from .tracing import Tracer

_MOST_NOTES = 8


def _load(channel: Channel, request: dict[str, Any]) -> Project:
    vars(builtins).update(__candor_armed__=[], __candor_enter__=None, __candor_locals__=locals)
    project = Project(request)
    _ = project.function  # Raises if it was not defined.
    holders: list[Any] = [sys.modules[name] for name in request["shared"] if name in sys.modules]
    for holder in holders:
        for name, kind in list(vars(holder).items()):
            is_own = isinstance(kind, type) and kind.__module__ in request["shared"]
            if is_own and name not in request["hidden"] and class_name(kind) not in channel.classes:
                channel.classes[class_name(kind)] = kind
                holders.append(kind)
    random.seed(request["seed"])
    return project


class Player:
    def __init__(self, channel: Channel, request: dict[str, Any]) -> None:
        self._channel, self._project = channel, _load(channel, request)
        confine_further(bytes.fromhex(request["filter"]))
        signal.signal(signal.SIGPROF, self._too_slow)
        signal.setitimer(signal.ITIMER_PROF, request["seconds"], 0.01)
        self._refusals = Refusals(self._project.own_codes.__contains__, [], ())
        install(self._project, request["candidate"])
        self._function, self._failures = self._project.function, list[str]()
        self._signature = inspect.signature(self._function)
        numbered = enumerate(request["candidate"]["unit"].split("\n"), request["outer_line"])
        self._lines = {at: text.strip() for at, text in numbered if at > request["line"]}
        files = {entry["path"] for entry in request["modules"].values()}
        self._tracer = Tracer(self._function.__code__, self._lines, files)
        self._is_traced = request["traced"]
        channel.services["play"] = self._play

    def _too_slow(self, *_: object) -> None:
        frames = traceback.walk_stack(sys._getframe())
        if any(frame.f_code.co_filename == self._project.module.__file__ for frame, _ in frames):
            raise TimeoutError("it takes too long")

    def _play(self, arguments: dict[str, Any], state: dict[str, Any]) -> object:
        for name, packed in state.items():
            vars(self._project.module)[name] = Copies(self._channel).unpack(json.loads(packed))
        bound = inspect.BoundArguments(self._signature, arguments)
        sys.settrace(self._tracer if self._is_traced else None)
        try:
            return finish(self._function(*bound.args, **bound.kwargs))
        except Exception as error:
            sys.settrace(None)
            frames = traceback.walk_tb(error.__traceback__)
            own = [line for frame, line in frames if frame.f_code is self._function.__code__]
            where = f" at `{self._lines.get(own[-1], '')}`" if own else ""
            shown = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in arguments.items())
            self._failures.append(f"{describe(error)}{where}, with {shown or 'no arguments'}")
            raise
        finally:
            sys.settrace(None)

    def run(self) -> dict[str, Any]:
        while "ask" in (message := self._channel.receive()):
            self._channel.serve(message)
        trace = self._tracer.report() if self._is_traced else {}
        return {"raised": self._failures[-1:], "effects": self._refusals.effects, **trace}


class Judge:
    def __init__(self, channel: Channel, request: dict[str, Any]) -> None:
        self._channel, self._request = channel, request
        self._project = project = _load(channel, request)
        self._reports: list[dict[str, Any]] = []
        self._suite = Suite(request, project.explain, self._reports.append)
        self._callers: set[str] = set()
        self._state: dict[str, str] = {}
        self._breakage = ""
        vars(builtins).update(__candor_forward__=self._forward)
        install(project, request["candidate"])

    def _forward(self, arguments: dict[str, Any]) -> object:
        arguments.pop("__class__", None)
        frames = (frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe(2)))
        self._callers.add(next(name for name in frames if not name.startswith("<")))
        names, changed = vars(self._project.module), {}
        for name in self._request["state"]:
            if name in names and not (callable(names[name]) or isinstance(names[name], ModuleType)):
                packed = json.dumps(Copies(self._channel).pack(names[name]))
                if packed != self._state.get(name):
                    changed[name] = self._state[name] = packed
        try:
            return self._channel.ask("play", arguments, changed)
        except Broken as error:
            self._breakage = str(error)
            raise

    def run(self) -> dict[str, Any]:
        sys.stdout, sys.stderr = (printed := io.StringIO()), io.StringIO()
        try:
            report = self._scored() if self._request["objective"] else self._tested()
        except (Exception, Broken) as error:
            if blame := self._project.explain(error) or (not self._callers and describe(error)):
                raise Unavailable(blame) from None
            report = {"failures": [describe(error)]}
        if self._breakage:
            report = {"failures": [self._breakage]}
        if self._request["objective"]:
            said = printed.getvalue().splitlines()[-_MOST_NOTES:]
            report["violations"] = [*report.get("violations", ()), *said]
        return report | {"callers": sorted(self._callers)}

    def _scored(self) -> dict[str, Any]:
        module, name = self._request["objective"]
        objective = getattr(importlib.import_module(module), name, None)
        if objective is None:
            raise Unavailable(self._project.failed_names.get(name, f"{name} is not defined"))
        own: Any = self._project.module
        for part in self._request["target"].split("."):
            own = getattr(own, part)
        parameters = inspect.signature(objective).parameters.values()
        takes_function = any(parameter.default is parameter.empty for parameter in parameters)
        score, notes = finish(objective(own) if takes_function else objective()), []
        if isinstance(score, dict) and "score" in score:
            score, notes = score["score"], score.get("violations", [])
        elif isinstance(score, tuple) and len(score) == 2:
            score, notes = score
        if not hasattr(score, "__float__") or math.isnan(score) or math.isinf(score):
            return {"failures": [f"the objective gave {reprlib.repr(score)}, not a finite number"]}
        listed = [notes] if isinstance(notes, str) else list(notes)[:_MOST_NOTES]
        return {"score": float(score), "violations": [str(note) for note in listed if note]}

    def _tested(self) -> dict[str, Any]:
        sys.path.insert(0, os.getcwd())
        self._project.mirror(os.getcwd())
        self._suite.run()
        reports = (report for report in self._reports if "test" in report)
        failed = {r["test"]: r["message"] for r in reports if "message" in r}
        if trouble := self._reports[-1]["trouble"]:
            failed.setdefault("pytest", trouble)
        if failed and not self._callers:
            raise Unavailable(next(iter(failed.values())))
        failures = [f"{test.rpartition('::')[2]}: {message}" for test, message in failed.items()]
        return {"score": self._suite.passed, "is_perfect": not failed, "failures": failures}


def main() -> None:
    channel = Channel(*host_streams())
    warnings.simplefilter("ignore")
    request = channel.receive()
    try:
        side = (Judge if request["side"] == "judge" else Player)(channel, request)
        channel.send({"ready": True})
        report = side.run()
    except UndefinedName as error:
        report = {"fault": f"it uses the undefined name {str(error)!r}"}
    except Missing as error:
        report = {"fault": f"it {error}"}
    except BaseException as error:
        report = {"fault": str(error) if isinstance(error, Unavailable) else describe(error)}
    with contextlib.suppress(Exception):
        channel.send({"done": report})
    os._exit(0)
