"""Commands that put the user's word into the source, and have Candor decide again."""

from collections.abc import Callable
from dataclasses import replace

from candor.core.errors import InputError
from candor.core.report import Report
from candor.core.text import Edit
from candor.frontends.lsp.diagnostics import current_example
from candor.frontends.lsp.editing import EDITING_LABEL, change
from candor.frontends.lsp.presenting import finish, focus
from candor.frontends.lsp.session import Arguments, Handler, Session, View
from candor.service.dialogue import Dialogue, Reply

type Saying = Callable[[Dialogue, View, Arguments], Reply]


def _replying(say: Saying) -> Handler:
    """The argument `call` names the question, which need not be the latest."""

    async def decide_again(session: Session, view: View, arguments: Arguments) -> None:
        call, replies = arguments.get("call"), list[Reply]()

        def edits_for(now: View) -> list[Edit]:
            replies.append(say(now.dialogue(call), now, arguments))
            return list(replies[-1].edits)

        now = await change(session, view.place, edits_for, EDITING_LABEL)
        reply, last = replies[-1], now.last
        assert last
        if reply.edits:
            last.unanswered = {one: asked for one, asked in last.unanswered.items() if one != call}
        cursor, history = last.subject.cursor_in(now.document.text, now.target), reply.history
        if last.subject.draft and cursor is None:
            history = replace(history, samples=())
        job = session.service.start(now, cursor, history, reply.kind)
        focus(session, now, cursor)
        await finish(session, view.place, job)

    return decide_again


def _answer(dialogue: Dialogue, _: View, arguments: Arguments) -> Reply:
    if (text := arguments.get("text")) is not None:
        return dialogue.answer(text)
    labels = [option.label for option in dialogue.question.options]
    option, label = arguments["option"], arguments.get("label")
    # More candidates may have changed the options since they were shown.
    if label is not None and labels[option : option + 1] != [label]:
        if label not in labels:
            return dialogue.answer(label)
        option = labels.index(label)
    return dialogue.choose(option)


def _ignore_example(dialogue: Dialogue, view: View, arguments: Arguments) -> Reply:
    report = dialogue.report
    for example in filter(None, [report.failed_example, *(e for e, _ in report.unusable)]):
        if example.probe.step == arguments["step"] and (now := current_example(view, example)):
            return dialogue.ignore(now)
    raise InputError("That example is no longer in the way.")


def _respell_example(dialogue: Dialogue, view: View, arguments: Arguments) -> Reply:
    for example, output in dialogue.report.misspelled:
        if example.probe.step == arguments["step"] and (now := current_example(view, example)):
            return dialogue.respell(now, output)
    raise InputError("That example is no longer misspelled.")


def _refine(dialogue: Dialogue, _: View, arguments: Arguments) -> Reply:
    if not (sentence := str(arguments.get("text", "")).strip()):
        raise InputError("Type a sentence to add to the docstring.")
    return dialogue.refine(sentence)


def _index_of(report: Report, arguments: Arguments) -> int:
    for index, condition in enumerate(report.postconditions):
        if condition.expression == arguments["expression"] and condition.origin != "contract":
            return index
    raise InputError("That postcondition has been settled already.")


def _adopt(dialogue: Dialogue, _: View, arguments: Arguments) -> Reply:
    _index_of(dialogue.report, arguments)
    return dialogue.adopt(arguments["expression"])


async def adopt(session: Session, view: View, arguments: Arguments) -> None:
    if view.standing != "accepted":
        await _replying(_adopt)(session, view, arguments)
        return
    result = view.require_result("accepted")

    def edits_for(now: View) -> list[Edit]:
        _index_of(now.require_result("accepted").report, arguments)
        return now.function.answers.add_postcondition(arguments["expression"])

    now = await change(session, view.place, edits_for, EDITING_LABEL)
    result.adopt(_index_of(result.report, arguments), now.function)
    session.service.changed()


async def reject(session: Session, view: View, arguments: Arguments) -> None:
    if view.standing != "accepted":
        await _replying(lambda dialogue, _, given: dialogue.reject(given["expression"]))(
            session, view, arguments
        )
        return
    result = view.require_result("accepted")
    result.reject(_index_of(result.report, arguments))
    session.service.changed()


HANDLERS: dict[str, Handler] = {
    "answer": _replying(_answer),
    "invalidInput": _replying(lambda dialogue, *_: dialogue.rule_out()),
    "skip": _replying(lambda dialogue, *_: dialogue.skip()),
    "ignoreExample": _replying(_ignore_example),
    "respellExample": _replying(_respell_example),
    "refine": _replying(_refine),
    "tryHarder": _replying(lambda dialogue, *_: dialogue.try_harder()),
    "adopt": adopt,
    "reject": reject,
}
