"""Read a function's stated intent, and write the user's answers back into it."""

import ast
import inspect
import re

from candor.core.target import Example, Target
from candor.core.text import HIDDEN, Edit, Span, escape_hidden, line_end
from candor.languages.phrases import INVALID_MARK
from candor.languages.python.editing.splice import Splicer, comments_above
from candor.languages.python.formats.finding import HEADING
from candor.languages.python.spec.examples import NumberedLines
from candor.languages.python.syntax.escapes import spelled_out
from candor.languages.python.syntax.outline import Outline
from candor.languages.python.syntax.parsing import STRING, comments_in
from candor.languages.python.syntax.snippets import FOUR_SPACES, parse_expression

_QUOTED = re.compile(r"([a-zA-Z]*)(\"\"\"|'''|\"|')(.*)\2", re.DOTALL)
_CODE = re.compile(rf"(?:>>> |\.\.\. |pre: |post: |{re.escape(INVALID_MARK)})")
_ESCAPE = re.compile(r"""\\\\|(?:\\"){3}|(?:\\'){3}""")


def _value_of(literal: str) -> str:
    node = parse_expression(f"({literal})")
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _escaped(text: str, quote: str) -> str:
    return escape_hidden(text.replace("\\", "\\\\").replace(quote, f"\\{quote[0]}" * 3))


def _parts(literal: str) -> tuple[str, str, str]:
    """Its prefix, a triple quote, and its inside. Adjacent literals are joined into one."""
    first = re.match(rf"[a-zA-Z]*(?:{STRING})", literal)
    if first and first[0] == literal and (quoted := _QUOTED.fullmatch(literal)):
        return quoted[1], quoted[2][0] * 3, quoted[3]
    return "", '"""', _escaped(_value_of(literal), '"""')


def comment_lines(outline: Outline, target: Target, kept_comments: str) -> NumberedLines:
    """The comments around the signature."""
    text = outline.text
    above = Span(comments_above(text, target.span.start), target.span.start)
    lines = []
    for region in (above, Span(target.body.start, target.body.start + len(kept_comments))):
        for comment in comments_in(region.of(text)):
            words = re.sub(r"^#+ ?", "", comment.of(region.of(text)))
            lines.append((outline.line_number(region.start + comment.start), words))
        lines.append((0, ""))
    return lines


def docstring_value(outline: Outline, target: Target) -> NumberedLines:
    """The docstring as Python reads it. Only the numbers of the `>>>` lines are meant."""
    if target.docstring is None:
        return []
    literal, first = target.docstring.of(outline.text), outline.line_number(target.docstring.start)
    if not (value := _value_of(literal)):
        return []
    # Escapes may add or join lines, so prompts are matched by their order.
    rows = enumerate(literal.split("\n"), first)
    numbers = iter([number for number, row in rows for _ in range(row.count(">>>"))])
    lines = []
    for line in inspect.cleandoc(value).split("\n"):
        own = [next(numbers, first) for _ in range(line.count(">>>"))]
        lines.append((own[0] if own else first, line))
    return lines


def intent_lines(outline: Outline, target: Target, kept_comments: str) -> NumberedLines:
    """The comments around the signature, then the docstring as it was typed."""
    text, lines = outline.text, comment_lines(outline, target, kept_comments)
    if target.docstring:
        prefix, _, inside = _parts(target.docstring.of(text))
        if "r" not in prefix.lower():
            # Other escapes stay as typed: in `f("a\n")` they belong to the inner string.
            inside = _ESCAPE.sub(lambda escape: escape[0][1::2], inside)
        lines += enumerate(inside.split("\n"), outline.line_number(target.docstring.start))
    return lines


def invalid_inputs(lines: NumberedLines) -> set[str]:
    marked = (line.partition(INVALID_MARK)[2].strip() for _, line in lines)
    return set(filter(None, marked))


