"""Hear what the sandbox refuses, even where the code swallows the error.

This only reports. The sandbox is what stops the attempt, and code can hide from an audit hook.
"""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any

from .project import not_allowed

_MOST_EFFECTS = 4
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_DELETIONS = ("os.remove", "os.rmdir", "shutil.rmtree")
# The sandbox refuses these in the scratch folder too.
_METADATA = ("os.chmod", "os.chown", "os.utime", "os.setxattr", "os.truncate")
_LINKS = ("os.link", "os.symlink")
_READS = ("open", "os.listdir", "os.scandir")
_SPAWNS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "webbrowser.open")
_FORKS = ("os.fork", "os.forkpty", "os.spawn", "_posixsubprocess.fork_exec")
_SIGNALS = ("os.kill", "os.killpg")
_LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_C_FUNCTIONS = {
    **dict.fromkeys(("unlink", "remove", "rmdir", "rename"), "delete"),
    **dict.fromkeys(("creat", "mkdir", "truncate", "chmod"), "write"),
    **dict.fromkeys(("system", "popen", "fork", "execv", "execve", "kill"), "process"),
    **dict.fromkeys(("socket", "connect"), "network"),
}
_EVENTS = {
    *(*_DELETIONS, *_METADATA, *_LINKS, *_READS, *_SPAWNS, *_FORKS, *_SIGNALS, *_LOOK_UPS),
    *("os.rename", "os.mkdir", "sqlite3.connect", "socket.__new__", "ctypes.dlsym"),
}


def _text(path: Any) -> str:
    """Empty for a descriptor, which was judged when it was opened."""
    return os.fsdecode(path) if isinstance(path, (str, bytes, os.PathLike)) else ""


def _is_readable(database: str) -> bool:
    """Then SQLite opens it for reading alone, and a write raises an error of its own."""
    try:
        os.close(os.open(database, os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


class Refusals:
    def __init__(
        self, is_own: Callable[[CodeType], bool], folders: list[str], variables: Collection[str]
    ) -> None:
        """`folders` are where the user would run it, and `variables` what their shell has set."""
        self._is_own, self._folders = is_own, folders
        self._scratch = os.path.realpath(os.environ.get("TMPDIR") or os.getcwd())
        self._is_busy = False
        # What the function itself tried: a kind, and a phrase that begins with a verb.
        self.effects: list[tuple[str, str]] = []
        # Something that any code was refused, so that a failure may be the sandbox's doing.
        self.hindrance = ""
        # The same, where it was the project's code that asked, directly or not.
        self.project_hindrance = ""
        sys.addaudithook(self._hear)
        self._hear_variables(set(variables))

    def clear(self) -> None:
        self.effects, self.hindrance, self.project_hindrance = [], "", ""

    def hinder(self, why: str) -> None:
        self.hindrance = self.hindrance or why
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        if not self.project_hindrance and any(map(self._is_projects, files)):
            self.project_hindrance = why

    def _is_projects(self, file: str) -> bool:
        is_library = "site-packages" in file or file.startswith(os.path.dirname(__file__))
        return file.startswith((self._scratch, *self._folders)) and not is_library

    def _hear_variables(self, withheld: set[str]) -> None:
        kind = type(os.environ)
        read = kind.__getitem__

        def look_up(environment: Any, name: str) -> Any:
            try:
                return read(environment, name)
            except KeyError:
                if name in withheld and self._is_asked_by_project():
                    self.hinder(not_allowed(f"the variable {name}"))
                raise

        kind.__getitem__ = look_up  # type: ignore[method-assign]

    def _is_asked_by_project(self) -> bool:
        """Libraries look up many variables that make no difference."""
        for frame, _ in traceback.walk_stack(sys._getframe(2)):
            if frame.f_globals.get("__name__") not in ("os", "collections.abc", "_collections_abc"):
                return self._is_projects(frame.f_code.co_filename)
        return False

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event not in _EVENTS or self._is_busy:
            return
        self._is_busy = True
        try:
            effect = self._effect(event, details)
            if obstacle := self._obstacle(event, details) if effect is None else effect[1]:
                self._note(effect, obstacle)
        except (OSError, ValueError):
            pass  # A path that makes no sense is the call's own error to raise.
        finally:
            self._is_busy = False

    def _note(self, effect: tuple[str, str] | None, obstacle: str) -> None:
        is_own = threading.current_thread() is not threading.main_thread()
        for frame, _ in traceback.walk_stack(sys._getframe()):
            # Libraries try out sockets and programs as they load, and asyncio wakes itself.
            if "importlib._bootstrap" in frame.f_code.co_filename and effect:
                return
            # pytest's tmp_path tries to make a link, and does without.
            if frame.f_globals.get("__name__") in ("_pytest.pathlib", "_pytest.tmpdir"):
                return
            if frame.f_code.co_name in ("socketpair", "_fallback_socketpair", "_fill_cache"):
                return
            if self._is_own(frame.f_code):
                is_own = True
                break
        self.hinder(not_allowed(f"to {obstacle}"))
        if effect and is_own and effect not in self.effects[:_MOST_EFFECTS]:
            self.effects = [*self.effects, effect][:_MOST_EFFECTS]

    def _effect(self, event: str, details: tuple[Any, ...]) -> tuple[str, str] | None:
        first = _text(details[0]) if details else ""
        if event in _SPAWNS:
            return "process", f"start the process {first[:80]!r}"
        if event in _FORKS:
            return "process", "start a process"
        if event in _SIGNALS:
            return ("process", "signal a process") if details[0] != os.getpid() else None
        if event in _LOOK_UPS or event == "socket.__new__":
            return "network", f"use the network{f' to reach {first[:80]!r}' * bool(first)}"
        if event == "ctypes.dlsym":
            kind = _C_FUNCTIONS.get(details[1])
            return (kind, f"call C's {details[1]}") if kind else None
        if event in (*_DELETIONS, "os.rename") and self._is_outside(first):
            return "delete", f"{'move' if event == 'os.rename' else 'delete'} {first!r}"
        written = self._written(event, first, details)
        return ("write", f"write {written!r}") if self._is_outside(written) else None

    @staticmethod
    def _written(event: str, first: str, details: tuple[Any, ...]) -> str:
        if event in (*_LINKS, "os.rename"):
            return _text(details[1])
        is_writing = (
            event in _METADATA
            or (event == "open" and details[2] & _WRITING)
            or (event == "os.mkdir" and not os.path.isdir(first))
            or (
                event == "sqlite3.connect"
                and not first.startswith(("file:", ":memory:"))
                and not _is_readable(first)
            )
        )
        return first if is_writing else ""

    def _is_outside(self, path: str) -> bool:
        real = os.path.realpath(path)
        is_inside = real == os.devnull or f"{real}/".startswith(f"{self._scratch}/")
        return bool(path) and not is_inside and not path.startswith("/dev/std")

    def _obstacle(self, event: str, details: tuple[Any, ...]) -> str:
        """What is harmless in itself, but works only outside the sandbox."""
        if event in (*_METADATA, *_LINKS):
            return f"call {event}"
        path = _text(details[0]) if event in _READS else ""
        if not path or "__pycache__" in path or (event == "open" and details[2] & _WRITING):
            return ""
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except PermissionError:
            return f"read {path!r}"
        except FileNotFoundError:
            # The portable sandbox has no file of the project's.
            if sys.platform == "emscripten" and path.startswith(tuple(self._folders)):
                return f"read {path!r}"
            if any(os.path.exists(os.path.join(folder, path)) for folder in self._folders):
                return f"read {path!r}"
        return ""
