"""Write a function's examples and contracts out as a test file that passes."""

from itertools import count
from pathlib import Path

from candor.core.errors import CannotRunError, InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Unloadable
from candor.experiment.experiment import Experiment
from candor.languages.base import Function
from candor.languages.choose import only_python
from candor.languages.edits import Test
from candor.project.layout import read_source


def export_tests(
    function: Function, settings: Settings, monitor: ProgressMonitor, trusted: bool
) -> tuple[Path, int]:
    """The new file, and how many tests were left out since they do not pass in that form."""
    own, name, exporter = function.bodies.as_written(), function.target.name, function.exporter
    if exporter is None:
        raise only_python(function)
    if function.source.path is None or function.source.preamble or own is None:
        raise InputError(f"Tests cannot import {name}. Save it in a file, without syntax errors.")
    if unsaved := unsaved_files(function):
        raise InputError(f"Tests import what is on disk. Save {unsaved[0].name} first.")

    with Experiment(function, settings, monitor, trusted, own) as experiment:
        experiment.run()
        if experiment.obstacle:
            raise CannotRunError(f"{name} cannot be run: {experiment.obstacle}.")
        guards = experiment.guards()
        if fault := guards.fault_of(own):
            raise InputError(f"The tests of {name} would fail, so none were written. {fault}")
        unusable = [example for example, _ in guards.results[own].unusable]
        examples = [example for example in function.spec.stated_examples if example not in unusable]
        tests = exporter.tests(examples, experiment.table.rows[own])

        def passes(test: Test) -> bool:
            outcomes = experiment.table.runner.run(own, [exporter.probe(test)], strikes=1)
            return not isinstance(outcomes, Unloadable) and outcomes[0].kind == "returned"

        passing = list(filter(passes, tests))
    if not passing:
        raise InputError(
            f"No example or postcondition of {name} makes a test. Is pytest installed?"
        )
    return _create(*exporter.test_file(passing)), len(tests) - len(passing)


def unsaved_files(function: Function) -> list[Path]:
    """Those that it loads, where pytest would find something other than the editor shows."""
    source = function.source
    texts = dict(function.prompting.loaded_texts())
    texts |= {source.path: source.text} if source.path else {}
    return [
        path
        for path, text in texts.items()
        if path in source.unsaved and (read_source(path) or "").removeprefix("\ufeff") != text
    ]


def _create(wanted: Path, text: str) -> Path:
    paths = (wanted.with_stem(f"{wanted.stem}_{number}") for number in count(2))
    path = next(p for p in paths if not p.exists()) if wanted.exists() else wanted
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path
