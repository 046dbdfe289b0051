"""What a model is shown of a JavaScript or TypeScript function, and what its replies mean."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from candor.core.sampling import Sample
from candor.core.target import (
    Candidate,
    Probe,
    Rejected,
)
from candor.core.text import (
    Span,
)
from candor.languages.base import Prefill, Specification
from candor.languages.clauses import clauses_in
from candor.languages.fences import CUT_OFF, call_end, fenced_blocks, first_line_end
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.replies import reading
from candor.languages.javascript.replies.context import context
from candor.languages.javascript.spec import comments, conditions, examples
from candor.languages.javascript.syntax.parsing import (
    Tree,
)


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

    @property
    def clauses(self) -> list[str]:
        return clauses_in((line for _, line in self._parsed.intent), self._parsed.header.name)

    @property
    def _new_line(self) -> str:
        return f"\n{self._parsed.splicer.margin}{self._parsed.splicer.unit}"

    @property
    def _closed(self) -> str:
        """Ends the function, and its class."""
        end = f"{self._new_line}// ...\n{self._parsed.splicer.margin}}}\n"
        return end + "}\n" * bool(self._parsed.header.owner)

    def body_prefill(self) -> Prefill:
        find_end = partial(reading.function_end, len(self._parsed.splicer.margin))
        return Prefill(self._new_line[:-1], find_end, gap=self._new_line[-1])

    def call_prefill(self, topic: str) -> Prefill:
        header = self._parsed.header
        begun = "const result = " + (f"new {header.owner}(" if header.owner else f"{header.name}(")
        text = f"{self._closed}\n// Test: {topic}\n{begun}"
        return Prefill(text, partial(call_end, header.spelled, begun))

    def condition_prefill(self, clause: str, row: int) -> Prefill:
        names = ", ".join([*self._parsed.header.names, "result"])
        check = f"function postcondition({names}) {{" + f"\n  // {clause}" * bool(clause)
        return Prefill(
            f"{self._closed}\n{check}\n  return {'result ===' * (row == 0)}", first_line_end
        )

    def example(self, call: str, result: str | None) -> tuple[str, str]:
        shown = " throws" if result is None else f" => {result}\n"
        return f"{self.head}{self._closed}\n{call} //", shown

    def read_candidate(self, sample: Sample) -> Candidate | Rejected:
        if not sample.continues:
            read = reading.read_reply(
                sample.text, self._parsed.header, self._parsed.dialect, sample.cut_off
            )
        elif sample.cut_off:
            return CUT_OFF
        else:
            read = reading.read_continuation(
                self.body_prefill().text + sample.text, self._parsed.header, self._parsed.dialect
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

    def read_calls(self, sample: Sample) -> list[Probe]:
        blocks, name = fenced_blocks(sample.whole_lines), self._parsed.header.name
        calls = (call for code, _ in blocks for call in examples.calls_in(code, name))
        return [Probe(re.sub(r"\n\s*", " ", call)) for call in calls]

    def read_conditions(self, sample: Sample) -> list[str]:
        return conditions.read_conditions(sample.whole_lines, self._parsed.header)

    def weakenings(self, condition: str) -> list[str]:
        empty = (f"{name}.length === 0" for name in (*self._parsed.header.names, "result"))
        lenient = re.sub(r" ([<>]) ", r" \1= ", condition)
        return [lenient, *(f"{case} || ({condition})" for case in ("result == null", *empty))]

    def condition_templates(self) -> list[str]:
        return conditions.templates(self._parsed.header)

    def comments(self, text: str) -> list[Span]:
        return comments.comments_in(Tree(text, self._parsed.dialect).root)
