"""What `workspace/executeCommand` can do. Each command takes one object that names a function."""

import asyncio
import difflib
from collections.abc import Awaitable, Callable
from typing import Any

from lsprotocol import types

from candor.core.errors import InputError
from candor.core.report import Question
from candor.core.text import Edit
from candor.lsp import ghost
from candor.lsp.diagnostics import current_example
from candor.lsp.results import Place, Result, dismissal
from candor.lsp.session import Job, Session, View

TIDYING_LABEL = "Candor: finish the suggestion"
_ECHO_SECONDS = 3

Arguments = dict[str, Any]


def locate(session: Session, uri: str, position: types.Position) -> tuple[View, int] | None:
    document = session.documents.snapshot(uri)
    if document is None:
        return None
    offset = document.offset(position)
    target = document.target_at(offset)
    view = session.view(Place(uri, *target.key)) if target else None
    return (view, offset) if view else None


def draft_cursor(view: View, offset: int | None) -> int | None:
    """Raises `InputError` unless there is a body to write or to complete there."""
    if view.target.state in ("stub", "hook"):
        return None
    if view.target.state == "written" and offset is not None and offset > view.target.body.start:
        return offset
    raise InputError(
        f"{view.target.name} is not a stub. Empty it, or put the cursor where it should go on."
    )


