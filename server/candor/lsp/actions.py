"""Code actions and lenses: what the user can do next with a function."""

from collections.abc import Iterator

from lsprotocol import types

from candor.core.report import Report
from candor.core.target import Target
from candor.core.text import shorten
from candor.core.wording import VERDICT_TITLES
from candor.lsp.diagnostics import diagnostics_of
from candor.lsp.documents import Document
from candor.lsp.results import Place
from candor.lsp.session import Session, View


def command(title: str, name: str, place: Place, **details: object) -> types.Command:
    argument = {"uri": place.uri, "function": place.name, "ordinal": place.ordinal, **details}
    return types.Command(title=title, command=f"candor.{name}", arguments=[argument])


def code_actions(session: Session, view: View) -> Iterator[types.CodeAction]:
    result, client = view.open_result, session.client
    diagnostics = list(diagnostics_of(view)) or None

    def action(title: str, name: str, **details: object) -> types.CodeAction:
        run = command(title, name, view.place, **details)
        return types.CodeAction(title, types.CodeActionKind.QuickFix, diagnostics, command=run)

    def insertion(title: str) -> types.CodeAction:
        assert result
        assert result.report.best
        edit = client.workspace_edit(view.document, view.function.edits(result.report.best))
        return types.CodeAction(title, types.CodeActionKind.QuickFix, diagnostics, edit=edit)

    if view.place in session.jobs:
        yield action("Candor: cancel", "cancel")
        return
    if result is None:
        if view.target.state in ("stub", "hook"):
            yield action(f"Generate {view.target.short_name} with Candor", "generate")
        return
    report = result.report
    if report.verdict == "suggest":
        yield insertion("Apply Candor's suggestion")
    for index, condition in enumerate(report.postconditions):
        if condition.origin != "contract":
            yield action(
                f"Adopt as a contract: {shorten(condition.expression, 60)}", "adopt", index=index
            )
    if question := report.question:
        call = shorten(question.call, 60)
        for index, option in enumerate(question.options):
            yield action(f"Answer: {call} → {shorten(option.label, 60)}", "answer", option=index)
        if client.is_rich:
            yield action("Answer: something else…", "answer", prompt=f"What should {call} give?")
        yield action(f"Answer: {call} is not a valid input", "invalidInput")
        yield action("Skip this question", "skip")
    if report.verdict != "suggest" and report.best:
        if client.is_rich:
            yield action("Show the best attempt anyway", "showBest")
        else:
            yield insertion("Show the best attempt anyway (inserts it; Candor does not back it)")
    for index, other in enumerate(report.alternatives[:3]):
        title = f"Show alternative: {shorten(other.call, 50)} → {shorten(other.outcome, 30)}"
        yield action(title, "showAlternative", index=index)
    if client.is_rich:
        yield action("Refine…", "refine", prompt="One sentence to add to the docstring")
    if report.verdict == "unverified":
        yield action("Try again", "generate")
    elif report.samples:
        yield action("Try harder", "tryHarder")
    unusable = (
        example
        for example, _ in report.unusable
        if example.probe.in_session and example.form != "test"
    )
    for example in filter(None, [report.failed_example, *unusable]):
        title = f"Ignore the example {shorten(example.probe.source, 50)}"
        yield action(title, "ignoreExample", step=example.probe.step)
    yield action("Dismiss", "dismiss")


def code_lenses(session: Session, document: Document) -> Iterator[types.CodeLens]:
    for target in document.targets.values():
        for shown in _lens_commands(session, Place(document.uri, *target.key), target):
            yield types.CodeLens(document.range(target.name_span), shown)


def _lens_commands(session: Session, place: Place, target: Target) -> list[types.Command]:
    if job := session.jobs.get(place):
        return [
            command(f"Candor: {job.message}…", "show", place),
            command("Cancel", "cancel", place),
        ]
    view = session.view(place) if place in session.results else None
    if view is None or view.result is None:
        return [command("Generate", "generate", place)] if target.state == "stub" else []
    report = view.result.report
    if view.standing == "stale":
        return [command("Candor: evidence is stale", "show", place)]
    verdict = command(_headline(report, view.standing == "accepted"), "show", place)
    if view.standing == "open" and report.verdict == "suggest":
        return [verdict, command("Accept", "apply", place)]
    return [verdict]


def _headline(report: Report, is_accepted: bool) -> str:
    checks = report.checks
    if report.verdict != "suggest":
        return f"Candor: {'not backed' if is_accepted else VERDICT_TITLES[report.verdict].lower()}"
    parts = [f"Candor: {'checked' if is_accepted else 'suggested'}"]
    if checks.examples:
        parts.append(f"examples {checks.examples_passed}/{checks.examples}")
    parts.append(
        f"{checks.agreeing} of {checks.candidates} candidates agree on {checks.inputs} inputs"
    )
    return " · ".join(parts)
