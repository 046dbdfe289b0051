"""Abstentions, questions and unusable examples, as diagnostics."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from candor.core.target import Example
from candor.core.text import Span, shorten
from candor.frontends.lsp.session import View

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the page; a checkout has it under docs/.
_PAGES = (_PACKAGE / "diagnostics.md", _PACKAGE.parent.parent / "docs" / "diagnostics.md")
_PAGE_URI = next((page for page in _PAGES if page.exists()), _PAGES[0]).as_uri()


def current_example(view: View, example: Example | None) -> Example | None:
    """The same example, on the line where it stands now."""
    stated = view.function.spec.stated_examples + [
        e for e, _ in view.function.spec.unusable_contracts
    ]
    alike = (e for e in stated if example and e.probe == example.probe)
    return next(alike, None)


def diagnostics_of(view: View) -> Iterator[types.Diagnostic]:
    result, document, finding = view.open_result, view.document, view.finding

    def diagnostic(span: Span, code: str, message: str, severity: int) -> types.Diagnostic:
        return types.Diagnostic(
            range=document.range(span),
            message=message,
            severity=types.DiagnosticSeverity(severity),
            code=code,
            code_description=types.CodeDescription(f"{_PAGE_URI}#{code}"),
            source="Candor",
        )

    levels = types.DiagnosticSeverity
    if finding and finding.verdict in ("refuted", "suspect"):
        severity = levels.Error if finding.verdict == "refuted" else levels.Warning
        yield diagnostic(
            view.target.name_span, finding.verdict, shorten(finding.reason, 1000), severity
        )
    formats = view.function.formats if result or finding else None
    for line, why in formats.faults if formats else ():
        message = f"This format cannot be used: {why}."
        yield diagnostic(document.line_span(line.line), "bad-format", message, levels.Error)
    if result is None:
        return
    report = result.report
    if report.verdict != "suggest":
        severity = levels.Information if report.verdict == "ask" else levels.Warning
        message = shorten(f"{report.reason} {report.remedy}", 1000)
        main = diagnostic(view.target.name_span, report.cause, message, severity)
        if failed := current_example(view, report.failed_example):
            where = types.Location(document.uri, document.range(document.line_span(failed.line)))
            main.related_information = [types.DiagnosticRelatedInformation(where, "The example")]
        yield main
    for example, output in report.misspelled:
        if now := current_example(view, example):
            message = f"No value prints like this, so doctest fails it. Spell it {shorten(output)}."
            yield diagnostic(
                document.line_span(now.line), "misspelled-example", message, levels.Information
            )
    for example, why in report.unusable:
        if example.form == "test":
            message = f"The test {shorten(example.text)} could not be used: {why}."
            yield diagnostic(view.target.name_span, "unusable-example", message, levels.Hint)
        elif now := current_example(view, example):
            message = f"This example could not be used: {why}."
            yield diagnostic(
                document.line_span(now.line), "unusable-example", message, levels.Warning
            )
