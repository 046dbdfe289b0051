"""Read examples as people write them, in docstrings, comments and a model's tests."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from candor.core.target import Example, Probe
from candor.core.text import words_in
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.parsing import STRING
from candor.languages.python.syntax.snippets import free_names, parse_expression, try_parse

type NumberedLines = list[tuple[int, str]]

_MOST_LINES = 40
_LONGEST_LINE = 2000

_BRACKET = re.compile(rf"{STRING}|#.*|[()\[\]{{}}]")
_ARROW = re.compile(
    r"[ \t`]*(?:#\s*)?(?:(?P<equals>==(?!>))|=?=>|-?->|➞|→|⇒|(?P<assign>=)"
    r"|(?:(?:should|must|will) )?(?:returns?|gives?|equals?|be)\b:?)[ \t`]*"
)
_RAISES = re.compile(
    r"[ \t`]*(?:#\s*)?(?:(?:=?=>|-?->|➞|→)\s*(?:raises?\s+)?|(?:should |must )?raises?\s+)"
    r"(?:an? )?`*((?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception|StopIteration))\b"
)
# Not any word will do: `4 or 5` and `5 random numbers` do not state a result of 4 or 5.
_PROSE_FOLLOWS = re.compile(
    r"\s*(?:$|[#`;]|[.,](?:\s|$))"
    r"|\s+(?:\(|[-\u2013\u2014]\s+[^\W\d]|(?:and|as|because|but|since|so|whereas|while)\b)"
)
_ARGUMENT_OF_SOMETHING = re.compile(r"(?:[(\[,=+*/%<.]|\S\s+-|\bnot)\s*$")
_LEAD_IN = re.compile(r"^\s*(?:[-*•]\s+|\d+[.)]\s+)?`*|[`\s]+$")


def prompt_blocks(lines: NumberedLines) -> Iterator[range]:
    """Where each `>>>` step stands, with its output."""
    starts = [at for at, (_, line) in enumerate(lines) if line.lstrip().startswith(">>>")]
    for start, limit in pairwise([*starts, len(lines)]):
        blanks = (at for at in range(start, limit) if not lines[at][1].strip())
        yield range(start, next(blanks, limit))


def read_statements(lines: NumberedLines, header: Header) -> list[Example]:
    """The assertions and arrows that stand outside doctests. A skipped one is left out."""
    taken = {at for block in prompt_blocks(lines) for at in block}
    others = [(number, "" if at in taken else line) for at, (number, line) in enumerate(lines)]
    return list(_Reader(others, header).examples())


def stated_at_prompt(source: str, header: Header) -> Example | None:
    """`>>> f(2) == 4` and `>>> f(2) -> 4` state their result in the same line."""
    reader = _Reader([], header)
    is_arrow = "#" in source or try_parse(source) is None
    return (next(reader.arrows(source), None) if is_arrow else None) or reader.assertion(source)


def is_direct_call(node: ast.AST | None, name: str) -> bool:
    node = node.value if isinstance(node, ast.Await) else node
    callee = node.func if isinstance(node, ast.Call) else None
    return name in (getattr(callee, "id", None), getattr(callee, "attr", None))


def open_brackets(text: str) -> int:
    return sum((token in "([{") - (token in ")]}") for token in _BRACKET.findall(text))


def call_end(text: str, opening: int) -> int | None:
    depth = 0
    for token in _BRACKET.finditer(text, opening):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return token.end()
    return None


def _leading_expression(text: str) -> str | None:
    """The longest start of `text` that is an expression, with only prose after it."""
    ends = [found.end() for found in re.finditer(r"[\w\"')\]}](?!\w)", text)]
    for end in reversed(ends):
        node = parse_expression(text[:end])
        if node and _PROSE_FOLLOWS.match(text, end) and not _swallows_prose(node):
            return ast.get_source_segment(text[:end].strip(), node)
    return None


def _swallows_prose(node: ast.expr) -> bool:
    """`3 (rounded)`, `3, obviously` and `3 and f(2) -> 4` parse further than they mean."""
    if isinstance(node, ast.Call):
        return not isinstance(node.func, ast.Name | ast.Attribute)
    if isinstance(node, ast.Tuple) and node.elts and node.elts[0].col_offset == node.col_offset:
        return not _is_literal(node)
    return isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare)


def _is_literal(node: ast.expr | None) -> bool:
    return node is not None and not any(isinstance(part, ast.Name) for part in ast.walk(node))


class _Reader:
    def __init__(self, lines: NumberedLines, header: Header) -> None:
        self._numbers = [number for number, _ in lines]
        self._lines = [line for _, line in lines]
        self._header = header
        self._call = re.compile(rf"(?<![\w.])(?:[^\W\d]\w*\.)*{re.escape(header.spelled)}\(")
        self._at = 0

    def examples(self) -> Iterator[Example]:
        while self._at < len(self._lines):
            first = self._at
            found = self._next_examples()
            if not any("doctest: +SKIP" in line for line in self._lines[first : self._at]):
                yield from (replace(e, line=self._numbers[first]) for e in found)

    def _take(self) -> str:
        self._at += 1
        return self._lines[self._at - 1]

    def _next_is(self, pattern: str) -> bool:
        return self._at < len(self._lines) and bool(re.match(pattern, self._lines[self._at]))

    def _complete(self, text: str) -> str:
        """With the following lines that close its brackets, if they do."""
        start, whole = self._at, text
        while (
            open_brackets(whole) > 0
            and self._at - start < _MOST_LINES
            and self._next_is(r"\s*[^\s>]")
        ):
            whole += "\n" + self._take().strip()
        if open_brackets(whole) > 0:
            self._at, whole = start, text
        return whole

    def _next_examples(self) -> list[Example]:
        line = self._take()
        if self._header.spelled not in line or len(line) > _LONGEST_LINE:
            return []
        text = _LEAD_IN.sub("", self._complete(line))
        assertion = self.assertion(text)
        if assertion and self._header.spelled in words_in(assertion.probe.source):
            return [] if self._is_formula(assertion.probe.source) else [assertion]
        if re.match(r"assert\b", text) and self._call.search(text) and not assertion:
            return [Example(Probe(text), text, "broken")]
        return list(self.arrows(text))

    def assertion(self, text: str) -> Example | None:
        tree = try_parse(text)
        statement = tree.body[0] if tree and len(tree.body) == 1 else None
        if isinstance(statement, ast.Assert):
            test = statement.test
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Compare):
            test = statement.value
        else:
            return None
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            sides = [test.left, test.comparators[0]]
            if isinstance(test.ops[0], ast.Eq):
                sides.sort(key=lambda side: self._header.spelled not in words_in(ast.unparse(side)))
                source, expected = (ast.unparse(side) for side in sides)
                return Example(Probe(source, expected), text, "assertion", expected)
        is_boolean = isinstance(test, ast.Compare | ast.UnaryOp)
        if isinstance(statement, ast.Expr) and self._header.spelled not in words_in(text):
            return None
        source = ast.unparse(test) if is_boolean else f"bool({ast.unparse(test)})"
        return Example(Probe(source, "True"), text, "assertion", "True")

    def arrows(self, text: str) -> Iterator[Example]:
        done = 0
        for start, end in self._calls(text):
            call = text[start:end]
            if start < done or not parse_expression(call) or self._is_formula(call):
                continue
            if raises := _RAISES.match(text, end):
                done = raises.end()
                yield Example(Probe(call), text[start:done], "raises", raises[1])
            elif (arrow := _ARROW.match(text, end)) and (
                expected := _leading_expression(rest := text[arrow.end() :])
            ):
                # One equals sign also writes definitions and sums, so it must stand alone.
                alone = _is_literal(parse_expression(expected)) and "=" not in rest[len(expected) :]
                if alone or not arrow["assign"]:
                    done = arrow.end() + len(expected)
                    example = Example(Probe(call, expected), text[start:done], "prose", expected)
                    yield replace(example, form="assertion") if arrow["equals"] else example

    def _calls(self, text: str) -> Iterator[tuple[int, int]]:
        """Whole expressions that hold the function, such as `Box(1).get()` or `len(f(1))`."""
        skip_to = 0
        for start in re.finditer(r"(?<![\w.])(?:await )?[^\W\d][\w.]*\(", text):
            end = call_end(text, start.end() - 1)
            if end is None or start.start() < skip_to:
                continue
            while more := re.compile(r"(?:\.[^\W\d]\w*)*[(\[]|(?:\.[^\W\d]\w*)+").match(text, end):
                after = call_end(text, more.end() - 1) if more[0][-1] in "([" else more.end()
                if after is None:
                    break
                end = after
            before = text[: start.start()]
            is_operand = _ARGUMENT_OF_SOMETHING.search(before.rstrip(",.( ") + " ")
            if self._header.spelled in words_in(text[start.start() : end]) and not is_operand:
                skip_to = end
                yield start.start(), end

    def _is_formula(self, call: str) -> bool:
        """`f(n) = f(n - 1) + 1` and `f(xs) -> list` describe the function; they are no example."""
        tree = parse_expression(call)
        names = free_names(tree) if tree else set()
        return not names.isdisjoint(parameter.name for parameter in self._header.parameters)
