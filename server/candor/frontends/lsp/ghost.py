"""Ghost text: what to show where, and the edits that finish the job once it is accepted."""

import re

from candor.core.text import Edit, Span, indentation, line_end, line_start, shared_length
from candor.frontends.lsp.session import View
from candor.service.results import Ghost, body_of, stated

# VS Code draws no longer ghost text.
LONGEST_GHOST = 5000
TIDYING = frozenset(("placeholder", "imports"))


def ghost_edit(view: View, cursor: int, insert_only: bool) -> tuple[Edit, Ghost | None] | None:
    """With the ghost to remember, unless this only goes on with the last one.

    Imports ride inside the body, so the code is right even if `tidying` never runs. VS Code draws
    ghost text only if it replaces nothing but indentation; so with `insert_only` it follows a
    placeholder such as `pass`, which `tidying` removes. No statement can follow one on the
    signature's own line, so there it goes in front.
    """
    result, function, text = view.result, view.function, view.document.text
    if result is None or result.offer is None or result.subject.body is not None:
        return None
    body = view.target.body
    if view.standing == "typing" and result.ghost:
        typed, rest = text[body.start : cursor], text[cursor : body.end]
        whole = next((one for one in result.ghost.beginnings if one.startswith(typed)), None)
        fits = whole and not rest.removesuffix(result.ghost.after).strip()
        return (Edit(Span(cursor, cursor), whole[len(typed) :]), None) if whole and fits else None
    if view.standing != "open":
        return None
    *earlier, whole_edit = function.bodies.body_edits(function.bodies.self_contained(result.offer))
    inside = placeholder_on_signature(view) if insert_only else None
    if earlier or (inside is not None and function.is_draft):
        return None
    edit, (start, end), new = whole_edit, whole_edit.span, whole_edit.text
    if inside is not None:
        code = _code_of("", new)
        edit, cleared = Edit(Span(inside, inside), f"\n{code}\n{indentation(code)}"), None
    elif not function.is_draft:
        edit = _placed(text, body, new, cursor, insert_only)
        old = body.of(text)
        is_after = insert_only and not new.startswith(old + "\n")
        cleared = new.removesuffix("\n" + _code_of(old, new)) if is_after else None
        end = body.end
    elif insert_only and start != end and function.bodies.draft_start(end) == start:
        margin = line_start(text, start) - 1
        edit, cleared = Edit(Span(end, end), text[margin:start] + new), text[body.start : margin]
    else:
        cleared = None
    before, after = text[body.start : edit.span.start], text[edit.span.end : body.end]
    cleared = before if cleared is None else cleared + text[end : edit.span.start]
    return edit, Ghost(before, edit.text, after, cleared)


def placeholder_on_signature(view: View) -> int | None:
    """Where the body begins, in `def f(): ...`."""
    found = re.match(r"[ \t]*(?=[^\s#])", view.target.body.of(view.document.text))
    is_python = view.function.language == "Python"
    return view.target.body.start + found.end() if found and is_python else None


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


def tidying(view: View) -> tuple[list[Edit], frozenset[str]]:
    """The edits, and which steps of the result's `tidying` they are."""
    result, text, body = view.last, view.document.text, view.target.body
    ghost, best = (result.ghost, result.report.best) if result else (None, None)
    if not (result and result.tidying and ghost and best):
        return [], frozenset()
    if stated(view.function) != result.subject.stated or view.standing in ("open", "outdated"):
        return [], frozenset()
    old, new = body_of(view.function), result.final_body
    taken = (one.rstrip() for one in ghost.beginnings if text.startswith(one.rstrip(), body.start))
    if ghost.is_all_in(old):
        # The line break before a closing brace is no part of a body, and is there already.
        new = new.rstrip() if text.startswith(new[len(new.rstrip()) :], body.end) else new
    elif beginning := next(taken, None):
        old, new = beginning, new.removesuffix(ghost.after).rstrip()
    elif "placeholder" in result.tidying and _follows_placeholder(old, ghost):
        placeholder = ghost.before.rstrip()
        cleared = ghost.cleared.removesuffix(ghost.before[len(placeholder) :])
        return _replacing(body.start, placeholder, cleared), frozenset(["placeholder"])
    else:
        return [], frozenset()
    return view.function.bodies.top_edits(best) + _replacing(body.start, old, new), TIDYING


def _follows_placeholder(body: str, ghost: Ghost) -> bool:
    """Whether at least the first word of the ghost text does."""
    placeholder, first = ghost.before.rstrip(), re.search(r"\w+", ghost.text)
    if not (first and body.startswith(placeholder) and body.endswith(ghost.after)):
        return False
    typed = body.removeprefix(placeholder).removesuffix(ghost.after)
    return typed.lstrip().startswith(ghost.text[: first.end()].lstrip())


def _replacing(start: int, old: str, new: str) -> list[Edit]:
    """Only the lines that differ, so that the cursor stays where it is."""
    tail = shared_length(old[::-1], new[::-1])
    head = shared_length(old[: len(old) - tail], new[: len(new) - tail])
    span = Span(start + head, start + len(old) - tail)
    return [Edit(span, new[head : len(new) - tail])] if old != new else []
