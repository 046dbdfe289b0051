"""One batch asks for candidates, tests and plans from a prompt that they share."""

from dataclasses import dataclass
from pathlib import Path

from candor.core.errors import InputError
from candor.core.sampling import Batch, Branch, Kind
from candor.core.settings import Settings
from candor.languages.base import Function
from candor.prompts.privacy import is_ignored, redact

_BYTES_A_TOKEN = 3
# Room in the context for the instructions and a whole reply.
_RESERVED_TOKENS = 700
# On a CPU every prompt token is waited for, so more context is not worth its time.
_MOST_CONTEXT_BYTES = {"local": 2000, "remote": 6000}


@dataclass(frozen=True)
class _Question:
    rows: int
    max_tokens: int
    temperature: float
    request: str


_QUESTIONS: dict[Kind, _Question] = {
    "code": _Question(
        0,
        256,
        0.7,
        "Write the body of `{name}`, the last function below. Reply with that whole function, "
        "without its docstring, and any imports that it needs, in one code block.",
    ),
    "tests": _Question(
        3,
        64,
        0.8,
        "Write three tests of `{name}`, the last function below, each a single line of the form "
        "`assert call == result` on a new input. Do not implement it. Reply with one code block.",
    ),
    "plan": _Question(
        3,
        40,
        0.8,
        "Say how you would implement `{name}`, the last function below, in at most three short "
        "numbered steps. Write no code.",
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
        kinds: list[Kind] = ["code", "tests", "plan"] if with_checks else ["code"]
        return Batch(
            subject=self._function.target.name,
            round=round_number,
            seed=self._settings.seed,
            message=f"Write the {language} function `{self._function.target.short_name}`.",
            opening=f"```{language.lower()}\n{self._code}",
            branches=tuple(self._branch(kind, candidates) for kind in kinds),
        )

    def _branch(self, kind: Kind, candidates: int) -> Branch:
        question, lead = _QUESTIONS[kind], self._function.lead(kind)
        request, code = question.request.format(name=self._function.target.name), self._code
        if kind == "code" and self._draft:
            request += " Keep the lines that it already has, exactly as they are."
            code += self._draft
        return Branch(
            kind=kind,
            count=question.rows or candidates,
            max_tokens=question.max_tokens,
            temperature=question.temperature,
            lead=redact(lead.text),
            find_end=lead.find_end,
            chat=f"{request}\n\n```{self._function.language.lower()}\n{code}\n```",
        )
