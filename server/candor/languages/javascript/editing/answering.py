"""Write what the user answers into a function's JSDoc."""

import re
from collections.abc import Sequence

from candor.core.errors import InputError
from candor.core.table import Outcome
from candor.core.target import (
    Example,
    Probe,
)
from candor.core.text import (
    Edit,
    Lines,
    Span,
    line_end,
)
from candor.languages import phrases
from candor.languages.javascript.editing import answers
from candor.languages.javascript.inputs import values
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.spec import comments, examples
from candor.languages.javascript.syntax.parsing import (
    parse_expression,
)


class JavaScriptAnswers:
    usual_error = "Error"
    contrast = staticmethod(answers.contrast)
    show = staticmethod(values.show)

    def __init__(self, parsed: ParsedFunction) -> None:
        self._parsed = parsed

    def can_ask_about(self, probe: Probe) -> bool:
        return not probe.in_session and not probe.source.startswith("Boolean(")

    def _add_example(self, lines: list[str]) -> list[Edit]:
        return comments.with_lines(self._parsed.outline, self._parsed.target, ["@example", *lines])

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        return self._add_example(
            answers.example_lines(probe.source, outcome, rivals, self._parsed.header)
        )

    def add_result(self, probe: Probe, value: str, seen: Sequence[Outcome] = ()) -> list[Edit]:
        if error := re.fullmatch(r"(?:throws? )?(\w*Error)", value := value.strip()):
            return self._add_example([f"{probe.source} // throws {error[1]}"])
        parsed = parse_expression(value)
        if not parsed or (parsed[1].type == "identifier" and value not in ("NaN", "Infinity")):
            raise InputError(
                f"{value!r} is no value. Give one such as 3, 'text' or [1, 2], or an error's name."
            )
        return self._add_example([f"{probe.source} // => {' '.join(value.splitlines())}"])

    def exclusion(self, probe: Probe) -> str:
        return phrases.invalid_input(probe.one_line)

    def add_sentence(self, sentence: str) -> list[Edit]:
        return comments.with_lines(
            self._parsed.outline, self._parsed.target, [sentence.strip()], is_prose=True
        )

    def add_postcondition(self, expression: str) -> list[Edit]:
        return comments.with_lines(
            self._parsed.outline, self._parsed.target, [f"@post {expression}"]
        )

    def skip_example(self, example: Example) -> list[Edit]:
        text = self._parsed.source.text
        start = Lines(text).offset(example.line - 1, 0)
        at = start + len(text[start : line_end(text, start)].rstrip().removesuffix("*/").rstrip())
        return [Edit(Span(at, at), f" // {examples.SKIP_MARK}")]
