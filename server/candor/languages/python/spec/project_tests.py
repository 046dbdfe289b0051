"""The project's pytest tests, and those that name a function, found without running anything."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from candor.core.target import ABSENT, Example, Probe, Source, Target
from candor.core.text import words_in
from candor.languages.python.syntax.editables import Editables
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.modules import Module, Modules
from candor.languages.python.syntax.outline import outline_of
from candor.project.layout import is_installed, project_root, read_source
from candor.project.pytest_settings import pytest_settings
from candor.project.test_index import is_test_file, tests_mentioning

_MOST_TEXTS = 20
# Each function of a project asks about the same tests.
_words = lru_cache(maxsize=20_000)(words_in)


@lru_cache(maxsize=256)
def _functions(text: str) -> list[tuple[Target, set[str], bool]]:
    """Each with its words, and whether it is inside another."""
    return [
        (
            d.target,
            words_in(d.target.span.of(text)),
            any(n.type != "class_definition" for n in d.ancestors),
        )
        for d in outline_of(text).definitions.values()
    ]


@lru_cache(maxsize=1)
def _imports_at(_revision: int) -> dict[tuple[Path, Path | None, str], bool]:
    """Whether a test file imports a source file, for one run over files that do not change."""
    return {}


def plugin_imports(text: str) -> str:
    """What a test file's `pytest_plugins` comes to."""
    listed = re.search(r"^pytest_plugins\b[^=]*=([^=]*)", text, re.MULTILINE)
    plugins = re.findall(r"""["']([\w.]+)["']""", listed[1]) if listed else []
    return "".join(f"import {name}\n" for name in plugins)


class ProjectSuite:
    """All the tests of the project that holds a file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.settings = pytest_settings(source.path)
        self._project = self.root = None
        if source.path and not is_installed(source.path):
            file = self.settings.file
            self._project = file.parent if file else project_root(source.path)
            self.root = self._project or Modules(source).top

    @property
    def is_in_project(self) -> bool:
        return self._project is not None

    @cached_property
    def all_files(self) -> list[Path]:
        return list(self._holding(None))

    def _holding(self, word: str | None) -> Iterator[Path]:
        return filter(self._is_there, self._listed(word))

    def _is_there(self, path: Path) -> bool:
        unsaved = self._source.unsaved
        return unsaved[path] != ABSENT if path in unsaved else path.is_file()

    def _listed(self, word: str | None) -> Iterator[Path]:
        """Without a project around the file, only those beside it: its folder may be a home."""
        if self.root:
            patterns = self.settings.file_patterns
            if not self._project:
                beside = sorted(self.root.glob("*.py"))
                yield from (path for path in beside if is_test_file(str(path), patterns))
            folder = self._project or self.root / "tests"
            yield from tests_mentioning(word, folder, self._source, patterns)

    def with_their_loaders(self, files: Sequence[Path]) -> dict[Path, str]:
        """Those test files, with the ones that pytest loads for them."""
        above = (
            self._above(path, name) for path in files for name in ("conftest.py", "__init__.py")
        )
        return {path: self.read(path) for path in sorted(set(files).union(*above))}

    def _above(self, path: Path, name: str) -> list[Path]:
        assert self.root
        folders = (folder for folder in path.parents if folder.is_relative_to(self.root))
        return [folder / name for folder in folders if self._is_there(folder / name)]

    def read(self, path: Path) -> str:
        unsaved = self._source.unsaved
        return unsaved[path].removeprefix(ABSENT) if path in unsaved else read_source(path) or ""


class ProjectTests(ProjectSuite):
    """Those that name one function."""

    def __init__(self, source: Source, header: Header) -> None:
        super().__init__(source)
        self._header, self._takes_all = header, False

    @cached_property
    def _found(self) -> dict[str, tuple[Path, str]]:
        """Each test's id, with its file and its own text."""
        found: dict[str, tuple[Path, str]] = {}
        for path in self._holding(self._header.spelled):
            text = self.read(path)
            is_mentioned = self._header.spelled in _words(text)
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
            other.all_files = list(files)
            other._found = {
                n: (f, code) for f in files for n, code in other._tests_in(f, other.read(f))
            }
        return other

    def _tests_in(self, path: Path, text: str) -> Iterator[tuple[str, str]]:
        """Which classes hold tests is left to pytest."""
        assert self.root
        file, names = path.relative_to(self.root).as_posix(), self._names_in(text)
        for target, words, is_nested in _functions(text):
            is_about_us = self._takes_all or not names.isdisjoint(words)
            if is_about_us and not is_nested and self.settings.is_test(target.short_name):
                yield f"{file}::{target.name.replace('.', '::')}", target.span.of(text)

    def _names_in(self, text: str) -> set[str]:
        """The function's name, and the file's aliases, helpers and fixtures that lead to it."""
        spelled = self._header.spelled
        names = {
            spelled,
            *re.findall(rf"{re.escape(spelled)}(?<!\w{re.escape(spelled)}) as (\w+)", text),
        }
        helpers = [
            (target.short_name, _words(target.body.of(text)))
            for target, _, _ in _functions(text)
            if not (target.name.endswith("__") or self.settings.is_test(target.short_name))
        ]
        while more := {name for name, words in helpers if names & words} - names:
            names |= more
        return names

    def _imports_us(self, path: Path) -> bool:
        """Directly, or through the fixtures that it can use."""
        source = self._source
        known = _imports_at(source.revision) if source.watched and not source.in_editor else {}
        if (key := (path, source.path, source.version)) not in known:
            files = [path, *self._above(path, "conftest.py")]
            modules = (module for file in files for module in self._imported_by(file).values())
            known[key] = any(module.path == source.path for module in modules)
        return known[key]

    def _imported_by(self, path: Path, editables: Editables | None = None) -> dict[str, Module]:
        text = self.read(path)
        modules = Modules(Source(text, path, unsaved=self._source.unsaved), editables)
        folders = (file.parent for file in self._above(path, "conftest.py"))
        for folder in (*self.settings.python_path, Modules(self._source).top, *folders):
            modules.also_search(folder)
        needed = modules.newly_needed(plugin_imports(text))
        return {name: module for name, module in needed.items() if module.path != path}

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
        return self.with_their_loaders(self.test_files)

    def modules(self, editables: Editables | None = None) -> dict[str, Module]:
        """What the tests import from the project. pytest must load its own files itself."""
        imported = (self._imported_by(path, editables) for path in self.files)
        own = {path for path in self.files if path.name != "__init__.py"}
        return {n: m for found in imported for n, m in found.items() if m.path not in own}
