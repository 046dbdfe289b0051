"""What `workspace/executeCommand` can do. Each command takes one object that names a function."""

from lsprotocol import types

from candor.core.attempt import trace_lines
from candor.core.errors import InputError
from candor.core.report import Alternative
from candor.core.target import Candidate
from candor.core.text import Edit
from candor.frontends.lsp import answers, changes, tools
from candor.frontends.lsp.editing import change, tidy
from candor.frontends.lsp.presenting import explain, finish, focus, present, show_diff, show_panel
from candor.frontends.lsp.session import Arguments, Handler, Session, View, command
from candor.languages.choose import BY_EDITOR_NAME, unsupported
from candor.service.results import Place

_ORIGIN = {"line": 0, "character": 0}


async def execute(session: Session, name: str, arguments: Arguments) -> None:
    uri = str(arguments.get("uri"))
    named = "function" in arguments and Place(
        uri, arguments["function"], arguments.get("ordinal", 0)
    )
    if name == "cancel":
        for place in [named] if named else list(session.service.jobs):
            session.service.cancel(place)
    elif name == "review":
        await changes.review(session, uri)
    elif named:
        await HANDLERS[name](session, session.require(named), arguments)
    elif found := session.locate(uri, types.Position(**arguments.get("position", _ORIGIN))):
        await HANDLERS[name](session, found[0], arguments | {"offset": found[1]})
    else:
        language = session.documents.get_text_document(uri).language_id
        if language and language not in BY_EDITOR_NAME:
            raise unsupported(language)
        raise InputError("There is no function here. Put the cursor in one.")


def draft_cursor(view: View, offset: int | None) -> int | None:
    """Raises `InputError` unless there is a body to write or to complete there."""
    if view.target.state in ("stub", "hook"):
        return None
    if view.target.state == "written" and offset is not None and offset > view.target.body.start:
        return view.function.bodies.draft_start(offset)
    raise InputError(
        f"{view.target.name} is not a stub. Empty it, or put the cursor where it should go on."
    )


async def generate(session: Session, view: View, arguments: Arguments) -> None:
    result = view.result if view.standing in ("open", "outdated") else None
    offset = arguments.get("offset")
    if result and offset is None:
        offset = result.subject.cursor_in(view.document.text, view.target)
    cursor = None if result and result.subject.body is not None else draft_cursor(view, offset)
    focus(session, view, cursor)
    is_same = result and cursor == result.subject.cursor_in(view.document.text, view.target)
    # A refusal may have been mended elsewhere: in a test, a setting or the environment.
    if is_same and view.open_result and view.open_result.report.verdict == "suggest":
        present(session, view, explains=True)
    else:
        await finish(session, view.place, session.service.start(view, cursor))


async def show(session: Session, view: View, _: Arguments) -> None:
    if view.improvement and view.improvement.best and not view.open_result:
        tools.show_improvement(session, view)
    elif view.place not in session.service.jobs:
        focus(session, view, view.target.name_span.start)
        explain(session, view)


async def show_evidence(session: Session, view: View, arguments: Arguments) -> None:
    result = view.require_result("outdated", "typing", "accepted", "stale")
    if not session.client.is_rich:
        await session.client.show_text("attempts", list(trace_lines(result.report.attempts)))
        return
    # From the keyboard, the panel takes the focus; from a lens, the ghost text stays.
    show_panel(session, view, takes_focus="offset" in arguments)
    if "offset" not in arguments and view.open_result and result.subject.body is None:
        focus(session, view)
        present(session, view, explains=False)


def _alternative(view: View, arguments: Arguments) -> Alternative:
    for other in view.require_result().report.alternatives:
        if [other.call, other.outcome] == arguments["alternative"]:
            return other
    raise InputError("That alternative belongs to an earlier result.")


def _wanted(view: View, arguments: Arguments) -> Candidate | None:
    if "alternative" in arguments:
        return _alternative(view, arguments).candidate
    if arguments.get("improvement"):
        if view.improvement is None:
            raise InputError(f"{view.target.name} has changed since it was improved.")
        return view.improvement.best
    result = view.require_result("accepted")
    if view.standing == "accepted":
        return None
    return result.report.best if arguments.get("anyway") else result.offer


async def apply(session: Session, view: View, arguments: Arguments) -> None:
    """A second click finds the first one's work done."""

    def edits_for(now: View) -> list[Edit]:
        wanted = _wanted(now, arguments)
        return now.function.bodies.edits(wanted) if wanted else []

    await change(session, view.place, edits_for, "Candor: accept")
    session.service.changed()


async def accepted(session: Session, view: View, _: Arguments) -> None:
    await tidy(session, view.place)


async def show_best(session: Session, view: View, _: Arguments) -> None:
    view.require_result().is_revealed = True
    session.service.changed()
    focus(session, view)
    present(session, view, explains=True)


async def show_alternative(session: Session, view: View, arguments: Arguments) -> None:
    other, best = _alternative(view, arguments), view.require_result().report.code or ""
    title = f"{other.call}: {other.best_outcome} ↔ {other.outcome}"
    accept = command("Apply", "apply", view.place, alternative=arguments["alternative"])
    show_diff(session, title, best, view.function.bodies.render(other.candidate), accept)


async def dismiss(session: Session, view: View, _: Arguments) -> None:
    session.service.dismiss(view)


HANDLERS: dict[str, Handler] = {
    "generate": generate,
    "show": show,
    "showEvidence": show_evidence,
    "apply": apply,
    "accepted": accepted,
    "showBest": show_best,
    "showAlternative": show_alternative,
    "dismiss": dismiss,
    **answers.HANDLERS,
    **tools.HANDLERS,
    **changes.HANDLERS,
}
NAMES = (*HANDLERS, "cancel", "review")
