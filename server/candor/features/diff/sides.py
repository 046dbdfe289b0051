"""One version of a function, running in its own version of the project."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Probe
from candor.experiment.experiment import Experiment
from candor.features.diff.pairs import Version

_MOST_CALLS = 24


class Side:
    """It takes calls as they are spelled for the function that goes by `known_as`."""

    def __init__(
        self,
        title: str,
        version: Version,
        known_as: str,
        settings: Settings,
        monitor: ProgressMonitor,
        cleanup: ExitStack,
    ) -> None:
        self._title, self.function = title, version.open()
        body = self.function.bodies.as_written()
        if body is None:
            raise CannotRunError(f"the {title} version has a syntax error")
        self.body = body = replace(body, runs_as_is=True)
        self.experiment = cleanup.enter_context(
            Experiment(self.function, settings, monitor, own=body)
        )
        if self.experiment.obstacle:
            raise CannotRunError(self.experiment.obstacle)
        parts = zip(known_as.split("."), version.target.name.split("."), strict=False)
        self._names = {theirs: ours for theirs, ours in parts if theirs != ours}

    def own(self, probe: Probe) -> Probe:
        return _renamed(probe, self._names)

    def foreign(self, probe: Probe) -> Probe:
        return _renamed(probe, {ours: theirs for theirs, ours in self._names.items()})

    def run(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        *,
        strikes: int,
        again: bool = False,
        traced: bool = False,
    ) -> list[Outcome] | Unloadable:
        """As a `Runner` that has only one body."""
        runner, own = self.experiment.table.runner, list(map(self.own, probes))
        return runner.run(self.body, own, strikes=strikes, again=again, traced=traced)

    def calls_in_tests(self) -> list[Probe]:
        try:
            return self.experiment.calls_in_tests(self.body)
        except CannotRunError:
            return []

    def calls_in(self, tests: Sequence[str]) -> list[Probe]:
        """Those that the tests of these names make, to be made again there."""
        try:
            return self.experiment.calls_made_by(tests, self.body)[:_MOST_CALLS] if tests else []
        except CannotRunError:
            return []

    def outcomes(self, probes: Sequence[Probe], again: bool = False) -> list[Outcome]:
        """In a fresh process, up to the first that does not finish."""
        try:
            found = self.run(self.body, probes, strikes=1, again=again)
        except CannotRunError as error:
            raise CannotRunError(f"in the {self._title} version, {error}") from error
        if isinstance(found, Unloadable):
            raise CannotRunError(f"the {self._title} version cannot run: {found.reason}")
        return found


def _renamed(probe: Probe, names: dict[str, str]) -> Probe:
    """Strings and keywords stay as they are."""
    if not names:
        return probe
    pattern = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$]+(?![\w$]|=[^=])"""
    source = re.sub(pattern, lambda word: names.get(word[0], word[0]), probe.source)
    return probe._replace(source=source)
