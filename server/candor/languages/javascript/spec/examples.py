"""Read examples as people write them in JSDoc, and a model's tests."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from candor.core.target import Example, Probe
from candor.languages.javascript.syntax.parsing import (
    VARIABLES,
    Tree,
    code_in,
    parse_expression,
    walk,
    words_in,
)

SKIP_MARK = "candor: skip"
_MOST_LINES, _LONGEST_LINE = 40, 2000
_RESULT = re.compile(
    r"\s*(?:=?=>|-?->|➞|→|⇒|(?:should |will )?returns?\b:?|(?:expected )?(?:output|result):)\s*",
    re.I,
)
_THROWS = re.compile(
    r"\s*(?:=?=>|->)?\s*(?:should |will )?throws?\b:?(?: an?)?(?: new)?\s*(\w*Error)?", re.I
)
_LEAD_IN = re.compile(r"^\s*(?:@example\b\s*(?:<caption>.*</caption>)?|>>>|>|[-*•] )?\s*")
_EQUALITY = re.compile(r"(?:assert\.)?(?:(?:deep)?(?:[sS]trict)?[eE]qual|assert(?:Strict)?Equals)")
_MATCHER = re.compile(r"expect\((.*)\)\s*\.to(?:Be|Equal|StrictEqual)", re.S)
_BETWEEN = re.compile(r"(?<=\))\s+(?:=?=>|->|➞|→|=|(?:should )?returns?)\s+")


def read_examples(lines: list[tuple[int, str]], name: str, parameters: list[str]) -> list[Example]:
    found, at, is_block, announced = [], 0, False, ""
    while at < len(lines):
        number, line = lines[at]
        if line.lstrip().startswith("@"):
            is_block = line.lstrip().startswith("@example")
        is_prompt, text = line.lstrip().startswith(">"), _LEAD_IN.sub("", line).strip("` ")
        at += 1
        if (
            not (is_block or is_prompt or f"{name}(" in text)
            or len(text) > _LONGEST_LINE
            or "```" in line
        ):
            continue
        # JSDoc's own style states the result on the line before.
        if text.startswith("//"):
            announced = text[2:] if _RESULT.match(text, 2) or _THROWS.match(text, 2) else ""
            continue
        text, at = _completed(text, lines, at)
        code, comment = _split(text)
        if not (comment or announced) and (is_block or is_prompt):
            comment, at = _following(lines, at, name, is_prompt)
        example, announced = _example(code, comment or announced), ""
        is_call = example and name in words_in(example.probe.source)
        is_formula = (
            example
            and not (is_block or is_prompt)
            and words_in(re.sub(r"""(["']).*?\1""", "", code)) & set(parameters)
        )
        if SKIP_MARK in line or is_formula or text.startswith("import ") or "require(" in text:
            continue
        if example and (is_block or is_prompt or (is_call and example.form != "runs")):
            found.append(replace(example, line=number))
        elif (is_block or is_prompt) and f"{name}(" in text:
            found.append(Example(Probe(text), text, "broken", line=number))
    return found


def _completed(text: str, lines: list[tuple[int, str]], at: int) -> tuple[str, int]:
    """With the following lines that close its brackets, if they do."""
    whole = text
    for end in range(at, min(at + _MOST_LINES, len(lines)) + 1):
        if (
            sum(map(whole.count, "([{")) <= sum(map(whole.count, ")]}"))
            or not Tree(whole).root.has_error
        ):
            return whole, end
        whole += "\n" + "".join(line for _, line in lines[end : end + 1]).strip()
    return text, at


def _split(text: str) -> tuple[str, str]:
    comments = [
        node
        for node in walk(Tree(text).root)
        if node.type == "comment" and node.end_byte == len(text)
    ]
    start = comments[0].start_byte if comments else len(text)
    return text[:start].strip().rstrip(";"), text[start + 2 :].removesuffix("*/").strip()


