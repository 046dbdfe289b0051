"""One batch asks for candidates, tests, plans and postconditions from a prompt that they share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent

from candor.core.errors import InputError
from candor.core.sampling import BYTES_A_TOKEN, Batch, Branch, Kind, Sample
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.core.text import indentation, shorten
from candor.features.prompts.privacy import redact, without_secrets_of
from candor.languages.base import Function
from candor.project.ignored import is_ignored
from candor.project.loaded import loaded_with

_TEST_ROWS = 4
_PLAN_ROWS = 3
_CONDITION_ROWS = 4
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
    "tests": _Question(
        48,
        0.8,
        "Write three tests of `{name}`, the last function below, each a single line of the form "
        "`assert call == result` on a new input. Do not implement it. Reply with one code block.",
    ),
    "plan": _Question(
        32,
        0.8,
        "Say how you would implement `{name}`, the last function below, in at most three short "
        "numbered steps. Write no code.",
    ),
    "conditions": _Question(
        32,
        0.7,
        "Write one `assert` line about `result`, the value of `{name}`, the last function below, "
        "that holds for every valid input. Use its parameters' names, and do not call it.",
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
        self._draft = redact(function.prompting.prefill("code").text) if function.is_draft else ""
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

    def _told(self, feedback: Feedback) -> str:
        """A run can show any value of the project, so its notes pass the same filters as files."""
        function = self._function
        texts = {**function.prompting.loaded_texts(), **loaded_with(function.source.path)}
        is_private = self._settings.is_remote and any(map(self._is_ignored, texts))
        notes = "\n".join(shorten(note, _LONGEST_NOTE) for note in feedback.notes[:_MOST_NOTES])
        notes = "" if is_private else without_secrets_of(texts.values(), notes)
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
        feedback: Mapping[Kind, Feedback] | None = None,
    ) -> Batch:
        language = self._function.language
        told = {kind: self._told(one) for kind, one in (feedback or {}).items()}
        code = self._context + self._at_margin(told.pop("code", "")) + self._head
        rows: list[tuple[Kind, int, int]] = [("code", candidates, 0)]
        rows += [("tests", 1, row) for row in range(_TEST_ROWS)]
        rows.append(("plan", _PLAN_ROWS, 0))
        rows += [("conditions", 1, row) for row in range(_CONDITION_ROWS)]
        return Batch(
            subject=self._function.target.name,
            round=round_number,
            seed=self._settings.seed,
            # The same for every function, so that a local model can keep a file's beginning.
            message=f"Write short, correct {language} code with no comments.",
            opening=f"```{language.lower()}\n{code}",
            branches=tuple(
                self._branch(kind, number, first, code, told.get(kind, ""))
                for kind, number, first in rows
                if kind in kinds
            ),
        )

    def in_steps(self, batch: Batch) -> Batch:
        """Talking itself through the steps in comments, a small model finds other algorithms."""
        function = self._function
        begun = (
            ""
            if self._draft
            else function.prompting.prefill("code").gap + function.prompting.commented(_FIRST_STEP)
        )
        rows = (replace(b, begun=begun) if b.kind == "code" else b for b in batch.branches)
        return replace(batch, branches=tuple(rows))

    def whole(self, sample: Sample) -> Sample:
        """A test or a condition that goes on from its lead gets the start of its line back."""
        if sample.kind not in ("tests", "conditions") or not sample.continues:
            return sample
        start = self._function.prompting.prefill(sample.kind, sample.index).text.rpartition("\n")[2]
        return replace(sample, text=start + sample.text, continues=False, tokens=None)

    def _branch(self, kind: Kind, rows: int, first_row: int, code: str, told: str) -> Branch:
        question, prefill = _QUESTIONS[kind], self._function.prompting.prefill(kind, first_row)
        request = question.request.format(name=self._function.target.name)
        above, newline, last = prefill.text.rpartition("\n")
        if kind == "code" and self._draft:
            request += " Keep the lines that it already has, exactly as they are."
            code += self._draft
        return Branch(
            kind=kind,
            count=rows,
            max_tokens=question.max_tokens or self._settings.body_tokens,
            temperature=question.temperature,
            prefill=redact(f"{above}{newline}{told}{last}"),
            find_end=prefill.find_end,
            chat=f"{request}\n\n```{self._function.language.lower()}\n{code}\n{told}```",
        )
