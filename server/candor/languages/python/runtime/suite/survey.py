"""What a project's suite says of its functions as written, for those who choose among them."""

from contextlib import closing

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.languages.python.runtime.interpreter import find_interpreter
from candor.languages.python.runtime.suite.functions import key_of
from candor.languages.python.runtime.suite.pytest_process import PytestProcess
from candor.languages.python.runtime.suite.snapshot import take_snapshot
from candor.languages.python.runtime.suite.store import MapStore
from candor.languages.python.runtime.suite.suite_map import SuiteMap
from candor.languages.python.runtime.suite.wording import shortcomings
from candor.languages.python.spec.project_tests import ProjectSuite
from candor.sandbox.selftest import choose_confinement


class Survey:
    """Of one file. It runs the suite, unless the map on disk is up to date."""

    def __init__(self, source: Source, settings: Settings, monitor: ProgressMonitor) -> None:
        suite, self._map, self._file = ProjectSuite(source), SuiteMap(), ""
        self.root = suite.root
        if not (source.path and suite.all_files):
            return
        if (confinement := choose_confinement(settings, monitor)) != "none":
            interpreter = find_interpreter(settings.interpreter)
            snapshot = take_snapshot(suite, source, interpreter.editables)
            self._file = snapshot.name_of(source.path)
            with closing(PytestProcess(confinement, interpreter, monitor)) as pytest:
                self._map = MapStore(snapshot, interpreter).current(pytest, monitor)

    @property
    def note(self) -> str:
        said = shortcomings(self._map)
        return said and f"The test suite of {self.root} {said}."

    def is_reached(self, target: Target) -> bool:
        return bool(self._map.applying_to(key_of(self._file, target)))

    def is_blamed(self, target: Target) -> bool:
        key = key_of(self._file, target)
        return any(key in blame.functions for blame in self._map.blame.values())
