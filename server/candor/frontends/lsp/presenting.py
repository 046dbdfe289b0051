"""Bring a result before the user. The cursor moves only in answer to a click or a key."""

from lsprotocol import types

from candor.core.target import Candidate
from candor.core.text import apply_edits, diff_lines
from candor.frontends.lsp.documents import name_of
from candor.frontends.lsp.ghost import LONGEST_GHOST, ghost_edit, placeholder_on_signature
from candor.frontends.lsp.panel import evidence
from candor.frontends.lsp.session import Session, View, command
from candor.service.jobs import Job
from candor.service.results import Place, Result


def focus(session: Session, view: View, cursor: int | None = None) -> None:
    """Put the cursor where ghost text would begin: at a draft's `cursor`, or by the placeholder."""
    document, text = view.document, view.document.text
    if cursor is None and view.result and view.function.is_draft:
        cursor = view.result.subject.cursor_in(text, view.target)
    offset = (placeholder_on_signature(view) or view.target.body.end) if cursor is None else cursor
    if cursor is not None and text[cursor : cursor + 1].strip():
        rest = text[cursor:].partition("\n")[0]
        offset += len(rest) * (view.function.bodies.draft_start(cursor + len(rest)) == cursor)
    session.client.notify("focus", uri=document.uri, position=document.position(offset))


async def finish(session: Session, place: Place, job: Job) -> None:
    if not (await job.wait() and isinstance(job.outcome, Result)):
        return
    view = session.view(place)
    if view and view.open_result:
        present(session, view, explains=job.is_asked)
    elif job.is_asked and session.text_of(place.uri) is None:
        reason = job.outcome.report.reason
        session.client.tell(f"Open {name_of(place.uri)} for the result on {place.name}. {reason}")
    elif job.is_asked and view and not view.standing:
        session.warn(f"{place.name} has changed since you asked. Undo that, or ask again.")


def present(session: Session, view: View, explains: bool) -> None:
    """Unless it `explains`, a refusal stays a quiet diagnostic."""
    result, client, name = view.require_result(), session.client, view.place.name
    if result.offer is None:
        if explains:
            explain(session, view)
        return
    shown = ghost_edit(view, view.target.body.end, insert_only=True)
    if result.subject.body is not None:
        accept = command("Apply", "apply", view.place)
        show_change(session, view, f"a new body for {name}", result.offer, accept)
        if client.is_rich:
            return
    elif client.is_rich and shown and len(shown[0].text) <= LONGEST_GHOST:
        client.notify("showSuggestion", uri=view.place.uri, within=_extent(view))
        return
    how = "with Accept above it" if client.is_rich else "as a code action"
    client.tell(f"{name} is ready to apply, {how}. {result.report.reason}")


def explain(session: Session, view: View) -> None:
    if session.client.is_rich:
        session.client.notify("showEvidence", uri=view.place.uri, within=_extent(view))
    elif view.result:
        session.client.tell(view.result.report.reason)
    elif view.finding:
        session.client.tell(view.finding.reason)


def _extent(view: View) -> types.Range:
    return view.document.range(view.target.span)


def show_change(
    session: Session, view: View, title: str, candidate: Candidate, accept: types.Command
) -> None:
    text = view.document.text
    after = apply_edits(text, view.function.bodies.edits(candidate))
    show_diff(session, title, text, after, accept)


def show_diff(session: Session, title: str, before: str, after: str, accept: types.Command) -> None:
    if session.client.is_rich:
        session.client.notify("showDiff", title=title, before=before, after=after, apply=accept)
    else:
        session.client.tell(title, details=diff_lines(before, after)[2:])


def show_panel(session: Session, view: View, takes_focus: bool) -> None:
    session.in_panel = view.place
    session.client.notify("evidence", **evidence(view), opens=True, takesFocus=takes_focus)
