"""Python's side of `References`."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from candor.core.target import Source
from candor.core.text import words_in
from candor.languages.python.syntax.modules import Modules, import_statements
from candor.languages.python.syntax.outline import docstring_of, outline_of, undecorated
from candor.languages.python.syntax.snippets import free_names, parse_indented
from candor.languages.references import Dotted
from candor.project.layout import read_source

_DEFINITIONS = ("function_definition", "class_definition")
_MAIN = re.compile(r"if\W+__name__\s*==")
_MODIFIED = re.compile(r"^\s*(?:del\s+)?(\w+)(?:[.\[]|\s*[-+*/%|&^<>]+=)", re.MULTILINE)


class PythonReferences:
    def __init__(self, unsaved: Mapping[Path, str]) -> None:
        """`unsaved` texts outrank the disk, so an import of a deleted file can still lead to it."""
        self._unsaved = unsaved
        self._modules: dict[Path, Modules] = {}

    @staticmethod
    def bindings(path: Path, text: str) -> dict[str, list[str]]:
        """Imports of every name are under `*`."""
        outline, found = outline_of(text), defaultdict[str, list[str]](list)
        variables, docstring = set[str](), docstring_of(outline.root)
        for statement in outline.statements:
            code, names = statement.span.of(text), set(statement.names)
            if _MAIN.match(code) or (docstring and docstring.start_byte == statement.span.start):
                continue
            if statement.is_import:
                for name, single in _single_imports(code):
                    found[name].append(single)
                continue
            if undecorated(statement.node).type not in _DEFINITIONS:
                variables |= names
                # One that binds nothing is there to change something.
                names |= set(_MODIFIED.findall(code)) | (
                    set() if names else variables & words_in(code)
                )
                names |= {name for name, _ in _single_imports(code) if name == "*"}
            for name in names:
                found[name].append(code)
        return dict(found)

    @staticmethod
    def free_names(path: Path, code: str) -> set[str]:
        """A parameter's type counts even in quotes."""
        if not (tree := parse_indented(code)):
            return words_in(code)
        # A method does not hide the module's function of the same name.
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                node.name = "__own__"
                break
        hints = (node.annotation for node in ast.walk(tree) if isinstance(node, ast.arg))
        return free_names(tree).union(*(words_in(ast.unparse(hint)) for hint in hints if hint))

    def origins(self, path: Path, code: str, name: Dotted) -> Iterator[tuple[Path, Dotted]]:
        for node in import_statements(code):
            modules = self._modules_of(path)
            for alias in node.names:
                bound = alias.asname or alias.name.partition(".")[0]
                if bound not in (name[0], "*"):
                    continue
                if isinstance(node, ast.Import):
                    origin, rest = alias.name if alias.asname else bound, name[1:]
                else:
                    origin = modules.absolute(node, modules.name)
                    rest = name if bound == "*" else (alias.name, *name[1:])
                while module := modules.find(origin):
                    yield module.path, rest
                    if not rest:
                        break
                    origin, rest = f"{origin}.{rest[0]}", rest[1:]

    def text_of(self, path: Path) -> str:
        return self._unsaved.get(path) or read_source(path) or ""

    def _modules_of(self, path: Path) -> Modules:
        if path not in self._modules:
            self._modules[path] = Modules(Source(self.text_of(path), path, unsaved=self._unsaved))
        return self._modules[path]


def _single_imports(code: str) -> Iterator[tuple[str, str]]:
    """One for each name, so that adding a name to a line changes no other."""
    for node in import_statements(code):
        for alias in node.names:
            start = (
                f"from {'.' * node.level}{node.module or ''} "
                if isinstance(node, ast.ImportFrom)
                else ""
            )
            yield (
                alias.asname or alias.name.partition(".")[0],
                f"{start}import {ast.unparse(alias)}",
            )
