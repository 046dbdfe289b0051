"""How the project runs its tests, read from its `package.json`."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path
from typing import Literal

from candor.core.errors import CannotRunError
from candor.languages.javascript.workspace.layout import PACKAGES, Workspace, folders_up, manifest

GUEST = Path(__file__).with_name("guest")
TEST_FILE = re.compile(
    r"(?:.*[/.-])?(?:test|spec)\.[cm]?[jt]sx?|.*/__tests__/.*\.(?:test|spec)\..*"
)

_PROGRAMS = {"vitest": "vitest/vitest.mjs", "jest": "jest/bin/jest.js"}
_OWN_FLAGS = {
    "vitest": (
        *("--run", "--passWithNoTests", "--bail=0", "--coverage.enabled=false"),
        *("--typecheck.enabled=false", f"--reporter={GUEST / 'vitest.mjs'}"),
    ),
    "jest": (
        *("--passWithNoTests", "--bail=0", "--coverage=false", "--watchman=false", "--forceExit"),
        f"--reporters={GUEST / 'jest.mjs'}",
    ),
    "node": ("--test-force-exit", f"--test-reporter={GUEST / 'node.mjs'}"),
}
_TAKES_VALUE = re.compile(r"--(?:reporters?|outputFile|test-reporter(?:-destination)?|env-file)")
# They change what is shown or which part is run, not what a test does.
_DROPPED = re.compile(
    rf"(?:{_TAKES_VALUE.pattern}|--(?:no-)?(?:watch|coverage|typecheck|bail|ui|run|changed)[\w.-]*"
    r"|--(?:passWithNoTests|forceExit|onlyChanged|updateSnapshot|update|ci)|-[uw]"
    r"|--(?:experimental-)?test-coverage[\w-]*)(?:=.*)?|run|watch"
)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)

type Runner = Literal["vitest", "jest", "node"]


@dataclass(frozen=True)
class Command:
    runner: Runner
    folder: Path
    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = frozendict()
    node_flags: tuple[str, ...] = ()

    def for_node(self) -> list[str]:
        """Its reporter is ours. Raises `CannotRunError` if the runner is not installed."""
        if self.runner == "node":
            return [*_OWN_FLAGS["node"], *self.arguments]
        places = (
            f / PACKAGES / _PROGRAMS[self.runner] for f in (self.folder, *self.folder.parents)
        )
        if not (program := next(filter(Path.is_file, places), None)):
            raise CannotRunError(f"{self.runner} is not installed")
        return [*self.node_flags, str(program.resolve()), *self.arguments, *_OWN_FLAGS[self.runner]]


def command_of(workspace: Workspace) -> Command | None:
    """That of the nearest package that has one: by its scripts, or else by what it depends on."""
    package, root = workspace.package, workspace.root
    folders = [f for f in folders_up(package) if f.is_relative_to(root)] if package and root else []
    for folder in folders:
        declared = manifest(folder)
        scripts = found if isinstance(found := declared.get("scripts"), dict) else {}
        names = sorted(name for name in scripts if re.match(r"test\b", name))
        for words in (words for name in names for words in _steps(scripts, name, set())):
            if command := _read(words, folder):
                return command
        listed = declared.get("devDependencies")
        for runner in ("vitest", "jest"):
            if isinstance(listed, dict) and runner in listed:
                return Command(runner, folder)
    tests = (path for path in workspace.files if TEST_FILE.fullmatch(path.as_posix()))
    if folders and any("node:test" in (workspace.text(path) or "") for path in tests):
        return Command("node", folders[0], ("--test",))
    return None


def _steps(scripts: Mapping[str, object], name: str, seen: set[str]) -> Iterator[list[str]]:
    """The simple commands of a script, and of those that it runs."""
    seen.add(name)
    lexer = shlex.shlex(str(scripts[name]), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        parts = [list(part) for _, part in groupby(lexer, lambda word: word[:1] in "&|;()<>")]
    except ValueError:
        return
    for words in parts:
        yield words
        if {"npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all", "--run"}.intersection(words):
            for other in (word for word in words if word in scripts and word not in seen):
                yield from _steps(scripts, other, seen)


def _read(words: list[str], folder: Path) -> Command | None:
    words = [word for word in words if word not in ("cross-env", "env")]
    assigned = list(takewhile(bool, map(_ASSIGNMENT.fullmatch, words)))
    variables = {found[1]: found[2] for found in assigned if found}
    for at, word in enumerate(words):
        rest, program = _kept(words[at + 1 :]), Path(word).stem
        if word in ("node", "tsx") and "--test" in rest:
            return Command("node", folder, ("--import=tsx",) * (word == "tsx") + rest, variables)
        if program in _PROGRAMS and "run" not in words[:at]:
            flags = tuple(w for w in words[:at] if w.startswith("--") and "node" in words[:at])
            return Command(
                "jest" if program == "jest" else "vitest", folder, rest, variables, flags
            )
    return None


def _kept(words: list[str]) -> tuple[str, ...]:
    pairs = zip(["", *words], words, strict=False)
    return tuple(
        word
        for before, word in pairs
        if not (_DROPPED.fullmatch(word) or _TAKES_VALUE.fullmatch(before))
    )
