"""What `workspace/executeCommand` can do. Each command takes one object that names a function."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from lsprotocol import types

from candor.core.attempt import trace_lines
from candor.core.errors import InputError
from candor.core.report import Question
from candor.core.text import Edit, apply_edits
from candor.frontends.lsp import ghost, reviews
from candor.frontends.lsp.diagnostics import current_example
from candor.frontends.lsp.session import Job, Session, View
from candor.languages.choose import BY_EDITOR_NAME, unsupported
from candor.service.results import Place, Result, dismissal, stated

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
        self.session, self._client = session, session.client

    async def execute(self, name: str, arguments: Arguments) -> None:
        session = self.session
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
            language = session.documents.get_text_document(uri).language_id
            if language and language not in BY_EDITOR_NAME:
                raise unsupported(language)
            raise InputError("There is no function here. Put the cursor in one.")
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
            is_fix = result and result.subject.body is not None
            cursor = None if is_fix else draft_cursor(view, arguments.get("offset"))
            await self.finish(view.place, self.session.start(view, cursor))

    async def cancel(self, view: View, _: Arguments) -> None:
        self.session.cancel(view.place)

    async def show(self, view: View, _: Arguments) -> None:
        self._explain(view, only_if_there=False)

    async def apply(self, view: View, _: Arguments) -> None:
        improvement = None if view.open_result else view.improvement
        if offer := improvement.best if improvement else _open(view).offer:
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
        result = _current(view)
        conditions = list(result.report.postconditions)
        condition = conditions[arguments["index"]]
        edits = view.function.add_postcondition(condition.expression)
        if view.open_result:
            await self._decide_again(view, edits)
            return
        # It held wherever the accepted code ran, so the evidence stands.
        now = await self.edited(view, edits)
        conditions[arguments["index"]] = replace(condition, origin="contract")
        result.report = replace(result.report, postconditions=tuple(conditions))
        result.subject = replace(result.subject, stated=stated(now.function))
        result.dependencies = now.function.dependencies(result.report.best)
        self.session.changed()

    async def reject(self, view: View, arguments: Arguments) -> None:
        result = _current(view)
        unwanted = result.report.postconditions[arguments["index"]]
        if view.open_result:
            await self._decide_again(view, [], skipped=result.skipped | {unwanted.expression})
            return
        rest = tuple(other for other in result.report.postconditions if other != unwanted)
        result.report = replace(result.report, postconditions=rest)
        self.session.changed()

    async def invalid_input(self, view: View, _: Arguments) -> None:
        exclusion = view.function.exclusion(_question(view).probe)
        await self._decide_again(view, view.function.add_sentence(exclusion))

    async def show_attempts(self, view: View, _: Arguments) -> None:
        await self._client.show_text("attempts", list(trace_lines(_current(view).report.attempts)))

    async def skip(self, view: View, _: Arguments) -> None:
        skipped = _open(view).skipped | {_question(view).probe.source}
        await self._decide_again(view, [], skipped=skipped)

    async def ignore_example(self, view: View, arguments: Arguments) -> None:
        report = _open(view).report
        for example in filter(None, [report.failed_example, *(e for e, _ in report.unusable)]):
            if example.probe.step == arguments["step"] and (now := current_example(view, example)):
                await self._decide_again(view, view.function.skip_example(now))

    async def respell_example(self, view: View, arguments: Arguments) -> None:
        example, output = _open(view).report.misspelled[arguments["index"]]
        if now := current_example(view, example):
            await self._decide_again(view, view.function.respell_example(now, output))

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
        self._client.show_diff(title, report.code or "", view.function.render(other.candidate))

    async def dismiss(self, view: View, _: Arguments) -> None:
        if view.note and not view.open_result:
            del self.session.notes[view.place]
        else:
            marker = dismissal(view.place, _open(view).subject)
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
            del self.session.results[view.place]
        self.session.changed()

    def present(self, place: Place, asked: bool) -> None:
        """Show a result that is ready. Unless `asked`, a refusal stays a quiet diagnostic."""
        self.session.changed()
        view = self.session.view(place)
        if view is None or (result := view.open_result) is None:
            return
        report = result.report
        if result.offer is None:
            if asked:
                self._explain(view, only_if_there=True)
            return
        if result.subject.body is not None:
            new = apply_edits(view.document.text, view.function.edits(result.offer))
            self._client.show_diff(f"Candor: {place.name}", view.document.text, new)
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
        elif view.finding:
            self._client.tell(view.finding.reason)

    async def finish(self, place: Place, job: Job) -> None:
        try:
            await asyncio.shield(job.task)
        except asyncio.CancelledError:
            job.monitor.cancel()
            raise
        if not job.monitor.cancelled:
            self.present(place, asked=True)

    async def _decide_again(self, view: View, edits: list[Edit], **options: Any) -> None:
        """After the editor has made `edits`, and from the samples that we have."""
        result = _open(view)
        now = await self.edited(view, edits) if edits else view
        cursor = result.subject.cursor_in(now.document.text, now.target)
        cursor = draft_cursor(now, cursor) if result.subject.body is None else None
        await self.finish(view.place, self.session.start(now, cursor, **(result.reuse | options)))

    async def edited(self, view: View, edits: list[Edit]) -> View:
        """The function once the editor has made the edits and told us so."""
        is_applied = await self._client.apply(view.document, edits, "Candor: edit the docstring")
        for _ in range(_ECHO_SECONDS * 50 * is_applied):
            now = self.session.view(view.place)
            if now and now.document is not view.document:
                return now
            await asyncio.sleep(1 / 50)
        raise InputError("The editor did not apply the change to the docstring. Try again.")


def _current(view: View) -> Result:
    return view.result if view.result and view.standing == "accepted" else _open(view)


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
    "reject": Commands.reject,
    "showAttempts": Commands.show_attempts,
    "skip": Commands.skip,
    "ignoreExample": Commands.ignore_example,
    "respellExample": Commands.respell_example,
    "refine": Commands.refine,
    "tryHarder": Commands.try_harder,
    "showBest": Commands.show_best,
    "showAlternative": Commands.show_alternative,
    "dismiss": Commands.dismiss,
    **reviews.HANDLERS,
}
