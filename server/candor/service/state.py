"""A function as it stands now, with what Candor knows of it."""

from dataclasses import dataclass, replace

from candor.core.difference import Difference
from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.target import Target
from candor.languages.base import Function
from candor.service.dialogue import Dialogue, questions_of
from candor.service.results import Place, Result, Standing, stated


@dataclass(frozen=True)
class State:
    place: Place
    function: Function
    # Its latest result, even if that no longer applies.
    last: Result | None
    standing: Standing | None
    note: Finding | Improvement | None
    # Code that it calls has changed since the note was made.
    is_note_stale: bool
    difference: Difference | None

    @property
    def result(self) -> Result | None:
        return self.last if self.standing else None

    @property
    def finding(self) -> Finding | None:
        return self.note if isinstance(self.note, Finding) and not self.is_note_stale else None

    @property
    def improvement(self) -> Improvement | None:
        return self.note if isinstance(self.note, Improvement) else None

    @property
    def target(self) -> Target:
        return self.function.target

    @property
    def open_result(self) -> Result | None:
        return self.result if self.standing == "open" else None

    def require_result(self, *standings: Standing) -> Result:
        """It must be open, or have one of the `standings`."""
        if self.last and self.standing in ("open", *standings):
            return self.last
        what = "code that it calls" if self.standing == "outdated" else "it"
        raise InputError(
            f"Generate {self.target.name} again: {what} has changed since that result."
        )

    def dialogue(self, call: str | None = None) -> Dialogue:
        """What a `call` should give can be said however late, while the signature is the same."""
        last, function = self.last, self.function
        signature = self.target.signature.of(function.source.text)
        if call is None or last is None or signature not in last.subject.stated:
            last = self.require_result("outdated")
        known = [subject.stated for subject in (last.subject, last.answered) if subject]
        history = last.history if stated(function) in known else replace(last.history, samples=())
        dialogue = Dialogue(function, last.report, history)
        if call is None:
            return dialogue
        # An answer that was undone can be given again.
        own = questions_of(last.report) if stated(function) == known[0] else {}
        if question := (last.unanswered | own).get(call):
            return dialogue.about(question)
        raise InputError(f"{call} has been answered already.")
