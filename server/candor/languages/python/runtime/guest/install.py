"""Put a candidate in the place of the function, in a process that is ours to spoil."""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
from collections.abc import Iterator
from types import CodeType
from typing import Any

from .coverage import Coverage
from .imports import require_imports
from .project import (
    ENTRY_HOOK,
    FUNCTIONS,
    Project,
    Unavailable,
    function_at,
    pin_class_cell,
    prepend,
)

# What a nested function may borrow from around it without the outer function being called.
_CONSTANT_STATEMENTS = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign)


class UndefinedName(Exception):  # noqa: N818
    pass


def install(
    project: Project, candidate: dict[str, Any], coverage: Coverage | None = None
) -> dict[str, Any]:
    """Returns names that probes need besides the module's: a nested function's own."""
    request, names = project.request, vars(project.module)

    def compiled(source: Any) -> CodeType:
        code: CodeType = compile(source, names["__file__"], "exec", project.flags, True)
        return code

    helpers = ast.parse(candidate["prelude"])
    prelude = compiled(coverage.watch_helpers(helpers) if coverage else helpers)
    for statement in candidate["warm"]:
        with contextlib.suppress(Exception):
            exec(statement, {"__package__": names["__package__"], "__name__": names["__name__"]})

    # The wrapper keeps the indentation legal and private names mangled as in their class.
    indented = candidate["unit"][:1].isspace()
    wrapper = f"class {request['classes'][-1]}:" if request["classes"] else "if 1:" * indented
    tree = ast.parse(f"{wrapper}\n{candidate['unit']}")
    ast.increment_lineno(tree, request["outer_line"] - 2)
    outer, target = function_at(tree, request["outer_line"]), function_at(tree, request["line"])
    require_imports(project, [*ast.parse(candidate["prelude"]).body, *target.body], outer)
    project.own_codes.update(nested_codes(prelude))
    exec(prelude, names)
    if coverage:
        coverage.watch(target)
    prepend(target, ENTRY_HOOK)
    pin_class_cell(outer, request)
    codes = list(nested_codes(compiled(tree)))
    own = next(code for code in codes if _defines(code, target))
    with contextlib.suppress(*[UndefinedName] * candidate["as_is"]):
        _require_names(project, [*nested_codes(prelude), *nested_codes(own)])
    project.own_codes.update(nested_codes(own))
    project.function.__code__ = next(code for code in codes if _defines(code, outer))
    if target is outer:
        return {}

    lifted = dict(names)
    for function in [node for node in ast.walk(outer) if isinstance(node, FUNCTIONS)]:
        if function.lineno < target.lineno <= (function.end_lineno or 0):
            for statement in function.body:
                if isinstance(statement, _CONSTANT_STATEMENTS) or statement is target:
                    with contextlib.suppress(Exception):
                        exec(compiled(ast.Module([statement], [])), lifted)
    for name in own.co_freevars:
        if name not in lifted:
            project.failed_names[name] = f"it needs {name!r} from the function around it"
    return {name: value for name, value in lifted.items() if names.get(name) is not value}


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def _defines(code: CodeType, function: Any) -> bool:
    first_line = min(node.lineno for node in [function, *function.decorator_list])
    return bool(code.co_name == function.name and code.co_firstlineno == first_line)


def _require_names(project: Project, codes: list[CodeType]) -> None:
    """On every path, run or not."""
    known = (vars(project.module), vars(builtins), project.assigned_later)
    unknown = {
        name for code in codes for name in code.co_names if all(name not in k for k in known)
    }
    steps = [
        step
        for code in codes
        if not unknown.isdisjoint(code.co_names)
        for step in dis.get_instructions(code)
    ]
    unknown -= {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    for step in steps:
        if step.opname == "LOAD_GLOBAL" and step.argval in unknown:
            if step.argval in project.failed_names:
                raise Unavailable(project.failed_names[step.argval])
            raise UndefinedName(step.argval)
