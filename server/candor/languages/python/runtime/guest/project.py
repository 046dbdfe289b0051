"""Import the user's modules from the text that the host sent; their folder is out of reach."""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import importlib
import importlib.machinery
import linecache
import os
import re
import signal
import sys
import traceback
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .surroundings import Variables

_STATEMENT_SECONDS = 3
_NO_DATABASE = re.compile("unable to open|readonly|connect|not permitted", re.IGNORECASE)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
ENTRY_HOOK = "if __candor_armed__: __candor_enter__(__candor_locals__())"


class Unavailable(BaseException):
    """Something that the candidate needs is missing, through no fault of its own."""


def describe(error: BaseException, longest: int = 300) -> str:
    try:
        message = str(error)[:longest]
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def not_allowed(what: str) -> str:
    return f"it needs {what}, which the sandbox does not allow"


def function_at(tree: ast.AST, line: int) -> Any:
    functions = (node for node in ast.walk(tree) if isinstance(node, FUNCTIONS))
    return next((node for node in functions if node.lineno == line), None)


def prepend(function: Any, source: str) -> None:
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, function)
    function.body.insert(ast.get_docstring(function) is not None, statement)


def mark_unwritten(tree: ast.Module, reasons: dict[str, str], action: str) -> None:
    """Calling a stub or a broken function must not pass for the candidate's behaviour."""
    for node in ast.walk(tree):
        if isinstance(node, FUNCTIONS) and (reason := reasons.get(str(node.lineno))):
            prepend(node, f"{action}({reason!r})")


def explain(
    error: BaseException | None, failed_names: dict[str, str], in_test: bool = False
) -> str:
    """Why the sandbox or the project, and not the code that raised, is to blame; or ''."""
    for _ in range(10):
        if error is None:
            break
        if isinstance(error, Unavailable):
            return str(error)
        if isinstance(error, NameError):
            name = str(error).split("'")[1:2]
            return failed_names.get(name[0], "") if name else ""
        if isinstance(error, OSError) and type(error).__name__ == "gaierror":
            return not_allowed("the network")
        said = describe(error) if type(error).__name__ == "OperationalError" else ""
        # A test sets up its own tables, and any other call finds an empty database.
        if _NO_DATABASE.search(said) or ("no such table" in said and not in_test):
            return not_allowed("your database")
        if isinstance(error, PermissionError) and error.errno:
            what = repr(error.filename) if error.filename else "the network or a process"
            return not_allowed(what)
        error = error.__cause__ or error.__context__
    return ""


def _too_slow(*_: object) -> None:
    raise Unavailable(f"it ran for more than {_STATEMENT_SECONDS} seconds")


def _bound_names(statement: ast.AST) -> list[str]:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, ast.alias):
        return [(statement.asname or statement.name).partition(".")[0]]
    if isinstance(statement, ast.Name) and isinstance(statement.ctx, ast.Store):
        return [statement.id]
    return [name for child in ast.iter_child_nodes(statement) for name in _bound_names(child)]


def _remember_source(entry: dict[str, Any]) -> None:
    """For `inspect`, which cannot open the file."""
    lines: list[str] = []
    for line, text in entry["pieces"]:
        if line > 0:
            lines += ["\n"] * (line - 1 - len(lines)) + [f"{row}\n" for row in text.split("\n")]
    linecache.cache[entry["path"]] = 0, None, lines, entry["path"]


