"""Our edits reach the editor one at a time, each made for the text as it stands then."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from candor.core.errors import InputError
from candor.core.text import Edit
from candor.frontends.lsp import ghost
from candor.frontends.lsp.session import Session, View
from candor.service.results import Place, stated

EDITING_LABEL = "Candor: edit the docstring"
TIDYING_LABEL = "Candor: finish the suggestion"
_ECHO_SECONDS, _POLL_SECONDS = 10, 0.01
_TRIES = 8


async def change(
    session: Session, place: Place, edits_for: Callable[[View], Sequence[Edit]], label: str
) -> View:
    """The function once the editor has made the edits and told us so."""
    async with session.editing:
        for _ in range(_TRIES):
            view = session.require(place)
            if not (edits := edits_for(view)):
                return view
            is_applied = await session.client.apply(view.document, edits, label)
            # It refuses edits for a text that the user has typed into since.
            if not await _changes(session, view, _ECHO_SECONDS if is_applied else 1):
                break
            if is_applied:
                return session.view(place) or view
    raise InputError(f"The editor did not apply the change to {place.name}. Try again.")


async def _changes(session: Session, view: View, seconds: float) -> bool:
    for _ in range(round(seconds / _POLL_SECONDS)):
        if session.documents.snapshot(view.place.uri) is not view.document:
            return True
        await asyncio.sleep(_POLL_SECONDS)
    return False


def follow_format(session: Session, place: Place) -> None:
    """A suggestion's own format has joined its docstring, which leaves the evidence as it is."""
    result = session.service.results[place]
    if not (result.report.best and (drawn := result.report.best.format)):
        return
    function = view.function if (view := session.view(place)) else None
    if function and function.formats and function.formats.gained(drawn, result.subject.stated):
        result.subject = replace(result.subject, stated=stated(function))
        result.dependencies = function.bodies.dependencies(result.report.best)
        session.service.invalidate()


async def tidy(session: Session, place: Place) -> None:
    """Once ghost text is taken, in whole or in part, and whatever has been typed since."""
    done: frozenset[str] = frozenset()

    def edits_for(view: View) -> list[Edit]:
        nonlocal done
        edits, done = ghost.tidying(view)
        return edits

    # It may be in the middle of a statement that hides it; the next pause will do.
    if session.view(place) is None:
        return
    result = (await change(session, place, edits_for, TIDYING_LABEL)).last
    if result and done:
        result.tidying -= done
        result.was_accepted |= not result.tidying
        session.service.changed()
