"""Tell of each test what it ran, what it was refused, and how it called the function on trial."""

from __future__ import annotations

import ast
import contextlib
import inspect
import traceback
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from .forks import Report
from .recording import Lines, Recorder, frames_above, merge
from .refusals import Refusals
from .suite import Suite
from .values import quiet_repr

_MOST_CALLS = 12
# Recursion would make each of many calls slow.
_MOST_ENTRIES = 200


class ObservedSuite(Suite):
    def __init__(
        self, request: dict[str, Any], explain: Callable[[BaseException], str], report: Report
    ) -> None:
        super().__init__(request, explain, report)
        self._own = request.get("own") or {"file": "", "name": "", "lines": (0, 0)}
        self._own_file = f"{request['root']}/{self._own['file']}"
        self._refusals = Refusals(self._is_own, [request["real_root"]], request["variables"])
        self._recorder = Recorder(request["root"], self._entered)
        # What each fixture ran that outlives a test, and so serves others than its first.
        self._fixtures: dict[str, Lines] = {}
        self._told_early: set[int] = set()
        self._calls: list[dict[str, str]] = []
        self._plain: list[list[str]] = []
        self._entries = 0
        # What the project was refused as it loaded, such as a variable that a constant needs.
        self._early_hindrance: str | None = None

    def run(self) -> None:
        self._recorder.start()
        super().run()

    def _is_own(self, code: CodeType) -> bool:
        first, last = self._own["lines"]
        return bool(code.co_filename == self._own_file and first <= code.co_firstlineno <= last)

    def _is_function(self, code: CodeType) -> bool:
        return bool(code.co_name == self._own["name"] and self._is_own(code))

    def _entered(self, frame: FrameType) -> bool:
        """Only outermost calls count, since the others depend on how the body is written."""
        code = frame.f_code
        if not self._is_function(code) or self._entries >= _MOST_ENTRIES:
            return False
        self._entries += 1
        if len(self._calls) < _MOST_CALLS and all(
            f.f_code is not code for f in frames_above(frame)
        ):
            names, values = inspect.getargs(code), frame.f_locals
            listed = filter(None, [*names.args, names.varargs, names.varkw])
            self._called(frame, {name: values[name] for name in listed})
        return len(self._calls) < _MOST_CALLS

    def _called(self, frame: FrameType, arguments: dict[str, object]) -> None:
        spelled = {name: quiet_repr(value) for name, value in arguments.items()}
        self._calls.append(spelled)
        self._plain.append([n for n, value in arguments.items() if _is_literal(value, spelled[n])])

    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if fixturedef.scope != "function":
                lines = self._fixtures.setdefault(fixturedef.argname, {})
                stack.enter_context(self._recorder.apart(lines))
            yield

    def _begin(self) -> None:
        if self._early_hindrance is None:
            # What a plug-in tries as it starts, such as asking git, excuses no failure.
            self._early_hindrance = self._refusals.project_hindrance
            self._recorder.early.update(self._recorder.take())
        self._recorder.take()
        self._refusals.clear()
        self._calls, self._plain, self._entries = [], [], 0

    def _failure(self, error: BaseException, item: Any = None) -> dict[str, Any]:
        hindrance = self._refusals.hindrance or self._early_hindrance or ""
        codes = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
        numbers = [number for number in map(self._recorder.number_of, codes) if number is not None]
        return {**super()._failure(error, item), "hindrance": hindrance, "raised_in": numbers[-40:]}

    def _finish(self, test: str, outcome: dict[str, Any], item: Any = None) -> None:
        ran, recorder = self._recorder.take(), self._recorder
        if item is None:
            recorder.early.update(ran)
            ran = {}
        for name in getattr(item, "fixturenames", ()):
            merge(ran, self._fixtures.get(name, {}))
        early, self._told_early = recorder.early - self._told_early, set(recorder.early)
        seen = {
            "hindrance": self._refusals.hindrance or self._early_hindrance or "",
            "effects": self._refusals.effects,
            "calls": self._calls,
            "plain": self._plain,
            "codes": recorder.new_codes(),
            "early": sorted(early),
            "ran": {number: f"{mask:x}" for number, mask in ran.items()},
        }
        super()._finish(test, {**seen, **outcome}, item)


def _is_literal(value: object, spelled: str) -> bool:
    with contextlib.suppress(Exception):
        return type(literal := ast.literal_eval(spelled)) is type(value) and literal == value
    return False