class Project:
    """A finder and loader. A top-level statement that fails is skipped and remembered."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.modules: dict[str, Any] = request["modules"]
        self.failed_names: dict[str, str] = {}
        # The top-level statements that failed by no fault of the sandbox, by module and text.
        self.failures: dict[str, tuple[str, bool]] = {}
        self.assigned_later: set[str] = set()
        # The code of the candidate in place, with its helpers.
        self.own_codes: set[CodeType] = set()
        self.flags = 0
        self._copy = ""
        # By the line of each function that a candidate may replace: it, or why it is missing.
        self._kept: dict[int, FunctionType] = {}
        self._missing: dict[int, str] = {}
        keep = partial(partial, self._keep)
        vars(builtins).update(__candor_keep__=keep, __candor_unavailable__=Unavailable)
        self._variables = Variables(request["environment"])
        sys.meta_path.insert(0, self)
        signal.signal(signal.SIGALRM, _too_slow)
        # As pytest-django does. Without it, no model can be defined.
        if os.environ.get("DJANGO_SETTINGS_MODULE"):
            with contextlib.suppress(Exception):
                importlib.import_module("django").setup()
        self.module = importlib.import_module(request["module"])
        signal.signal(signal.SIGALRM, signal.SIG_DFL)

    @property
    def function(self) -> Any:
        """The one whose code a candidate replaces: the target, or the one around it."""
        if (line := self.request["outer_line"]) not in self._kept:
            raise Unavailable(self._missing.get(line, "its definition was never reached"))
        return self._kept[line]

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        entry = self.modules.get(name)
        if entry is None:
            return None
        # As in Python, a folder without __init__.py yields to an installed package of its name.
        if entry["is_bare_folder"] and "." not in name:
            installed = importlib.machinery.PathFinder.find_spec(name)
            if installed and installed.origin and not self.request["module"].startswith(f"{name}."):
                return None
        spec = importlib.machinery.ModuleSpec(name, self, origin=entry["path"])  # type: ignore[arg-type]
        spec.has_location = True
        if entry["folder"]:
            spec.submodule_search_locations = self._locations(entry["folder"])
        return spec

    def mirror(self, copy: str) -> None:
        """Let packages find the test files that were copied for them."""
        self._copy = copy
        for name, entry in self.modules.items():
            if entry["folder"] and name in sys.modules:
                sys.modules[name].__path__ = self._locations(entry["folder"])

    def _locations(self, folder: str) -> list[str]:
        root = self.request["root"]
        is_copied = self._copy and folder.startswith(root)
        return [self._copy + folder[len(root) :], folder] if is_copied else [folder]

    def create_module(self, spec: object) -> None:
        return None

    def get_resource_reader(self, name: str) -> Any:
        entry = self.modules[name]
        path = os.path.join(entry["folder"], "__init__.py") if entry["folder"] else entry["path"]
        return importlib.machinery.SourceFileLoader(name, path).get_resource_reader(name)

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def exec_module(self, module: ModuleType) -> None:
        entry = self.modules[module.__name__]
        is_target = module.__name__ == self.request["module"]
        flags = 0
        _remember_source(entry)
        for line, text in entry["pieces"]:
            in_file = is_target and line > 0
            lines = range(line, line + text.count("\n") + 1) if in_file else range(0)
            held = [at for at in self.request["kept"] if at in lines]
            for names in re.findall(r"^\s*global (.+)", text, re.MULTILINE):
                self.assigned_later.update(re.findall(r"\w+", names))
            try:
                tree = ast.increment_lineno(ast.parse(text), max(0, line - 1))
            except (SyntaxError, ValueError) as error:
                why = f"this interpreter cannot parse it ({describe(error)})"
                self._missing.update(dict.fromkeys(held, why))
                continue
            if in_file:
                self._prepare(tree, held)
            for statement in tree.body:
                if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
                    flags |= __future__.annotations.compiler_flag * any(
                        alias.name == "annotations" for alias in statement.names
                    )
                failure = self._execute(statement, module, flags, first=line == 1)
                self._missing.update(dict.fromkeys(held if failure else (), failure))
        if is_target:
            self.flags = flags

    def _keep(self, line: int, function: FunctionType) -> FunctionType:
        self._kept[line] = function
        return function

    def _prepare(self, tree: ast.Module, held: list[int]) -> None:
        mark_unwritten(tree, self.request["unwritten"], "raise __candor_unavailable__")
        for node in ast.walk(tree) if held else ():
            if isinstance(node, FUNCTIONS) and node.lineno in held:
                keep = ast.parse(f"__candor_keep__({node.lineno})", mode="eval").body
                for part in ast.walk(keep):
                    ast.copy_location(part, node)
                node.decorator_list.append(keep)
                pin_class_cell(node, self.request)

    def _execute(self, statement: ast.stmt, module: ModuleType, flags: int, first: bool) -> str:
        path = module.__file__ or "<unknown>"
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            if first and module.__doc__ is None:
                module.__doc__ = str(statement.value.value)
            return ""
        imports = any(isinstance(n, (ast.Import, ast.ImportFrom)) for n in _top_nodes(statement))
        try:
            signal.alarm(0 if imports else _STATEMENT_SECONDS)
            tree = ast.Module([statement], [])
            code = compile(tree, path, "exec", flags, dont_inherit=True)
            self._variables.retrying(lambda: exec(code, vars(module)))
        except BaseException as error:
            blame = self.explain(error)
            cause = blame or describe(error)
            failure = f"line {statement.lineno} of {os.path.basename(path)} failed ({cause})"
            self.failed_names.update(dict.fromkeys(_bound_names(statement), failure))
            if not blame:
                key = f"{module.__name__}: {ast.unparse(statement)}"
                self.failures[key] = failure, self.raised_inside(error)
            return failure
        finally:
            signal.alarm(0)
        return ""

    def raised_inside(self, error: BaseException) -> bool:
        frames = traceback.walk_tb(error.__traceback__)
        own = self._kept.get(self.request.get("outer_line", 0))
        return own is not None and any(frame.f_code is own.__code__ for frame, _ in frames)

    def explain(self, error: BaseException) -> str:
        return explain(error, self.failed_names)


def _top_nodes(statement: ast.stmt) -> list[ast.stmt]:
    return statement.body if isinstance(statement, (ast.Try, ast.If)) else [statement]


def pin_class_cell(function: Any, request: dict[str, Any]) -> None:
    """Code can be swapped only for code with the same free variables, `super()` or not."""
    if request["has_class_cell"]:
        prepend(function, "if False: __class__")
