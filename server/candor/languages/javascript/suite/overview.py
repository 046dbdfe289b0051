"""What a project's suite says of one file's functions, for those who choose among them."""

from collections import Counter

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.core.text import count
from candor.languages.javascript.suite.blame import blamed_in
from candor.languages.javascript.suite.marks import function_name
from candor.languages.javascript.suite.running import suite_of
from candor.languages.javascript.suite.survey import Survey, Surveyor
from candor.languages.javascript.workspace.layout import Workspace
from candor.sandbox.selftest import choose_confinement


class Overview:
    """It runs the suite, unless the survey on disk is up to date."""

    def __init__(self, source: Source, settings: Settings, monitor: ProgressMonitor) -> None:
        self.survey, self._blamed, self._file, self.note = Survey(), set[str](), "", ""
        self._suite = suite = suite_of(Workspace(source))
        if source.path and suite:
            confinement = choose_confinement(settings, monitor, for_python=False)
            self.survey = Surveyor(suite).survey(confinement, monitor)
            self._blamed = self._blamed.union(*blamed_in(suite, self.survey.files).values())
            self._file = suite.name_of(source.path)
            if said := _shortcomings(self.survey, self._blamed):
                self.note = f"The test suite of {suite.command.folder} {said}."

    def is_blamed(self, target: Target) -> bool:
        return function_name(self._file, target) in self._blamed

    def is_tested(self, target: Target) -> bool:
        """Whether a test file both runs it and names it."""
        name, suite = function_name(self._file, target), self._suite
        files = (file for file, result in self.survey.files.items() if name in result.reach)
        return bool(suite and any(suite.mentions(file, target) for file in files))


def _shortcomings(survey: Survey, blamed: set[str]) -> str:
    """Why some of the suite judges no function, if that is so."""
    causes = Counter(
        one.hindrance or f"{file}: {one.failure}"
        for file, result in survey.files.items()
        for one in result.parts
        if one.failure
        and (one.hindrance or not result.is_finished or blamed.isdisjoint(result.reach))
    )
    said = [f"could not be run in full: {survey.trouble}"] * bool(survey.trouble)
    for cause, number in causes.most_common(1):
        which = "" if number == causes.total() else f"for {number}, "
        tests = count(causes.total(), "failing test")
        said.append(f"has {tests} that no function is held to: {which}{cause}")
    return ". It ".join(said)
