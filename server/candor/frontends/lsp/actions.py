"""Code actions: what the user can do next with a function."""

import re
from collections.abc import Iterator

from lsprotocol import types

from candor.core.report import Question, Report
from candor.core.target import Candidate
from candor.core.text import shorten
from candor.frontends.lsp.diagnostics import diagnostics_of
from candor.frontends.lsp.session import Session, View
from candor.service.results import Place, Result

_SCORES = re.compile(r"score|objective|fitness")
_MOST_OBJECTIVES = 3

Offers = Iterator[types.CodeAction]


def command(title: str, name: str, place: Place, **details: object) -> types.Command:
    argument = {"uri": place.uri, "function": place.name, "ordinal": place.ordinal, **details}
    return types.Command(title=title, command=f"candor.{name}", arguments=[argument])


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
            yield from self._of_postconditions(view.result.report, is_open=False)
        yield from self._of_note()
        if view.target.state in ("stub", "hook"):
            yield self._action(f"Generate {view.target.short_name} with Candor", "generate")
        elif view.target.state == "written" and with_tools:
            yield from self._tools()

    def _action(self, title: str, name: str, **details: object) -> types.CodeAction:
        run = command(title, name, self._view.place, **details)
        return types.CodeAction(
            title, types.CodeActionKind.QuickFix, self._diagnostics, command=run
        )

    def _insertion(self, title: str, candidate: Candidate) -> types.CodeAction:
        edit = self._client.workspace_edit(
            self._view.document, self._view.function.bodies.edits(candidate)
        )
        return types.CodeAction(title, types.CodeActionKind.QuickFix, self._diagnostics, edit=edit)

    def _of_result(self, result: Result) -> Offers:
        report, action = result.report, self._action
        if report.verdict == "suggest" and report.best:
            yield self._insertion("Apply Candor's suggestion", report.best)
        yield from self._of_postconditions(report, is_open=True)
        if report.question:
            yield from self._answers(report.question)
        if report.verdict != "suggest" and report.best:
            if self._client.is_rich and result.subject.body is None:
                yield action("Show the best attempt anyway", "showBest")
            else:
                title = "Show the best attempt anyway (inserts it; Candor does not back it)"
                yield self._insertion(title, report.best)
        for index, other in enumerate(report.alternatives[:3]):
            title = f"Show alternative: {shorten(other.call, 50)} → {shorten(other.outcome, 30)}"
            yield action(title, "showAlternative", index=index)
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
        for index, (example, output) in enumerate(report.misspelled):
            title = f"Respell {shorten(example.want, 40)} as {shorten(output, 40)}"
            yield action(title, "respellExample", index=index)
        if report.attempts:
            yield action("Show the attempts", "showAttempts")
        yield action("Dismiss", "dismiss")

    def _of_postconditions(self, report: Report, is_open: bool) -> Offers:
        for index, condition in enumerate(report.postconditions):
            text, against = shorten(condition.expression, 60), condition.counterexample
            if condition.origin == "contract":
                continue
            title = (
                f"Fix against {shorten(against, 40)}: require"
                if against
                else "Adopt as a contract:"
            )
            if is_open or not against:
                yield self._action(f"{title} {text}", "adopt", index=index)
            yield self._action(f"Reject the postcondition {text}", "reject", index=index)

    def _answers(self, question: Question) -> Offers:
        call, action, function = shorten(question.call, 60), self._action, self._view.function
        for index, option in enumerate(question.options):
            verb = "Confirm the example" if question.prose and not index else "Answer"
            yield action(f"{verb}: {call} → {shorten(option.label, 60)}", "answer", option=index)
        if self._client.is_rich:
            yield action("Answer: something else…", "answer", prompt=f"What should {call} give?")
        if not any(
            function.answers.usual_error in outcome.exception[:1] for outcome in question.outcomes
        ):
            title = f"Answer: {call} should raise {function.answers.usual_error}"
            yield action(title, "answer", text=function.answers.usual_error)
        exclusion = shorten(function.answers.exclusion(question.probe), 50)
        yield action(f"Answer: {call} is not a valid input (adds `{exclusion}`)", "invalidInput")
        yield action("Skip this question", "skip")

    def _of_note(self) -> Offers:
        finding, improvement = self._view.finding, self._view.improvement
        if improvement and improvement.best:
            yield self._insertion(f"Apply the improvement: {improvement.change}", improvement.best)
        if finding and (question := finding.question):
            call = shorten(question.call, 60)
            theirs, ours = (shorten(option.label, 40) for option in question.options)
            yield self._action(f"Fix with Candor: {call} → {theirs}", "fix", option=0)
            yield self._action(f"Keep it, and add the example {call} → {ours}", "fix", option=1)
        elif finding and finding.verdict in ("refuted", "suspect"):
            against = f" against {shorten(finding.input, 60)}" if finding.input else ""
            yield self._action(f"Fix with Candor{against}", "fix")
        if finding or improvement:
            yield self._action("Dismiss", "dismiss")

    def _tools(self) -> Offers:
        view, name = self._view, self._view.target.short_name
        tools = [self._action(f"Check {name} with Candor", "check")]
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
