"""What a model is shown of a Python function, and what its replies mean."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from textwrap import indent
from tokenize import TokenError

from candor.core.sampling import Sample
from candor.core.target import (
    Candidate,
    Probe,
    Rejected,
)
from candor.languages.base import Prefill, Specification
from candor.languages.clauses import clauses_in
from candor.languages.edits import Bodies
from candor.languages.fences import CUT_OFF, call_end, first_line_end
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies import reading
from candor.languages.python.replies.calls import read_calls
from candor.languages.python.replies.context import Context, commented
from candor.languages.python.replies.hopeless import hopeful_end
from candor.languages.python.spec import conditions
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.parsing import comments_in
from candor.languages.python.syntax.snippets import FOUR_SPACES

_CONDITION_OPENINGS = ("result ==", "all(", "", "")
_DOCSTRING_END = re.compile(r"""\s*(["'])\1\1\s*\Z""")


class PythonPrompting:
    comments = staticmethod(comments_in)
    commented = staticmethod(commented)

    def __init__(self, parsed: ParsedFunction, spec: Specification, bodies: Bodies) -> None:
        self._parsed, self._spec, self._bodies = parsed, spec, bodies

    @property
    def head(self) -> str:
        return self._parsed.head

    def context(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        context = Context(self._parsed)
        imports = "".join(f"{line}\n" for line in self._parsed.scope.signature_imports)
        return imports + self._parsed.usual(context.build(budget, may_show))

    def loaded_texts(self) -> Mapping[Path, str]:
        modules = Modules(self._parsed.source).newly_needed("\n".join(self._parsed.source.preamble))
        texts = {
            module.path: module.text for module in (modules | self._parsed.tests.modules()).values()
        }
        return texts | self._parsed.tests.files

    def bare(self, candidate: Candidate) -> str:
        signature = " ".join(self._parsed.target.signature.of(self._parsed.source.text).split())
        return f"{signature}\n{indent(self._bodies.self_contained(candidate).body, FOUR_SPACES)}"

    @property
    def clauses(self) -> list[str]:
        return clauses_in((line for _, line in self._parsed.intent), self._parsed.header.name)

    @cached_property
    def _margin(self) -> str:
        return self._parsed.usual(self._parsed.splicer.indent)

    @property
    def _new_line(self) -> str:
        return f"\n{self._margin}{FOUR_SPACES}"

    def body_prefill(self) -> Prefill:
        find_end = partial(hopeful_end, len(self._margin), self._parsed.scope.visible)
        return Prefill(self._new_line[:-1], find_end)

    def call_prefill(self, topic: str) -> Prefill:
        header = self._parsed.header
        begun = f"{header.owner.lower() or 'result'} = {header.owner or header.name}("
        text = f"{self._new_line}pass\n\n\n# Test: {topic}\n{begun}"
        return Prefill(text, partial(call_end, header.spelled, begun))

    def condition_prefill(self, clause: str, row: int) -> Prefill:
        """Beside a call, a small model would write the result of an example."""
        names = [*(parameter.name for parameter in self._parsed.header.parameters), "result"]
        check = f"def postcondition({', '.join(names)}):" + f"\n    # {clause}" * bool(clause)
        opening = _CONDITION_OPENINGS[row % len(_CONDITION_OPENINGS)]
        return Prefill(f"{self._new_line}pass\n\n\n{check}\n    return {opening}", first_line_end)

    def example(self, call: str, result: str | None) -> tuple[str, str]:
        end = _DOCSTRING_END.search(self.head)
        opened = self.head[: end.start()] if end else f'{self.head}{self._new_line}"""'
        steps = "".join(f"{self._new_line}>>> {line}" for line in call.split("\n"))
        shown = "Traceback" if result is None else f"{result}\n"
        return f"{opened}\n{steps}\n", self._new_line[1:] + shown

    def read_candidate(self, sample: Sample) -> Candidate | Rejected:
        try:
            candidate = self._read_candidate(sample)
            if isinstance(candidate, Candidate):
                self._bodies.structure(candidate)
        except SyntaxError, TokenError, RecursionError:
            return Rejected("is laid out or nested in a way that cannot be spliced")
        return candidate

    def _read_candidate(self, sample: Sample) -> Candidate | Rejected:
        if not sample.continues:
            reply = reading.read_reply(sample.text, self._parsed.header, sample.cut_off)
        elif sample.cut_off:
            reply = CUT_OFF
        else:
            text = self.body_prefill().text + sample.text
            reply = reading.read_continuation(text, self._margin, self._parsed.header)
        return reply if isinstance(reply, Rejected) else self._parsed.scope.complete(reply)

    def read_calls(self, sample: Sample) -> list[Probe]:
        blocks = reading.code_blocks(sample.whole_lines)
        return [call for code, _ in blocks for call in read_calls(code, self._parsed.header)]

    def read_conditions(self, sample: Sample) -> list[str]:
        return conditions.read_conditions(sample.whole_lines, self._parsed.header)

    def weakenings(self, condition: str) -> list[str]:
        names = [*(parameter.name for parameter in self._parsed.header.passed), "result"]
        lenient = re.sub(r" ([<>]) ", r" \1= ", condition)
        return [lenient, *(f"not {name} or ({condition})" for name in names)]

    def condition_templates(self) -> list[str]:
        return conditions.templates(self._parsed.header)
