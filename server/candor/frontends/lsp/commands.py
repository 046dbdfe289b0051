"""What `workspace/executeCommand` can do. Each command takes one object that names a function."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from lsprotocol import types

from candor.core.attempt import trace_lines
from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.text import Edit, apply_edits, count
from candor.frontends.lsp import ghost
from candor.frontends.lsp.diagnostics import current_example
from candor.frontends.lsp.session import Session, View
from candor.languages.choose import BY_EDITOR_NAME, unsupported
from candor.service import reviews
from candor.service.dialogue import Reply, chosen
from candor.service.results import Place
from candor.service.service import Job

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
        self.session, self._client, self._service = session, session.client, session.service

    async def execute(self, name: str, arguments: Arguments) -> None:
        session = self.session
        if name == "cancel" and "function" not in arguments:
            for place in list(session.service.jobs):
                session.service.cancel(place)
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
            await self.finish(view.place, self._service.start(view, cursor))

    async def cancel(self, view: View, _: Arguments) -> None:
        self._service.cancel(view.place)

    async def show(self, view: View, _: Arguments) -> None:
        self._explain(view, only_if_there=False)

    async def apply(self, view: View, _: Arguments) -> None:
        improvement = None if view.open_result else view.improvement
        if offer := improvement.best if improvement else view.require_result().offer:
            await self._client.apply(
                view.document, view.function.bodies.edits(offer), "Candor: accept"
            )

    async def accepted(self, view: View, _: Arguments) -> None:
        if edits := ghost.tidying(view):
            await self._client.apply(view.document, edits, TIDYING_LABEL)

    async def answer(self, view: View, arguments: Arguments) -> None:
        dialogue, text = view.dialogue, arguments.get("text")
        reply = dialogue.choose(arguments["option"]) if text is None else dialogue.answer(text)
        await self._decide_again(view, reply)

    async def adopt(self, view: View, arguments: Arguments) -> None:
        result, index = view.require_result(even_accepted=True), arguments["index"]
        expression = result.report.postconditions[index].expression
        if view.open_result:
            await self._decide_again(view, view.dialogue.adopt(expression))
        else:
            now = await self.edited(view, view.function.answers.add_postcondition(expression))
            result.adopt(index, now.function)
            self._service.changed()

    async def reject(self, view: View, arguments: Arguments) -> None:
        result, index = view.require_result(even_accepted=True), arguments["index"]
        if view.open_result:
            expression = result.report.postconditions[index].expression
            await self._decide_again(view, view.dialogue.reject(expression))
        else:
            result.reject(index)
            self._service.changed()

    async def invalid_input(self, view: View, _: Arguments) -> None:
        await self._decide_again(view, view.dialogue.rule_out())

    async def show_attempts(self, view: View, _: Arguments) -> None:
        attempts = view.require_result(even_accepted=True).report.attempts
        await self._client.show_text("attempts", list(trace_lines(attempts)))

    async def skip(self, view: View, _: Arguments) -> None:
        await self._decide_again(view, view.dialogue.skip())

    async def ignore_example(self, view: View, arguments: Arguments) -> None:
        report = view.dialogue.report
        for example in filter(None, [report.failed_example, *(e for e, _ in report.unusable)]):
            if example.probe.step == arguments["step"] and (now := current_example(view, example)):
                await self._decide_again(view, view.dialogue.ignore(now))

    async def respell_example(self, view: View, arguments: Arguments) -> None:
        example, output = view.dialogue.report.misspelled[arguments["index"]]
        if now := current_example(view, example):
            await self._decide_again(view, view.dialogue.respell(now, output))

    async def refine(self, view: View, arguments: Arguments) -> None:
        if sentence := str(arguments.get("text", "")).strip():
            await self._decide_again(view, view.dialogue.refine(sentence))

    async def try_harder(self, view: View, _: Arguments) -> None:
        await self._decide_again(view, view.dialogue.try_harder())

    async def show_best(self, view: View, _: Arguments) -> None:
        view.require_result().is_revealed = True
        self.present(view.place, asked=True)

    async def show_alternative(self, view: View, arguments: Arguments) -> None:
        report = view.dialogue.report
        other = report.alternatives[arguments["index"]]
        title = f"{other.call}: {other.best_outcome} ↔ {other.outcome}"
        code = view.function.bodies.render(other.candidate)
        self._client.show_diff(title, report.code or "", code)

    async def dismiss(self, view: View, _: Arguments) -> None:
        self._service.dismiss(view)

    async def check(self, view: View, _: Arguments) -> None:
        if isinstance(
            finding := await reviews.check(self._service, view, self._client.is_trusted), Finding
        ):
            self._client.tell(f"{finding.function} is {finding.verdict}. {finding.reason}")

    async def fix(self, view: View, arguments: Arguments) -> None:
        """For a suspect, `option` says who is right: 0 the other candidates, 1 the function."""
        finding, option = view.finding, arguments.get("option", 0)
        if finding is None:
            raise InputError(
                f"{view.target.name} has changed since it was checked. Check it again."
            )
        if finding.question:
            view = await self.edited(view, chosen(view.function, finding.question, option))
        if option:
            await self.check(view, {})
        else:
            await self.finish(view.place, reviews.fix(self._service, view, finding))

    async def improve(self, view: View, arguments: Arguments) -> None:
        named = str(arguments.get("text", "")).strip()
        result = await reviews.improve(self._service, view, self._client.is_trusted, named)
        if isinstance(result, Improvement):
            ready = ". Apply it with a code action." * bool(result.best)
            self._client.tell(f"{view.target.name}: {result.summary}{ready}")
            if result.best:
                self._client.show_diff(result.summary, view.function.source.text, result.new_text)

    async def export_tests(self, view: View, _: Arguments) -> None:
        if isinstance(
            done := await reviews.export(self._service, view, self._client.is_trusted), tuple
        ):
            left_out = f" Left out {count(done[1], 'test')} that would not pass." * bool(done[1])
            self._client.tell(f"Wrote {done[0]}.{left_out}")
            await self._client.show_file(done[0])

    def present(self, place: Place, asked: bool) -> None:
        """Show a result that is ready. Unless `asked`, a refusal stays a quiet diagnostic."""
        self._service.changed()
        view = self.session.view(place)
        if view is None or (result := view.open_result) is None:
            return
        report = result.report
        if result.offer is None:
            if asked:
                self._explain(view, only_if_there=True)
            return
        if result.subject.body is not None:
            new = apply_edits(view.document.text, view.function.bodies.edits(result.offer))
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
        if await job.wait():
            self.present(place, asked=True)

    async def _decide_again(self, view: View, reply: Reply) -> None:
        subject = view.require_result().subject
        now = await self.edited(view, reply.edits) if reply.edits else view
        cursor = subject.cursor_in(now.document.text, now.target)
        cursor = draft_cursor(now, cursor) if subject.body is None else None
        await self.finish(view.place, self._service.start(now, cursor, reply.history, reply.kind))

    async def edited(self, view: View, edits: Sequence[Edit]) -> View:
        """The function once the editor has made the edits and told us so."""
        is_applied = await self._client.apply(view.document, edits, "Candor: edit the docstring")
        for _ in range(_ECHO_SECONDS * 50 * is_applied):
            now = self.session.view(view.place)
            if now and now.document is not view.document:
                return now
            await asyncio.sleep(1 / 50)
        raise InputError("The editor did not apply the change to the docstring. Try again.")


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
    "check": Commands.check,
    "fix": Commands.fix,
    "improve": Commands.improve,
    "exportTests": Commands.export_tests,
}
