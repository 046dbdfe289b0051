"""Everything that the user has said of a Python function."""

from collections.abc import Sequence
from functools import cached_property

from candor.core.target import (
    Contract,
    Example,
    Probe,
    numbered,
)
from candor.core.text import line_start, words_in
from candor.languages import phrases
from candor.languages.python.editing import docstrings
from candor.languages.python.editing.splice import comments_above
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.spec import conditions
from candor.languages.python.spec.doctests import read_doctests
from candor.languages.python.spec.examples import read_statements
from candor.languages.python.spec.prose import prose_examples
from candor.languages.python.syntax.outline import Definition
from candor.languages.python.syntax.snippets import free_names, try_parse
from candor.project.pytest_settings import pytest_settings


class PythonSpecification:
    def __init__(self, parsed: ParsedFunction, borrowed: Sequence[Example] = ()) -> None:
        self._parsed = parsed
        self._borrowed = [example for example in borrowed if example.form != "test"]
        self.promises_value = parsed.header.promises_value

    @cached_property
    def stated_examples(self) -> list[Example]:
        examples = self._examples_of(self._parsed.definition, self._parsed.splicer.kept)
        if self._parsed.outer is not self._parsed.definition:
            examples += self._examples_of(self._parsed.outer, "")
        return numbered(examples + self._borrowed)

    def _examples_of(self, definition: Definition, kept_comments: str) -> list[Example]:
        outline, target, header = (
            self._parsed.outline,
            definition.target,
            self._parsed.header_of(definition),
        )
        typed = docstrings.intent_lines(outline, target, kept_comments)
        examples = read_statements(typed, header)
        if ">>>" in outline.text[comments_above(outline.text, target.span.start) : target.span.end]:
            lines = docstrings.comment_lines(outline, target, kept_comments)
            lines += docstrings.docstring_value(outline, target)
            examples += read_doctests(lines, header, pytest_settings(self._parsed.source.path))
        return sorted(examples, key=lambda example: example.line)

    @cached_property
    def prose_examples(self) -> list[Example]:
        stated = {"".join(example.probe.source.split()) for example in self.stated_examples}
        return [
            example
            for example in prose_examples(self._parsed.intent, self._parsed.header)
            if "".join(example.probe.source.split()) not in stated
        ]

    @cached_property
    def examples(self) -> list[Example]:
        return numbered(self.stated_examples + self._parsed.tests.examples)

    @cached_property
    def _contracts(self) -> tuple[list[Contract], list[tuple[Example, str]]]:
        text = self._parsed.source.text
        decorators = text[self._parsed.target.span.start : line_start(text, self._parsed.start)]
        return conditions.read_contracts(
            self._parsed.intent, decorators, self._parsed.header, self._parsed.scope.knows
        )

    @property
    def contracts(self) -> list[Contract]:
        return self._contracts[0]

    @property
    def unusable_contracts(self) -> list[tuple[Example, str]]:
        return self._contracts[1]

    @property
    def has_intent(self) -> bool:
        is_named = phrases.is_descriptive_name(self._parsed.header.name)
        is_stated = any(text.strip() for _, text in self._parsed.intent)
        return bool(
            is_named or is_stated or self._parsed.is_draft or self.contracts or self.examples
        )

    @property
    def may_change_arguments(self) -> bool:
        return bool(self._parsed.header.owner or phrases.speaks_of_change(self._parsed.head))

    def calls_for(self, effect: str) -> bool:
        prose = (
            line for _, line in self._parsed.intent if not line.lstrip().startswith((">>>", "..."))
        )
        return phrases.calls_for(effect, "\n".join([self._parsed.header.name, *prose]))

    @property
    def is_typed(self) -> bool:
        hints = [parameter.annotation for parameter in self._parsed.header.passed]
        return all(hint and words_in(hint).isdisjoint(("Any", "object")) for hint in hints)

    def is_valid_input(self, probe: Probe) -> bool:
        return probe.one_line not in self._invalid_inputs

    @cached_property
    def _invalid_inputs(self) -> set[str]:
        return docstrings.invalid_inputs(self._parsed.intent)

    def stands_alone(self, probe: Probe) -> bool:
        tree = try_parse(probe.source)
        return tree is not None and all(map(self._parsed.scope.knows, free_names(tree)))
