"""What a user can say to a report, and the request that follows. Every front end uses this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from candor.core.errors import InputError
from candor.core.report import Option, Question, Report, Row
from candor.core.table import Outcome
from candor.core.target import Example, Probe
from candor.core.text import Edit
from candor.features.request import History, Kind, Request
from candor.languages.base import Function
from candor.languages.choose import reopened

# Edits that follow one another, each made for the text that the last one left.
type Changes = list[Sequence[Edit]]


@dataclass(frozen=True)
class Reply:
    """Once the `edits` have put the user's word into the source, Candor decides again."""

    edits: Sequence[Edit]
    history: History
    kind: Kind = "write"


@dataclass(frozen=True)
class Dialogue:
    # As it stands now, which may be elsewhere in its file than when the report was made.
    function: Function
    report: Report
    history: History

    @property
    def question(self) -> Question:
        if self.report.question is None:
            raise InputError("That question has been settled already.")
        return self.report.question

    def about(self, question: Question) -> Dialogue:
        return replace(self, report=replace(self.report, question=question))

    def correct(self, row: Row, typed: str) -> Reply:
        """The row is wrong, and `typed` is what its call should give."""
        return self.about(_as_question(row)).answer(typed)

    def choose(self, option: int) -> Reply:
        return Reply(chosen(self.function, self.question, option), self.history)

    def answer(self, typed: str) -> Reply:
        """Raises `InputError` unless it is a value or the name of an exception."""
        question = self.question
        edits = self.function.answers.add_result(question.probe, typed, question.outcomes)
        return Reply(edits, self.history)

    def rule_out(self) -> Reply:
        answers = self.function.answers
        return Reply(answers.add_sentence(answers.exclusion(self.question.probe)), self.history)

    def skip(self) -> Reply:
        return self.reject(self.question.probe.source)

    def adopt(self, postcondition: str) -> Reply:
        return Reply(self.function.answers.add_postcondition(postcondition), self.history)

    def reject(self, unwanted: str) -> Reply:
        return Reply([], replace(self.history, skipped=self.history.skipped | {unwanted}))

    def ignore(self, example: Example) -> Reply:
        return Reply(self.function.answers.skip_example(example), self.history)

    def respell(self, example: Example, output: str) -> Reply:
        respell = self.function.respell
        return Reply(respell(example, output) if respell else [], self.history)

    def refine(self, sentence: str) -> Reply:
        """The samples were drawn without that sentence, so they go."""
        return Reply(
            self.function.answers.add_sentence(sentence), replace(self.history, samples=())
        )

    def try_harder(self) -> Reply:
        return Reply([], self.history, "harder")


def questions_of(report: Report) -> dict[str, Question]:
    """All that the user can answer, by call: its rows of behaviour, and its question."""
    asked = [*map(_as_question, report.behaviour), *filter(None, [report.question])]
    return {question.call: question for question in asked}


def is_correctable(row: Row, function: Function) -> bool:
    """A row that repeats the user's own example is corrected in the docstring."""
    return all(row.probe.source != example.probe.source for example in function.spec.examples)


def _as_question(row: Row) -> Question:
    return Question(Probe(row.probe.source), (Option(row.result, row.outcome, 1),))


def can_be_example(outcome: Outcome) -> bool:
    """A timeout or a crash cannot."""
    return outcome.kind in ("returned", "raised")


def chosen(function: Function, question: Question, option: int) -> list[Edit]:
    outcome = question.options[option].outcome
    if not can_be_example(outcome):
        raise InputError(f"No example can say that {question.call} gives no result.")
    return function.answers.add_outcome(question.probe, outcome, question.outcomes)


def converse(
    request: Request, run: Callable[[Request], Report], ask: Callable[[Dialogue], Reply | None]
) -> tuple[Request, Report, Changes]:
    """Decide again after each reply, on a text of our own, until the user has no more to say."""
    changes: Changes = []
    while True:
        report = run(request)
        reply = ask(Dialogue(request.function, report, request.after(report).history))
        if reply is None:
            return request, report, changes
        changes.append(reply.edits)
        function = reopened(request.function, reply.edits)
        kind = request.kind if request.is_given else reply.kind
        request = replace(request, function=function, kind=kind, history=reply.history)
