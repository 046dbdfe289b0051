"""The line above a function: what Candor could do, is doing, or found."""

from collections.abc import Iterator

from lsprotocol import types

from candor.core.report import Report
from candor.core.target import Target
from candor.frontends.lsp.changes import headline, remedies
from candor.frontends.lsp.documents import Document, path_of
from candor.frontends.lsp.session import Session, View, command
from candor.frontends.wording import VERDICT_TITLES, likelihood
from candor.service.results import Place


def code_lenses(session: Session, document: Document) -> Iterator[types.CodeLens]:
    filled = session.documents.filled_stubs(document)
    path, reviewed = path_of(document.uri), session.service.differences.notes
    for target in document.targets.values():
        place = Place(document.uri, *target.key)
        view = session.view(place) if (path, target.key) in reviewed else None
        of_review = [*headline(view), *remedies(view)] if view else []
        for shown in of_review + _commands(session, place, target, target.key in filled):
            yield types.CodeLens(document.range(target.name_span), shown)


def _commands(
    session: Session, place: Place, target: Target, is_filled: bool
) -> list[types.Command]:
    service = session.service
    if job := service.jobs.get(place):
        return [
            command(f"Candor: {job.activity.stage}…", "show", place),
            command("Cancel", "cancel", place),
        ]
    view = session.view(place) if place in service.results or place in service.notes else None
    check = command("Check with Candor", "check", place)
    if view and view.note and not view.open_result:
        return _of_note(view, check)
    if view is None or view.result is None:
        is_stub = target.state == "stub"
        return [command("Generate", "generate", place)] if is_stub else [check] * is_filled
    if view.standing == "stale":
        return [command("Candor: evidence is stale", "show", place), check]
    if view.standing == "outdated":
        changed = command("Candor: code that it calls has changed", "show", place)
        return [changed, command("Run again", "generate", place)]
    report = view.result.report
    title = _headline(report, view.standing == "accepted")
    if view.standing == "open" and report.verdict == "suggest":
        # A hover could cover the ghost text; the panel cannot.
        shows = "showEvidence" if session.client.is_rich else "show"
        return [command(title, shows, place), command("Accept", "apply", place)]
    return [command(title, "show", place)]


def _of_note(view: View, check: types.Command) -> list[types.Command]:
    if improvement := view.improvement:
        since = ", before code that it calls changed" * view.is_note_stale
        summary = command(f"Candor: {improvement.summary}{since}", "show", view.place)
        accept = command("Accept", "apply", view.place, improvement=True)
        return [summary, accept] if improvement.best else [summary]
    if view.finding:
        return [command(f"Candor: {view.finding.verdict}", "show", view.place)]
    return [command("Candor: evidence is stale", "show", view.place), check]


def _headline(report: Report, is_accepted: bool) -> str:
    checks = report.checks
    if report.verdict != "suggest":
        return f"Candor: {'not backed' if is_accepted else VERDICT_TITLES[report.verdict].lower()}"
    parts = [f"Candor: {'checked' if is_accepted else 'suggested'}", likelihood(report)]
    if checks.examples:
        parts.append(f"examples {checks.examples_passed}/{checks.examples}")
    parts.append(f"{checks.agreeing} of {checks.candidates} candidates agree")
    return " · ".join(filter(None, parts))
