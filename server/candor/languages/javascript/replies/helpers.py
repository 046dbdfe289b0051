"""Tell which of a reply's statements outside the function the function rests on."""

import re

from tree_sitter import Node

from candor.core.target import Rejected
from candor.core.text import shorten
from candor.languages.javascript.syntax.outline import Definition, Outline
from candor.languages.javascript.syntax.parsing import VARIABLES, Tree, code_in, walk, words_in

_TYPES = ("interface_declaration", "type_alias_declaration")
_DEMONSTRATION = re.compile(r"console\.|assert\b|expect\(|module\.exports\b|exports\.|export\b")
_CHANGED = re.compile(r"(?:delete )?([\w$]+)[.\[]")


def needs_of(
    reply: Outline, definition: Definition, parameters: set[str], file: Outline
) -> tuple[tuple[str, ...], tuple[str, ...]] | Rejected:
    """The imports and the other statements that it needs, and that the file lacks."""
    tree, start = reply.tree, definition.node.start_byte
    own = next(s for s in reply.statements if s.start_byte <= start < s.end_byte)
    function = {name for name, binders in reply.binders.items() if own in binders}
    local = parameters.union(*(_declared_by(tree, s) for s in code_in(definition.body)))
    others = [s for s in reply.statements if s != own and not _is_echo(reply, s, file)]
    binds = {s: _declared_by(tree, s) for s in others}
    uses = {s: _uses(tree, s) for s in others}

    def reach(names: set[str]) -> set[str]:
        while more := {name for s in others if binds[s] & names for name in uses[s]} - names:
            names = names | more
        return names

    acting = {
        s: reach(uses[s])
        for s in others
        if not binds[s] and s.type != "import_statement" and not _DEMONSTRATION.match(tree.of(s))
    }
    names, kept = words_in(tree.of(definition.body)) - local, set[Node]()
    while True:
        names = reach(names.union(*(uses[s] for s in kept)))
        needed = {s for s in others if binds[s] & names}
        state = {name for s in needed if s.type != "import_statement" for name in binds[s]}
        fillers = {s for s, reached in acting.items() if reached & state and not reached & function}
        if kept == (kept := needed | fillers):
            break
    for statement in others:
        changed = _CHANGED.match(tree.of(statement))
        if statement in acting and statement not in kept and changed and changed[1] in names:
            return Rejected(f"runs `{shorten(tree.of(statement), 60)}` outside the function")
    imports = [
        (name, text)
        for s in others
        if s.type == "import_statement"
        for name, text in _single_imports(tree, s)
        if name in names and not repeats_file(text, file)
    ]
    helpers = [s for s in others if s in kept and s.type != "import_statement"]
    clashes = {name for name, _ in imports if name in file.binders}
    for statement in helpers:
        clashes |= (binds[statement] | (tree.used(statement) & uses[statement])) & local
        if _inner(statement).type.endswith("class_declaration"):
            clashes |= binds[statement] & file.binders.keys()
    if clashes:
        return Rejected(f"has its own {min(clashes)}; use the file's names, or new ones")
    return tuple(text for _, text in imports), tuple(_ended(tree, _inner(s)) for s in helpers)


def repeats_file(statement: str, file: Outline) -> bool:
    outline = Outline(statement, file.dialect)
    return all(_is_echo(outline, node, file) for node in outline.statements)


def _is_echo(reply: Outline, statement: Node, file: Outline) -> bool:
    """Whether the file has the same, or a type or a stub by that name."""
    names = _declared_by(reply.tree, statement)
    own = [s for name in names for s in file.binders.get(name, ())] if names else file.statements
    if statement.type == "import_statement":
        imports = (s for s in own if s.type == "import_statement")
        had = {_plain(text) for s in imports for _, text in _single_imports(file.tree, s)}
        return had >= {_plain(text) for _, text in _single_imports(reply.tree, statement)}
    stubs = {d.target.name for d in file.definitions.values() if d.target.state == "stub"}
    if names and own and (_inner(statement).type in _TYPES or names <= stubs):
        return True
    tokens, kind = _tokens(reply.tree, statement), _inner(statement).type
    return any(_inner(s).type == kind and _tokens(file.tree, s) == tokens for s in own)


def _tokens(tree: Tree, statement: Node) -> list[str]:
    """Without comments, types, semicolons and the kind of quotes."""
    tokens, pending = [], [_inner(statement)]
    while pending:
        node = pending.pop()
        if node.type not in ("comment", "type_annotation", ";"):
            pending += node.children
            tokens += [] if node.children else [tree.of(node) if node.type != "'" else '"']
    return tokens


def _plain(statement: str) -> str:
    return re.sub(r"""["';]|node:|\btype """, "", statement)


def _single_imports(tree: Tree, statement: Node) -> list[tuple[str, str]]:
    """Each name that an import binds, with a statement for that name alone."""
    clause = next((p for p in statement.named_children if p.type == "import_clause"), None)
    if clause is None:
        return []
    before = tree.text[statement.start_byte : clause.start_byte]
    after = tree.text[clause.end_byte : statement.end_byte]
    found = []
    for part in code_in(clause):
        is_listed = part.type == "named_imports"
        for one in code_in(part) if is_listed else [part]:
            spelled = f"{{ {tree.of(one)} }}" if is_listed else tree.of(one)
            found += [(name, before + spelled + after) for name in tree.bound_by(one)]
    return found


def _inner(statement: Node) -> Node:
    return statement.child_by_field_name("declaration") or statement


def _declared_by(tree: Tree, statement: Node) -> set[str]:
    inner = _inner(statement)
    if inner.type == "import_statement":
        return {name for name, _ in _single_imports(tree, inner)}
    parts = code_in(inner) if inner.type in VARIABLES else [inner]
    return {name for part in parts for name in tree.bound_by(part.child_by_field_name("name"))}


def _uses(tree: Tree, statement: Node) -> set[str]:
    if statement.type == "import_statement":
        return set()
    types = {tree.of(node) for node in walk(statement) if node.type == "type_identifier"}
    return (tree.used(statement) | types) - tree.declared(statement)


def _ended(tree: Tree, statement: Node) -> str:
    """With no semicolon, it could run on into a next line that opens with a bracket."""
    text = tree.of(statement)
    is_closed = statement.type not in (*VARIABLES, "expression_statement") or text.endswith(";")
    return text if is_closed else f"{text};"
