"""Read what the comments above a function say, and write the user's answers into its JSDoc."""

import re

from tree_sitter import Node

from candor.core.target import Contract, Example, Probe, Target
from candor.core.text import Edit, Span, indentation, line_start, with_lf
from candor.languages.javascript.syntax.escapes import escaped
from candor.languages.javascript.syntax.outline import Outline
from candor.languages.javascript.syntax.parsing import parse_expression, span_of, walk
from candor.languages.phrases import INVALID_MARK

_MARKS = re.compile(r"^\s*(?:/\*+|\*(?!/)|//+) ?|\s*\*+/\s*$")
_CONTRACT = re.compile(r"\s*(?:@(pre|post)\b|(pre|post):)\s*(.+)")


def comments_in(root: Node) -> list[Span]:
    return [span_of(node) for node in walk(root) if node.type == "comment"]


def commented(text: str) -> str:
    return "\n".join(f"// {line}".rstrip() for line in text.splitlines())


def intent_lines(outline: Outline, target: Target) -> list[tuple[int, str]]:
    above = outline.text[target.span.start : target.signature.start].rstrip()
    first = outline.text.count("\n", 0, target.span.start) + 1
    return [(at, _MARKS.sub("", line)) for at, line in enumerate(above.split("\n"), first)]


def plain_words(lines: list[tuple[int, str]]) -> str:
    """The documentation without its examples, its contracts and the calls that it rules out."""
    kept, is_example = [], False
    for _, line in lines:
        if line.lstrip().startswith("@"):
            is_example = line.lstrip().startswith("@example")
        if not (is_example or _CONTRACT.match(line) or INVALID_MARK in line):
            kept.append(re.sub(r"@example\b.*", "", line))
    return "\n".join(kept)


def read_contracts(
    lines: list[tuple[int, str]], names: set[str]
) -> tuple[list[Contract], list[tuple[Example, str]]]:
    contracts, unusable = [], []
    for number, line in lines:
        if clause := _CONTRACT.match(line):
            parsed = parse_expression(text := clause[3].strip())
            if parsed and parsed[0].used(parsed[1]) & {*names, "result", "old"}:
                contracts.append(Contract("pre" if "pre" in clause.groups()[:2] else "post", text))
            elif re.search(r"[<>=]", text):
                broken = Example(Probe(text), line.strip(), "broken", line=number)
                unusable.append((broken, "it is not an expression over the arguments and `result`"))
    return contracts, unusable


def with_lines(
    outline: Outline, target: Target, lines: list[str], is_prose: bool = False
) -> list[Edit]:
    """Prose goes before the first tag, and tags go last."""
    text, start = outline.text, target.signature.start
    margin = indentation(text[line_start(text, start) : start])
    # Inside a string this is the same text, and anywhere it no longer ends the comment.
    new = "".join(
        f"\n{margin} * {part}".replace("*/", "*\\/")
        for line in lines
        for part in escaped(with_lf(line)).splitlines()
    )
    if not target.docstring:
        return [Edit(Span(start, start), f"/**{new}\n{margin} */\n{margin}")]
    inside = target.docstring.of(text)[3:-2].rstrip()
    if "\n" not in inside and inside:
        inside = f"\n{margin} * {inside.strip()}"
    tag = re.search(r"\n\s*\*\s*@", inside) if is_prose else None
    at = tag.start() if tag else len(inside)
    return [Edit(target.docstring, f"/**{inside[:at]}{new}{inside[at:]}\n{margin} */")]
