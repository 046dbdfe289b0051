"""Reports that outlive edits: each is tied to what its function said, not to where it stood."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import platformdirs

from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.report import Question, Report
from candor.core.target import Candidate, Target
from candor.core.text import Edit, edited_part
from candor.features.request import History, Request
from candor.languages.base import Function
from candor.service.dialogue import questions_of

# open:     the function is as it was asked about.
# outdated: so it is, but code that it calls has changed.
# typing:   part of the suggestion is in it.
# stale:    it was accepted, and then it or code that it calls was edited.
Standing = Literal["open", "outdated", "typing", "accepted", "stale"]
_MOST_UNANSWERED = 32


class Place(NamedTuple):
    uri: str
    name: str
    ordinal: int


def _squeezed(text: str) -> str:
    """Blank lines and trailing spaces come and go as the cursor moves."""
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())


def body_of(function: Function) -> str:
    return function.target.body.of(function.source.text)


def stated(function: Function) -> str:
    return function.source.text[function.target.span.start : function.target.body.start]


def body_with(function: Function, edits: list[Edit]) -> str:
    body = function.target.body
    return edited_part(function.source.text, body, [e for e in edits if e.span.start >= body.start])


@dataclass(frozen=True)
class Subject:
    """What a request was about, to recognise it in a later snapshot."""

    stated: str
    head: str
    # For a partly written function: the body before and after the cursor.
    draft: tuple[str, str] | None
    # For a function that is to be judged or replaced whole: the body that it has.
    body: str | None = None

    @classmethod
    def of(cls, function: Function, cursor: int | None) -> Subject:
        text, body = function.source.text, function.target.body
        draft = None if cursor is None else (text[body.start : cursor], text[cursor : body.end])
        is_whole = cursor is None and function.target.state == "written"
        whole = _squeezed(body_of(function)) if is_whole else None
        return cls(stated(function), function.prompting.head, draft, whole)

    def cursor_in(self, text: str, target: Target) -> int | None:
        """Where a draft's cursor is now, if the text around it is unchanged."""
        if self.draft and text.startswith(self.draft[0], target.body.start):
            cursor = target.body.start + len(self.draft[0])
            if text[cursor : target.body.end].rstrip() == self.draft[1].rstrip():
                return cursor
        return None

    def is_asked_by(self, function: Function) -> bool:
        if self.body is not None:
            return (stated(function), _squeezed(body_of(function))) == (self.stated, self.body)
        is_open = function.is_draft if self.draft else function.target.state != "written"
        return is_open and function.prompting.head == self.head

    def is_gone(self, function: Function | None, text: str) -> bool:
        """Half-typed code elsewhere can hide a function for a while, so its text is what counts."""
        if function and stated(function).startswith(self.stated):
            return not self.is_asked_by(function)
        return self.stated not in text


@dataclass(frozen=True)
class Ghost:
    """Ghost text as it was last shown, and the parts of the body around it."""

    before: str
    text: str
    after: str
    # `before` without the placeholder that the ghost text had to follow.
    cleared: str

    @property
    def beginnings(self) -> set[str]:
        """The body as far as the end of the ghost text, with and without the placeholder."""
        return {self.before + self.text, self.cleared + self.text}

    def is_all_in(self, body: str) -> bool:
        return any(_squeezed(body) == _squeezed(one + self.after) for one in self.beginnings)

    def is_partly_in(self, body: str) -> bool:
        typed = _squeezed(body.removesuffix(self.after))
        return bool(typed) and any(_squeezed(one).startswith(typed) for one in self.beginnings)


@dataclass
class Result:
    report: Report
    history: History
    subject: Subject
    dependencies: frozenset[str]
    # The body with the best candidate in place.
    final_body: str
    # Its questions and rows, and those of the results before it, by call.
    unanswered: dict[str, Question] = field(default_factory=dict)
    # The function as the user's last answer left it. `history` serves that too.
    answered: Subject | None = None
    ghost: Ghost | None = None
    # What is still to do once ghost text is taken. Each is done once, so that undo is not fought.
    tidying: frozenset[str] = frozenset()
    was_accepted: bool = False
    # The user asked to see a best attempt that Candor does not back.
    is_revealed: bool = False

    @classmethod
    def of(
        cls, request: Request, report: Report, subject: Subject, earlier: Result | None
    ) -> Result:
        function = request.function
        final = body_with(function, function.bodies.body_edits(report.best)) if report.best else ""
        asked = (earlier.unanswered if earlier else {}) | questions_of(report)
        return cls(
            report,
            request.after(report).history,
            subject,
            function.bodies.dependencies(report.best),
            final,
            dict(list(asked.items())[-_MOST_UNANSWERED:]),
        )

    @property
    def offer(self) -> Candidate | None:
        return self.report.best if self.report.verdict == "suggest" or self.is_revealed else None

    def adopt(self, index: int, function: Function) -> None:
        """A postcondition that held wherever the accepted code ran: the evidence stands."""
        conditions = list(self.report.postconditions)
        conditions[index] = replace(conditions[index], origin="contract")
        self.report = replace(self.report, postconditions=tuple(conditions))
        self.subject = replace(self.subject, stated=stated(function))
        self.dependencies = function.bodies.dependencies(self.report.best)

    def reject(self, index: int) -> None:
        conditions = self.report.postconditions
        self.report = replace(
            self.report, postconditions=conditions[:index] + conditions[index + 1 :]
        )

    def standing(self, function: Function) -> Standing | None:
        """None when the report no longer says anything about this function."""
        body, ghost, is_same = (
            body_of(function),
            self.ghost,
            stated(function) == self.subject.stated,
        )
        is_filled = bool(body.strip()) and (
            _squeezed(body) == _squeezed(self.final_body) or bool(ghost and ghost.is_all_in(body))
        )
        is_fresh = is_same and function.bodies.dependencies(self.report.best) == self.dependencies
        self.was_accepted |= is_filled
        if is_fresh and is_filled:
            return "accepted"
        if is_same and not is_filled and self.subject.is_asked_by(function):
            return "open" if is_fresh else "outdated"
        if is_fresh and ghost and ghost.is_partly_in(body):
            return "stale" if self.was_accepted else "typing"
        return "stale" if self.was_accepted and function.target.state == "written" else None


@dataclass(frozen=True)
class Note[Outcome = Finding | Improvement]:
    """What checking, improving or reviewing a function found. It lasts until that is edited."""

    outcome: Outcome
    subject: Subject
    dependencies: frozenset[str]

    @classmethod
    def of(cls, outcome: Outcome, function: Function) -> Note[Outcome]:
        return cls(outcome, Subject.of(function, None), _rests_on(function))

    def is_about(self, function: Function) -> bool:
        return self.subject == Subject.of(function, None)

    def is_fresh(self, function: Function) -> bool:
        return self.dependencies == _rests_on(function)


def _rests_on(function: Function) -> frozenset[str]:
    return function.bodies.dependencies(Candidate(body_of(function)))


def dismissal(place: Place, subject: Subject) -> Path:
    """An empty file marks a dismissal, which holds until the signature or docstring changes."""
    digest = hashlib.sha256(repr((place, subject.head)).encode(errors="replace")).hexdigest()
    return platformdirs.user_state_path("candor") / "dismissed" / digest[:32]
