"""Run the project's test runner in the sandbox, on a marked copy of the project."""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from candor.core.errors import CannotRunError, InputError, SandboxError
from candor.core.progress import ProgressMonitor
from candor.core.target import Target
from candor.languages.javascript.runtime.staging import GUEST as MODULE_GUEST
from candor.languages.javascript.suite.command import GUEST, Command, command_of
from candor.languages.javascript.suite.marks import Marked, marked
from candor.languages.javascript.suite.records import FileResult, Log, in_brief
from candor.languages.javascript.syntax.parsing import words_in
from candor.languages.javascript.workspace.layout import SETTINGS, Workspace, made_place, place
from candor.languages.javascript.workspace.resolver import DIALECTS
from candor.sandbox.confinement import Confinement
from candor.sandbox.node import find_node, start_node
from candor.sandbox.process import ConfinedProcess, SilentError

WHOLE_SECONDS = 120
_STARTING_SECONDS = 30
_MOST_STARTS = 3
_MOST_OUTPUT_LINES = 200
_VARIABLE = re.compile(r"\b(?!NODE_|DEBUG\b)[A-Z][A-Z\d_]{2,}\b")
_ERROR = re.compile(r"\w*Error(?: \[\w+\])?: \S.*|Could not find.*|bad option.*")


@dataclass
class Run:
    files: dict[str, FileResult] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    # Why it did not come to its end.
    trouble: str = ""
    is_late: bool = False


