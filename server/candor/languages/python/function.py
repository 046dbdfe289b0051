"""A Python function as the pipeline sees it."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from textwrap import indent
from tokenize import TokenError

from candor.core.errors import CannotRunError, InputError
from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Kind, Sample
from candor.core.settings import Settings
from candor.core.table import Outcome
from candor.core.target import (
    Candidate,
    Contract,
    Example,
    Probe,
    Rejected,
    Source,
    Target,
    numbered,
)
from candor.core.text import Edit, apply_edits, edited_part, line_start
from candor.languages import phrases
from candor.languages.base import Prefill, SandboxSession, Scorer
from candor.languages.fences import CUT_OFF
from candor.languages.outcomes import meets
from candor.languages.python.editing import answers, docstrings, exporting
from candor.languages.python.editing.splice import Splicer, comments_above
from candor.languages.python.inputs.shrinking import precondition_against
from candor.languages.python.replies import reading
from candor.languages.python.replies.context import Context, commented
from candor.languages.python.replies.dependencies import dependencies
from candor.languages.python.replies.needs import Scope
from candor.languages.python.replies.prefills import Prefills
from candor.languages.python.runtime.program import Program, earlier_cells
from candor.languages.python.spec import conditions
from candor.languages.python.spec.doctests import read_doctests, read_doctests_by_value
from candor.languages.python.spec.examples import is_direct_call, read_statements
from candor.languages.python.spec.project_tests import ProjectTests
from candor.languages.python.spec.prose import prose_examples
from candor.languages.python.syntax.header import Header, read_header
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.outline import Definition, outline_of
from candor.languages.python.syntax.parsing import comments_in
from candor.languages.python.syntax.snippets import (
    FOUR_SPACES,
    FUNCTIONS,
    convert_indentation,
    free_names,
    parse_expression,
    parse_indented,
    reindent,
    renamed_dump,
    try_parse,
    words_in,
)
from candor.project.pytest_settings import pytest_settings
from candor.sandbox.selftest import choose_confinement


class PythonFunction:
    language = "Python"
    usual_error = "ValueError"
    placeholder = "raise NotImplementedError"
    is_draft = False
    comments = staticmethod(comments_in)
    commented = staticmethod(commented)
    meets = staticmethod(meets)
    contrast = staticmethod(answers.contrast)

    def __init__(self, source: Source, target: Target) -> None:
        self.source, self.target = source, target
        self._outline = outline_of(source.text)
        self._definition = self._outline.definitions[target.key]
        self._splicer = Splicer(self._outline, self._definition)
        self._header = self._header_of(self._definition)
        self._docstring = docstrings.DocstringEditor(self._outline, target, self._splicer)
        self._borrowed: list[Example] = []
        self.promises_value = self._header.promises_value

    def _header_of(self, definition: Definition) -> Header:
        classes = [node for node in definition.ancestors[-1:] if node.type == "class_definition"]
        owner = self._outline.name_of(classes[0]) if classes else ""
        return read_header(self._outline, definition.node, owner)

    @cached_property
    def _outer(self) -> Definition:
        """The outermost function around the target, or the target."""
        around = (d for d in self._outline.definitions.values() if d.node.end_byte >= self._start)
        return next(d for d in around if d.target.span.holds(self._start))

    @property
    def _start(self) -> int:
        return self.target.signature.start

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self._outline, earlier_cells(self.source), self._definition)

    @cached_property
    def _intent(self) -> list[tuple[int, str]]:
        return docstrings.intent_lines(self._outline, self.target, self._splicer.kept)

    @cached_property
    def stated_examples(self) -> list[Example]:
        examples = self._examples_of(self._definition, self._splicer.kept)
        if self._outer is not self._definition:
            examples += self._examples_of(self._outer, "")
        return numbered(examples + self._borrowed)

    def _examples_of(self, definition: Definition, kept_comments: str) -> list[Example]:
        outline, target, header = self._outline, definition.target, self._header_of(definition)
        typed = docstrings.intent_lines(outline, target, kept_comments)
        examples = read_statements(typed, header)
        if ">>>" in outline.text[comments_above(outline.text, target.span.start) : target.span.end]:
            lines = docstrings.comment_lines(outline, target, kept_comments)
            lines += docstrings.docstring_value(outline, target)
            examples += read_doctests(
                lines, header, pytest_settings(self.source.path).doctest_flags
            )
        return sorted(examples, key=lambda example: example.line)

    def also_guarded_by(self, examples: Sequence[Example]) -> PythonFunction:
        other = PythonFunction(self.source, self.target)
        other._borrowed = [example for example in examples if example.form != "test"]
        return other

    @cached_property
    def prose_examples(self) -> list[Example]:
        stated = {"".join(example.probe.source.split()) for example in self.stated_examples}
        return [
            example
            for example in prose_examples(self._intent, self._header)
            if "".join(example.probe.source.split()) not in stated
        ]

    @cached_property
    def examples(self) -> list[Example]:
        return numbered(self.stated_examples + self._tests.examples)

    @cached_property
    def _contracts(self) -> tuple[list[Contract], list[tuple[Example, str]]]:
        text = self.source.text
        decorators = text[self.target.span.start : line_start(text, self._start)]
        return conditions.read_contracts(self._intent, decorators, self._header, self._scope.knows)

    @property
    def contracts(self) -> list[Contract]:
        return self._contracts[0]

    @property
    def unusable_contracts(self) -> list[tuple[Example, str]]:
        return self._contracts[1]

    @cached_property
    def _tests(self) -> ProjectTests:
        return ProjectTests(self.source, self._header)

    @property
    def has_intent(self) -> bool:
        is_named = phrases.is_descriptive_name(self._header.name)
        is_stated = any(text.strip() for _, text in self._intent)
        return bool(is_named or is_stated or self.is_draft or self.contracts or self.examples)

    def _usual(self, code: str) -> str:
        return convert_indentation(code, self._splicer.unit, FOUR_SPACES)

    @property
    def head(self) -> str:
        text = self.source.text
        written = text[comments_above(text, self.target.span.start) : self.target.body.start]
        # Below a docstring, the comments of a finished body would give that body away.
        is_hidden = self.target.state == "written" and self.target.docstring and not self.is_draft
        return self._usual(written + ("" if is_hidden else self._splicer.kept))

    @property
    def may_change_arguments(self) -> bool:
        return bool(self._header.owner or phrases.speaks_of_change(self.head))

    def calls_for(self, effect: str) -> bool:
        prose = (line for _, line in self._intent if not line.lstrip().startswith((">>>", "...")))
        return phrases.calls_for(effect, "\n".join([self._header.name, *prose]))

    @property
    def is_typed(self) -> bool:
        hints = [parameter.annotation for parameter in self._header.passed]
        return all(hint and words_in(hint).isdisjoint(("Any", "object")) for hint in hints)

    def context(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        context = Context(self.source, self._outline, self._definition, self.head, self._tests)
        imports = "".join(f"{line}\n" for line in self._scope.signature_imports)
        return imports + self._usual(context.build(budget, may_show))

    def dependencies(self, candidate: Candidate | None) -> frozenset[str]:
        return dependencies(self.source, self.target, self.head, candidate or Candidate(""))

    def loaded_texts(self) -> Mapping[Path, str]:
        modules = Modules(self.source).newly_needed("\n".join(self.source.preamble))
        texts = {module.path: module.text for module in (modules | self._tests.modules()).values()}
        return texts | self._tests.files

    def bare(self, candidate: Candidate) -> str:
        signature = " ".join(self.target.signature.of(self.source.text).split())
        return f"{signature}\n{indent(self.self_contained(candidate).body, FOUR_SPACES)}"

    @cached_property
    def _prefills(self) -> Prefills:
        return Prefills(self._header, self._usual(self._splicer.indent), self.stated_examples)

    def prefill(self, kind: Kind, row: int = 0) -> Prefill:
        if kind == "tests":
            return self._prefills.tests(row, lines=1 if self.examples else 2)
        if kind == "conditions":
            return self._prefills.conditions(row)
        return self._prefills.code() if kind == "code" else self._prefills.plan()

    def read_candidate(self, sample: Sample) -> Candidate | Rejected:
        try:
            candidate = self._read_candidate(sample)
            if isinstance(candidate, Candidate):
                self.structure(candidate)
        except SyntaxError, TokenError, RecursionError:
            return Rejected("is laid out or nested in a way that cannot be spliced")
        return candidate

    def _read_candidate(self, sample: Sample) -> Candidate | Rejected:
        if not sample.continues:
            reply = reading.read_reply(sample.text, self._header, sample.cut_off)
        elif sample.cut_off:
            reply = CUT_OFF
        else:
            text, margin = (
                self.prefill("code").text + sample.text,
                self._usual(self._splicer.indent),
            )
            reply = reading.read_continuation(text, margin, self._header)
        return reply if isinstance(reply, Rejected) else self._scope.complete(reply)

    def as_written(self) -> Candidate | None:
        text, first = self.source.text, self._definition.statements[0].start_byte
        start = max(line_start(text, first), self.target.body.start)
        body = text[start : self.target.body.end].lstrip(";")
        is_whole = parse_indented(self.target.span.of(text)) and parse_indented(body)
        return Candidate(reindent(body, "", FOUR_SPACES)) if is_whole else None

    def read_tests(self, sample: Sample) -> list[Example]:
        tests: list[Example] = []
        for code, _ in reading.code_blocks(sample.whole_lines):
            lines = list(enumerate(code.split("\n"), 1))
            found = [*read_statements(lines, self._header)]
            found += read_doctests_by_value(lines, self._header)
            tests += sorted(found, key=lambda test: test.line)
        spelled = self._header.spelled
        return [t for t in tests if t.probe.expected and spelled in words_in(t.probe.source)]

    def read_conditions(self, sample: Sample) -> list[str]:
        return conditions.read_conditions(sample.whole_lines, self._header)

    def condition_templates(self) -> list[str]:
        return conditions.templates(self._header)

    def structure(self, candidate: Candidate) -> list[str]:
        tree = parse_indented(self._spliced(candidate))
        function = (
            next((n for n in ast.walk(tree) if isinstance(n, FUNCTIONS)), None) if tree else None
        )
        statements = function.body[bool(self.target.docstring) :] if function else []
        return [label for statement in statements for label in _labels(statement)]

    def fingerprint(self, candidate: Candidate) -> str:
        tree = parse_indented(self._spliced(self.self_contained(candidate)))
        if tree is None:
            return repr(candidate)
        function = next(node for node in ast.walk(tree) if isinstance(node, FUNCTIONS))
        parameters = {parameter.name for parameter in self._header.parameters}
        return renamed_dump(ast.Module(function.body, []), parameters)

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        return self._splicer.body_edits(candidate.body)

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        return self._splicer.top_edits(self._scope.still_missing(candidate))

    def edits(self, candidate: Candidate) -> list[Edit]:
        return self.top_edits(candidate) + self.body_edits(candidate)

    def self_contained(self, candidate: Candidate) -> Candidate:
        imports = [line for line in candidate.imports if line not in self._scope.signature_imports]
        helpers = [f"{helper}\n" for helper in candidate.helpers]
        return Candidate("\n".join([*imports, *helpers, candidate.body]))

    def _spliced(self, candidate: Candidate) -> str:
        return edited_part(self.source.text, self.target.span, self.body_edits(candidate))

    def render(self, candidate: Candidate) -> str:
        unit, function = self._splicer.unit, self._spliced(candidate)
        if self._splicer.indent and parse_indented(function):
            function = reindent(function, "", unit)
        helpers = [reindent(helper, "", unit) for helper in candidate.helpers]
        return (
            "\n\n\n".join(filter(None, ["\n".join(candidate.imports), *helpers, function])) + "\n"
        )

    def open_sandbox(self, settings: Settings, monitor: ProgressMonitor) -> SandboxSession:
        from candor.languages.python.runtime.interpreter import find_interpreter

        interpreter = find_interpreter(settings.interpreter)
        confinement = choose_confinement(settings, monitor)
        from candor.languages.python.runtime.session import PythonSession

        return PythonSession(
            self.program(), confinement, interpreter, monitor, "\n".join(t for _, t in self._intent)
        )

    def open_scorer(
        self, objective: Objective, settings: Settings, monitor: ProgressMonitor
    ) -> Scorer:
        from candor.languages.python.runtime.scorer import PythonScorer

        return PythonScorer(self, objective, settings, monitor)

    def program(self) -> Program:
        outer, nested = self._outer, self._outer is not self._definition
        if nested and self._definition.ancestors[-1].type == "class_definition":
            raise CannotRunError("its class is defined inside a function, out of reach")
        return Program(
            self.source,
            self._outline,
            self._definition,
            outer,
            (self._header, self._header_of(outer)) if nested else (self._header,),
            self._scope.signature_imports,
            self._tests,
            self.contracts,
            self.body_edits,
            self.self_contained,
            self._saved,
        )

    def _saved(self, candidate: Candidate) -> Program:
        text = apply_edits(self.source.text, self.edits(candidate))
        target = outline_of(text).definitions[self.target.key].target
        return PythonFunction(replace(self.source, text=text), target).program()

    def is_valid_input(self, probe: Probe) -> bool:
        return probe.one_line not in self._invalid_inputs

    @cached_property
    def _invalid_inputs(self) -> set[str]:
        return docstrings.invalid_inputs(self._intent)

    def stands_alone(self, probe: Probe) -> bool:
        tree = try_parse(probe.source)
        return tree is not None and all(map(self._scope.knows, free_names(tree)))

    def can_ask_about(self, probe: Probe) -> bool:
        """Not about a comparison, whose True or False would puzzle."""
        call = parse_expression(probe.source.rpartition("\n")[2])
        return not probe.in_session and (
            probe.expected is None or is_direct_call(call, self._header.name)
        )

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        return self._add_doctest(answers.doctest_for(probe, outcome, rivals, self._header))

    def _add_doctest(self, lines: list[str]) -> list[Edit]:
        """With the imports that a probe may take for granted, and `doctest` does not."""
        tree = try_parse("\n".join(line[4:] for line in lines if line[:4] in (">>> ", "... ")))
        imports = self._scope.imports_for(free_names(tree) if tree else set(), {})[0]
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
        lines = answers.typed_lines(call, node, self._header)
        return self._add_doctest(answers.setup_lines(setup) + lines)

    def exclusion(self, probe: Probe) -> str:
        valid = [example.probe.source for example in self.stated_examples]
        condition = precondition_against(probe.source, self._header, valid)
        return f"pre: {condition}" if condition else f"{phrases.INVALID_MARK} {probe.one_line}"

    def add_sentence(self, sentence: str) -> list[Edit]:
        return self._docstring.add_sentence(" ".join(sentence.strip().splitlines()))

    def add_postcondition(self, expression: str) -> list[Edit]:
        return self._docstring.add_sentence(f"post: {expression}")

    def skip_example(self, example: Example) -> list[Edit]:
        return self._docstring.skip(example)

    def respell_example(self, example: Example, output: str) -> list[Edit]:
        return self._docstring.respell(example, output)

    def test_bodies(
        self, examples: Sequence[Example], row: Mapping[Probe, Outcome]
    ) -> dict[str, str]:
        return exporting.test_bodies(self._header, examples, self.contracts, row)

    def test_file(self, bodies: Mapping[str, str]) -> tuple[Path, str]:
        return exporting.test_file(self.source, self.target.name, self._scope.names, bodies)


def _labels(node: ast.AST) -> Sequence[str]:
    if isinstance(node, ast.expr_context):
        return []
    label = type(node).__name__
    if isinstance(node, ast.Attribute):
        label = node.attr
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        label = node.func.id
    elif isinstance(node, ast.Constant):
        label = repr(node.value)[:20]
    return [label, *(part for child in ast.iter_child_nodes(node) for part in _labels(child))]
