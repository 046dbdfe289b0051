"""Note which of the project's functions run, without changing their code."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType
from typing import Any

# Debuggers, coverage and profilers have the lower numbers.
_TOOL = 4

# For each function's number, a bit for each line that ran, counted from its first.
Lines = dict[int, int]


def frames_above(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back:
        frame = frame.f_back
        yield frame


class Recorder:
    """Before Python 3.12 it knows which functions ran, and not which of their lines."""

    def __init__(self, root: str, on_call: Callable[[FrameType], bool]) -> None:
        """`on_call` says whether it wants to hear of that function's next call too."""
        self._root, self._on_call = f"{root}/", on_call
        # By identity, since equal code in two files is equal. Holding it keeps that unique.
        self._numbers: dict[int, tuple[int, CodeType]] = {}
        self._new_codes: list[tuple[str, int, str]] = []
        self._ran: Lines = {}
        # What ran while a module was imported, which every later test may feel.
        self.early: set[int] = set()
        self._monitoring: Any = getattr(sys, "monitoring", None)

    def start(self) -> None:
        if self._monitoring:
            events = self._monitoring.events
            self._monitoring.use_tool_id(_TOOL, "candor")
            self._monitoring.register_callback(_TOOL, events.PY_START, self._started)
            self._monitoring.register_callback(_TOOL, events.LINE, self._reached)
            self._monitoring.set_events(_TOOL, events.PY_START)
        else:
            threading.setprofile(self._profiled)
            sys.setprofile(self._profiled)

    def take(self) -> Lines:
        """What has run since the last time."""
        ran, self._ran = self._ran, {}
        if self._monitoring:
            self._monitoring.restart_events()
        return ran

    @contextmanager
    def apart(self, lines: Lines) -> Iterator[None]:
        """What runs meanwhile goes into `lines` alone."""
        before = self.take()
        try:
            yield
        finally:
            merge(lines, self.take())
            self._ran = before

    def number_of(self, code: CodeType) -> int | None:
        """None outside the project."""
        if not code.co_filename.startswith(self._root):
            return None
        if id(code) not in self._numbers:
            self._numbers[id(code)] = len(self._numbers), code
            file = code.co_filename[len(self._root) :]
            self._new_codes.append((file, code.co_firstlineno, code.co_name))
            if self._monitoring:
                self._monitoring.set_local_events(_TOOL, code, self._monitoring.events.LINE)
        return self._numbers[id(code)][0]

    def new_codes(self) -> list[tuple[str, int, str]]:
        """The file, first line and name of each that got a number since the last time."""
        codes, self._new_codes = self._new_codes, []
        return codes

    def _note(self, frame: FrameType) -> bool:
        number = self.number_of(frame.f_code)
        if number is None:
            return False
        if number not in self._ran:
            self._ran[number] = 1
            callers = (above.f_code for above in frames_above(frame))
            if any(c.co_name == "<module>" and id(c) in self._numbers for c in callers):
                self.early.add(number)
        return self._on_call(frame)

    def _started(self, *_: object) -> object:
        return None if self._note(sys._getframe(1)) else self._monitoring.DISABLE

    def _reached(self, code: CodeType, line: int) -> object:
        number = self._numbers[id(code)][0]
        # A module's or a class's lines are many, and say nothing of any function.
        if code.co_flags & CO_OPTIMIZED and line >= code.co_firstlineno:
            self._ran[number] = self._ran.get(number, 0) | 1 << (line - code.co_firstlineno)
        return self._monitoring.DISABLE

    def _profiled(self, frame: FrameType, event: str, _: object) -> None:
        # A generator that resumes is called too.
        if event == "call" and frame.f_lasti < 1:
            self._note(frame)


def merge(lines: Lines, more: Lines) -> None:
    for number, mask in more.items():
        lines[number] = lines.get(number, 0) | mask
