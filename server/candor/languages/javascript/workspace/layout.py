"""The files and installed packages of the npm project around a source file."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from candor.core.target import ABSENT, Source
from candor.core.text import LARGEST_FILE, with_lf
from candor.project.git import is_repository
from candor.project.ignored import is_ignored
from candor.project.readable import readable_files

MANIFEST, PACKAGES = "package.json", "node_modules"
# They count even before git tracks them.
SETTINGS = re.compile(r"package\.json|[tj]sconfig.*\.json|\.(?:babel|swc)rc(?:\.json)?")
# The other hidden folders there are caches, which may hold the values of variables.
_INSTALLED = re.compile(r"[^.].*|\.(?:pnpm|store|bun|deno|prisma)")


class Workspace:
    """Nothing is read until it is asked for, and then only once."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def package(self) -> Path | None:
        return package_of(self.source.path) if self.source.path else None

    @cached_property
    def root(self) -> Path | None:
        """That of a monorepo, if the package is in one."""
        if not (path := self.source.path):
            return None
        for folder in folders_up(self.package) if self.package else ():
            if "workspaces" in manifest(folder) or (folder / "pnpm-workspace.yaml").is_file():
                return folder
        return self.package or next(filter(is_repository, path.parents), path.parent)

    @cached_property
    def files(self) -> frozenset[Path]:
        """What code in the sandbox may read."""
        source, root = self.source, self.root
        absent = {path for path, text in source.unsaved.items() if text == ABSENT}
        # Another version may have modules that are gone from the disk.
        gone = (path for path in source.unsaved if source.version and not os.path.lexists(path))
        own = (p for p in gone if root and p.is_relative_to(root) and not is_ignored(p))
        return self._on_disk().union(own) - absent

    def _on_disk(self) -> frozenset[Path]:
        if not (self.root and self.root.is_dir()):
            return frozenset()
        folders = {self.root, self.package or self.root}
        named = (path for f in folders for path in f.iterdir() if SETTINGS.fullmatch(path.name))
        settings = (p for p in named if p.is_file() and not (p.is_symlink() or is_ignored(p)))
        source = self.source
        if not self.package:
            return frozenset(readable_files(self.root, source.text))
        # One run of `check` lists them once.
        is_settled = source.watched and not source.in_editor
        found = _listed(self.root, source.revision) if is_settled else readable_files(self.root)
        return frozenset([*found, *settings])

    @cached_property
    def withheld(self) -> list[Path]:
        """The other files and folders that lie among those."""
        known = self.files.union(*(path.parents for path in self.files))
        folders = (f for f in known - self.files if self.root and f.is_relative_to(self.root))
        entries = (entry for folder in folders if folder.is_dir() for entry in folder.iterdir())
        known |= {path for path, text in self.source.unsaved.items() if text == ABSENT}
        return sorted(entry for entry in entries if entry not in known and entry.name != PACKAGES)

    def text(self, path: Path) -> str | None:
        """As the editor has it."""
        if path == self.source.path:
            return self.source.text
        text = self.source.unsaved[path] if path in self.source.unsaved else read_source(path)
        return None if text == ABSENT else text

    @cached_property
    def package_folders(self) -> list[Path]:
        """Each `node_modules` in which its imports are looked for."""
        if not self.source.path:
            return []
        owners = {*self.source.path.parents}
        # A copy cannot both hold a file and link to the folder around it.
        owners -= {folder.parent for folder in owners if folder.name == PACKAGES}
        if (self.package and "workspaces" in manifest(self.root)) or self.root != self.package:
            owners |= {path.parent for path in self.files if path.name == MANIFEST}
        folders = (owner / PACKAGES for owner in sorted(owners))
        # A link of that name must not open any other folder.
        return [f for f in folders if f.is_dir() and f.resolve().name == PACKAGES]

    @cached_property
    def installed(self) -> list[Path]:
        """The real folders of packages. A link to anything else is not among them."""
        entries = (e for folder in self.package_folders for e in os.scandir(folder.resolve()))
        return sorted(
            filter(
                is_installed, {Path(e).resolve() if e.is_symlink() else Path(e) for e in entries}
            )
        )

    def copy(self, base: Path, files: Iterable[Path]) -> None:
        for path in files:
            with suppress(FileNotFoundError):
                shutil.copy(path, made_place(base, path))

    def link_packages(self, base: Path) -> None:
        """Each by itself, so that tools can keep caches beside them, in the copy."""
        for folder in self.package_folders:
            for entry in _packages_in(folder):
                real = entry.resolve()
                # The others are a monorepo's own.
                end = real if is_installed(real) else place(base, real)
                made_place(base, entry).symlink_to(end)


def place(base: Path, path: Path) -> Path:
    """Where it lies in a copy under `base`."""
    return base / path.relative_to(path.anchor)


def made_place(base: Path, path: Path) -> Path:
    (copy := place(base, path)).parent.mkdir(parents=True, exist_ok=True)
    return copy


def package_of(path: Path) -> Path | None:
    marks = (MANIFEST, "tsconfig.json")
    folders = list(folders_up(path.parent))
    return next((f for mark in marks for f in folders if (f / mark).is_file()), None)


def folders_up(start: Path) -> Iterator[Path]:
    """No further than its repository."""
    for folder in (start, *start.parents):
        yield folder
        if is_repository(folder):
            return


def manifest(folder: Path | None) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if folder and isinstance(found := json.loads(read_source(folder / MANIFEST) or ""), dict):
            return found
    return {}


def is_installed(real: Path) -> bool:
    _, found, inside = str(real).rpartition(f"{os.sep}{PACKAGES}{os.sep}")
    return bool(found and _INSTALLED.fullmatch(inside.partition(os.sep)[0]))


def read_source(path: Path) -> str | None:
    try:
        is_readable = path.is_file() and path.stat().st_size < LARGEST_FILE
        return with_lf(path.read_text("utf-8-sig")) if is_readable else None
    except OSError, ValueError:
        return None


@lru_cache(maxsize=8)
def _listed(root: Path, _revision: int) -> list[Path]:
    return readable_files(root)


def _packages_in(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.name[0] == "@" and entry.is_dir():
            yield from entry.iterdir()
        elif _INSTALLED.fullmatch(entry.name):
            yield entry
