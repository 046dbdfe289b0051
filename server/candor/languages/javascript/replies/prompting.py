"""What a model is shown of a JavaScript or TypeScript function, and what its replies mean."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from candor.core.sampling import Kind, Sample
from candor.core.target import (
    Candidate,
    Example,
    Rejected,
)
from candor.core.text import (
    Span,
)
from candor.languages.base import Prefill, Specification
from candor.languages.fences import CUT_OFF, fenced_blocks, list_end
from candor.languages.javascript.inputs.generation import random_variant
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.replies import reading
from candor.languages.javascript.replies.context import context
from candor.languages.javascript.spec import comments, conditions, examples
from candor.languages.javascript.syntax.parsing import (
    Tree,
)
from candor.languages.variants import fresh_beginnings


class JavaScriptPrompting:
    commented = staticmethod(comments.commented)

    def __init__(self, parsed: ParsedFunction, spec: Specification) -> None:
        self._parsed, self._spec = parsed, spec
        self.head, self.loaded_texts = parsed.head, parsed.loaded_texts

    def context(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        is_shown = self._parsed.source.path is None or may_show(self._parsed.source.path)
        return context(
            self._parsed.outline, self._parsed.definition, self._parsed.head, budget * is_shown
        )

    def bare(self, candidate: Candidate) -> str:
        signature = self._parsed.target.signature.of(self._parsed.source.text).removesuffix("{")
        splicer = self._parsed.splicer
        return f"{signature}{{\n{splicer.indented(candidate.body, splicer.unit)}\n}}"

    def prefill(self, kind: Kind, row: int = 0) -> Prefill:
        header, inside = (
            self._parsed.header,
            f"\n{self._parsed.splicer.margin}{self._parsed.splicer.unit}",
        )
        if kind == "code":
            find_end = partial(reading.function_end, len(self._parsed.splicer.margin))
            return Prefill(inside[:-1], find_end, gap=inside[-1])
        if kind == "plan":
            return Prefill(f"{inside}// Steps:{inside}// 1.", partial(list_end, r"\s*// \d", 3))
        closed = f"{inside}// ...\n{self._parsed.splicer.margin}}}\n" + "}\n" * bool(header.owner)
        if kind == "tests":
            calls = [
                e.probe.source
                for e in self._spec.examples
                if e.probe.source.startswith(header.name)
            ]
            fresh = fresh_beginnings(calls, random_variant)[row:]
            call = next(iter(fresh), f"new {header.owner}(" if header.owner else f"{header.name}(")
            find_end = partial(list_end, r"assert\b|\s*$", 1 if self._spec.examples else 2)
            return Prefill(f"{closed}\nassert.deepEqual({call}", find_end)
        check = f"function postcondition({', '.join([*header.names, 'result'])}) {{\n  return "
        return Prefill(f"{closed}\n{check}{'result ===' * (row == 0)}", partial(list_end, "", 1))

    def read_candidate(self, sample: Sample) -> Candidate | Rejected:
        if not sample.continues:
            read = reading.read_reply(
                sample.text, self._parsed.header, self._parsed.dialect, sample.cut_off
            )
        elif sample.cut_off:
            return CUT_OFF
        else:
            read = reading.read_continuation(
                self.prefill("code").text + sample.text, self._parsed.header, self._parsed.dialect
            )
        if isinstance(read, Rejected):
            return read
        # The user's own definitions outrank a reply's copies of them.
        is_new = self._parsed.splicer.is_new
        body = "\n".join([*filter(is_new, read.helpers), read.body])
        candidate = Candidate(body, tuple(filter(is_new, read.imports)))
        function = self._parsed.spliced(candidate)
        tree = Tree(
            f"class _ {{\n{function}\n}}" if self._parsed.header.owner else function,
            self._parsed.dialect,
        )
        return Rejected("does not fit the signature") if tree.root.has_error else candidate

    def read_tests(self, sample: Sample) -> list[Example]:
        blocks = fenced_blocks(sample.whole_lines)
        return [
            test
            for code, _ in blocks
            for test in examples.read_tests(code, self._parsed.header.spelled)
        ]

    def read_conditions(self, sample: Sample) -> list[str]:
        return conditions.read_conditions(sample.whole_lines, self._parsed.header)

    def condition_templates(self) -> list[str]:
        return conditions.templates(self._parsed.header)

    def comments(self, text: str) -> list[Span]:
        return comments.comments_in(Tree(text, self._parsed.dialect).root)
