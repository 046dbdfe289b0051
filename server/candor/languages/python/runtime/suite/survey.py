"""What a project's suite says of its functions as written, for those who choose among them."""

from contextlib import closing

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.languages.python.runtime.interpreter import interpreter_for
from candor.languages.python.runtime.suite.functions import key_of
from candor.languages.python.runtime.suite.pytest_process import PytestProcess
from candor.languages.python.runtime.suite.snapshot import take_snapshot
from candor.languages.python.runtime.suite.store import MapStore
from candor.languages.python.runtime.suite.suite_map import SuiteMap
from candor.languages.python.runtime.suite.wording import shortcomings
from candor.languages.python.spec.project_tests import ProjectSuite
from candor.sandbox.selftest import native_confinement


class Survey:
    """Of one file. It runs the suite, unless the map on disk is up to date."""

    def __init__(self, source: Source, settings: Settings, monitor: ProgressMonitor) -> None:
        suite, self.map, self._file = ProjectSuite(source), SuiteMap(), ""
        self.root = suite.root
        if source.path and suite.all_files and settings.sandbox != "portable":
            confinement = native_confinement(monitor)
            interpreter = interpreter_for(settings, source.path)
            snapshot = take_snapshot(suite, source, interpreter.editables)
            self._file = snapshot.name_of(source.path)
            with closing(PytestProcess(confinement, interpreter, monitor)) as pytest:
                self.map = MapStore(snapshot, interpreter).current(pytest, monitor)

    @property
    def note(self) -> str:
        said = shortcomings(self.map)
        return said and f"The test suite of {self.root} {said}."

    def key_of(self, target: Target) -> str:
        return key_of(self._file, target)

    def is_reached(self, target: Target) -> bool:
        return bool(self.map.applying_to(self.key_of(target)))

    def is_blamed(self, target: Target) -> bool:
        key = self.key_of(target)
        return any(key in blame.functions for blame in self.map.blame.values())
