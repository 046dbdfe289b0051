"""Ask for candidates, calls and postconditions, from a prompt that they all share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, starmap
from pathlib import Path
from textwrap import indent

from candor.core.errors import InputError
from candor.core.sampling import BYTES_A_TOKEN, Batch, Branch, Kind, Sample
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.core.text import indentation, shorten
from candor.features.prompts.privacy import redact, without_secrets_of
from candor.languages.base import Function, Prefill
from candor.project.ignored import is_ignored
from candor.project.loaded import loaded_with

_CALL_ROWS = _CONDITION_ROWS = 4
# For the calls that no clause of the documentation takes.
_TOPICS = ("the smallest valid input", "a tie or a boundary", "a typical input", "a longer input")
_FIRST_STEP = "Step by step: first,"
_MOST_NOTES, _LONGEST_NOTE = 8, 240
# Room in the context for the instructions and a reply of usual length.
_RESERVED_TOKENS = 700
# On a CPU every prompt token is waited for, so more context is not worth its time.
_MOST_CONTEXT_BYTES = {"local": 2000, "remote": 6000}


@dataclass(frozen=True)
class _Question:
    # None for as many as the user allows a body.
    max_tokens: int | None
    temperature: float
    request: str


_QUESTIONS: dict[Kind, _Question] = {
    "code": _Question(
        None,
        0.7,
        "Write the body of `{name}`, the last function below. Reply with that whole function, "
        "without its docstring, and any imports that it needs, in one code block.",
    ),
    "calls": _Question(
        56,
        0.7,
        "Write eight short calls of `{name}`, the last function below, one a line, with literal "
        "arguments and no results: the smallest valid input, a typical one, and one for each rule "
        "and boundary in its documentation. Reply with one code block.",
    ),
    "conditions": _Question(
        32,
        0.7,
        "Write up to four `assert` lines about `result`, the value of `{name}`, the last function "
        "below, one for each rule in its documentation. Each must hold for every valid input. Use "
        "its parameters' names, and do not call it.",
    ),
}


@dataclass(frozen=True)
class Feedback:
    notes: tuple[str, ...]
    # The code that they are about.
    attempt: Candidate | None = None


class Prompt:
    def __init__(self, function: Function, settings: Settings, preface: str = "") -> None:
        """The `preface` is a comment before the function."""
        self._function, self._settings = function, settings
        self._head = redact(function.prompting.head, spare_examples=True)
        self._draft = redact(function.prompting.body_prefill().text) if function.is_draft else ""
        room = (settings.context_tokens - _RESERVED_TOKENS) * BYTES_A_TOKEN
        room -= len((self._head + self._draft).encode())
        if room < 0 and settings.model != "none":
            raise InputError(
                f"{function.target.name} does not fit in {settings.context_tokens} tokens. "
                "Shorten its docstring, or raise the setting context_tokens."
            )
        where = "remote" if settings.is_remote else "local"
        budget = min(max(room, 0), _MOST_CONTEXT_BYTES[where])
        self._context = redact(function.prompting.context(budget, self._may_show))
        self._room = room - len(self._context.encode())
        path = function.source.path
        if (
            preface
            and (not path or self._may_show(path))
            and len(preface.encode()) < self._room / 2
        ):
            self._context += self._at_margin(function.prompting.commented(redact(preface))) + "\n\n"
            self._room -= len(preface.encode())

    def _may_show(self, path: Path) -> bool:
        """The file being edited is withheld only from a model on another machine."""
        is_own = path == self._function.source.path
        return (is_own and not self._settings.is_remote) or not self._is_ignored(path)

    def _is_ignored(self, path: Path) -> bool:
        return is_ignored(path, self._function.source.path)

    def _at_margin(self, text: str) -> str:
        return indent(text, indentation(self._head))

    def cleared(self, seen: str) -> str:
        """A run can show any value of the project, so that passes the same filters as files."""
        function = self._function
        texts = {**function.prompting.loaded_texts(), **loaded_with(function.source.path)}
        is_private = self._settings.is_remote and any(map(self._is_ignored, texts))
        return "" if is_private else redact(without_secrets_of(texts.values(), seen))

    def _told(self, feedback: Feedback) -> str:
        function, first = self._function, feedback.notes[:_MOST_NOTES]
        notes = self.cleared("\n".join(shorten(note, _LONGEST_NOTE) for note in first))
        parts = [function.prompting.commented(notes)] if notes else []
        if feedback.attempt and not function.is_draft:
            earlier = [
                function.prompting.commented("An earlier version:"),
                function.prompting.bare(feedback.attempt),
            ]
            parts = [
                "\n".join(earlier) + "\n",
                *parts,
                function.prompting.commented("A better version:"),
            ]
        told = redact("".join(f"{part}\n" for part in parts))
        return told if len(told.encode()) < self._room else ""

    def batch(
        self,
        round_number: int,
        candidates: int,
        kinds: Collection[Kind],
        feedback: Feedback | None = None,
    ) -> Batch:
        told = self._at_margin(self._told(feedback)) if feedback else ""
        code = self._context + told + self._head
        branches = [
            self._branch(kind, candidates if kind == "code" else 1, prefill, code)
            for kind in kinds
            # A chat reply holds as many calls or conditions as it is asked for.
            for prefill in self._prefills(kind)[: 1 if self._settings.is_remote else None]
        ]
        return self._batch(round_number, code, branches)

    def continued(self, branches: Sequence[Branch]) -> Batch:
        """For branches whose prefill holds the function's head."""
        return self._batch(0, self._context, branches)

    @property
    def stub(self) -> str:
        """For a chat message."""
        return self._fenced(self._context + self._head)

    def _fenced(self, code: str) -> str:
        return f"```{self._function.language.lower()}\n{code}\n```"

    def _batch(self, round_number: int, code: str, branches: Sequence[Branch]) -> Batch:
        language = self._function.language
        return Batch(
            subject=self._function.target.name,
            round=round_number,
            seed=self._settings.seed,
            # The same for every function, so that a local model can keep a file's beginning.
            message=f"Write short, correct {language} code with no comments.",
            opening=f"```{language.lower()}\n{code}",
            branches=tuple(branches),
        )

    def _prefills(self, kind: Kind) -> list[Prefill]:
        prompting = self._function.prompting
        if kind == "code":
            return [prompting.body_prefill()]
        if kind == "calls":
            # The first clause says what it is for; the later ones hold its rules.
            topics = [*prompting.clauses[1:][1 - _CALL_ROWS :], *_TOPICS]
            return list(map(prompting.call_prefill, topics[:_CALL_ROWS]))
        clauses = zip(cycle(["", *prompting.clauses]), range(_CONDITION_ROWS))
        return list(starmap(prompting.condition_prefill, clauses))

    def in_steps(self, batch: Batch) -> Batch:
        """Talking itself through the steps in comments, a small model finds other algorithms."""
        function = self._function
        begun = (
            ""
            if self._draft
            else function.prompting.body_prefill().gap + function.prompting.commented(_FIRST_STEP)
        )
        rows = (replace(b, begun=begun) if b.kind == "code" else b for b in batch.branches)
        return replace(batch, branches=tuple(rows))

    def whole(self, sample: Sample) -> Sample:
        """A call or a condition that goes on from its prefill gets the start of its line back."""
        if sample.kind not in ("calls", "conditions") or not sample.continues:
            return sample
        start = self._prefills(sample.kind)[sample.index].text.rpartition("\n")[2]
        text = start + sample.text
        return replace(sample, text=text, continues=False, tokens=None, spent=sample.cost)

    def _branch(self, kind: Kind, rows: int, prefill: Prefill, code: str) -> Branch:
        question = _QUESTIONS[kind]
        request = question.request.format(name=self._function.target.name)
        if kind == "code" and self._draft:
            request += " Keep the lines that it already has, exactly as they are."
            code += self._draft
        lines = _CALL_ROWS if self._settings.is_remote else 1
        return Branch(
            kind=kind,
            count=rows,
            max_tokens=(question.max_tokens or 0) * lines or self._settings.body_tokens,
            temperature=question.temperature,
            prefill=redact(prefill.text),
            find_end=prefill.find_end,
            chat=f"{request}\n\n{self._fenced(code)}",
        )
