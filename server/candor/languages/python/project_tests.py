"""The project's pytest tests that call a function, and the files that they need to run."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from candor.core.ignored import is_ignored
from candor.core.target import Example, Probe, Source
from candor.languages.python.header import Header
from candor.languages.python.modules import Module, Modules
from candor.languages.python.outline import outline_of
from candor.languages.python.suite_index import tests_mentioning
from candor.languages.python.workspace import (
    is_installed,
    project_root,
    read_source,
)

MOST_TESTS = 20
_MOST_DATA_BYTES = 10_000_000
_CONFIGURATION = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")


class ProjectTests:
    def __init__(self, source: Source, header: Header) -> None:
        self._source, self._header = source, header
        self._mention = re.compile(rf"\b{re.escape(header.spelled)}\b")
        self.root = None
        if source.path and not is_installed(source.path):
            self.root = project_root(source.path) or Modules(source).top

    @cached_property
    def _found(self) -> dict[str, tuple[Path, str]]:
        """Each test's id, with its file and its own text."""
        found: dict[str, tuple[Path, str]] = {}
        for path in self._candidates():
            text = self._read(path)
            if path != self._source.path and self._mention.search(text) and self._imports_us(path):
                found |= {name: (path, code) for name, code in self._tests_in(path, text)}
        # The shortest are the likeliest to be about this function alone.
        return dict(sorted(found.items(), key=lambda item: len(item[1][1]))[:MOST_TESTS])

    def instead(self, files: Sequence[Path]) -> "ProjectTests":
        """Every test in those files, whatever it mentions."""
        other = ProjectTests(self._source, self._header)
        other._mention = re.compile("")
        if self.root:
            other.root = Path(os.path.commonpath([self.root, *files]))
            other._found = {
                n: (f, code) for f in files for n, code in other._tests_in(f, other._read(f))
            }
        return other

    def _candidates(self) -> Iterator[Path]:
        """Without a project around the file, only those beside it: its folder may be a home."""
        if self.root and self._source.path:
            if project_root(self._source.path):
                yield from tests_mentioning(self._header.spelled, self.root, self._source)
            else:
                yield from sorted(self.root.glob("test_*.py"))
                yield from tests_mentioning(self._header.spelled, self.root / "tests", self._source)

    def _tests_in(self, path: Path, text: str) -> Iterator[tuple[str, str]]:
        assert self.root
        for target in outline_of(text).targets:
            code = target.span.of(text)
            is_test = re.fullmatch(r"(?:[A-Z]\w*\.)*test\w*", target.name)
            if is_test and self._mention.search(text, target.signature.end, target.span.end):
                file = path.relative_to(self.root).as_posix()
                yield f"{file}::{target.name.replace('.', '::')}", code

    def _imports_us(self, path: Path) -> bool:
        """Directly, or through the fixtures that it can use."""
        files = [path, *self._beside(path, "conftest.py")]
        modules = (module for file in files for module in self._imported_by(file).values())
        return any(module.path == self._source.path for module in modules)

    def _imported_by(self, path: Path) -> dict[str, Module]:
        assert self._source.path
        modules = Modules(Source(self._read(path), path, unsaved=self._source.unsaved))
        modules.also_search(Modules(self._source).top)
        return {n: m for n, m in modules.newly_needed("").items() if m.path != path}

    def _beside(self, path: Path, name: str) -> list[Path]:
        assert self.root
        folders = (folder for folder in path.parents if folder.is_relative_to(self.root))
        return [folder / name for folder in folders if (folder / name).is_file()]

    def _read(self, path: Path) -> str:
        unsaved = self._source.unsaved
        return unsaved[path] if path in unsaved else read_source(path) or ""

    @property
    def examples(self) -> list[Example]:
        return [Example(Probe(name, is_test=True), name, "test") for name in sorted(self._found)]

    @property
    def texts(self) -> list[str]:
        return [code for _, code in self._found.values()]

    def shown(self) -> Iterator[tuple[Path, str]]:
        return iter(self._found.values())

    @cached_property
    def _sources(self) -> list[Path]:
        paths = {path for path, _ in self._found.values()}
        names = ("conftest.py", "__init__.py")
        return sorted(paths.union(*(self._beside(path, name) for path in paths for name in names)))

    @property
    def files(self) -> dict[Path, str]:
        return {path: self._read(path) for path in self._sources}

    @cached_property
    def modules(self) -> dict[str, Module]:
        """What the tests import from the project. pytest must load its own files itself."""
        imported = {n: m for path in self._sources for n, m in self._imported_by(path).items()}
        own = {path for path in self._sources if path.name != "__init__.py"}
        return {name: module for name, module in imported.items() if module.path not in own}

    @cached_property
    def _data(self) -> list[Path]:
        """Settings, and the files near the tests whose name or folder the tests spell out."""
        assert self.root
        literals = re.findall(r"""["']([^"'\n]+)["']""", "\n".join(map(self._read, self._sources)))
        named = {part for literal in literals for part in literal.split("/")}
        folders = {self.root, *(path.parent for path in self._sources)}
        starts = (e for f in folders for e in f.iterdir() if e.name in named and e not in folders)
        found = [self.root / name for name in _CONFIGURATION if (self.root / name).is_file()]
        room = _MOST_DATA_BYTES
        for start in sorted(starts):
            for path in [start] if start.is_file() else start.rglob("*"):
                is_hidden = any(part[0] == "." for part in path.relative_to(self.root).parts)
                is_data = path.is_file() and path.suffix not in (".py", ".pyc")
                if is_data and not (is_hidden or path.is_symlink() or is_ignored(path)):
                    room -= max(path.stat().st_size, 4096)
                    if room < 0:
                        return found
                    found.append(path)
        return found

    @property
    def options(self) -> list[str]:
        """Those of the project's `addopts` that decide how its tests are imported."""
        files = (path for path in self._data if path.name in _CONFIGURATION) if self._found else ()
        settings = "\n".join(path.read_text("utf-8", "replace") for path in files)
        return [f"--import-mode={mode}" for mode in re.findall(r"--import-mode\W+(\w+)", settings)]

    def copy_into(self, scratch: Path) -> None:
        """Tests may write where they like, and it is never the user's files."""
        assert self.root
        for path in (*self._sources, *self._data):
            copy = scratch / path.relative_to(self.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path in self._source.unsaved:
                copy.write_text(self._source.unsaved[path], "utf-8")
            else:
                shutil.copyfile(path, copy)
