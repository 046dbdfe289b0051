"""A Python function's format, whether the user wrote it or a model did."""

import ast
import re
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from candor.core.sampling import Sample
from candor.core.target import Candidate, Example, Probe, Rejected
from candor.core.text import shorten, words_in
from candor.core.value import Value
from candor.formats.base import FormatError, Input
from candor.languages.fences import CUT_OFF
from candor.languages.formats import FormatDifference, FormatPrompt, StatedFormat
from candor.languages.python.formats import asking, signature
from candor.languages.python.formats.finding import (
    HEADING,
    Written,
    describes_format,
    written_format,
)
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies.reading import Reply
from candor.languages.python.spec.prose import plain_words
from candor.languages.python.syntax.snippets import FOUR_SPACES, parse_expression, try_parse

if TYPE_CHECKING:
    from candor.formats.reading import Format

_DRAWN_FOR = ("bool", "tuple", "dict", "record")


class PythonFormats:
    """Z3 and the automata are slow to import, so that is left to the methods that need them."""

    def __init__(self, parsed: ParsedFunction) -> None:
        self._parsed, self._header = parsed, parsed.header
        is_reachable = len(parsed.definition.ancestors) == bool(parsed.header.owner)
        self._input = signature.input_of(parsed.header) if is_reachable else None

    @cached_property
    def _written(self) -> Written | None:
        # With a parameter of that name, the line describes the parameter.
        if any(f"{parameter.name}:" == HEADING for parameter in self._header.parameters):
            return None
        return written_format(self._parsed.intent, len(self._parsed.splicer.body_indent))

    @property
    def decides(self) -> bool:
        return bool(self._written) and self._returned.kind != "foreign"

    def gained(self, text: str, earlier_head: str) -> bool:
        earlier = written_format(list(enumerate(earlier_head.split("\n"), 1)), 0)
        return bool(self._written and self._written.text == text and not earlier)

    @cached_property
    def _is_binary(self) -> bool:
        if self._input and self._input.annotation:
            return signature.is_binary(self._input)
        return bool(self._written and self._written.is_binary)

    @cached_property
    def _returned(self) -> signature.Returned:
        return signature.returned_by(self._parsed)

    @cached_property
    def _statement(self) -> StatedFormat | FormatError | None:
        try:
            return self._stated(self._written) if self._written else None
        except FormatError as error:
            return error

    def _stated(self, written: Written) -> StatedFormat:
        if not self._input:
            raise FormatError("it needs a function or class method with one required parameter")
        if written.is_binary != self._is_binary:
            kind = "bytes" if written.is_binary else "str"
            raise FormatError(f"it describes {kind}, which {self._input.name} is not")
        returned, coverage = self._returned, self._format(written.text).coverage
        judges_results = returned.kind not in ("unstated", "foreign")
        refusals: tuple[Value, ...] = (None,) * returned.is_optional
        if returned.kind in ("unstated", "bool"):
            refusals = (False,) if judges_results else (False, None)
        return StatedFormat(
            parser=self._parser(written.text),
            reference=self._parser(written.text, always_raises=True),
            judges_results=judges_results,
            refusals=refusals,
            may_raise=returned.kind != "bool",
            probes=tuple(map(self._probe, coverage.inputs)),
            doubt=coverage.doubt,
        )

    @property
    def stated(self) -> StatedFormat | None:
        return self._statement if isinstance(self._statement, StatedFormat) else None

    @property
    def faults(self) -> list[tuple[Example, str]]:
        error, written = self._statement, self._written
        if not (written and isinstance(error, FormatError)):
            return []
        at = min(error.line, len(written.numbers) - 1)
        text = f"{HEADING} {written.text.split('\n')[at].strip()}"
        line = Example(Probe(text), text, "format", line=written.numbers[at])
        return [(line, shorten(str(error), 300))]

    def _format(self, text: str) -> Format:
        from candor.formats.reading import read_format

        assert self._input
        return read_format(text, self._is_binary, self._input.name)

    def _parser(self, text: str, always_raises: bool = False) -> Candidate:
        from candor.languages.python.formats.compiling import compiled

        assert self._input
        returned = self._returned
        taken = {returned.constructor, *(parameter.name for parameter in self._header.parameters)}
        raises = always_raises or not (returned.is_optional or returned.kind == "bool")
        body = compiled(self._format(text), self._input.name, returned, taken, raises)
        if isinstance(candidate := self._parsed.scope.complete(Reply(body)), Rejected):
            raise FormatError(f"it {candidate.reason}")
        return candidate

    def _probe(self, given: Input) -> Probe:
        return Probe(f"{self._callee}({given!r})")

    @property
    def _callee(self) -> str:
        return ".".join(filter(None, [self._header.owner, self._header.callee]))

    def covers(self, probe: Probe) -> bool:
        match None if probe.in_session or probe.is_test else parse_expression(probe.source):
            case ast.Call(callee, [ast.Constant(given)], []):
                is_input = isinstance(given, bytes if self._is_binary else str)
                return is_input and ast.unparse(callee) == self._callee
        return False

    @cached_property
    def prompt(self) -> FormatPrompt | None:
        parsed, name = self._parsed, self._header.name
        if not self._input or self._written:
            return None
        if not (self._input.annotation == "str" or self._is_binary):
            return None
        words = plain_words(parsed.intent, [])
        is_described = describes_format(name, words, self._is_binary)
        if not is_described or self._returned.kind not in _DRAWN_FOR:
            return None
        gap = f"\n{parsed.usual(parsed.splicer.indent)}{FOUR_SPACES}pass\n\n"
        prompt = asking.prompt_for(name, words, self._input.name, self._is_binary, self._returned)
        return prompt._replace(prefill=gap + prompt.prefill)

    def read(self, sample: Sample) -> Candidate | Rejected:
        if sample.cut_off:
            return CUT_OFF
        text = asking.specification_in(sample)
        # A model that has begun with a hidden field tends to hide the others too.
        for name in self._returned.fields if self._is_binary else ():
            if name not in words_in(text):
                text = re.sub(rf"\b_{name}\b", name, text)
        # Once it is in the docstring, it must be read back the same.
        lines = [(0, HEADING), *((0, f" {line}") for line in text.split("\n"))]
        if (written := written_format(lines, 0)) is None or written.is_binary != self._is_binary:
            return Rejected("is not in the notation of formats")
        try:
            return replace(self._parser(text), format=text)
        except FormatError as error:
            return Rejected(f"is a format that cannot be used: {shorten(str(error), 200)}")

    def screened(self, candidate: Candidate) -> Candidate | Rejected:
        code = "\n".join([*candidate.helpers, candidate.body])
        if not (self.prompt and "re" in words_in(" ".join([code, *candidate.imports]))):
            return candidate
        from candor.formats.text.pattern import is_unsafe

        nodes = ast.walk(try_parse(code) or ast.Module())
        texts = (node.value for node in nodes if isinstance(node, ast.Constant))
        if any(isinstance(text, str) and is_unsafe(text) for text in texts):
            return Rejected("has a pattern that can backtrack exponentially")
        return candidate

    def probes_of(self, parser: Candidate) -> list[Probe]:
        return list(map(self._probe, self._format(parser.format).coverage.inputs))

    def difference(self, a: Candidate, b: Candidate) -> FormatDifference:
        from candor.formats.reading import difference

        given, doubt = difference(
            self._format(a.format), self._format(b.format), self._returned.view
        )
        return FormatDifference(None if given is None else self._probe(given), doubt)
