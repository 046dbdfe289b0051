"""What a module takes from others, and what it needs in order to stand alone in the guest."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from candor.core.text import Span
from candor.languages.javascript.syntax.outline import Outline
from candor.languages.javascript.syntax.parsing import Dialect, Tree, span_of, walk, words_in

_COMMON_JS = {"module", "exports", "require", "__dirname", "__filename"}
_TYPES = ("interface_declaration", "type_alias_declaration")
# A script's own calls are not what a function rests on.
_WORK = re.compile(r"(?:await )?(?:console\.\w+|[\w$]+)\(")


@dataclass(frozen=True)
class Import:
    """An `import`, or an `export` from another module."""

    statement: Span
    # The specifier with its quotes, and any attributes after it.
    origin: Span
    specifier: str
    # Each name here, with its name there. `*` stands for the whole module.
    names: tuple[tuple[str, str], ...]
    is_export: bool
    is_type_only: bool


@dataclass(frozen=True)
class Linkage:
    imports: tuple[Import, ...]
    work: tuple[Span, ...]
    # The names of CommonJS that it uses.
    shims: frozenset[str]
    is_common_js: bool
    # Exported names that are nothing at run time.
    types: frozenset[str]
    # Where no scope declares one of these, a script makes it global. A module would throw.
    assigned: frozenset[str]


@lru_cache(maxsize=4096)
def linkage_of(text: str, dialect: Dialect) -> Linkage:
    outline = Outline(text, dialect)
    tree, statements = outline.tree, outline.statements
    linking = [node for node in statements if node.type in ("import_statement", "export_statement")]
    exports = [node for node in linking if node.type == "export_statement"]
    shims = words_in(text) & _COMMON_JS - outline.binders.keys()
    is_script = dialect == "jsx" and not linking and "use strict" not in text
    return Linkage(
        imports=tuple(filter(None, (_import(tree, node) for node in linking))),
        work=tuple(
            span_of(node)
            for node in statements
            if node.type == "expression_statement" and _WORK.match(tree.of(node))
        ),
        shims=frozenset(shims),
        is_common_js=not exports and "exports" in shims,
        types=frozenset(
            name for name, nodes in outline.binders.items() if all(map(_exports_type, nodes))
        ),
        assigned=frozenset(_assigned(tree) - outline.binders.keys() if is_script else ()),
    )


def _assigned(tree: Tree) -> set[str]:
    kinds = ("assignment_expression", "for_in_statement")
    places = (node.child_by_field_name("left") for node in walk(tree.root) if node.type in kinds)
    assigned = {tree.of(place) for place in places if place and place.type == "identifier"}
    return assigned - _COMMON_JS


def renamings(tree: Tree, statement: Node) -> list[tuple[str, str]]:
    """Each name that an `import` or `export` introduces, with the name that it stands for."""
    found = []
    for node in walk(statement):
        parent = node.parent.type if node.parent else ""
        if node.type in ("import_specifier", "export_specifier"):
            own = tree.field(node, "name")
            found.append((tree.field(node, "alias") or own, own))
        elif node.type == "identifier" and parent == "import_clause":
            found.append((tree.of(node), "default"))
        elif node.type == "identifier" and parent in ("namespace_import", "namespace_export"):
            found.append((tree.of(node), "*"))
    return found


def _import(tree: Tree, node: Node) -> Import | None:
    if not (origin := node.child_by_field_name("source")):
        return None
    attributes = (part for part in node.named_children if part.type == "import_attribute")
    return Import(
        statement=span_of(node),
        origin=Span(origin.start_byte, next(attributes, origin).end_byte),
        specifier=tree.of(origin)[1:-1],
        names=tuple(renamings(tree, node)),
        is_export=node.type == "export_statement",
        is_type_only=any(part.type == "type" for part in node.children),
    )


def _exports_type(statement: Node) -> bool:
    inner = statement.child_by_field_name("declaration")
    is_default = any(part.type == "default" for part in statement.children)
    return bool(inner and inner.type in _TYPES and not is_default)
