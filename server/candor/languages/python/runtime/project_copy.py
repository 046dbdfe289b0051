"""The part of a project that its tests may need, copied into the sandbox's scratch folder."""

import re
import shutil
import tokenize
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path

from candor.languages.python.spec.project_tests import ProjectTests
from candor.languages.python.syntax.modules import Module
from candor.project.ignored import is_ignored, walk

_MOST_DATA_BYTES = 20_000_000
_LEAST_CHARGE = 4096
_ELSEWHERE = ".elsewhere"


class ProjectCopy:
    def __init__(self, tests: ProjectTests, modules: Mapping[str, Module]) -> None:
        assert tests.root
        self._tests, self._root, self._modules = tests, tests.root, modules

    def place(self, path: Path, scratch: Path) -> Path:
        """Editable installs may lie outside the project."""
        if path.is_relative_to(self._root):
            return scratch / path.relative_to(self._root)
        return scratch / _ELSEWHERE / path.relative_to(path.anchor)

    def write(self, scratch: Path, edited: Mapping[str, Module]) -> None:
        """The `edited` modules stand in for their files. Tests may then write where they like."""
        sources = _texts(self._modules) | self._tests.files | _texts(edited)
        for path in {*sources, *self._data}:
            copy = self.place(path, scratch)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                if path in sources:
                    copy.write_bytes(_encoded(sources[path]))
                else:
                    shutil.copyfile(path, copy)
        self._link_the_rest(self._root, scratch)

    def _link_the_rest(self, folder: Path, copy: Path) -> None:
        """A test that follows such a link is refused, which shows that the sandbox is to blame."""
        for entry in folder.iterdir():
            twin = copy / entry.name
            # pytest would stop at a conftest.py that it can see and not read.
            if twin.is_dir() or (entry.name[0] != "." and (entry / "conftest.py").is_file()):
                twin.mkdir(exist_ok=True)
                self._link_the_rest(entry, twin)
            elif not twin.exists() and not _NEVER_LINKED.fullmatch(entry.name):
                twin.symlink_to(entry)

    @cached_property
    def _data(self) -> list[Path]:
        found, room = list(filter(None, [self._tests.settings.file])), _MOST_DATA_BYTES
        for start in dict.fromkeys(self._starts()):
            for path in _visible(start, self._root):
                if (size := max(path.stat().st_size, _LEAST_CHARGE)) <= room:
                    room -= size
                    found.append(path)
                elif room < _LEAST_CHARGE:
                    return found
        return found

    def _starts(self) -> Iterator[Path]:
        """What the tests name, then the packages that they import, then their own folders."""
        files = self._tests.files
        literals = re.findall(r"""["']([^"'\n]+)["']""", "\n".join(files.values()))
        named = {part for literal in literals for part in literal.split("/")}
        folders = sorted({self._root, *(path.parent for path in files)})
        yield from (entry for f in folders for entry in sorted(f.iterdir()) if entry.name in named)
        packages = (m.folder for name, m in self._modules.items() if "." not in name and m.folder)
        yield from (folder for folder in packages if (folder / "__init__.py").is_file())
        yield from (path.parent for path in self._tests.test_files if path.parent != self._root)


# pytest reads or writes these by itself.
_NEVER_LINKED = re.compile(
    r"conftest\.py|__pycache__|\.pytest.*|\.hypothesis|pyproject\.toml|tox\.ini|setup\.cfg"
)


def _texts(modules: Mapping[str, Module]) -> dict[Path, str]:
    """A folder without `__init__.py` has no file to write."""
    return {m.path: m.text for m in modules.values() if m.path != m.folder}


def _visible(start: Path, root: Path) -> Iterator[Path]:
    if start.name[0] == "." or start.is_symlink() or is_ignored(start, root):
        return
    if start.is_dir():
        found = walk(start, lambda entry: entry.name[0] != "." and entry.name != "__pycache__")
        yield from (path for path, entry in found if entry.is_file(follow_symlinks=False))
    elif start.is_file():
        yield start


def _encoded(text: str) -> bytes:
    """As its coding line says."""
    encoding, _ = tokenize.detect_encoding(BytesIO(text.encode("ascii", "replace")).readline)
    return text.encode(encoding, "backslashreplace")
