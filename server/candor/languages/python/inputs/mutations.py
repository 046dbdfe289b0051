"""New calls from known ones, by changing one literal and keeping its kind."""

import ast
import copy
from collections.abc import Iterator
from random import Random
from typing import Any

from candor.languages.python.syntax.snippets import try_parse
from candor.languages.variants import changed, distant, edges


def literals_in(tree: ast.AST) -> Iterator[tuple[ast.expr, Any]]:
    """The outermost literal expressions, with their values."""
    if isinstance(tree, ast.expr) and not isinstance(tree, ast.JoinedStr):
        try:
            yield tree, ast.literal_eval(tree)
            return
        except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
            pass
    if not isinstance(tree, ast.JoinedStr):
        for child in ast.iter_child_nodes(tree):
            yield from literals_in(child)


def values_of(*sources: str) -> Iterator[Any]:
    return (value for tree in map(try_parse, sources) if tree for _, value in literals_in(tree))


def boundary_variants(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    for position, (_, value) in enumerate(literals_in(tree)):
        for edge in edges(value):
            yield replaced(tree, position, edge)


def random_variant(source: str, random: Random) -> str:
    tree = ast.parse(source)
    values = [value for _, value in literals_in(tree)]
    if not values:
        return source
    position = random.randrange(len(values))
    value = values[position]
    for _ in range(random.randint(1, 3)):
        value = changed(value, random)
    return replaced(tree, position, value)


def distant_variant(source: str, random: Random) -> str:
    tree = ast.parse(source)
    others = {
        id(node): ast.Name(_spell(distant(value, random))) for node, value in literals_in(tree)
    }
    return ast.unparse(copy.deepcopy(tree, others))


def replaced(tree: ast.Module, position: int, value: Any) -> str:
    old = list(literals_in(tree))[position][0]
    spelled = _spell(value)
    return ast.unparse(copy.deepcopy(tree, {id(old): ast.Name(spelled, ast.Load())}))


def _spell(value: Any) -> str:
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    return repr(value)
