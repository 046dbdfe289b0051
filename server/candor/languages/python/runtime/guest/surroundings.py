"""The project's files and variables, as code finds them when it runs in the project's folder."""

from __future__ import annotations

import contextlib
import importlib.machinery
import importlib.util
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

_READS = ("open", "os.listdir", "os.scandir", "sqlite3.connect")


class ProjectFiles:
    """Hears which are reached for, and imports those whose names are only computed.

    The host lends none until it hears of one, since listing a large project takes time.
    """

    def __init__(self, request: dict[str, Any]) -> None:
        self._root, self._tops = request["project"], request["import_roots"]
        self._lent = set(request["lent"])
        libraries = (f"{prefix}/lib/" for prefix in (sys.prefix, sys.base_prefix))
        self._others = (f"{os.getcwd()}/", *libraries)
        self._reached: set[str] = set()
        self._told: set[str] = set()
        if self._root:
            sys.addaudithook(self._hear)
            sys.meta_path.append(self)
        for name in request["at_hand"]:
            with contextlib.suppress(OSError):
                os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
                shutil.copyfile(os.path.join(self._root, name), name)
        # The sandbox keeps the modes and times of all files as they are.
        for name in ("copymode", "copystat"):
            setattr(shutil, name, _unless_refused(getattr(shutil, name)))

    def report(self) -> dict[str, Any]:
        """Those that are new since the last one."""
        new, self._told = self._reached - self._told, set(self._reached)
        return {"files": sorted(new)} if new else {}

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event not in _READS or not isinstance(details[0], (str, os.PathLike)):
            return
        # Python lists the folders on its path, and looks for compiled modules, unasked.
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if event != "open" and "importlib" in caller and "resources" not in caller:
            return
        with contextlib.suppress(TypeError, ValueError):
            path = os.path.normpath(os.path.join(self._root, details[0]))
            is_own = f"{path}/".startswith(f"{self._root}/") and not path.startswith(self._others)
            if is_own and details[0] != "." and "__pycache__" not in path and os.path.exists(path):
                self._reached.add(path)

    def find_spec(
        self, name: str, folders: Sequence[str] | None = None, *_: object
    ) -> importlib.machinery.ModuleSpec | None:
        for folder in self._tops if folders is None else folders:
            place = os.path.join(folder, name.rpartition(".")[2])
            if not place.startswith(f"{self._root}/") or place.startswith(self._others):
                continue
            for file in (f"{place}/__init__.py", f"{place}.py"):
                if os.path.isfile(file):
                    self._reached.add(file)
                    if file in self._lent:
                        return importlib.util.spec_from_file_location(name, file)
            if os.path.isdir(place) and not os.path.isfile(file := f"{place}/__init__.py"):
                loader: Any = _Bare(name, file)
                return importlib.util.spec_from_file_location(name, file, loader=loader)
        return None


class _Bare(importlib.machinery.SourceFileLoader):
    """A folder without `__init__.py`, as if it had an empty one."""

    def get_code(self, fullname: str) -> CodeType:
        return compile("", self.path, "exec")


def _unless_refused(action: Callable[..., None]) -> Callable[..., None]:
    def attempt(*arguments: Any, **options: Any) -> None:
        with contextlib.suppress(PermissionError):
            action(*arguments, **options)

    return attempt


class Variables:
    """What only some test sets is given to code that cannot do without it, and to no other."""

    def __init__(self, request: dict[str, Any]) -> None:
        for name, value, is_default in request["always"]:
            if not (is_default and name in os.environ):
                with contextlib.suppress(OSError, ValueError):
                    os.environ[name] = value
        self._spare: dict[str, str] = request["spare"]
        self._missed: set[str] = set()
        if self._spare:
            self._hear()

    def _hear(self) -> None:
        kind = type(os.environ)
        read = kind.__getitem__

        def look_up(environment: Any, name: str) -> Any:
            try:
                return read(environment, name)
            except KeyError:
                if name not in self._spare:
                    raise
                self._missed.add(name)
                asker = sys._getframe(1)
                while asker.f_back and asker.f_globals["__name__"].startswith(__package__ or ""):
                    asker = asker.f_back
                # As `get` and `in` do, which have an answer either way.
                if asker.f_globals["__name__"] in ("os", "collections.abc", "_collections_abc"):
                    raise
                return self._spare[name]

        kind.__getitem__ = look_up  # type: ignore[method-assign]

    def retrying(self, statement: Callable[[], None]) -> None:
        """If it fails, it runs again with the variables that it looked for."""
        self._missed.clear()
        try:
            statement()
        except Exception:
            if not self._missed:
                raise
            os.environ.update({name: self._spare[name] for name in self._missed})
            statement()
