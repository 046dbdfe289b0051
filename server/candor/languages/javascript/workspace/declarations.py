"""Follow a name through imports and exports to the statement that declares it."""

from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from candor.languages.javascript.syntax.imports import linkage_of, renamings
from candor.languages.javascript.syntax.outline import Outline, outline_of
from candor.languages.javascript.workspace.layout import is_installed
from candor.languages.javascript.workspace.resolver import DIALECTS, Resolver


@dataclass(frozen=True)
class Scope:
    path: Path | None
    outline: Outline


@dataclass(frozen=True)
class Declared:
    scope: Scope
    # As its own module knows it.
    name: str
    nodes: list[Node]


def declaration_of(resolver: Resolver, scope: Scope, name: str) -> Declared | None:
    """Only in the project's own files. The name may be one like `shop.Order`."""
    seen: set[tuple[Path | None, str, bool]] = set()

    def follow(scope: Scope, specifier: str, name: str) -> Declared | None:
        path = resolver.resolve(scope.path, specifier) if scope.path else None
        if not path or is_installed(path) or path.suffix not in DIALECTS:
            return None
        outline = outline_of(resolver.workspace.text(path) or "", DIALECTS[path.suffix])
        return find(Scope(path, outline), name, is_exported=True)

    def find(scope: Scope, name: str, is_exported: bool) -> Declared | None:
        if (scope.path, name, is_exported) in seen:
            return None
        seen.add((scope.path, name, is_exported))
        outline, (first, dot, rest) = scope.outline, name.partition(".")
        imports = linkage_of(outline.text, outline.dialect).imports
        for one in (one for one in imports if one.is_export == is_exported):
            if there := dict(one.names).get(first):
                return follow(scope, one.specifier, rest if there == "*" else there + dot + rest)
        if not is_exported:
            statements = outline.binders.get(name, ())
            nodes = [node.child_by_field_name("declaration") or node for node in statements]
            return Declared(scope, name, nodes) if nodes else None
        if found := find(scope, _local_name(outline, first) + dot + rest, is_exported=False):
            return found
        wholes = (one for one in imports if one.is_export and not one.names)
        return next(filter(None, (follow(scope, one.specifier, name) for one in wholes)), None)

    return find(scope, name, is_exported=False)


def _local_name(outline: Outline, exported: str) -> str:
    tree = outline.tree
    for node in (node for node in outline.statements if node.type == "export_statement"):
        inner = node.child_by_field_name("declaration") or node.child_by_field_name("value")
        if inner is None and (local := dict(renamings(tree, node)).get(exported)):
            return local
        if inner and exported == "default" and any(c.type == "default" for c in node.children):
            return tree.field(inner, "name") or tree.of(inner)
    return exported
