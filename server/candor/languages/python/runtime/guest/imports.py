"""Whether what a candidate imports exists here, on every path, run or not."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from .project import Project

# Code under such a test is meant for another system, or has looked for itself.
_ASKS_FIRST = re.compile(r"platform|os\.name|version|hasattr|getattr|find_spec|TYPE_CHECKING|WIN")


class Missing(Exception):  # noqa: N818
    def __init__(self, reason: str, is_package: bool = False) -> None:
        super().__init__(reason)
        self.is_package = is_package


def require_imports(project: Project, trees: list[ast.stmt], around: ast.AST) -> None:
    nodes = [node for tree in trees for node in _unguarded(tree)]
    own = vars(project.module)
    imported: dict[str, Any] = {"__package__": own["__package__"], "__name__": own["__name__"]}
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            _import(project, node, imported)
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            module: Any = imported.get(node.value.id, own.get(node.value.id))
            # `isinstance` would ask a lazy object, such as Django's settings, to set itself up.
            is_module = issubclass(type(module), ModuleType)
            is_library = is_module and module.__name__ not in project.modules
            is_absent = is_library and not hasattr(module, node.attr)
            if is_absent and not _rebound([*trees, around]) & {node.value.id, ast.unparse(node)}:
                raise Missing(f"uses {ast.unparse(node)}, which does not exist")


def _rebound(trees: list[ast.AST]) -> set[str]:
    everything = [node for tree in trees for node in ast.walk(tree)]
    return {node.arg for node in everything if isinstance(node, ast.arg)} | {
        ast.unparse(node)
        for node in everything
        if isinstance(node, (ast.Name, ast.Attribute)) and not isinstance(node.ctx, ast.Load)
    }


def _import(project: Project, node: ast.stmt, names: dict[str, Any]) -> None:
    try:
        exec(compile(ast.Module([node], []), "<import>", "exec"), names)
    except ImportError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            is_own = error.__traceback__.tb_next.tb_next is None
            if isinstance(error, ModuleNotFoundError) and is_own:
                reason = f"imports {error.name}, which is not installed for this interpreter"
                raise Missing(reason, is_package=True) from None
            if is_own and error.name not in project.modules:
                raise Missing(f"cannot run `{ast.unparse(node)}`: no such name") from None
    except Exception:
        pass  # It exists. If a call needs it, that call says what went wrong.


def _unguarded(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Try) and any(map(_expects_absence, node.handlers)):
        return
    asks = isinstance(node, (ast.If, ast.IfExp, ast.BoolOp))
    if asks and _ASKS_FIRST.search(ast.unparse(getattr(node, "test", node))):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _unguarded(child)


def _expects_absence(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "ImportError"
    return bool(re.search("ImportError|ModuleNotFoundError|AttributeError", caught))