def _following(
    lines: list[tuple[int, str]], at: int, name: str, is_prompt: bool
) -> tuple[str, int]:
    """The result, if the next line states it."""
    line = lines[at][1].strip() if at < len(lines) else ""
    after = lines[at + 1][1].strip() if at + 1 < len(lines) else ""
    said, end = _completed(
        line.removeprefix("//"),
        [(n, t.strip().removeprefix("//")) for n, t in lines[at : at + _MOST_LINES]],
        1,
    )
    if line.startswith("//") or _RESULT.match(line):
        is_for_next = (
            re.match(r"//\s*returns", line, re.I)
            and name in words_in(after)
            and not _is_call_above(lines, at, name)
        )
        is_result = _RESULT.match(said) or _THROWS.match(said) or _is_literal(said)
        return (said, at + end) if is_result and not is_for_next else ("", at)
    is_value = _is_literal(said) or (
        is_prompt and parse_expression(said) and name not in words_in(said)
    )
    return (said, at + end) if is_value else ("", at)


def _is_call_above(lines: list[tuple[int, str]], at: int, name: str) -> bool:
    return name in words_in(lines[at - 1][1])


def _is_literal(text: str) -> bool:
    parsed = parse_expression(text.strip().rstrip(";"))
    names = parsed[0].used(parsed[1]) if parsed else {"?"}
    is_lookup = parsed and any(node.type == "this" for node in walk(parsed[1]))
    return not is_lookup and names <= {"NaN", "Infinity", "Map", "Set", "True", "False", "None"}


def _value_in(comment: str) -> str | None:
    """The longest start of it that is a value, with only prose after it."""
    arrow = _RESULT.match(comment)
    text = comment[arrow.end() if arrow else 0 :].strip().strip("`").rstrip(";")
    ends = [
        len(text),
        *reversed(
            [
                m.start()
                for m in re.finditer(r"\.?\s+[(#/-]|[,.](?:\s|$)|\s+(?:as|because|since)\b", text)
            ]
        ),
    ]
    literal = next((text[:end] for end in ends if _is_literal(text[:end])), None)
    return literal or (text if arrow and text else None)


def _example(code: str, comment: str) -> Example | None:
    text = f"{code} // {comment}" if comment else code
    tree = Tree(code)
    if tree.root.has_error or not parse_expression(code):
        if len(sides := _BETWEEN.split(code, maxsplit=1)) == 2 and parse_expression(sides[0]):
            return _example(sides[0], f"=> {sides[1]}")
        if tree.root.has_error or not code:
            return None
    want, throws, last = _value_in(comment), _THROWS.match(comment), code_in(tree.root)[-1]
    if throws:
        return Example(Probe(code), text, "raises", throws[1] or "Error")
    if want and last.type in VARIABLES:
        code += f"\n{tree.field(code_in(last)[-1], 'name')}"
    elif parsed := parse_expression(code):
        code, stated = _unwrapped(*parsed)
        want = want if stated is None or want == "false" else stated
        code = code if stated is None or want == stated else tree.text
    return (
        Example(Probe(code, want), text, "prose", want)
        if want
        else Example(Probe(code), text, "runs")
    )


def _unwrapped(tree: Tree, node: Node) -> tuple[str, str | None]:
    """The call inside a log or an assertion, and the result that the assertion states."""
    if node.type == "binary_expression" and tree.field(node, "operator") in ("==", "==="):
        return tree.field(node, "left"), tree.field(node, "right")
    if node.type == "assignment_expression" and tree.field(node, "left").endswith(")"):
        return tree.field(node, "left"), tree.field(node, "right")
    listed = node.child_by_field_name("arguments") if node.type == "call_expression" else None
    callee, arguments = tree.field(node, "function"), code_in(listed) if listed else []
    if _EQUALITY.fullmatch(callee) and len(arguments) > 1:
        return tree.of(arguments[0]), tree.of(arguments[1])
    if (matcher := _MATCHER.fullmatch(callee)) and arguments:
        return matcher[1], tree.of(arguments[0])
    if callee in ("assert", "assert.ok", "console.assert") and arguments:
        code, stated = _unwrapped(tree, arguments[0])
        return (code, stated) if stated else (f"Boolean({code})", "true")
    if callee == "console.log" and len(arguments) == 1:
        return _unwrapped(tree, arguments[0])
    return tree.of(node), None


def calls_in(source: str, name: str) -> Iterator[str]:
    tree = Tree(source)
    for node in walk(tree.root):
        callee = tree.field(node, "function") or tree.field(node, "constructor")
        if node.type in ("call_expression", "new_expression") and callee.rpartition(".")[2] == name:
            yield tree.of(node)
