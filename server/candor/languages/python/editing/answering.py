"""Write what the user answers into a Python function's docstring."""

import ast
import builtins
import re
from collections.abc import Sequence

from candor.core.errors import InputError
from candor.core.table import Outcome
from candor.core.target import (
    Example,
    Probe,
)
from candor.core.text import Edit, words_in
from candor.languages import phrases
from candor.languages.base import Specification
from candor.languages.python.editing import answers, display, docstrings
from candor.languages.python.inputs.exclusions import precondition_against
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.spec.examples import is_direct_call
from candor.languages.python.syntax.known_names import PROBE_FALLBACKS
from candor.languages.python.syntax.snippets import (
    free_names,
    parse_expression,
    try_parse,
)

# With or without a message, which the example ignores.
_RAISING = re.compile(
    r"(?:(?:should )?raises? ([\w.]+)|((?:[\w.]*[A-Z.]\w*)?(?:Error|Exception)|StopIteration))"
    r"(?:[(:].*)?"
)


class PythonAnswers:
    usual_error = "ValueError"
    contrast = staticmethod(answers.contrast)
    show = staticmethod(display.show)

    def __init__(self, parsed: ParsedFunction, spec: Specification) -> None:
        self._parsed, self._spec = parsed, spec
        self._docstring = docstrings.DocstringEditor(parsed.outline, parsed.target, parsed.splicer)

    def can_ask_about(self, probe: Probe) -> bool:
        """Not about a comparison, whose True or False would puzzle."""
        call = parse_expression(probe.source.rpartition("\n")[2])
        return not (probe.in_session or probe.is_test) and (
            probe.expected is None or is_direct_call(call, self._parsed.header.name)
        )

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        return self._add_doctest(answers.doctest_for(probe, outcome, rivals, self._parsed.header))

    def _add_doctest(self, lines: list[str]) -> list[Edit]:
        """With the imports that a probe may take for granted, and `doctest` does not."""
        tree = try_parse("\n".join(line[4:] for line in lines if line[:4] in (">>> ", "... ")))
        missing = self._undefined(tree) if tree else set()
        imports = sorted(PROBE_FALLBACKS[name] for name in missing if name in PROBE_FALLBACKS)
        return self._docstring.append(answers.setup_lines(imports) + lines)

    def _undefined(self, tree: ast.AST) -> set[str]:
        return free_names(tree) - self._parsed.scope.names - set(vars(builtins))

    def add_result(self, probe: Probe, value: str, seen: Sequence[Outcome] = ()) -> list[Edit]:
        value = value.strip()
        if raises := _RAISING.fullmatch(value):
            return self.add_outcome(probe, Outcome("raised", message=raises[1] or raises[2]), seen)
        node = parse_expression(value)
        given = {*PROBE_FALLBACKS, *words_in(probe.source)}
        if node is None or isinstance(node, ast.Name) or self._undefined(ast.Expr(node)) - given:
            raise InputError(
                f"{value!r} is not a Python value. Give one such as 3, 'text' or [1, 2], or "
                "the name of an exception."
            )
        *setup, call = probe.source.split("\n")
        lines = answers.typed_lines(call, node, self._parsed.header, seen)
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
