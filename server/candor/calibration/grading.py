"""Say whether a candidate is right, by what the pipeline never saw."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache
from typing import Protocol

from candor.core.errors import SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.languages.base import Function
from candor.languages.python.runtime.guests import start_native
from candor.languages.python.runtime.interpreter import find_interpreter
from candor.sandbox.selftest import native_confinement

Grader = Callable[[Candidate], bool]

_REFERENCE_SECONDS = 30.0
# As in EvalPlus, a candidate may take four times as long as the reference.
_SLOWER, _LEAST_SECONDS = 4, 1.0


class Case(Protocol):
    """A function to write, whose answer can be graded."""

    @property
    def id(self) -> str: ...

    @property
    def identity(self) -> object:
        """Its `repr` changes when an earlier record of the case no longer counts."""

    def open(self) -> Function: ...

    def grading(
        self, settings: Settings, monitor: ProgressMonitor
    ) -> AbstractContextManager[Grader | None]:
        """None if nothing could be graded, as when the reference fails its own test."""


@contextmanager
def hidden_test(
    test: str, reference: str, settings: Settings, monitor: ProgressMonitor
) -> Iterator[Callable[[str], bool] | None]:
    """Gives a function that says whether a whole module passes."""
    python = find_interpreter(settings.interpreter or sys.executable)
    with closing(start_native("grader", native_confinement(monitor), python, monitor)) as process:

        def seconds_of(module: str, limit: float) -> float | None:
            process.send(json.dumps([module, limit]).encode())
            spent = json.loads(process.receive(_REFERENCE_SECONDS + 6 * limit))
            return None if spent is None else float(spent)

        try:
            process.send(json.dumps(test).encode())
            usual = seconds_of(reference, _REFERENCE_SECONDS) if reference else 1.0
        except SandboxError:
            usual = None
        limit = _LEAST_SECONDS + _SLOWER * (usual or 0)
        yield None if usual is None else cache(lambda m: seconds_of(m, limit) is not None)
