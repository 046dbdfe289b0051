"""Find the function in what a model wrote."""

import re
from textwrap import dedent

from tree_sitter import Node

from candor.core.target import Candidate, Rejected
from candor.core.text import shorten, with_lf
from candor.languages.fences import (
    CUT_OFF,
    LONGEST_REPLY,
    TOO_LONG,
    fenced_blocks,
    hidden_character,
)
from candor.languages.javascript.replies.helpers import needs_of
from candor.languages.javascript.syntax.escapes import spelled_out
from candor.languages.javascript.syntax.header import Header, decorators_of, read_parameters
from candor.languages.javascript.syntax.outline import Definition, Outline, outline_of
from candor.languages.javascript.syntax.parsing import Dialect, walk, words_in


def function_end(margin: int, text: str) -> int | None:
    """At the brace that closes it. This runs in the model's process, on every token."""
    closing = re.search(rf"\n[ \t]{{0,{margin}}}\}}|```", text)
    return closing.start() if closing else None


def read_reply(text: str, header: Header, dialect: Dialect, cut_off: bool) -> Candidate | Rejected:
    if len(text) > LONGEST_REPLY:
        return TOO_LONG
    text = with_lf(text)
    is_bare = Outline(text, dialect).is_whole and not text.lstrip().startswith("`")
    verdict = Rejected(f"holds no valid code for {header.name}")
    for code, is_closed in [(text, False)] if is_bare else fenced_blocks(text):
        if cut_off and not is_closed:
            return CUT_OFF
        # As a file, as a member of a class, and as a body.
        readings = [
            code,
            f"class _ {{\n{code}\n}}",
            f"async function* {header.name}() {{\n{code}\n}}",
        ]
        is_body = "return" in code and not Outline(code, dialect).definitions
        for reading in readings[: 2 + is_body]:
            outline = Outline(spelled_out(reading, dialect), dialect)
            named = (d for d in outline.definitions.values() if d.target.short_name == header.name)
            if (definition := next(named, None)) and outline.is_whole:
                if definition.target.state != "written":
                    return Rejected("has an empty body")
                return _extract(outline, definition, header)
    return verdict


def read_continuation(text: str, header: Header, dialect: Dialect) -> Candidate | Rejected:
    return read_reply(f"async function* {header.name}() {{{text}\n}}", header, dialect, False)


def body_of(outline: Outline, definition: Definition) -> str:
    text = definition.target.body.of(outline.text)
    if definition.body.type != "statement_block":
        return f"return {text};"
    first, _, rest = text.partition("\n")
    # The inside of a string that spans lines must stay as it is.
    if has_long_text(definition.body):
        return text.lstrip(" \t").strip("\n")
    return f"{first.strip()}\n{dedent(rest)}".strip("\n")


def has_long_text(node: Node) -> bool:
    kinds = ("template_string", "string")
    return any(n.type in kinds and n.start_point.row != n.end_point.row for n in walk(node))


def _extract(outline: Outline, definition: Definition, header: Header) -> Candidate | Rejected:
    """Helpers go inside the body, where they cannot change the user's names."""
    tree, body = outline.tree, body_of(outline, definition)
    if added := decorators_of(tree, definition.node) - header.decorators:
        return Rejected(f"adds {shorten(min(added), 60)} to {header.name}")
    members = (tree.field(m, "name") or tree.field(m, "property") for m in _members(definition))
    for name in set(members) - {""}:
        is_used = re.search(
            rf"\b(?:this|{re.escape(header.owner)})\.{re.escape(name)}(?![\w$])", body
        )
        if is_used and name.lstrip("#") not in words_in(header.file):
            return Rejected(f"adds {name} to the class; define it inside {header.name}")
    theirs = read_parameters(tree, definition.node, "")
    renamed = [
        (new.names[0], old.names[0])
        for new, old in zip(theirs, header.parameters, strict=False)
        if len(new.names) == len(old.names) == 1 and new.names[0] not in header.names
    ]
    supplied = {*header.names, *(new for new, _ in renamed)}
    if extra := {n for p in theirs for n in p.names} & tree.used(definition.body) - supplied:
        return Rejected(f"needs the parameter {min(extra)}, which {header.name} does not have")
    needs = needs_of(outline, definition, supplied, outline_of(header.file, outline.dialect))
    if isinstance(needs, Rejected):
        return needs
    body = "\n".join([*(f"let {new} = {old};" for new, old in renamed), body])
    return hidden_character("".join([body, *needs[0], *needs[1]])) or Candidate(body, *needs)


def _members(definition: Definition) -> list[Node]:
    body = definition.owner and definition.owner.child_by_field_name("body")
    return body.named_children if body else []
