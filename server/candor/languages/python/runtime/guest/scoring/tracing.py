"""Which of a function's lines run, where its time goes, and whom it calls."""

from __future__ import annotations

import dis
import time
from collections import Counter
from types import CodeType, FrameType
from typing import Any

from ..install import nested_codes

# Below this, the shares would be those of the tracing itself.
_SECONDS_WORTH_TELLING = 0.05


class Tracer:
    def __init__(self, code: CodeType, lines: dict[int, str], files: set[str]) -> None:
        """`lines` are those of its body; `files` are the project's."""
        self._codes, self._lines, self._files = set(nested_codes(code)), lines, files
        self._seconds: Counter[int] = Counter()
        self._calls: set[tuple[str, str]] = set()
        self._line, self._since = 0, 0.0

    def __call__(self, frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code not in self._codes:
            caller = frame.f_back and frame.f_back.f_code
            if caller and self._files >= {caller.co_filename, frame.f_code.co_filename}:
                self._calls.add((caller.co_name, frame.f_code.co_name))
            return None
        now = time.process_time()
        self._seconds[self._line] += now - self._since  # type: ignore[assignment]
        is_leaving = event == "return" and not (frame.f_back and frame.f_back.f_code in self._codes)
        self._line, self._since = 0 if is_leaving else frame.f_lineno, now
        return self

    def report(self) -> dict[str, Any]:
        runnable = {line for code in self._codes for _, line in dis.findlinestarts(code)}
        spent = {line: self._seconds[line] for line in self._seconds if line in self._lines}
        total, slowest = sum(spent.values()), sorted(spent, key=spent.__getitem__, reverse=True)
        is_informative = total > _SECONDS_WORTH_TELLING and len(spent) > 1
        return {
            "unreached": [t for line, t in self._lines.items() if line in runnable - spent.keys()],
            "hot": [
                (self._lines[line], spent[line] / total) for line in slowest[:3] if is_informative
            ],
            "calls": sorted(self._calls),
        }
