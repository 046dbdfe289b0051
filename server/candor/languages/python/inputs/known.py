"""The calls and values that the user has spelled out."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from candor.core.target import Example
from candor.core.text import line_end
from candor.languages.python.inputs import notation
from candor.languages.python.spec.examples import is_direct_call
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.outline import Outline
from candor.languages.python.syntax.snippets import bound_names, try_parse, used_names

_LONGEST_SEED = 2000


def class_text(outline: Outline) -> str:
    """Without the bodies of methods, whose comments are about something else."""
    classes = (
        outline.text[s.span.start : line_end(outline.text, s.span.end)] for s in outline.statements
    )
    text = "\n".join(text for text in classes if re.match(r"(?:@.*\n)*class ", text))
    return re.sub(r"(?m)^(\s+)def (?!__init__).*(?:\n\1\s.*|\n$)*", "", text)


def named_literals(outline: Outline) -> dict[str, Any]:
    found = {}
    for statement in outline.statements:
        text = statement.span.of(outline.text)
        is_assignment = len(statement.names) == 1 and text.startswith(statement.names[0])
        if is_assignment and len(text) < _LONGEST_SEED:
            with suppress(SyntaxError):
                found[statement.names[0]] = notation.read(text.partition("=")[2].strip())
    return found


def known_calls(known: Sequence[Example], header: Header) -> Iterator[tuple[Example, str]]:
    """Each known call on its own, after the earlier statements whose variables it uses."""
    history: list[ast.Module] = []
    for example in known:
        tree = None if example.probe.is_test else try_parse(example.probe.source)
        if tree is None or len(example.probe.source) > _LONGEST_SEED:
            continue
        call = next((node for node in ast.walk(tree) if _exercises(node, header)), None)
        if call is not None:
            variables = {name for step in history for name in bound_names(step)}
            needs_history = example.probe.in_session and not variables.isdisjoint(used_names(call))
            source = "\n".join(map(ast.unparse, [*history * needs_history, call]))
            if len(source) <= _LONGEST_SEED:
                yield example, source
        if example.probe.in_session and example.form != "raises":
            history.append(tree)


def _exercises(node: ast.AST, header: Header) -> bool:
    if header.binding == "property":
        return isinstance(node, ast.Attribute) and node.attr == header.name
    return is_direct_call(node, header.spelled if header.name == "__init__" else header.name)
