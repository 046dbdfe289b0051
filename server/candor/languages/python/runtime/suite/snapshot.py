"""The files that a project's tests are given, as they stand at one moment."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from candor.core.target import ABSENT, Source
from candor.languages.python.runtime.guest.node_ids import WHOLE_SUITE
from candor.languages.python.runtime.program import mended
from candor.languages.python.spec.project_tests import ProjectSuite, plugin_imports
from candor.languages.python.syntax.editables import Editables
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.outline import outline_of
from candor.project.layout import read_source
from candor.project.pytest_settings import PytestSettings
from candor.project.readable import readable_files

_ELSEWHERE = Path(".elsewhere")
_TEST_FOLDER = re.compile(r"tests?|testing")
# The latest for each root and version, with what it was taken of.
_taken: dict[tuple[Path, str], tuple[object, Snapshot]] = {}


@dataclass(frozen=True)
class Snapshot:
    root: Path
    settings: PytestSettings
    test_files: Sequence[Path]
    # What pytest is to collect.
    suite: Sequence[str]
    # Each with a digest of what is on disk.
    files: Mapping[Path, str]
    # Folders to search before the installed packages, and after them.
    import_paths: tuple[list[Path], list[Path]]
    # These stand in for their files.
    texts: Mapping[Path, str] = field(default_factory=dict)
    # Functions from which a syntax error was taken out, and that are as good as unwritten.
    broken: frozenset[str] = frozenset()
    version: str = ""
    # What is on disk, and is not in this version.
    absent: frozenset[Path] = frozenset()

    def name_of(self, path: Path) -> str:
        """Its place in a copy. Editable installs may lie outside the project."""
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return (_ELSEWHERE / path.relative_to(path.anchor)).as_posix()

    @cached_property
    def paths(self) -> dict[str, Path]:
        return {self.name_of(path): path for path in (*self.files, *self.texts)}

    @cached_property
    def digests(self) -> dict[str, str]:
        texts = {path: digest_of(text) for path, text in self.texts.items()}
        return {name: texts.get(path) or self.files[path] for name, path in self.paths.items()}

    def text_of(self, name: str) -> str:
        path = self.paths[name]
        return self.texts[path] if path in self.texts else read_source(path) or ""

    def with_texts(self, texts: Mapping[Path, str]) -> Snapshot:
        differing = {
            path: text
            for path, text in {**self.texts, **texts}.items()
            if path not in self.files or text != read_source(path)
        }
        return replace(self, texts=differing)

    @cached_property
    def test_names(self) -> frozenset[str]:
        return frozenset(map(self.name_of, self.test_files))

    @cached_property
    def packages(self) -> list[str]:
        """The top-level names that the project provides."""
        folders = set(self.import_paths[0])
        modules = (p.parent if p.name == "__init__.py" else p for p in self.paths.values())
        return sorted({p.stem for p in modules if p.parent in folders and p.suffix in ("", ".py")})


def digest_of(content: str | bytes) -> str:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:20]


def is_test_support(name: str) -> bool:
    return any(map(_TEST_FOLDER.fullmatch, name.split("/")[:-1]))


def take_snapshot(tests: ProjectSuite, source: Source, editables: Editables) -> Snapshot:
    """It is the same for all of a project's functions, so that they can share one run."""
    assert tests.root and source.path
    outline = outline_of(source.text)
    texts = {**source.unsaved, source.path: mended(outline)}
    texts = {path: text for path, text in texts.items() if text != read_source(path)}
    moment = source.revision, texts, editables, tests.settings
    is_unchanged = source.watched and not source.in_editor
    key = tests.root, source.version
    if not (is_unchanged and key in _taken and _taken[key][0] == moment):
        _taken[key] = moment, replace(_take(tests, texts, editables), version=source.version)
    snapshot = _taken[key][1]
    broken = [t for t in outline.targets if any(t.span.holds(b.start) for b in outline.broken)]
    names = frozenset(f"{snapshot.name_of(source.path)}::{target.name}" for target in broken)
    return replace(snapshot, broken=names) if names else snapshot


def _take(tests: ProjectSuite, texts: Mapping[Path, str], editables: Editables) -> Snapshot:
    root, settings, test_files = tests.root, tests.settings, tests.all_files
    assert root
    readable = readable_files(root)
    own = tests.with_their_loaders(test_files)
    folders = dict.fromkeys([*settings.python_path, root / "src", root])
    code = "\n".join(text + "\n" + plugin_imports(text) for text in own.values())
    code += "".join(f"\nimport {name}" for name in settings.django_modules)

    def searching(more: Iterable[Path]) -> Modules:
        modules = Modules(Source("", root / "__suite__.py", unsaved=texts), editables)
        for folder in dict.fromkeys([*folders, *(path.parent for path in own), *more]):
            modules.also_search(folder)
        return modules

    strays = _strays(root, readable, code, searching([]))
    modules = searching(strays)
    needed = modules.newly_needed(code)
    del needed[modules.name]
    # What is imported is given even if it is ignored, as a generated version file is.
    imported = [module.path for module in needed.values() if module.path != module.folder]
    wanted = {*readable, *own, *imported, *filter(None, [settings.file])}
    wanted -= (absent := frozenset(path for path, text in texts.items() if text == ABSENT))
    installed = [*editables.roots, *(place.parent for place in editables.places.values())]
    first = [*folders, *installed, *(folder for folder, is_first in strays.items() if is_first)]
    # A folder that is no project may be a home, whose other tests are none of ours.
    suite = (
        [WHOLE_SUITE]
        if tests.is_in_project
        else [f.relative_to(root).as_posix() for f in test_files]
    )
    files = dict(_digests(wanted))
    folders_around = first, list(strays)
    snapshot = Snapshot(root, settings, test_files, suite, files, folders_around, absent=absent)
    return snapshot.with_texts({path: texts[path] for path in wanted.intersection(texts)})


def _strays(root: Path, files: Sequence[Path], code: str, usual: Modules) -> dict[Path, bool]:
    """Folders such as `lib`, which hold what the tests import, and whether that is a package.

    A package there is the project's own, and must outrank an installed release of it.
    """
    imported = set(re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", code)) - sys.stdlib_module_names
    found: dict[Path, bool] = {}
    for path in files:
        module = path.parent if path.name == "__init__.py" else path
        folder = module.parent
        if path.suffix == ".py" and folder.parent == root and module.stem in imported:
            is_plain = not (
                _TEST_FOLDER.fullmatch(folder.name) or (folder / "__init__.py").exists()
            )
            if is_plain and not usual.find(module.stem):
                found[folder] = found.get(folder, False) or module != path
    return found


def _digests(paths: set[Path]) -> Iterator[tuple[Path, str]]:
    for path in sorted(paths):
        with suppress(OSError):
            yield path, _digest(path, (status := path.stat()).st_ctime_ns, status.st_size)


@lru_cache(maxsize=50_000)
def _digest(path: Path, _changed: int, _size: int) -> str:
    return digest_of(path.read_bytes())
