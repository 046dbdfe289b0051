"""Commands for a function that has a body: check it, fix it, improve it, or export its tests."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Probe
from candor.core.text import count
from candor.frontends.lsp.session import View
from candor.models.base import Model

if TYPE_CHECKING:
    from candor.frontends.lsp.commands import Commands

Arguments = dict[str, Any]

_EVALUATIONS = 30


async def check(commands: Commands, view: View, _: Arguments) -> None:
    function, trusted = _written(view).function, commands.session.client.is_trusted

    def work(settings: Settings, model: Model, monitor: ProgressMonitor) -> Finding:
        from candor.features.check.review import review
        from candor.features.suggest.workflow import Request

        return review(Request(function, settings, trusted), model, monitor)

    if isinstance(finding := await _outcome(commands, view, work), Finding):
        commands.session.client.tell(f"{finding.function} is {finding.verdict}. {finding.reason}")


async def fix(commands: Commands, view: View, arguments: Arguments) -> None:
    """For a suspect, `option` says who is right: 0 for the other candidates, 1 for the function."""
    finding, option = view.finding, arguments.get("option", 0)
    if finding is None:
        raise InputError(f"{view.target.name} has changed since it was checked. Check it again.")
    if question := finding.question:
        outcome = question.options[option].outcome
        edits = view.function.add_outcome(question.probe, outcome, question.outcomes)
        view = await commands.edited(view, edits)
    if option:
        await check(commands, view, {})
    else:
        inputs = (Probe(finding.input),) if finding.input else ()
        await commands.finish(view.place, commands.session.start(view, inputs=inputs))


async def improve(commands: Commands, view: View, arguments: Arguments) -> None:
    function, path, client = view.function, view.function.source.path, commands.session.client
    if path is None or not client.is_trusted:
        raise InputError("Improving runs your code. Save the file, in a workspace that you trust.")
    named = str(arguments.get("text", "")).strip()

    def work(settings: Settings, model: Model, monitor: ProgressMonitor) -> Improvement:
        from candor.features.improve.improving import improve

        return improve(function, _objective(named, path), _EVALUATIONS, settings, model, monitor)

    if isinstance(result := await _outcome(commands, view, work), Improvement):
        ready = ". Apply it with a code action." * bool(result.best)
        client.tell(f"{view.target.name}: {result.summary}{ready}")
        if result.best:
            client.show_diff(result.summary, function.source.text, result.new_text)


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


async def export(commands: Commands, view: View, _: Arguments) -> None:
    function, client = _written(view).function, commands.session.client

    def work(settings: Settings, _: Model, monitor: ProgressMonitor) -> tuple[Path, int]:
        from candor.features.export import export_tests

        return export_tests(function, settings, monitor, client.is_trusted)

    if isinstance(done := await _outcome(commands, view, work, needs_model=False), tuple):
        left_out = f" Left out {count(done[1], 'test')} that would not pass." * bool(done[1])
        client.tell(f"Wrote {done[0]}.{left_out}")
        await client.show_file(done[0])


def _written(view: View) -> View:
    if view.target.state != "written":
        raise InputError(f"{view.target.name} has no body yet. Generate one first.")
    return view


async def _outcome(
    commands: Commands,
    view: View,
    work: Callable[[Settings, Model, ProgressMonitor], object],
    needs_model: bool = True,
) -> object:
    job = commands.session.start_other(view, work, needs_model)
    try:
        await asyncio.shield(job.task)
    except asyncio.CancelledError:
        job.monitor.cancel()
        raise
    return job.outcome


HANDLERS: dict[str, Callable[[Commands, View, Arguments], Awaitable[None]]] = {
    "check": check,
    "fix": fix,
    "improve": improve,
    "exportTests": export,
}
