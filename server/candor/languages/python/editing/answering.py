"""Write what the user answers into a Python function's docstring."""

import ast
import re
from collections.abc import Sequence

from candor.core.errors import InputError
from candor.core.table import Outcome
from candor.core.target import (
    Example,
    Probe,
)
from candor.core.text import Edit
from candor.languages import phrases
from candor.languages.base import Specification
from candor.languages.python.editing import answers, docstrings
from candor.languages.python.inputs.exclusions import precondition_against
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.spec.examples import is_direct_call
from candor.languages.python.syntax.snippets import (
    free_names,
    parse_expression,
    try_parse,
)


class PythonAnswers:
    usual_error = "ValueError"
    contrast = staticmethod(answers.contrast)

    def __init__(self, parsed: ParsedFunction, spec: Specification) -> None:
        self._parsed, self._spec = parsed, spec
        self._docstring = docstrings.DocstringEditor(parsed.outline, parsed.target, parsed.splicer)

    def can_ask_about(self, probe: Probe) -> bool:
        """Not about a comparison, whose True or False would puzzle."""
        call = parse_expression(probe.source.rpartition("\n")[2])
        return not probe.in_session and (
            probe.expected is None or is_direct_call(call, self._parsed.header.name)
        )

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        return self._add_doctest(answers.doctest_for(probe, outcome, rivals, self._parsed.header))

    def _add_doctest(self, lines: list[str]) -> list[Edit]:
        """With the imports that a probe may take for granted, and `doctest` does not."""
        tree = try_parse("\n".join(line[4:] for line in lines if line[:4] in (">>> ", "... ")))
        imports = self._parsed.scope.imports_for(free_names(tree) if tree else set(), {})[0]
        return self._docstring.append(answers.setup_lines(list(imports)) + lines)

    def add_result(self, probe: Probe, value: str) -> list[Edit]:
        value = value.strip()
        if raises := re.fullmatch(r"(?:raises? )?((?:[A-Z]\w*)?(?:Error|Exception))", value):
            return self.add_outcome(probe, Outcome("raised", message=raises[1]), ())
        node = parse_expression(value)
        if node is None or isinstance(node, ast.Name):
            raise InputError(
                f"{value!r} is not a Python value. Give one such as 3, 'text' or [1, 2], or "
                "the name of an exception."
            )
        *setup, call = probe.source.split("\n")
        lines = answers.typed_lines(call, node, self._parsed.header)
        return self._add_doctest(answers.setup_lines(setup) + lines)

    def exclusion(self, probe: Probe) -> str:
        valid = [example.probe.source for example in self._spec.stated_examples]
        condition = precondition_against(probe.source, self._parsed.header, valid)
        return f"pre: {condition}" if condition else phrases.invalid_input(probe.one_line)

    def add_sentence(self, sentence: str) -> list[Edit]:
        return self._docstring.add_sentence(" ".join(sentence.strip().splitlines()))

    def add_postcondition(self, expression: str) -> list[Edit]:
        return self._docstring.add_sentence(f"post: {expression}")

    def skip_example(self, example: Example) -> list[Edit]:
        return self._docstring.skip(example)

    def respell_example(self, example: Example, output: str) -> list[Edit]:
        return self._docstring.respell(example, output)
