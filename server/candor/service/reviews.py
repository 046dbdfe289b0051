"""Jobs for a function that has a body: check it, fix it, improve it, or export its tests.

Each gives its outcome, or None if it failed or was cancelled. Features load on first use.
"""

from pathlib import Path

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Probe
from candor.features.check.ignoring import is_marked_ignored
from candor.features.request import History, Request
from candor.languages.base import Function
from candor.models.base import Model
from candor.service.jobs import Job
from candor.service.service import Service
from candor.service.state import State

_EVALUATIONS = 30


async def check(service: Service, state: State, trusted: bool) -> object:
    if is_marked_ignored(function := _written(state)):
        raise InputError(
            f"{state.target.name} is marked `candor: ignore`. Remove that to check it."
        )

    def work(settings: Settings, model: Model, monitor: ProgressMonitor) -> object:
        from candor.features.check.review import review

        return review(Request(function, settings, trusted=trusted), model, monitor)

    return await _outcome(service.start_other(state, work))


def fix(service: Service, state: State, finding: Finding) -> Job:
    inputs = (Probe(finding.input),) if finding.input else ()
    return service.start(state, history=History(inputs=inputs))


async def improve(service: Service, state: State, trusted: bool, objective: str) -> object:
    function, path = state.function, state.function.source.path
    if path is None or not trusted:
        raise InputError("Improving runs your code. Save the file, in a workspace that you trust.")

    def work(settings: Settings, model: Model, monitor: ProgressMonitor) -> object:
        from candor.features.improve.improving import improve

        goal = _objective(objective, path)
        return improve(function, goal, _EVALUATIONS, settings, model, monitor)

    return await _outcome(service.start_other(state, work))


async def export(service: Service, state: State, trusted: bool) -> object:
    function = _written(state)

    def work(settings: Settings, _: Model, monitor: ProgressMonitor) -> object:
        from candor.features.export import export_tests

        return export_tests(function, settings, monitor, trusted)

    return await _outcome(service.start_other(state, work, needs_model=False))


def _objective(named: str, path: Path) -> Objective:
    """A bare name is a function of this file. Paths start from its folder, or one above."""
    from candor.features.improve.improving import read_objective

    if named.isidentifier() and not any((folder / named).is_dir() for folder in path.parents):
        return Objective(path, named)
    file = named.partition("::")[0]
    folder = next((folder for folder in path.parents if file and (folder / file).exists()), None)
    if folder is None:
        raise InputError(f"There is no {file!r}. Give FILE::FUNCTION, or the path of some tests.")
    return read_objective(named, folder) if "::" in named else Objective((folder / file).resolve())


def _written(state: State) -> Function:
    if state.target.state != "written":
        raise InputError(f"{state.target.name} has no body yet. Generate one first.")
    return state.function


async def _outcome(job: Job) -> object:
    await job.wait()
    return job.outcome
