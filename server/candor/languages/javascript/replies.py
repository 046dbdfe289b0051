"""Find the function in what a model wrote."""

import re
from textwrap import dedent

from tree_sitter import Node

from candor.core.target import Candidate, Rejected
from candor.core.text import with_lf
from candor.languages.fences import CUT_OFF, LONGEST_REPLY, TOO_LONG, fenced_blocks
from candor.languages.javascript.header import Header, read_parameters
from candor.languages.javascript.outline import Definition, Outline
from candor.languages.javascript.syntax import Dialect, walk, words_in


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
        for outline in (Outline(reading, dialect) for reading in readings[: 2 + is_body]):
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
    # The inside of a template that spans lines must stay as it is.
    rest = rest if has_long_template(definition.body) else dedent(rest)
    return f"{first.strip()}\n{rest}".strip("\n")


def has_long_template(node: Node) -> bool:
    return any(
        n.type == "template_string" and n.start_point.row != n.end_point.row for n in walk(node)
    )


def _extract(outline: Outline, definition: Definition, header: Header) -> Candidate:
    """Helpers go inside the body, where they cannot clash with the user's names."""
    tree, body = outline.tree, body_of(outline, definition)
    pending, needed = list(words_in(body)), set[Node]()
    own = next(
        s for s in outline.statements if s.start_byte <= definition.node.start_byte < s.end_byte
    )
    while pending:
        for statement in set(outline.binders.get(pending.pop(), ())) - needed - {own}:
            needed.add(statement)
            pending += words_in(tree.of(statement))
    ordered = sorted(needed, key=lambda statement: statement.start_byte)
    imports = tuple(tree.of(s) for s in ordered if s.type == "import_statement")
    helpers = tuple(
        tree.of(s.child_by_field_name("declaration") or s)
        for s in ordered
        if s.type != "import_statement"
    )
    theirs = read_parameters(tree, definition.node, "")
    renamed = [
        (new.names[0], old.names[0])
        for new, old in zip(theirs, header.parameters, strict=False)
        if len(new.names) == len(old.names) == 1 and new.names[0] not in header.names
    ]
    aliases = [f"let {new} = {old};" for new, old in renamed]
    return Candidate("\n".join([*aliases, body]), imports, helpers)
