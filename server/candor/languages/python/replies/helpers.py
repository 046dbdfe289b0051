"""Tell which of a reply's statements outside the function the function rests on."""

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property

from candor.languages.python.syntax.snippets import FUNCTIONS, free_names, own_names, used_names

_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_RUNNERS = {"doctest", "unittest", "pytest"}


class Helper:
    """One top-level statement of a reply."""

    def __init__(self, text: str) -> None:
        self.text, self.tree = text, ast.parse(text)
        self.node = self.tree.body[0]
        is_declaration = isinstance(self.node, ast.AnnAssign) and self.node.value is None
        self.binds = set() if is_declaration else own_names(self.tree)

    @cached_property
    def uses(self) -> set[str]:
        return free_names(self.tree)

    @cached_property
    def changes(self) -> set[str]:
        """The names whose objects it may change as it runs."""
        return set() if isinstance(self.node, _DEFINITIONS) else set(changed_names(self.tree))

    @cached_property
    def runs(self) -> set[str]:
        """The names that it uses at once, and not only when it is called."""
        return {node.id for node in _run_at_once(self.node) if isinstance(node, ast.Name)}

    @property
    def is_plain_function(self) -> bool:
        return isinstance(self.node, FUNCTIONS) and not self.node.decorator_list

    @cached_property
    def acts(self) -> bool:
        """Whether it may do more than bind its own names."""
        return bool(self.changes) or any(
            isinstance(node, ast.Call) or getattr(node, "decorator_list", None) or _inherits(node)
            for node in _run_at_once(self.node)
        )

    @cached_property
    def is_demonstration(self) -> bool:
        node = self.node
        if isinstance(node, ast.If):
            return "__name__" in used_names(node.test)
        is_shown = isinstance(node, ast.Expr) and _root(node.value) == "print"
        return is_shown or isinstance(node, ast.Assert) or not _RUNNERS.isdisjoint(self.runs)


class Helpers:
    def __init__(self, helpers: Iterable[Helper], function: str) -> None:
        """`function` is the top-level name by which the reply's own calls reach the function."""
        self.all = [helper for helper in helpers if not helper.is_demonstration]
        self._function = function
        self._binders: dict[str, list[Helper]] = {}
        for helper in self.all:
            for name in helper.binds - {function}:
                self._binders.setdefault(name, []).append(helper)

    def reach(self, names: set[str]) -> set[str]:
        """These names, and all that their definitions use."""
        found, pending = set(names), list(names)
        while pending:
            for helper in self._binders.get(pending.pop(), ()):
                pending += helper.uses - found
                found |= helper.uses
        return found

    def needed_for(self, names: set[str]) -> list[Helper]:
        """What defines them, and what fills or registers with those definitions."""
        acting = {h: self.reach(h.runs) for h in self.all if h.acts}
        fillers: set[Helper] = set()
        while True:
            names = self.reach(names.union(*(helper.uses for helper in fillers)))
            taken = fillers.union(*(self._binders.get(name, ()) for name in names))
            state = {name for h in taken if not h.is_plain_function for name in h.binds} & names
            more = {
                helper
                for helper, reached in acting.items()
                if helper not in taken
                and self._function not in reached
                and (reached & state or helper.changes & names & self._binders.keys())
            }
            if not more:
                return [helper for helper in self.all if helper in taken]
            fillers |= more


def changed_names(tree: ast.AST) -> Iterator[str]:
    """The names that the statement assigns into, or calls for no result."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield _root(node)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            yield _root(node.value)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _inherits(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and bool(node.bases or node.keywords)


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    later = node.body if isinstance(node, FUNCTIONS) else []
    for child in ast.iter_child_nodes(node):
        if child not in later:
            yield from _run_at_once(child)
