"""The imports of a file, and which of them a function can count on."""

import ast
import importlib
import sys
from collections.abc import Iterator

from tree_sitter import Node

from candor.languages.python.syntax.outline import Outline, Statement
from candor.languages.python.syntax.snippets import own_nodes, try_parse

# Harmless to import here, to learn what their `*` stands for.
_LISTABLE = {"math", "typing", "collections", "itertools", "functools", "operator", "heapq", "re"}


def single_imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with a statement for that name alone."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            one: ast.stmt = ast.Import([alias])
            if isinstance(node, ast.ImportFrom):
                one = ast.ImportFrom(node.module, [alias], node.level)
            yield (alias.asname or alias.name).partition(".")[0], ast.unparse(one)


def starred_imports(statement: str) -> list[tuple[str, str]] | None:
    """The single imports that `from ... import *` stands for, if that is known."""
    if (name := statement.split()[1]) not in _LISTABLE:
        return None
    module = importlib.import_module(name)
    public = getattr(module, "__all__", [word for word in vars(module) if word[0] != "_"])
    return [(word, f"from {name} import {word}") for word in public]


def is_standard(statement: str) -> bool:
    return _package_of(statement) in sys.stdlib_module_names


class FileImports:
    def __init__(self, files: list[Outline], start: int) -> None:
        """The function is at offset `start` of the last file."""
        # Those that have run by the time anything can call the function; and those that come later.
        self.ready, self.late = set[str](), set[str]()
        self._bindings: dict[str, set[str]] = {}
        may_be_called = False
        for file in files:
            for statement in file.statements:
                found = _imports_in(statement.span.of(file.text))
                if statement.is_import:
                    (self.late if may_be_called else self.ready).update(text for _, text in found)
                self._note(statement, found)
                if file is files[-1] and statement.span.end > start and not may_be_called:
                    may_be_called = _calls(statement.node)

    def _note(self, statement: Statement, found: list[tuple[str, str]]) -> None:
        for name in set(statement.names):
            texts = [text for bound, text in found if bound == name]
            is_assigned = statement.names.count(name) > len(texts)
            self._bindings.setdefault(name, set()).update(texts + [""] * is_assigned)

    def unreliable(self, name: str) -> list[str]:
        """The imports of a name that nothing else binds, if they come late or may not run."""
        texts = self._bindings.get(name, {""})
        is_one_meaning = len(texts) == 1 or all(
            text.startswith(f"import {name}") and " as " not in text for text in texts
        )
        return sorted(texts) if is_one_meaning and texts.isdisjoint({"", *self.ready}) else []


def _package_of(statement: str) -> str:
    return statement.split()[1].partition(".")[0]


def _imports_in(source: str) -> list[tuple[str, str]]:
    tree = try_parse(source) if "import" in source else None
    return [pair for node in own_nodes(tree) for pair in single_imports(node)] if tree else []


def _calls(statement: Node) -> bool:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in ("call", "decorator", "argument_list"):
            return True
        later = node.child_by_field_name("body") if node.type == "function_definition" else None
        pending += (child for child in node.named_children if child != later)
    return False
