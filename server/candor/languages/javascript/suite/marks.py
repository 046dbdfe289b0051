"""Make a module say when it loads, and when each of its functions runs. No line moves."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from candor.core.target import Target
from candor.core.text import Edit, Span, apply_edits
from candor.languages.javascript.syntax.header import read_header
from candor.languages.javascript.syntax.outline import Definition, Outline
from candor.languages.javascript.syntax.parsing import Dialect, code_in


class Marked(NamedTuple):
    name: str
    target: Target
    # It is plainly waiting for a body, and is not merely empty.
    is_unwritten: bool
    # The expression for its arguments, if a call could be spelled from them.
    arguments: str
    is_block: bool


def function_name(file: str, target: Target) -> str:
    """Unique in a project."""
    return f"{file}:{target.name}:{target.ordinal}"


def marked(
    file: str, text: str, dialect: Dialect, number_of: Callable[[Marked | None], int | None]
) -> str:
    """`number_of` gives the mark of a function, or with None the module's. It may give none."""
    start, functions = functions_in(file, text, dialect)
    realm = "globalThis" if dialect == "jsx" else "(globalThis as any)"

    def mark(number: int, arguments: str = "") -> str:
        return f"{realm}.process?.__candor?.({number}, globalThis{arguments})"

    def at(offset: int, new: str) -> Edit:
        return Edit(Span(offset, offset), new)

    edits = (
        [] if start is None or (own := number_of(None)) is None else [at(start, f";{mark(own)};")]
    )
    for one in functions:
        if (number := number_of(one)) is not None:
            body, call = one.target.body, mark(number, one.arguments)
            edits += (
                [at(body.start, f"{call};")]
                if one.is_block
                else [at(body.start, f"({call}, "), at(body.end, ")")]
            )
    return apply_edits(text, edits)


@lru_cache(maxsize=4096)
def functions_in(file: str, text: str, dialect: Dialect) -> tuple[int | None, list[Marked]]:
    """Also where its first statement begins, after any directives."""
    outline = Outline(text, dialect)
    starts = (
        node.start_byte
        for node in outline.statements
        if node.type != "hash_bang_line" and outline.text[node.start_byte] not in "\"'"
    )
    whole = (one for one in outline.definitions.values() if not one.body.has_error)
    return next(starts, None), [_marked(file, outline, one) for one in whole]


def _marked(file: str, outline: Outline, one: Definition) -> Marked:
    target, tree = one.target, outline.tree
    header = read_header(tree, one.node, target.name, "")
    listed = one.node.child_by_field_name("parameters")
    patterns = (node.child_by_field_name("pattern") or node for node in code_in(listed or one.node))
    is_plain = not listed or all(
        node.type != "object_pattern" and node.type != "array_pattern" for node in patterns
    )
    spread = ", ".join("..." * p.is_rest + "".join(p.names) for p in header.parameters)
    given = f"[{spread}]" if is_plain else "arguments" * (one.node.type != "arrow_function")
    is_callable = given and header.parameters and (not header.owner or header.is_static)
    return Marked(
        function_name(file, target),
        target,
        is_unwritten=target.state == "stub" and bool(target.docstring or code_in(one.body)),
        arguments=f", {given}" if is_callable else "",
        is_block=one.body.type == "statement_block",
    )
