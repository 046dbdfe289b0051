"""Review what has changed since the last commit, and keep or undo a change of behaviour."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from lsprotocol import types

from candor.core.difference import Difference
from candor.core.errors import CandorError, InputError
from candor.core.text import Edit, shorten
from candor.frontends.lsp.documents import path_of
from candor.frontends.lsp.editing import EDITING_LABEL, change
from candor.frontends.lsp.session import Arguments, Handler, Session, View, command
from candor.frontends.wording import tally
from candor.languages.base import Function
from candor.project.git import repository_of
from candor.service.differences import keeping, restoring

REVIEW_TITLE = "Review changes with Candor"
_MOST_TOLD = 5


async def review(session: Session, uri: str, is_asked: bool = True) -> None:
    """Of the whole repository, or else quietly of that one file."""
    path = path_of(uri)
    if path is None or not session.is_trusted:
        raise InputError(
            "A review runs your code. Open a saved file in a workspace that you trust."
        )
    under = (repository_of(path) or path) if is_asked else path
    job = session.service.review(uri, under, session.documents.unsaved(), is_asked)
    if not (await job.wait() and is_asked and isinstance(job.outcome, tuple)):
        return
    found, skipped = job.outcome
    summary = ", ".join(f"{number} {verdict}" for verdict, number in tally(found).items())
    changed = (difference for difference in found if difference.verdict == "changed")
    lines = [*(f"{one.file.name}:{one.line}: {one.reason}." for one in changed), *skipped]
    if len(lines) > _MOST_TOLD:
        lines[_MOST_TOLD:] = ["`candor diff` lists the rest."]
    session.client.tell(f"{summary or 'No function differs from the last commit'}.", details=lines)


async def saved(session: Session, uri: str) -> None:
    with suppress(CandorError):  # Nobody asked, so a review that the user does ask for reports it.
        if session.documents.snapshot(uri) and (await session.client.settings(uri)).review_on_save:
            await review(session, uri, is_asked=False)


def headline(view: View) -> Iterator[types.Command]:
    if difference := view.difference:
        # VS Code would draw `$(name)` as an icon.
        words = shorten(difference.reason, 160).replace("$(", "\\$(")
        yield command(f"Candor: {words}", "showChange", view.place)


def remedies(view: View) -> Iterator[types.Command]:
    if (difference := view.difference) and difference.verdict == "changed":
        if keeping(view.function, difference):
            yield command("Keep the new behaviour as an example", "keepChange", view.place)
        if restoring(view.function, difference):
            yield command("Restore the old body", "restore", view.place)


def _difference(view: View) -> Difference:
    if view.difference is None:
        raise InputError(f"{view.target.name} has been edited since the review. Review it again.")
    return view.difference


async def _show(session: Session, view: View, _: Arguments) -> None:
    difference = _difference(view)
    callers = [f"It reaches {', '.join(difference.callers)}."] * bool(difference.callers)
    session.client.tell(f"{difference.function}: {difference.reason}.", details=callers)


async def _edit(
    session: Session, view: View, make: Callable[[Function, Difference], Sequence[Edit]], label: str
) -> None:
    await change(session, view.place, lambda now: make(now.function, _difference(now)), label)
    session.service.changed()


async def _keep(session: Session, view: View, _: Arguments) -> None:
    await _edit(session, view, keeping, EDITING_LABEL)


async def _restore(session: Session, view: View, _: Arguments) -> None:
    await _edit(session, view, restoring, "Candor: restore the old body")
    # What the old body rests on may have changed too.
    await review(session, view.place.uri, is_asked=False)


async def _dismiss(session: Session, view: View, _: Arguments) -> None:
    session.service.differences.dismiss(view.function)
    session.service.changed()


HANDLERS: dict[str, Handler] = {
    "showChange": _show,
    "keepChange": _keep,
    "restore": _restore,
    "dismissChange": _dismiss,
}
