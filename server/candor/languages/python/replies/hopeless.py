"""Give up a body as soon as no continuation could make it pass."""

import ast
import builtins
import codeop
from collections.abc import Set as AbstractSet

from candor.languages.python.replies.ends import function_end
from candor.languages.python.syntax.known_names import KNOWN_IMPORTS
from candor.languages.python.syntax.snippets import FOUR_SPACES, FUNCTIONS, free_names

_STANDARD = frozenset([*KNOWN_IMPORTS, *vars(builtins), "__file__", "__class__"])
# With these, a line may use a name that is bound only afterwards.
_BINDING_LATER = (*FUNCTIONS, ast.Lambda, ast.For, ast.AsyncFor, ast.While, ast.Global)
_UNFINISHED_TREE = ast.PyCF_ONLY_AST | codeop.PyCF_ALLOW_INCOMPLETE_INPUT  # type: ignore[attr-defined]


def hopeful_end(indent: int, names: AbstractSet[str] | None, text: str) -> int | None:
    """The function's end, or that of a line that dooms it. `names` are all that it can see."""
    end = function_end(indent, text)
    lines = text.rstrip(" ")
    if end is None and lines.endswith("\n") and _is_doomed(indent, names, lines):
        return len(lines)
    return end


def _is_doomed(indent: int, names: AbstractSet[str] | None, text: str) -> bool:
    source = f"if 1:\n{' ' * indent}{FOUR_SPACES[1:]}{text}"
    try:
        tree = compile(source, "<unknown>", "exec", _UNFINISHED_TREE)
    except SyntaxError as error:
        return error.msg != "incomplete input"
    except ValueError, RecursionError, MemoryError:
        return True
    if names is None or any(isinstance(node, _BINDING_LATER) for node in ast.walk(tree)):
        return False
    # A helper may follow the function.
    return any(f"{name}(" not in text for name in free_names(tree) - names - _STANDARD)
