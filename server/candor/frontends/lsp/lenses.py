"""The line above a function: what Candor could do, is doing, or found."""

from collections.abc import Iterator

from lsprotocol import types

from candor.core.report import Report
from candor.core.target import Target
from candor.frontends.lsp.actions import command
from candor.frontends.lsp.documents import Document
from candor.frontends.lsp.session import Session
from candor.frontends.wording import VERDICT_TITLES
from candor.service.results import Place


def code_lenses(session: Session, document: Document) -> Iterator[types.CodeLens]:
    filled = session.documents.filled_stubs(document)
    for target in document.targets.values():
        place = Place(document.uri, *target.key)
        for shown in _commands(session, place, target, target.key in filled):
            yield types.CodeLens(document.range(target.name_span), shown)


def _commands(
    session: Session, place: Place, target: Target, is_filled: bool
) -> list[types.Command]:
    if job := session.service.jobs.get(place):
        return [
            command(f"Candor: {job.message}…", "show", place),
            command("Cancel", "cancel", place),
        ]
    view = (
        session.view(place)
        if place in session.service.results or place in session.service.notes
        else None
    )
    check = command("Check with Candor", "check", place)
    if view and view.improvement and not view.open_result:
        accept = [command("Accept", "apply", place)] if view.improvement.best else []
        return [command(f"Candor: {view.improvement.summary}", "show", place), *accept]
    if view and view.finding and not view.open_result:
        return [command(f"Candor: {view.finding.verdict}", "show", place)]
    if view is None or view.result is None:
        return (
            [command("Generate", "generate", place)]
            if target.state == "stub"
            else [check] * is_filled
        )
    report = view.result.report
    if view.standing == "stale":
        return [command("Candor: evidence is stale", "show", place), check]
    verdict = command(_headline(report, view.standing == "accepted"), "show", place)
    if view.standing == "open" and report.verdict == "suggest":
        return [verdict, command("Accept", "apply", place)]
    return [verdict]


def _headline(report: Report, is_accepted: bool) -> str:
    checks = report.checks
    if report.verdict != "suggest":
        return f"Candor: {'not backed' if is_accepted else VERDICT_TITLES[report.verdict].lower()}"
    parts = [f"Candor: {'checked' if is_accepted else 'suggested'}"]
    if report.p_correct is not None:
        parts.append(f"{report.p_correct:.0%} likely right")
    if checks.examples:
        parts.append(f"examples {checks.examples_passed}/{checks.examples}")
    parts.append(
        f"{checks.agreeing} of {checks.candidates} candidates agree on {checks.inputs} inputs"
    )
    return " · ".join(parts)
