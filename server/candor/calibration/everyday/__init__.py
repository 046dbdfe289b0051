"""The project's own tasks: model-written everyday functions, graded against a reference."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from candor.calibration.grading import Grader
from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.table import Outcome, Runner, Unloadable
from candor.core.target import Candidate, Probe, Rejected, Source
from candor.languages.base import Function
from candor.languages.choose import open_function

# A source's language is told by its path, and Python's needs none.
_PATHS = {"python": None, "typescript": Path("/nowhere/task.ts")}


@dataclass(frozen=True)
class EverydayTask:
    # Its file and its place there, such as "text/7".
    id: str
    # Whether it is for tuning and fitting, as opposed to reporting and certifying.
    is_development: bool
    name: str
    # A module that ends in the function to write.
    stub: str
    # The right function, as a reply would give it.
    reference: str
    # The hidden tests.
    calls: tuple[Probe, ...]
    # Expressions over the parameters. The first is true for calls that the author might make; the
    # second, if there is one, for those whose result the docstring leaves open.
    valid: str
    open_choice: str = ""
    language: Literal["python", "typescript"] = "python"

    @property
    def identity(self) -> object:
        return self

    def open(self, text: str = "") -> Function:
        return open_function(Source(text or self.stub, _PATHS[self.language]), (self.name, 0))

    def reference_body(self) -> Candidate:
        body = self.open().prompting.read_candidate(Sample("code", 0, self.reference))
        if isinstance(body, Rejected):
            raise ValueError(f"The reference of {self.id} {body.reason}.")
        return body

    def are_valid(self, runner: Runner, probes: Sequence[Probe]) -> list[bool]:
        """`runner` is a sandbox of this task's function."""
        return self._hold(self.valid, runner, probes)

    def are_open(self, runner: Runner, probes: Sequence[Probe]) -> list[bool]:
        """Whether each is valid, and its result depends on the choice that is left open."""
        if not self.open_choice:
            return [False] * len(probes)
        meets = self._hold(self.open_choice, runner, probes)
        return list(map(all, zip(self.are_valid(runner, probes), meets, strict=True)))

    def _hold(self, expression: str, runner: Runner, probes: Sequence[Probe]) -> list[bool]:
        if self.language == "python":
            body = Candidate(f"return 1 if ({expression}) else 0", ("import math", "import re"))
        else:
            body = Candidate(f"return ({expression}) ? 1 : 0;")
        outcomes = runner.run(body, probes, strikes=len(probes) + 1)
        if isinstance(outcomes, Unloadable):
            raise ValueError(f"A predicate of {self.id} {outcomes.reason}.")
        return [outcome.reached and outcome.value == 1 for outcome in outcomes]

    def grader(self, runner: Runner) -> Grader | None:
        """None if the reference does not get through the hidden calls."""

        def outcomes_of(body: Candidate) -> list[Outcome]:
            outcomes = runner.run(body, self.calls, strikes=1)
            return [] if isinstance(outcomes, Unloadable) else outcomes

        def is_right(body: Candidate) -> bool:
            got = outcomes_of(body)
            return len(got) == len(wanted) and all(map(_matches, got, wanted, strict=True))

        wanted = outcomes_of(self.reference_body())
        has_run = wanted and all(o.reached and o.kind in ("returned", "raised") for o in wanted)
        return cache(is_right) if has_run else None

    @contextmanager
    def grading(self, settings: Settings, monitor: ProgressMonitor) -> Iterator[Grader | None]:
        try:
            sandbox = self.open().open_sandbox(settings, monitor)
        except CannotRunError:
            yield None
        else:
            with closing(sandbox):
                yield self.grader(sandbox)


def _matches(got: Outcome, wanted: Outcome) -> bool:
    return got.agrees(wanted) and set(wanted.exception[:1]) <= set(got.exception)


def everyday_tasks() -> list[EverydayTask]:
    return [
        EverydayTask(
            id=f"{path.stem}/{place}",
            is_development=place % 5 in (1, 2),
            calls=tuple(map(Probe, row.pop("calls"))),
            open_choice=row.pop("open", ""),
            **row,
        )
        for path in sorted(Path(__file__).parent.glob("*.toml"))
        for place, row in enumerate(tomllib.loads(path.read_text("utf-8"))["task"], 1)
    ]
