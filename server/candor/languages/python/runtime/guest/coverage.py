"""Hooks in a candidate's body that note which parts ran, and what they compared."""

from __future__ import annotations

import ast
import builtins
import datetime
import sys
from typing import Any

_MOST_COMPARED, _MOST_FOR_A_SITE = 12, 3
_LARGEST = 1e15
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)


def _quantity(value: Any) -> float | None:
    """Only of standard types, so that none of the project's code runs."""
    kind = type(value)
    if kind is datetime.date:
        return float(value.toordinal())
    if kind is datetime.timedelta:
        return float(value / datetime.timedelta(days=1))
    is_decimal = "decimal" in sys.modules and kind is sys.modules["decimal"].Decimal
    if kind in (int, float) or (is_decimal and value.is_finite()):
        return (
            float(value) if -_LARGEST < (float(value) if is_decimal else value) < _LARGEST else None
        )
    return None


def _hook(name: str, number: int, place: ast.AST, *others: ast.expr) -> ast.expr:
    parts = (ast.Name(f"__candor_{name}__", ast.Load()), ast.Constant(number))
    callee, first = (ast.copy_location(part, place) for part in parts)
    return ast.copy_location(ast.Call(callee, [first, *others], []), place)


class Coverage(ast.NodeTransformer):
    def __init__(self, lead: int, traced: bool) -> None:
        """The body's first statement comes after `lead` lines of comments."""
        self._lead, self._traced = lead, traced
        self._marks = self._sites = 0
        # For each line, the mark of the innermost statement that spans it.
        self._owners: dict[int, int] = {}
        self._first_line: int | None = None
        self._ran: set[int] = set()
        self._lefts: dict[int, Any] = {}
        self._compared: list[tuple[int, float, float]] = []
        self._room = 0
        vars(builtins).update(
            __candor_ran__=self._ran.add, __candor_left__=self._left, __candor_right__=self._right
        )

    def watch_helpers(self, module: ast.Module) -> ast.Module:
        for statement in module.body:
            self.visit(statement)
        return module

    def watch(self, function: Any) -> None:
        start = int(ast.get_docstring(function) is not None)
        if statements := function.body[start:]:
            self._first_line = _start(statements[0]) - self._lead
            function.body[start:] = self._block(statements)

    def begin(self) -> None:
        self._ran.clear()
        self._compared, self._room = [], 8 * _MOST_COMPARED

    def report(self) -> dict[str, Any]:
        lines = [line for line, mark in self._owners.items() if mark in self._ran]
        return {"lines": lines, "branches": sorted(self._ran), "compared": self._compared}

    def _left(self, site: int, value: Any) -> Any:
        self._lefts[site] = value
        return value

    def _right(self, site: int, value: Any) -> Any:
        if self._room > 0 and len(self._compared) < _MOST_COMPARED:
            self._room -= 1
            left, right = _quantity(self._lefts.get(site)), _quantity(value)
            is_new = [seen[0] for seen in self._compared].count(site) < _MOST_FOR_A_SITE
            if left is not None and right is not None and is_new:
                self._compared.append((site, left, right))
        # In `a < b < c`, it is the next comparison's left side.
        self._lefts[site + 1] = value
        return value

    def _mark(self, place: ast.AST) -> ast.expr:
        self._marks += 1
        return _hook("ran", self._marks, place)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        marked: list[ast.stmt] = []
        for statement in statements:
            # A docstring must stay first.
            if not isinstance(getattr(statement, "value", None), ast.Constant) or not isinstance(
                statement, ast.Expr
            ):
                marked.append(ast.copy_location(ast.Expr(self._mark(statement)), statement))
            if self._first_line is not None:
                for line in range(_start(statement), (statement.end_lineno or 0) + 1):
                    self._owners[line - self._first_line] = self._marks
            marked.append(self.visit(statement))
        return marked

    def generic_visit(self, node: Any) -> Any:
        blocks = {
            name: value
            for name, value in ast.iter_fields(node)
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt)
        }
        for name in blocks:
            setattr(node, name, [])
        super().generic_visit(node)
        for name, statements in blocks.items():
            setattr(node, name, self._block(statements))
        if isinstance(node, ast.If) and not node.orelse:
            node.orelse = [ast.copy_location(ast.Expr(self._mark(node)), node)]
        elif isinstance(node, ast.IfExp):
            node.body, node.orelse = self._arm(node.body), self._arm(node.orelse)
        elif isinstance(node, ast.BoolOp):
            node.values[1:] = map(self._arm, node.values[1:])
        elif isinstance(node, ast.DictComp):
            node.key = self._arm(node.key)
        elif isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
            node.elt = self._arm(node.elt)
        elif isinstance(node, ast.Compare) and self._traced:
            self._watch_comparison(node)
        return node

    def _arm(self, node: ast.expr) -> ast.expr:
        """A mark gives None, so `or` leaves the value as it was."""
        if isinstance(node, ast.Starred):
            return node
        return ast.copy_location(ast.BoolOp(ast.Or(), [self._mark(node), node]), node)

    def _watch_comparison(self, node: ast.Compare) -> None:
        if all(isinstance(operator, _ORDERINGS) for operator in node.ops):
            node.left = _hook("left", self._sites, node, node.left)
            sides = enumerate(node.comparators, self._sites)
            node.comparators = [_hook("right", site, node, side) for site, side in sides]
            self._sites += len(node.ops) + 1


def _start(statement: ast.stmt) -> int:
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
