"""Find the calls of the function in what a model wrote."""

import ast

from candor.core.target import Probe
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import try_parse, used_names


def read_calls(code: str, header: Header) -> list[Probe]:
    """Each with the statements before it that set up what it uses."""
    trees = [try_parse(code)] if try_parse(code) else map(try_parse, code.split("\n"))
    probes, setup = [], list[ast.stmt]()
    for statement in (one for tree in trees if tree for one in tree.body):
        if not isinstance(statement, ast.Assign | ast.Expr | ast.Assert):
            continue
        if call := next((n for n in ast.walk(statement) if _uses(n, header)), None):
            steps = [*(setup if _needs(call, setup) else ()), call]
            probes.append(Probe("\n".join(map(ast.unparse, steps))))
        elif not isinstance(statement, ast.Assert):
            setup.append(statement)
    return probes


def _uses(node: ast.AST, header: Header) -> bool:
    used = node if header.binding == "property" else getattr(node, "func", None)
    return getattr(used, "attr" if header.owner else "id", None) == header.name


def _needs(call: ast.AST, setup: list[ast.stmt]) -> bool:
    assigned = (t for one in setup if isinstance(one, ast.Assign) for t in one.targets)
    return not used_names(call).isdisjoint(map(ast.unparse, assigned))
