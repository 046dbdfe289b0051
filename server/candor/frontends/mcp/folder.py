"""The folder that the server starts in, outside which it reads no project's files."""

import errno
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

import platformdirs

import candor
from candor.core.errors import InputError
from candor.core.settings import Settings
from candor.languages.choose import BY_SUFFIX
from candor.project.git import repository_of
from candor.project.layout import is_installed, project_root
from candor.project.pytest_settings import FILES

# Those above the folder apply to it too.
_SETTINGS = {*FILES, ".gitignore", ".candorignore", ".python-version", "pyvenv.cfg"}


class Folder:
    def __init__(self) -> None:
        self.root = Path.cwd().resolve()
        around = repository_of(self.root) or project_root(self.root / "_")
        # A repository of dotfiles holds far more than a project.
        self._project = around if around and not Path.home().is_relative_to(around) else self.root
        self._readable = [self.root]

    def path(self, given: str) -> Path:
        """Relative to the folder, with its links followed."""
        if "\0" in given or not (real := Path(os.path.realpath(given))).is_relative_to(self.root):
            raise InputError(f"{given!r} leads outside {self.root}. Give a path under that folder.")
        return real.relative_to(self.root)

    def in_repository(self, given: str) -> Path:
        """Git would hand over the files of a repository that begins above the folder."""
        top = repository_of((path := self.path(given)).resolve())
        if top and not top.is_relative_to(self.root):
            raise InputError(
                f"The repository begins at {top}, outside {self.root}. Start the server there, "
                "or run `candor diff` in a shell."
            )
        return path

    def confine(self, settings: Settings) -> None:
        """From now on, source files elsewhere, and the rest of the project, seem to be missing.

        Walks, imports and searches for tests all find files that no argument named. The one step
        that they share is opening them.
        """
        own = [
            *candor.__path__,
            sysconfig.get_path("stdlib"),
            platformdirs.user_cache_dir("candor"),
        ]
        self._readable += [Path(place).resolve() for place in (*own, settings.model)]
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        named = Path(os.fsdecode(arguments[0]))
        real = Path(os.path.realpath(named))
        if is_installed(real) or any(map(real.is_relative_to, self._readable)):
            return
        is_data = real.is_relative_to(self._project) and real.name not in _SETTINGS
        if named.suffix.lower() in BY_SUFFIX or (is_data and ".git" not in real.parts):
            raise FileNotFoundError(errno.ENOENT, f"it leads outside {self.root}", str(named))
