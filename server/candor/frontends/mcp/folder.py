"""The folder that the server starts in, outside which it reads no project's code."""

import errno
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

import platformdirs

import candor
from candor.core.errors import InputError
from candor.languages.choose import BY_SUFFIX
from candor.project.layout import is_installed


class Folder:
    def __init__(self) -> None:
        self.root = Path.cwd().resolve()
        own = (*candor.__path__, sysconfig.get_path("stdlib"), platformdirs.user_cache_dir("candor"))
        self._readable = (self.root, *(Path(folder).resolve() for folder in own))

    def path(self, given: str) -> Path:
        """Relative to the folder, with its links followed."""
        if "\0" in given or not (real := Path(os.path.realpath(given))).is_relative_to(self.root):
            raise InputError(f"{given!r} leads outside {self.root}. Give a path under that folder.")
        return real.relative_to(self.root)

    def confine(self) -> None:
        """From now on, a source file elsewhere seems to be missing.

        Walks, imports and searches for tests all find files that no argument named. The one step
        that they share is opening them.
        """
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        name = os.fsdecode(arguments[0])
        if os.path.splitext(name)[1].lower() in BY_SUFFIX:
            real = Path(os.path.realpath(name))
            if not (is_installed(real) or any(map(real.is_relative_to, self._readable))):
                raise FileNotFoundError(errno.ENOENT, f"it leads outside {self.root}", name)
