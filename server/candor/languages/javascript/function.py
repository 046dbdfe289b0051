"""A JavaScript or TypeScript function as the pipeline sees it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from textwrap import dedent
from typing import NoReturn

from candor.core.errors import CannotRunError, InputError
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Kind, Sample
from candor.core.settings import Settings
from candor.core.table import Outcome
from candor.core.target import (
    Candidate,
    Example,
    Probe,
    Rejected,
    Source,
    Target,
    numbered,
)
from candor.core.text import (
    Edit,
    Lines,
    Span,
    edited_part,
    line_end,
)
from candor.languages import phrases
from candor.languages.base import Prefill, SandboxSession
from candor.languages.fences import CUT_OFF, fenced_blocks, list_end
from candor.languages.javascript.editing import answers
from candor.languages.javascript.editing.splice import Splicer
from candor.languages.javascript.inputs.generation import random_variant
from candor.languages.javascript.replies import reading
from candor.languages.javascript.replies.context import context, surroundings
from candor.languages.javascript.runtime.program import Program
from candor.languages.javascript.spec import comments, conditions, examples
from candor.languages.javascript.syntax.header import read_header
from candor.languages.javascript.syntax.modules import Modules
from candor.languages.javascript.syntax.outline import outline_of
from candor.languages.javascript.syntax.parsing import (
    Dialect,
    Tree,
    parse_expression,
    walk,
    words_in,
)
from candor.languages.outcomes import meets
from candor.languages.variants import fresh_beginnings

_NAMED = ("property_identifier", "number", "string")
_LAYOUT = ("parenthesized_expression", "(", ")", ";", ",", '"', "'")
_BINDS = {
    "variable_declarator": ("name",),
    "function_declaration": ("name", "parameters"),
    "arrow_function": ("parameter", "parameters"),
    "for_in_statement": ("left",),
}


class JavaScriptFunction:
    usual_error = "Error"
    placeholder = 'throw new Error("not implemented");'
    is_draft = False
    meets = staticmethod(meets)
    contrast = staticmethod(answers.contrast)
    commented = staticmethod(comments.commented)

    def __init__(self, source: Source, target: Target, language: str, dialect: Dialect) -> None:
        self.source, self.target, self.language, self._dialect = source, target, language, dialect
        self._outline = outline_of(source.text, dialect)
        self._definition = self._outline.definitions[target.key]
        self._intent = comments.intent_lines(self._outline, target)
        self._words = "\n".join(line for _, line in self._intent)
        self._header = read_header(
            self._outline.tree, self._definition.node, target.name, self._words
        )
        self._splicer = Splicer(self._outline, self._definition)
        self.contracts, self.unusable_contracts = comments.read_contracts(
            self._intent, set(self._header.names)
        )
        self.prose_examples: list[Example] = []
        self._borrowed: list[Example] = []
        self.promises_value = bool(self._header.returns) and not re.search(
            r"\b(?:void|undefined|any|unknown|never)\b", self._header.returns
        )

    @cached_property
    def stated_examples(self) -> list[Example]:
        own = examples.read_examples(self._intent, self._header.spelled, self._header.names)
        return numbered(own + self._borrowed)

    @property
    def examples(self) -> list[Example]:
        return self.stated_examples

    def also_guarded_by(self, others: Sequence[Example]) -> JavaScriptFunction:
        other = JavaScriptFunction(self.source, self.target, self.language, self._dialect)
        other._borrowed = list(others)
        return other

    @property
    def head(self) -> str:
        opening = self.source.text[self.target.span.start : self.target.body.start]
        return (
            opening + "{" * (self._definition.body.type != "statement_block") + self._splicer.kept
        )

    @property
    def may_change_arguments(self) -> bool:
        return bool(self._header.owner) or phrases.speaks_of_change(self.head)

    @property
    def has_intent(self) -> bool:
        return bool(self._words.strip() or self._splicer.kept) or phrases.is_descriptive_name(
            self._header.name
        )

    def calls_for(self, effect: str) -> bool:
        return phrases.calls_for(effect, f"{self._header.name}\n{self._words}")

    @property
    def is_typed(self) -> bool:
        types = [parameter.type for parameter in self._header.parameters]
        return all(kind and words_in(kind).isdisjoint(("any", "unknown")) for kind in types)

    def context(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        is_shown = self.source.path is None or may_show(self.source.path)
        return context(self._outline, self._definition, self.head, budget * is_shown)

    def dependencies(self, candidate: Candidate | None) -> frozenset[str]:
        nodes = surroundings(
            self._outline, self._definition, self.head + (candidate.body if candidate else "")
        )
        own = (self._outline.tree.of(node) for node in nodes if node.type != "import_statement")
        imported = (text for path, text in self.loaded_texts().items() if path != self.source.path)
        return frozenset([*own, *imported])

    def loaded_texts(self) -> Mapping[Path, str]:
        try:
            return Modules(self.source, self._outline).texts
        except CannotRunError:
            return {}

    def prefill(self, kind: Kind, row: int = 0) -> Prefill:
        header, inside = self._header, f"\n{self._splicer.margin}{self._splicer.unit}"
        if kind == "code":
            find_end = partial(reading.function_end, len(self._splicer.margin))
            return Prefill(inside[:-1], find_end, gap=inside[-1])
        if kind == "plan":
            return Prefill(f"{inside}// Steps:{inside}// 1.", partial(list_end, r"\s*// \d", 3))
        closed = f"{inside}// ...\n{self._splicer.margin}}}\n" + "}\n" * bool(header.owner)
        if kind == "tests":
            calls = [
                e.probe.source for e in self.examples if e.probe.source.startswith(header.name)
            ]
            fresh = fresh_beginnings(calls, random_variant)[row:]
            call = next(iter(fresh), f"new {header.owner}(" if header.owner else f"{header.name}(")
            find_end = partial(list_end, r"assert\b|\s*$", 1 if self.examples else 2)
            return Prefill(f"{closed}\nassert.deepEqual({call}", find_end)
        check = f"function postcondition({', '.join([*header.names, 'result'])}) {{\n  return "
        return Prefill(f"{closed}\n{check}{'result ===' * (row == 0)}", partial(list_end, "", 1))

    def read_candidate(self, sample: Sample) -> Candidate | Rejected:
        if not sample.continues:
            read = reading.read_reply(sample.text, self._header, self._dialect, sample.cut_off)
        elif sample.cut_off:
            return CUT_OFF
        else:
            read = reading.read_continuation(
                self.prefill("code").text + sample.text, self._header, self._dialect
            )
        if isinstance(read, Rejected):
            return read
        # The user's own definitions outrank a reply's copies of them.
        is_new = self._splicer.is_new
        body = "\n".join([*filter(is_new, read.helpers), read.body])
        candidate = Candidate(body, tuple(filter(is_new, read.imports)))
        function = self._spliced(candidate)
        tree = Tree(
            f"class _ {{\n{function}\n}}" if self._header.owner else function, self._dialect
        )
        return Rejected("does not fit the signature") if tree.root.has_error else candidate

    def as_written(self) -> Candidate | None:
        is_whole = not self._definition.node.has_error
        return Candidate(reading.body_of(self._outline, self._definition)) if is_whole else None

    def read_tests(self, sample: Sample) -> list[Example]:
        blocks = fenced_blocks(sample.whole_lines)
        return [
            test for code, _ in blocks for test in examples.read_tests(code, self._header.spelled)
        ]

    def read_conditions(self, sample: Sample) -> list[str]:
        return conditions.read_conditions(sample.whole_lines, self._header)

    def condition_templates(self) -> list[str]:
        return conditions.templates(self._header)

    def comments(self, text: str) -> list[Span]:
        return comments.comments_in(Tree(text, self._dialect).root)

    def structure(self, candidate: Candidate) -> list[str]:
        tree = Tree(candidate.body, self._dialect)
        nodes = (node for node in walk(tree.root) if node.type != "comment")
        return [
            tree.of(node)[:20] if node.type in _NAMED else tree.field(node, "operator") or node.type
            for node in nodes
        ]

    def fingerprint(self, candidate: Candidate) -> str:
        tree, numbers = Tree(candidate.body, self._dialect), dict[str, str]()
        nodes = [node for node in walk(tree.root) if node.type != "comment"]
        binders = (node.child_by_field_name(f) for node in nodes for f in _BINDS.get(node.type, ()))
        own = {name for node in binders if node for name in tree.bound_by(node)}
        parts = []
        for node in (n for n in nodes if n.type not in _LAYOUT):
            text = node.type if node.child_count else tree.of(node)
            is_own = node.type == "identifier" and text in own
            parts.append(numbers.setdefault(text, f"#{len(numbers)}") if is_own else text)
        return repr([*sorted(candidate.imports), *parts])

    def bare(self, candidate: Candidate) -> str:
        signature = self.target.signature.of(self.source.text).removesuffix("{")
        return f"{signature}{{\n{self._splicer.indented(candidate.body, self._splicer.unit)}\n}}"

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        return self._splicer.body_edits(candidate)

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        return self._splicer.top_edits(candidate)

    def edits(self, candidate: Candidate) -> list[Edit]:
        return self.top_edits(candidate) + self.body_edits(candidate)

    def self_contained(self, candidate: Candidate) -> Candidate:
        """An import cannot stand in a body; accepting the suggestion adds it."""
        return Candidate(candidate.body)

    def _spliced(self, candidate: Candidate) -> str:
        return edited_part(self.source.text, self.target.span, self.body_edits(candidate))

    def render(self, candidate: Candidate) -> str:
        function = self._spliced(candidate)
        function = function if "`" in candidate.body else dedent(function)
        return "\n\n".join(filter(None, ["\n".join(candidate.imports), function])) + "\n"

    def open_sandbox(self, settings: Settings, monitor: ProgressMonitor) -> SandboxSession:
        from candor.languages.javascript.runtime.session import JavaScriptSession

        if self._header.name.startswith("#"):
            raise CannotRunError("a private method cannot be called from outside its class")
        program = Program(
            self.source, self._outline, self.target, self._header, self._splicer, self.contracts
        )
        return JavaScriptSession(program, self._words, settings, monitor)

    def is_valid_input(self, probe: Probe) -> bool:
        return self.exclusion(probe) not in self._words

    def stands_alone(self, probe: Probe) -> bool:
        declared = [Tree(e.probe.source) for e in self.stated_examples if e.probe != probe]
        return all(words_in(probe.source).isdisjoint(tree.declared(tree.root)) for tree in declared)

    def can_ask_about(self, probe: Probe) -> bool:
        return not probe.in_session and not probe.source.startswith("Boolean(")

    def _add_example(self, lines: list[str]) -> list[Edit]:
        return comments.with_lines(self._outline, self.target, ["@example", *lines])

    def add_outcome(self, probe: Probe, outcome: Outcome, rivals: Sequence[Outcome]) -> list[Edit]:
        return self._add_example(answers.example_lines(probe.source, outcome, rivals, self._header))

    def add_result(self, probe: Probe, value: str) -> list[Edit]:
        if error := re.fullmatch(r"(?:throws? )?(\w*Error)", value := value.strip()):
            return self._add_example([f"{probe.source} // throws {error[1]}"])
        parsed = parse_expression(value)
        if not parsed or (parsed[1].type == "identifier" and value not in ("NaN", "Infinity")):
            raise InputError(
                f"{value!r} is no value. Give one such as 3, 'text' or [1, 2], or an error's name."
            )
        return self._add_example([f"{probe.source} // => {' '.join(value.splitlines())}"])

    def exclusion(self, probe: Probe) -> str:
        return f"{phrases.INVALID_MARK} {probe.one_line}"

    def add_sentence(self, sentence: str) -> list[Edit]:
        return comments.with_lines(self._outline, self.target, [sentence.strip()], is_prose=True)

    def add_postcondition(self, expression: str) -> list[Edit]:
        return comments.with_lines(self._outline, self.target, [f"@post {expression}"])

    def skip_example(self, example: Example) -> list[Edit]:
        text = self.source.text
        start = Lines(text).offset(example.line - 1, 0)
        at = start + len(text[start : line_end(text, start)].rstrip().removesuffix("*/").rstrip())
        return [Edit(Span(at, at), f" // {examples.SKIP_MARK}")]

    def _only_python(self, *_: object) -> NoReturn:
        raise InputError(f"That is not supported for {self.language}, only for Python.")

    open_scorer = respell_example = test_bodies = test_file = _only_python
