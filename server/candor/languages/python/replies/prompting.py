"""What a model is shown of a Python function, and what its replies mean."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from textwrap import indent
from tokenize import TokenError

from candor.core.sampling import Kind, Sample
from candor.core.target import (
    Candidate,
    Example,
    Rejected,
)
from candor.core.text import words_in
from candor.languages.base import Prefill, Specification
from candor.languages.edits import Bodies
from candor.languages.fences import CUT_OFF
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies import reading
from candor.languages.python.replies.context import Context, commented
from candor.languages.python.replies.prefills import Prefills
from candor.languages.python.spec import conditions
from candor.languages.python.spec.doctests import read_doctests_by_value
from candor.languages.python.spec.examples import read_statements
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.parsing import comments_in
from candor.languages.python.syntax.snippets import FOUR_SPACES


class PythonPrompting:
    comments = staticmethod(comments_in)
    commented = staticmethod(commented)

    def __init__(self, parsed: ParsedFunction, spec: Specification, bodies: Bodies) -> None:
        self._parsed, self._spec, self._bodies = parsed, spec, bodies

    @property
    def head(self) -> str:
        return self._parsed.head

    def context(self, budget: int, may_show: Callable[[Path], bool]) -> str:
        context = Context(
            self._parsed.source,
            self._parsed.outline,
            self._parsed.definition,
            self._parsed.head,
            self._parsed.tests,
        )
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

    @cached_property
    def _prefills(self) -> Prefills:
        return Prefills(
            self._parsed.header,
            self._parsed.usual(self._parsed.splicer.indent),
            self._spec.stated_examples,
        )

    def prefill(self, kind: Kind, row: int = 0) -> Prefill:
        if kind == "tests":
            return self._prefills.tests(row, lines=1 if self._spec.examples else 2)
        if kind == "conditions":
            return self._prefills.conditions(row)
        return self._prefills.code() if kind == "code" else self._prefills.plan()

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
            text, margin = (
                self.prefill("code").text + sample.text,
                self._parsed.usual(self._parsed.splicer.indent),
            )
            reply = reading.read_continuation(text, margin, self._parsed.header)
        return reply if isinstance(reply, Rejected) else self._parsed.scope.complete(reply)

    def read_tests(self, sample: Sample) -> list[Example]:
        tests: list[Example] = []
        for code, _ in reading.code_blocks(sample.whole_lines):
            lines = list(enumerate(code.split("\n"), 1))
            found = [*read_statements(lines, self._parsed.header)]
            found += read_doctests_by_value(lines, self._parsed.header)
            tests += sorted(found, key=lambda test: test.line)
        spelled = self._parsed.header.spelled
        return [t for t in tests if t.probe.expected and spelled in words_in(t.probe.source)]

    def read_conditions(self, sample: Sample) -> list[str]:
        return conditions.read_conditions(sample.whole_lines, self._parsed.header)

    def condition_templates(self) -> list[str]:
        return conditions.templates(self._parsed.header)
