"""The project's modules that a file imports, directly or not, found without running anything."""

import ast
import os
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from candor.core.errors import CannotRunError
from candor.core.target import ABSENT, Source
from candor.languages.python.syntax.editables import Editables
from candor.languages.python.syntax.snippets import try_parse
from candor.project.layout import is_installed, project_root, read_source
from candor.project.loaded import note_loaded

MOST_MODULES = 3000
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(from[ \t]+[\w. ]+?[ \t]*import\b[ \t]*(?:\([^)]*\)|(?:\\\n|[^\n;#])+)"
    r"|import[ \t]+(?:\\\n|[^\n;#])+)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Module:
    path: Path
    text: str
    # Set for a package.
    folder: Path | None = None


@lru_cache(maxsize=4096)
def import_statements(text: str) -> tuple[ast.Import | ast.ImportFrom, ...]:
    """Works on text that does not parse; one inside a string is harmless."""
    trees = filter(None, (try_parse(found[1]) for found in _IMPORT.finditer(text)))
    nodes = (node for tree in trees for node in tree.body)
    return tuple(node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))


class Modules:
    """Finds modules as Python would with the file's package, or its folder, on the path."""

    def __init__(self, source: Source, editables: Editables | None = None) -> None:
        self._unsaved, self._editables = source.unsaved, editables or Editables()
        self.roots: list[Path] = []
        self._found: dict[str, Module | None] = {}
        self._visited: set[str] = set()
        # The file and the folders whose code runs together with ours.
        self._companions = [source.path]
        self.name = "__candor_module__"
        path = source.path or Path("untitled.py")
        # The folder that would be on Python's path for it.
        self.top = path.parent
        self._is_installed = is_installed(path)
        if source.path:
            self._place(source)
        self.is_package = path.name == "__init__.py"
        self._found[self.name] = Module(path, source.text, path.parent if self.is_package else None)

    def _place(self, source: Source) -> None:
        assert source.path
        path = source.path
        imports = import_statements(source.text)
        levels = max((getattr(node, "level", 0) for node in imports), default=0)
        parents = list(path.parents)
        depth = min(levels, len(parents) - 1)
        while depth < len(parents) - 1 and self._has(parents[depth] / "__init__.py"):
            depth += 1
        parts = [folder.name for folder in reversed(parents[:depth])]
        parts += [] if path.name == "__init__.py" else [path.stem]
        root = project_root(path)
        self.top = parents[depth]
        self.roots = [parents[depth], *([root, root / "src"] if root else []), path.parent]
        is_taken = not parts or parts[0] in sys.stdlib_module_names or parts == ["__main__"]
        if not is_taken and "." not in "".join(parts):
            self.name = ".".join(parts)

    def also_search(self, root: Path) -> None:
        """For a test or an objective, which runs with the code there."""
        self.roots.append(root)
        self._companions.append(root)

    def find(self, name: str) -> Module | None:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def absolute(self, node: ast.ImportFrom, importer: str) -> str:
        if not node.level:
            return node.module or ""
        module = self.find(importer)
        parts = importer.split(".") + ["__init__"] * bool(module and module.folder)
        return ".".join([*parts[: -node.level], *filter(None, [node.module])])

    def newly_needed(self, code: str) -> dict[str, Module]:
        """What `code` needs as part of our module, less what earlier calls returned."""
        needed = {}
        if self._is_installed:
            # Its neighbours are the interpreter's to read and import.
            first, self._visited = not self._visited, {self.name}
            return {self.name: module} if first and (module := self.find(self.name)) else {}
        pending = [self.name, *self._imported(code, self.name)]
        while pending:
            name = pending.pop()
            if name and name not in self._visited:
                self._visited.add(name)
                pending.append(name.rpartition(".")[0])
                if module := self.find(name):
                    needed[name] = module
                    pending += self._imported(module.text, name)
            if len(needed) > MOST_MODULES:
                raise CannotRunError(f"it imports more than {MOST_MODULES:,} project modules")
        for place in self._companions:
            note_loaded(place, {module.path: module.text for module in needed.values()})
        return needed

    def _imported(self, code: str, importer: str) -> list[str]:
        names = []
        for node in import_statements(code):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            else:
                base = self.absolute(node, importer)
                names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        return names

    def _search(self, name: str) -> Module | None:
        parent, _, last = name.rpartition(".")
        if parent:
            package = self.find(parent)
            folders = [package.folder] if package and package.folder else []
        else:
            is_standard = name in sys.stdlib_module_names
            folders = [] if is_standard else [*self.roots, *self._editables.roots]
        places = [folder / last for folder in folders]
        places += filter(None, [self._editables.places.get(name)])
        for place in places:
            if (text := self._read(path := place / "__init__.py")) is not None:
                return Module(path, text, place)
            if (text := self._read(path := Path(f"{place}.py"))) is not None:
                return Module(path, text)
        bare = next(filter(self._is_folder, places), None)
        return Module(bare, "", bare) if bare else None

    def _read(self, path: Path) -> str | None:
        text = self._unsaved[path] if path in self._unsaved else read_source(path)
        return None if text == ABSENT else text

    def _has(self, path: Path) -> bool:
        return self._unsaved[path] != ABSENT if path in self._unsaved else path.is_file()

    def _is_folder(self, place: Path) -> bool:
        inside = f"{place}{os.sep}"
        return os.path.isdir(place) or any(str(path).startswith(inside) for path in self._unsaved)
