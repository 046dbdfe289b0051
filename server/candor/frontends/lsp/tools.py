"""Commands for a function that has a body: check it, fix it, improve it, export its tests."""

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.text import Edit, count
from candor.frontends.lsp.editing import EDITING_LABEL, change
from candor.frontends.lsp.presenting import finish, show_change
from candor.frontends.lsp.session import Arguments, Handler, Session, View, command
from candor.service import reviews
from candor.service.dialogue import chosen


async def check(session: Session, view: View, _: Arguments) -> None:
    finding = await reviews.check(session.service, view, session.is_trusted)
    if isinstance(finding, Finding):
        session.client.tell(f"{finding.function} is {finding.verdict}. {finding.reason}")


def _finding(view: View) -> Finding:
    if view.finding is None:
        raise InputError(f"{view.target.name} has changed since it was checked. Check it again.")
    return view.finding


async def fix(session: Session, view: View, arguments: Arguments) -> None:
    """For a suspect, `option` says who is right: 0 the other candidates, 1 the function."""
    finding, option = _finding(view), arguments.get("option", 0)

    def edits_for(now: View) -> list[Edit]:
        question = _finding(now).question
        return chosen(now.function, question, option) if question else []

    view = await change(session, view.place, edits_for, EDITING_LABEL)
    if option:
        await check(session, view, {})
    else:
        await finish(session, view.place, reviews.fix(session.service, view, finding))


async def rule_out(session: Session, view: View, _: Arguments) -> None:
    def edits_for(now: View) -> list[Edit]:
        question, answers = _finding(now).question, now.function.answers
        return answers.add_sentence(answers.exclusion(question.probe)) if question else []

    await check(session, await change(session, view.place, edits_for, EDITING_LABEL), {})


async def improve(session: Session, view: View, arguments: Arguments) -> None:
    named = str(arguments.get("text", "")).strip()
    result = await reviews.improve(session.service, view, session.is_trusted, named)
    if isinstance(result, Improvement):
        now = session.view(view.place)
        if now and now.improvement and result.best:
            show_improvement(session, now)
        else:
            session.client.tell(f"{view.target.name}: {result.summary}")


def show_improvement(session: Session, view: View) -> None:
    if (improvement := view.improvement) and improvement.best:
        accept = command("Apply", "apply", view.place, improvement=True)
        show_change(
            session, view, f"{view.target.name}: {improvement.summary}", improvement.best, accept
        )


async def export_tests(session: Session, view: View, _: Arguments) -> None:
    from candor.features.export import unsaved_files

    client = session.client
    if client.is_rich and (unsaved := unsaved_files(view.function)):
        names = ", ".join(path.name for path in unsaved)
        if not await client.choice(f"Tests import what is on disk. Save {names}?", "Save"):
            return
        await client.ask("save", uris=[path.as_uri() for path in unsaved])
        view = session.require(view.place)
    if isinstance(done := await reviews.export(session.service, view, session.is_trusted), tuple):
        left_out = f" Left out {count(done[1], 'test')} that would not pass." * bool(done[1])
        client.tell(f"Wrote {done[0]}.{left_out}")
        await client.show_file(done[0])


HANDLERS: dict[str, Handler] = {
    "check": check,
    "fix": fix,
    "ruleOut": rule_out,
    "improve": improve,
    "exportTests": export_tests,
}