@dataclass(frozen=True)
class Suite:
    workspace: Workspace
    command: Command

    @property
    def root(self) -> Path:
        assert self.workspace.root
        return self.workspace.root

    @cached_property
    def files(self) -> dict[str, Path]:
        """By their names from the root. A file that is not saved yet counts."""
        own = self.workspace.source.path
        paths = sorted(self.workspace.files | ({own} if own else set()))
        return {self.name_of(path): path for path in paths if path.is_relative_to(self.root)}

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def mentions(self, file: str, target: Target) -> bool:
        """A constructor goes by the name of its class."""
        name = target.name.removesuffix(".constructor").rpartition(".")[2]
        return name in words_in(self.workspace.text(self.files[file]) or "")

    def run(
        self,
        confinement: Confinement,
        monitor: ProgressMonitor,
        left_out: Collection[str],
        is_marked: Callable[[Marked], bool],
        patience: float,
        edited: Mapping[Path, str] = frozendict(),
    ) -> Run:
        """The runner finds the tests by itself, among the files that are not `left_out`.

        A test file that is silent for `patience` seconds is given up, and the others go on.
        """
        whole, deadline = Run(), time.monotonic() + WHOLE_SECONDS
        try:
            node, arguments = find_node(self.root), self.command.for_node()
            # Resolvers look upwards from a package's real folder, and fail at a closed file.
            settings = (path for path in self.files.values() if SETTINGS.fullmatch(path.name))
            readable = [GUEST, MODULE_GUEST, *settings, *self.workspace.installed]
            for _ in range(_MOST_STARTS):
                absent = {*left_out, *whole.files}
                process = start_node(confinement, node, GUEST / "start.mjs", readable, monitor)
                with closing(process), (process.scratch / "log").open("w+b") as lines:
                    log = self._write(process.scratch / "copy", absent, is_marked, edited)
                    process.send(self._request(process.scratch, arguments, absent))
                    whole.trouble = self._follow(process, lines, log, patience, deadline)
                found, is_late = log.results(), time.monotonic() > deadline
                stuck = [result for result in found.values() if not result.is_finished]
                for result in stuck:
                    result.failure = "it hangs, or ends its process"
                whole.is_late = is_late
                whole.shared |= log.shared
                whole.files |= {n: r for n, r in found.items() if r.is_finished or not is_late}
                if is_late or not (stuck and whole.trouble):
                    # Failed tests make a runner end with an error too.
                    is_fine = found and not is_late and "no progress" not in whole.trouble
                    whole.trouble = "" if is_fine else whole.trouble
                    break
        except CannotRunError as error:
            whole.trouble = str(error)
        return whole

    def _write(
        self,
        base: Path,
        absent: Collection[str],
        is_marked: Callable[[Marked], bool],
        edited: Mapping[Path, str],
    ) -> Log:
        marks: list[str] = []
        for name, path in self.files.items():

            def number_of(function: Marked | None, name: str = name) -> int | None:
                if function and not is_marked(function):
                    return None
                marks.append(function.name if function else name)
                return len(marks) - 1

            if name in absent:
                continue
            is_code = path.suffix in DIALECTS and not _is_data(name)
            if not is_code or (text := edited.get(path) or self.workspace.text(path)) is None:
                self.workspace.copy(base, [path])
                continue
            with suppress(InputError, RecursionError):
                text = marked(name, text, DIALECTS[path.suffix], number_of)
            made_place(base, path).write_text(text, "utf-8", "backslashreplace")
        self.workspace.link_packages(base)
        return Log(str(place(base, self.root)), marks, self.files)

    def _request(self, scratch: Path, arguments: list[str], absent: Collection[str]) -> bytes:
        base, folder = scratch / "copy", self.command.folder
        gone = {self.files[name] for name in absent if name in self.files}
        withheld = [path for path in self.workspace.withheld if not path.name.startswith(".env")]
        request = {
            "folder": str(place(base, folder)),
            "arguments": [word for word in arguments if folder / word not in gone],
            "variables": dict(self.command.variables),
            "log": str(scratch / "log"),
            "withheld": [str(place(base, path)) for path in withheld],
            "unset": self._withheld_variables,
        }
        return json.dumps(request).encode()

    @cached_property
    def _withheld_variables(self) -> list[str]:
        """Those that the project may ask for, and that may be set for the user."""
        texts = (self.workspace.text(p) or "" for p in self.files.values() if p.suffix in DIALECTS)
        named = {name for text in texts if ".env" in text for name in _VARIABLE.findall(text)}
        has_file = any(path.name.startswith(".env") for path in self.workspace.withheld)
        return sorted(named if has_file else named & os.environ.keys())

    def _follow(
        self, process: ConfinedProcess, lines: IO[bytes], log: Log, patience: float, deadline: float
    ) -> str:
        """Until the runner ends. Gives what went wrong, if anything."""
        runner, rest, output = self.command.runner, b"", list[str]()
        heard = time.monotonic()
        has_ended = False
        while not has_ended:
            try:
                line = process.receive(0.1).decode(errors="replace")
                # V8 complains that it may not ask for a thread's priority.
                if line.strip() and "pthread_getschedparam" not in line:
                    output = [*output[-_MOST_OUTPUT_LINES:], line]
            except SilentError:
                pass
            except SandboxError as error:
                has_ended, last_words = True, str(error)
            *whole, rest = (rest + lines.read()).split(b"\n")
            for record in whole:
                heard = time.monotonic()
                log.add(record)
            if time.monotonic() > deadline:
                return f"{runner} did not finish in {WHOLE_SECONDS} seconds"
            # On a busy machine, starting is what takes long.
            allowed = patience if log.is_testing else max(patience, _STARTING_SECONDS)
            if time.monotonic() > heard + allowed:
                return f"{runner} made no progress for {allowed:.0f} seconds"
        if output[-1:] == ["status 0"]:
            return ""
        said = next(filter(None, map(_ERROR.search, output)), None)
        cause = said[0] if said else " ".join(output[-4:]) or last_words
        return (
            f"{runner} failed: {in_brief(cause, str(place(process.scratch / 'copy', self.root)))}"
        )


def suite_of(workspace: Workspace) -> Suite | None:
    command = command_of(workspace)
    return Suite(workspace, command) if command else None


def _is_data(name: str) -> bool:
    """Tests read these as text, and would see a mark."""
    return bool(re.search(r"\.d\.[cm]?ts$|(?:^|/)_*(?:fixtures?|snapshots?)_*/", name))
