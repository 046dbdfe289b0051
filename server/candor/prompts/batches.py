"""One batch asks for candidates, tests, plans and postconditions from a prompt that they share."""

from dataclasses import dataclass, replace
from pathlib import Path

from candor.core.errors import InputError
from candor.core.ignored import is_ignored
from candor.core.sampling import Batch, Branch, Kind, Sample
from candor.core.settings import Settings
from candor.languages.base import Function
from candor.prompts.privacy import redact

_TEST_ROWS = 4
_PLAN_ROWS = 3
_CONDITION_ROWS = 4
_BYTES_A_TOKEN = 3
# Room in the context for the instructions and a whole reply.
_RESERVED_TOKENS = 700
# On a CPU every prompt token is waited for, so more context is not worth its time.
_MOST_CONTEXT_BYTES = {"local": 2000, "remote": 6000}


@dataclass(frozen=True)
class _Question:
    max_tokens: int
    temperature: float
    request: str


_QUESTIONS: dict[Kind, _Question] = {
    "code": _Question(
        256,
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


class Prompt:
    def __init__(self, function: Function, settings: Settings) -> None:
        self._function, self._settings = function, settings
        head = redact(function.head, spare_examples=True)
        self._draft = redact(function.lead("code").text) if function.is_draft else ""
        room = (settings.context_tokens - _RESERVED_TOKENS) * _BYTES_A_TOKEN
        room -= len((head + self._draft).encode())
        if room < 0:
            raise InputError(
                f"{function.target.name} does not fit in {settings.context_tokens} tokens. "
                "Shorten its docstring, or raise the setting context_tokens."
            )
        budget = min(room, _MOST_CONTEXT_BYTES["remote" if settings.endpoint else "local"])
        self._code = redact(function.context(budget, self._may_show)) + head

    def _may_show(self, path: Path) -> bool:
        """The file being edited is withheld only from a model on another machine."""
        is_own = path == self._function.source.path
        return (is_own and not self._settings.endpoint) or not is_ignored(path)

    def batch(self, round_number: int, candidates: int, with_checks: bool) -> Batch:
        language = self._function.language
        branches: list[tuple[Kind, int, int]] = [("code", candidates, 0)]
        if with_checks:
            branches += [("tests", 1, row) for row in range(_TEST_ROWS)]
            branches.append(("plan", _PLAN_ROWS, 0))
            branches += [("conditions", 1, row) for row in range(_CONDITION_ROWS)]
        return Batch(
            subject=self._function.target.name,
            round=round_number,
            seed=self._settings.seed,
            # The same for every function, so that a local model can keep a file's beginning.
            message=f"Write short, correct {language} code with no comments.",
            opening=f"```{language.lower()}\n{self._code}",
            branches=tuple(self._branch(*branch) for branch in branches),
        )

    def whole(self, sample: Sample) -> Sample:
        """A test or a condition that goes on from its lead gets the start of its line back."""
        if sample.kind not in ("tests", "conditions") or not sample.continues:
            return sample
        start = self._function.lead(sample.kind, sample.index).text.rpartition("\n")[2]
        return replace(sample, text=start + sample.text, continues=False, tokens=None)

    def _branch(self, kind: Kind, rows: int, first_row: int) -> Branch:
        question, lead = _QUESTIONS[kind], self._function.lead(kind, first_row)
        request, code = question.request.format(name=self._function.target.name), self._code
        if kind == "code" and self._draft:
            request += " Keep the lines that it already has, exactly as they are."
            code += self._draft
        return Branch(
            kind=kind,
            count=rows,
            max_tokens=question.max_tokens,
            temperature=question.temperature,
            lead=redact(lead.text),
            find_end=lead.find_end,
            chat=f"{request}\n\n```{self._function.language.lower()}\n{code}\n```",
        )
