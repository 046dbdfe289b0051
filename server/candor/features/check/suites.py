"""Ask each project's test suite which functions it blames, and say once what is wrong with it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from candor.core.errors import CannotRunError, InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.languages.base import Function
from candor.languages.javascript.suite.overview import Overview
from candor.languages.python.runtime.suite.survey import Survey


class Suites:
    def __init__(self, settings: Settings, say: Callable[[str], None]) -> None:
        self._settings, self._say = settings, say
        self._surveys: dict[Path | None, Survey | Overview | None] = {}
        self._said = {""}

    def blame(self, function: Function) -> bool:
        """Whether a failing test is put down to it."""
        if (path := function.source.path) not in self._surveys:
            self._surveys[path] = None
            # Whatever stops it also stops the function's own check, which then says why.
            with suppress(CannotRunError, InputError):
                kind = Survey if function.language == "Python" else Overview
                survey = kind(function.source, self._settings, ProgressMonitor())
                self._surveys[path] = survey
                if survey.note not in self._said:
                    self._said.add(survey.note)
                    self._say(survey.note)
        found = self._surveys[path]
        # A JavaScript function does not know its own tests, as one in Python does.
        if isinstance(found, Overview) and found.is_tested(function.target):
            return True
        return found is not None and found.is_blamed(function.target)
