"""Ghost text: what to show where, and the edits that finish the job once it is accepted."""

from candor.core.text import Edit, Span, line_end, line_start, shared_length
from candor.frontends.lsp.session import View
from candor.service.results import body_of, body_with

# VS Code draws no longer ghost text.
LONGEST_GHOST = 5000


def ghost_edit(view: View, cursor: int, insert_only: bool) -> Edit | None:
    """Imports ride inside the body, so the code is right even if `tidying` never runs.

    VS Code draws ghost text only if it replaces nothing but indentation; so with `insert_only`
    it follows a placeholder such as `pass`, which `tidying` removes.
    """
    result, function, text = view.result, view.function, view.document.text
    if result is None or result.offer is None or result.subject.body is not None:
        return None
    body = view.target.body
    if view.standing == "typing":
        typed = text[body.start : cursor]
        fits = cursor >= body.end and result.ghost_body.startswith(typed)
        return Edit(Span(cursor, cursor), result.ghost_body[len(typed) :]) if fits else None
    if view.standing != "open":
        return None
    *earlier, edit = function.bodies.body_edits(function.bodies.self_contained(result.offer))
    if earlier:
        return None
    if not function.is_draft:
        edit = _placed(text, body, edit.text, cursor, insert_only)
    result.ghost_body, result.awaits_tidying = body_with(function, [edit]), True
    return edit


def _placed(text: str, body: Span, new: str, cursor: int, insert_only: bool) -> Edit:
    old = body.of(text)
    is_empty = new.startswith(old + "\n")
    shared = len(old) if is_empty else max(0, old.rfind("\n", 0, shared_length(old, new)))
    line = Span(line_start(text, cursor), line_end(text, cursor))
    if (
        (is_empty or insert_only)
        and line.start > body.end
        and not text[body.end : line.end].strip()
    ):
        return Edit(line, new[shared + 1 :] if is_empty else _code_of(old, new))
    if is_empty or insert_only:
        return Edit(
            Span(body.end, body.end), new[shared:] if is_empty else "\n" + _code_of(old, new)
        )
    shared += old.startswith("\n", shared) and new.startswith("\n", shared)
    return Edit(Span(body.start + shared, body.end), new[shared:])


def _code_of(old: str, new: str) -> str:
    """Without the user's comments, which are there already."""
    lines = new.split("\n")[1:]
    while len(lines) > 1 and lines[0].strip()[:1] in ("", "#") and lines[0].strip() in old:
        del lines[0]
    return "\n".join(lines)


def tidying(view: View) -> list[Edit]:
    """Once for each showing, so that an undo is not fought."""
    result = view.result
    if not (result and result.awaits_tidying and result.report.best):
        return []
    if not result.holds_ghost(view.function):
        return []
    result.awaits_tidying = False
    edits = view.function.bodies.top_edits(result.report.best)
    old, new = body_of(view.function), result.final_body
    # The line break before a closing brace is no part of a body, and is there already.
    if view.document.text.startswith(new[len(new.rstrip()) :], view.target.body.end):
        new = new.rstrip()
    if old != new:
        head = shared_length(old, new)
        tail = shared_length(old[head:][::-1], new[head:][::-1])
        body = view.target.body
        edits.append(Edit(Span(body.start + head, body.end - tail), new[head : len(new) - tail]))
    return edits
