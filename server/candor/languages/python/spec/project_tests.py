"""The project's pytest tests that call a function, and the modules that they import."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from candor.core.target import ABSENT, Example, Probe, Source
from candor.core.text import words_in
from candor.languages.python.syntax.editables import Editables
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.modules import Module, Modules
from candor.languages.python.syntax.outline import outline_of
from candor.project.layout import is_installed, project_root, read_source
from candor.project.pytest_settings import pytest_settings
from candor.project.test_index import is_test_file, tests_mentioning

_MOST_TEXTS = 20


class ProjectTests:
    def __init__(self, source: Source, header: Header) -> None:
        self._source, self._header = source, header
        self._takes_all = False
        self.settings = pytest_settings(source.path)
        self._project = self.root = None
        if source.path and not is_installed(source.path):
            file = self.settings.file
            self._project = file.parent if file else project_root(source.path)
            self.root = self._project or Modules(source).top

    @cached_property
    def _found(self) -> dict[str, tuple[Path, str]]:
        """Each test's id, with its file and its own text."""
        found: dict[str, tuple[Path, str]] = {}
        for path in self._candidates():
            text = self.read(path)
            is_mentioned = self._header.spelled in words_in(text)
            if path != self._source.path and is_mentioned and self._imports_us(path):
                found |= {name: (path, code) for name, code in self._tests_in(path, text)}
        # The shortest are the likeliest to be about this function alone.
        return dict(sorted(found.items(), key=lambda item: len(item[1][1])))

    def instead(self, files: Sequence[Path]) -> ProjectTests:
        """Every test in those files, whatever it mentions."""
        other = ProjectTests(self._source, self._header)
        other._takes_all = True
        if self.root:
            other.root = Path(os.path.commonpath([self.root, *files]))
            other._found = {
                n: (f, code) for f in files for n, code in other._tests_in(f, other.read(f))
            }
        return other

    def _candidates(self) -> Iterator[Path]:
        """Without a project around the file, only those beside it: its folder may be a home."""
        if self.root:
            patterns = self.settings.file_patterns
            if not self._project:
                beside = sorted(self.root.glob("*.py"))
                yield from (path for path in beside if is_test_file(str(path), patterns))
            folder = self._project or self.root / "tests"
            yield from tests_mentioning(self._header.spelled, folder, self._source, patterns)

    def _tests_in(self, path: Path, text: str) -> Iterator[tuple[str, str]]:
        """Which classes hold tests is left to pytest."""
        assert self.root
        outline, file = outline_of(text), path.relative_to(self.root).as_posix()
        names = self._names_in(text)
        for definition in outline.definitions.values():
            target = definition.target
            is_nested = any(node.type != "class_definition" for node in definition.ancestors)
            is_test = self.settings.is_test(target.short_name) and not is_nested
            if is_test and (self._takes_all or names & words_in(target.span.of(text))):
                yield f"{file}::{target.name.replace('.', '::')}", target.span.of(text)

    def _names_in(self, text: str) -> set[str]:
        """The function's name, and the file's aliases, helpers and fixtures that lead to it."""
        spelled = self._header.spelled
        names = {spelled, *re.findall(rf"\b{re.escape(spelled)} as (\w+)", text)}
        helpers = [
            (target.short_name, words_in(target.body.of(text)))
            for target in outline_of(text).targets
            if not (self.settings.is_test(target.short_name) or target.name.endswith("__"))
        ]
        while more := {name for name, words in helpers if names & words} - names:
            names |= more
        return names

    @property
    def names(self) -> list[str]:
        """By which a test may reach the function."""
        return sorted(set().union(*(self._names_in(self.read(path)) for path in self.test_files)))

    def _imports_us(self, path: Path) -> bool:
        """Directly, or through the fixtures that it can use."""
        files = [path, *self._above(path, "conftest.py")]
        modules = (module for file in files for module in self._imported_by(file).values())
        return any(module.path == self._source.path for module in modules)

    def _imported_by(self, path: Path, editables: Editables | None = None) -> dict[str, Module]:
        text = self.read(path)
        modules = Modules(Source(text, path, unsaved=self._source.unsaved), editables)
        folders = (file.parent for file in self._above(path, "conftest.py"))
        for folder in (*self.settings.python_path, Modules(self._source).top, *folders):
            modules.also_search(folder)
        listed = re.search(r"^pytest_plugins\b[^=]*=([^=]*)", text, re.MULTILINE)
        plugins = re.findall(r"""["']([\w.]+)["']""", listed[1]) if listed else []
        needed = modules.newly_needed("".join(f"import {name}\n" for name in plugins))
        return {name: module for name, module in needed.items() if module.path != path}

    def _above(self, path: Path, name: str) -> list[Path]:
        assert self.root
        folders = (folder for folder in path.parents if folder.is_relative_to(self.root))
        return [folder / name for folder in folders if (folder / name).is_file()]

    def read(self, path: Path) -> str:
        unsaved = self._source.unsaved
        return unsaved[path].removeprefix(ABSENT) if path in unsaved else read_source(path) or ""

    @cached_property
    def examples(self) -> list[Example]:
        return [Example(Probe(name, is_test=True), name, "test") for name in sorted(self._found)]

    @property
    def shortest(self) -> list[tuple[Path, str]]:
        return list(self._found.values())[:_MOST_TEXTS]

    @cached_property
    def test_files(self) -> list[Path]:
        return sorted({path for path, _ in self._found.values()})

    @cached_property
    def files(self) -> dict[Path, str]:
        """The test files, with those that pytest loads for them."""
        names = ("conftest.py", "__init__.py")
        above = (self._above(path, name) for path in self.test_files for name in names)
        return {path: self.read(path) for path in sorted(set(self.test_files).union(*above))}

    def modules(self, editables: Editables | None = None) -> dict[str, Module]:
        """What the tests import from the project. pytest must load its own files itself."""
        imported = (self._imported_by(path, editables) for path in self.files)
        own = {path for path in self.files if path.name != "__init__.py"}
        return {n: m for found in imported for n, m in found.items() if m.path not in own}