class Commands:
    def __init__(self, session: Session) -> None:
        self._session, self._client = session, session.client

    async def execute(self, name: str, arguments: Arguments) -> None:
        session = self._session
        if name == "cancel" and "function" not in arguments:
            for place in list(session.jobs):
                session.cancel(place)
            return
        uri, view = str(arguments.get("uri")), None
        if "function" in arguments:
            view = session.view(Place(uri, arguments["function"], arguments.get("ordinal", 0)))
        elif found := locate(session, uri, types.Position(**arguments.get("position", _ORIGIN))):
            view, arguments = found[0], arguments | {"offset": found[1]}
        if view is None:
            raise InputError("There is no function here. Put the cursor in a Python function.")
        await HANDLERS[name](self, view, arguments)

    async def generate(self, view: View, arguments: Arguments) -> None:
        self._client.notify(
            "focus", uri=view.place.uri, range=view.document.range(view.target.span)
        )
        result = view.open_result
        # A refusal may have been mended elsewhere: in a test, a setting or the environment.
        if result and result.report.verdict == "suggest" and not view.function.is_draft:
            self.present(view.place, asked=True)
        else:
            cursor = draft_cursor(view, arguments.get("offset"))
            await self._finish(view.place, self._session.start(view, cursor))

    async def cancel(self, view: View, _: Arguments) -> None:
        self._session.cancel(view.place)

    async def show(self, view: View, _: Arguments) -> None:
        self._explain(view, only_if_there=False)

    async def apply(self, view: View, _: Arguments) -> None:
        if offer := _open(view).offer:
            await self._client.apply(view.document, view.function.edits(offer), "Candor: accept")

    async def accepted(self, view: View, _: Arguments) -> None:
        if edits := ghost.tidying(view):
            await self._client.apply(view.document, edits, TIDYING_LABEL)

    async def answer(self, view: View, arguments: Arguments) -> None:
        question = _question(view)
        if "text" in arguments:
            edits = view.function.add_result(question.probe, arguments["text"])
        else:
            outcome = question.options[arguments["option"]].outcome
            edits = view.function.add_outcome(question.probe, outcome, question.outcomes)
        await self._decide_again(view, edits)

    async def adopt(self, view: View, arguments: Arguments) -> None:
        condition = _open(view).report.postconditions[arguments["index"]]
        await self._decide_again(view, view.function.add_postcondition(condition.expression))

    async def invalid_input(self, view: View, _: Arguments) -> None:
        await self._decide_again(view, view.function.add_invalid_input(_question(view).probe))

    async def skip(self, view: View, _: Arguments) -> None:
        skipped = _open(view).skipped | {_question(view).probe.source}
        await self._decide_again(view, [], skipped=skipped)

    async def ignore_example(self, view: View, arguments: Arguments) -> None:
        report = _open(view).report
        for example in filter(None, [report.failed_example, *(e for e, _ in report.unusable)]):
            if example.probe.step == arguments["step"] and (now := current_example(view, example)):
                await self._decide_again(view, view.function.skip_example(now))

    async def refine(self, view: View, arguments: Arguments) -> None:
        if sentence := str(arguments.get("text", "")).strip():
            await self._decide_again(view, view.function.add_sentence(sentence), earlier=())

    async def try_harder(self, view: View, _: Arguments) -> None:
        await self._decide_again(view, [], harder=True)

    async def show_best(self, view: View, _: Arguments) -> None:
        _open(view).is_revealed = True
        self.present(view.place, asked=True)

    async def show_alternative(self, view: View, arguments: Arguments) -> None:
        report = _open(view).report
        other = report.alternatives[arguments["index"]]
        title = f"{other.call}: {other.best_outcome} ↔ {other.outcome}"
        best, theirs = report.code or "", view.function.render(other.candidate)
        if self._client.is_rich:
            self._client.notify("showDiff", title=title, before=best, after=theirs)
        else:
            lines = difflib.unified_diff(best.split("\n"), theirs.split("\n"), lineterm="", n=1)
            self._client.tell(title, details=list(lines)[2:])

    async def dismiss(self, view: View, _: Arguments) -> None:
        marker = dismissal(view.place, _open(view).subject)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        del self._session.results[view.place]
        self._session.changed()

    def present(self, place: Place, asked: bool) -> None:
        """Show a result that is ready. Unless `asked`, a refusal stays a quiet diagnostic."""
        self._session.changed()
        view = self._session.view(place)
        if view is None or (result := view.open_result) is None:
            return
        report = result.report
        if result.offer is None:
            if asked:
                self._explain(view, only_if_there=True)
            return
        edit = ghost.ghost_edit(view, view.target.body.end, insert_only=True)
        if not self._client.is_rich or edit is None or len(edit.text) > ghost.LONGEST_GHOST:
            self._client.tell(f"{place.name} is ready to apply, as a code action. {report.reason}")
            return
        self._client.notify(
            "showSuggestion",
            uri=place.uri,
            position=view.document.position(edit.span.start),
            within=view.document.range(view.target.span),
        )

    def _explain(self, view: View, only_if_there: bool) -> None:
        document, target = view.document, view.target
        if self._client.is_rich:
            self._client.notify(
                "showEvidence",
                uri=document.uri,
                position=document.position(target.name_span.start),
                within=document.range(target.span) if only_if_there else None,
            )
        elif view.result:
            self._client.tell(view.result.report.reason)

    async def _finish(self, place: Place, job: Job) -> None:
        try:
            await asyncio.shield(job.task)
        except asyncio.CancelledError:
            job.watch.cancel()
            raise
        if not job.watch.cancelled:
            self.present(place, asked=True)

    async def _decide_again(self, view: View, edits: list[Edit], **options: Any) -> None:
        """After the editor has made `edits`, and from the samples that we have."""
        result = _open(view)
        if edits and not await self._edited(view, edits):
            raise InputError("The editor did not apply the change to the docstring. Try again.")
        now = self._session.view(view.place)
        if now is None:
            return
        cursor = result.subject.cursor_in(now.document.text, now.target)
        job = self._session.start(now, draft_cursor(now, cursor), **(result.reuse | options))
        await self._finish(view.place, job)

    async def _edited(self, view: View, edits: list[Edit]) -> bool:
        if not await self._client.apply(view.document, edits, "Candor: edit the docstring"):
            return False
        for _ in range(_ECHO_SECONDS * 50):
            if self._session.documents.snapshot(view.place.uri) is not view.document:
                return True
            await asyncio.sleep(1 / 50)
        return False


def _open(view: View) -> Result:
    if view.open_result is None:
        raise InputError(f"{view.target.name} has changed since that result. Generate it again.")
    return view.open_result


def _question(view: View) -> Question:
    question = _open(view).report.question
    if question is None:
        raise InputError("That question has been settled already.")
    return question


_ORIGIN = {"line": 0, "character": 0}
HANDLERS: dict[str, Callable[[Commands, View, Arguments], Awaitable[None]]] = {
    "generate": Commands.generate,
    "cancel": Commands.cancel,
    "show": Commands.show,
    "apply": Commands.apply,
    "accepted": Commands.accepted,
    "answer": Commands.answer,
    "invalidInput": Commands.invalid_input,
    "adopt": Commands.adopt,
    "skip": Commands.skip,
    "ignoreExample": Commands.ignore_example,
    "refine": Commands.refine,
    "tryHarder": Commands.try_harder,
    "showBest": Commands.show_best,
    "showAlternative": Commands.show_alternative,
    "dismiss": Commands.dismiss,
}
