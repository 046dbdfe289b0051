"""Code actions: what the user can do next with a function."""

import re
from collections.abc import Iterator
from functools import partial

from lsprotocol import types

from candor.core.report import Question, Report, Row
from candor.core.target import Candidate
from candor.core.text import shorten
from candor.frontends.lsp.changes import REVIEW_TITLE, remedies
from candor.frontends.lsp.diagnostics import diagnostics_of
from candor.frontends.lsp.session import Session, View, command
from candor.service.dialogue import can_be_example, is_correctable
from candor.service.results import Result

_SCORES = re.compile(r"score|objective|fitness")
_MOST_OBJECTIVES = 3

Offers = Iterator[types.CodeAction]


def correction(view: View, row: Row, title: str) -> types.Command | None:
    prompt = f"What should {shorten(row.call, 200)} give? A value, or an exception's name."
    run = command(title, "answer", view.place, call=row.call, prompt=prompt)
    return run if is_correctable(row, view.function) else None


class Actions:
    def __init__(self, session: Session, view: View) -> None:
        self._session, self._view, self._client = session, view, session.client
        self._diagnostics = list(diagnostics_of(view)) or None

    def offered(self, with_tools: bool) -> Offers:
        """The tools for any written function would otherwise light the bulb on every line."""
        view = self._view
        if view.place in self._session.service.jobs:
            yield self._action("Candor: cancel", "cancel")
            return
        if result := view.open_result:
            yield from self._of_result(result)
            return
        if view.result and view.standing == "accepted":
            yield from self._of_evidence(view.result.report)
        if view.result and view.standing == "outdated":
            yield self._action("Run the candidates again", "generate")
            if question := view.result.report.question:
                yield from self._answers(question)
            return
        yield from self._of_note()
        if view.difference and with_tools:
            yield from map(self._running, remedies(view))
            yield self._action("Dismiss the review of this function", "dismissChange")
        if view.target.state in ("stub", "hook"):
            yield self._action(f"Generate {view.target.short_name} with Candor", "generate")
        elif view.target.state == "written" and with_tools:
            yield from self._tools()

    def _action(self, title: str, name: str, **details: object) -> types.CodeAction:
        return self._running(command(title, name, self._view.place, **details))

    def _running(self, run: types.Command) -> types.CodeAction:
        kind = types.CodeActionKind.QuickFix
        return types.CodeAction(run.title, kind, self._diagnostics, command=run)

    def _insertion(self, title: str, candidate: Candidate, **details: object) -> types.CodeAction:
        if not self._client.checks_versions:
            return self._action(title, "apply", **details)
        edit = self._client.workspace_edit(
            self._view.document, self._view.function.bodies.edits(candidate)
        )
        return types.CodeAction(title, types.CodeActionKind.QuickFix, self._diagnostics, edit=edit)

    def _of_result(self, result: Result) -> Offers:
        report, action = result.report, self._action
        if report.verdict == "suggest" and report.best:
            yield self._insertion("Apply Candor's suggestion", report.best)
        if report.question:
            yield from self._answers(report.question)
        if report.verdict != "suggest" and report.best:
            if self._client.is_rich and result.subject.body is None:
                yield action("Show the best attempt anyway", "showBest")
            else:
                title = "Show the best attempt anyway (inserts it; Candor does not back it)"
                yield self._insertion(title, report.best, anyway=True)
        yield from self._of_evidence(report)
        for other in report.alternatives[:3]:
            title = f"Show alternative: {shorten(other.call, 50)} → {shorten(other.outcome, 30)}"
            yield action(title, "showAlternative", alternative=[other.call, other.outcome])
        if self._client.is_rich:
            yield action("Refine…", "refine", prompt="One sentence to add to the docstring")
        if report.verdict == "unverified":
            yield action("Try again", "generate")
        elif report.samples:
            yield action("Try harder", "tryHarder")
        unusable = (e for e, _ in report.unusable if e.probe.in_session and e.form != "test")
        for example in filter(None, [report.failed_example, *unusable]):
            title = f"Ignore the example {shorten(example.probe.source, 50)}"
            yield action(title, "ignoreExample", step=example.probe.step)
        for example, output in report.misspelled:
            title = f"Respell {shorten(example.want, 40)} as {shorten(output, 40)}"
            yield action(title, "respellExample", step=example.probe.step)
        yield action("Dismiss", "dismiss")

    def _of_evidence(self, report: Report) -> Offers:
        is_rich = self._client.is_rich
        for row in report.behaviour if is_rich else ():
            title = f"This row is wrong: {shorten(row.call, 50)} → {shorten(row.result, 30)}…"
            if run := correction(self._view, row, title):
                yield self._running(run)
        for expression in (c.expression for c in report.postconditions if c.origin != "contract"):
            text = shorten(expression, 60)
            yield self._action(f"Adopt as a contract: {text}", "adopt", expression=expression)
            yield self._action(f"Reject the postcondition {text}", "reject", expression=expression)
        if is_rich or report.attempts:
            yield self._action(f"Show the {'evidence' if is_rich else 'attempts'}", "showEvidence")

    def _answers(self, question: Question) -> Offers:
        call, answers = shorten(question.call, 60), self._view.function.answers
        action = partial(self._action, call=question.call)
        for index, option in enumerate(question.options):
            verb = "Confirm the example" if question.prose and not index else "Answer"
            title = f"{verb}: {call} → {shorten(option.label, 60)}"
            yield action(title, "answer", option=index, label=option.label)
        if self._client.is_rich:
            yield action("Answer: something else…", "answer", prompt=f"What should {call} give?")
        if not any(answers.usual_error in outcome.exception[:1] for outcome in question.outcomes):
            title = f"Answer: {call} should raise {answers.usual_error}"
            yield action(title, "answer", text=answers.usual_error)
        yield action(f"Answer: {self._invalid(question)}", "invalidInput")
        yield action("Skip this question", "skip")

    def _invalid(self, question: Question) -> str:
        exclusion = shorten(self._view.function.answers.exclusion(question.probe), 50)
        return f"{shorten(question.call, 60)} is not a valid input (adds `{exclusion}`)"

    def _of_note(self) -> Offers:
        finding, improvement = self._view.finding, self._view.improvement
        if improvement and improvement.best:
            title = f"Apply the improvement: {improvement.change}"
            yield self._insertion(title, improvement.best, improvement=True)
        if finding and (question := finding.question):
            call = shorten(question.call, 60)
            theirs, ours = (shorten(option.label, 40) for option in question.options)
            yield self._action(f"Fix with Candor: {call} → {theirs}", "fix", option=0)
            if can_be_example(question.outcomes[1]):
                yield self._action(f"Keep it, and add the example {call} → {ours}", "fix", option=1)
            yield self._action(f"Keep it: {self._invalid(question)}", "ruleOut")
        elif finding and finding.verdict in ("refuted", "suspect"):
            against = f" against {shorten(finding.input, 60)}" if finding.input else ""
            yield self._action(f"Fix with Candor{against}", "fix")
        if finding or improvement:
            yield self._action("Dismiss", "dismiss")

    def _tools(self) -> Offers:
        view, name = self._view, self._view.target.short_name
        tools = [self._action(f"Check {name} with Candor", "check")]
        if view.function.source.path:
            tools.append(self._action(REVIEW_TITLE, "review"))
        if view.function.source.path and view.function.language == "Python":
            scorers = (t.name for t in view.document.targets.values() if t != view.target)
            for scorer in [s for s in scorers if _SCORES.search(s) and "." not in s][
                :_MOST_OBJECTIVES
            ]:
                tools.append(
                    self._action(f"Improve {name} against {scorer}", "improve", text=scorer)
                )
            if self._client.is_rich:
                prompt = (
                    "FILE::FUNCTION that scores it, higher for better; or the path of some tests"
                )
                tools.append(self._action(f"Improve {name} with Candor…", "improve", prompt=prompt))
            if view.function.spec.stated_examples or view.function.spec.contracts:
                tools.append(
                    self._action("Write its examples and contracts as a pytest file", "exportTests")
                )
        for tool in tools:
            yield types.CodeAction(
                tool.title, types.CodeActionKind.RefactorRewrite, command=tool.command
            )