class DocstringEditor:
    def __init__(self, outline: Outline, target: Target, splicer: Splicer) -> None:
        self._outline, self._target, self._indent = outline, target, splicer.body_indent
        literal = target.docstring.of(outline.text) if target.docstring else '""""""'
        self._prefix, self._quote, self._inside = _parts(literal)

    def append(self, lines: list[str]) -> list[Edit]:
        inside = self._inside.rstrip()
        last_paragraph = re.split(r"\n[ \t]*\n", inside)[-1]
        joins = ">>>" in last_paragraph and lines[0].startswith(">>>")
        gap = "\n" if joins or not inside else "\n\n"
        return self._insert(inside + gap, lines, "")

    def add_sentence(self, sentence: str) -> list[Edit]:
        """After the description, where it cannot be taken for an example's result."""
        if not self._inside.strip():
            return self._insert("\n", [sentence], "")
        prose, ending = self._around_examples()
        return self._insert(f"{prose}\n", [sentence], ending)

    def add_format(self, text: str) -> list[Edit]:
        """The docstring becomes a raw one where that spares a pattern's backslashes."""
        if "\\" in text and "\\" not in self._inside and not self._prefix:
            self._prefix = "r"
        prose, ending = self._around_examples()
        lines = [HEADING, *(FOUR_SPACES + line for line in text.split("\n"))]
        return self._insert(f"{prose}\n" + "\n" * bool(prose), lines, ending)

    def _around_examples(self) -> tuple[str, str]:
        examples = re.search(r"\s*(?:^[ \t]*Examples?:\s*)?>>>|\s*\Z", self._inside, re.MULTILINE)
        assert examples
        prose, rest = self._inside[: examples.start()], self._inside[examples.start() :].strip()
        return prose, f"\n\n{self._indent}{rest}" if rest else ""

    def skip(self, example: Example) -> list[Edit]:
        line = self._line(example.line)
        has_directive = re.search(r"#\s*doctest:[^'\"]*$", line.of(self._outline.text))
        return [
            Edit(Span(line.end, line.end), ", +SKIP" if has_directive else "  # doctest: +SKIP")
        ]

    def respell(self, example: Example, output: str) -> list[Edit]:
        first = example.line + example.probe.source.count("\n") + 1
        start, end = self._line(first), self._line(first + example.want.count("\n"))
        is_raw = "r" in self._prefix.lower() or not self._is_inside(start.start)
        margin = re.match(r"[\s#]*", start.of(self._outline.text))
        assert margin
        new = (output if is_raw else self._escaped(output)).replace("\n", f"\n{margin[0]}")
        return [Edit(Span(start.start + margin.end(), end.end), new)]

    def _is_inside(self, offset: int) -> bool:
        return bool(self._target.docstring and self._target.docstring.holds(offset))

    def _line(self, number: int) -> Span:
        """Without the quotes that close the docstring."""
        text, docstring = self._outline.text, self._target.docstring
        end = line_end(text, start := self._outline.lines.offset(number - 1, 0))
        if docstring and start < docstring.end <= end:
            end = docstring.end - (3 if text.endswith(self._quote, 0, docstring.end) else 1)
        return Span(start, end)

    def _insert(self, before: str, lines: list[str], after: str) -> list[Edit]:
        parts = (part for line in lines if line for part in line.removesuffix("\n").split("\n"))
        new = "\n".join(self._indent + (spelled_out(p) if _CODE.match(p) else p) for p in parts)
        prefix = self._prefix
        if "r" not in prefix.lower():
            inside = before + self._escaped(new) + after
        elif HIDDEN.search(new):
            # Only a plain string can hold printed controls without their being raw.
            prefix, inside = "", self._escaped(before + new + after)
        else:
            # A raw string cannot escape its quotes; inside an example's string this is equal.
            inside = before + new.replace(self._quote, rf"\x{ord(self._quote[0]):x}" * 3) + after
        return self._rewrite(f"{prefix}{self._quote}{inside}\n{self._indent}{self._quote}")

    def _escaped(self, text: str) -> str:
        return _escaped(text, self._quote)

    def _rewrite(self, literal: str) -> list[Edit]:
        target, text = self._target, self._outline.text
        if target.docstring:
            return [Edit(target.docstring, literal)]
        rest = text[target.signature.end : line_end(text, target.signature.end)]
        if rest.strip()[:1] in ("", "#"):
            at = target.signature.end + len(rest)
            return [Edit(Span(at, at), f"\n{self._indent}{literal}")]
        space = Span(target.signature.end, target.signature.end + len(rest) - len(rest.lstrip()))
        return [Edit(space, f"\n{self._indent}{literal}\n{self._indent}")]
