"""Choose the functions that `candor check` judges, and judge one."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.ignored import is_ignored
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.core.text import with_lf
from candor.core.watch import Watch
from candor.jobs.files import SourceFile
from candor.languages.base import Function, Language
from candor.languages.choose import BY_SUFFIX, language_of
from candor.models.base import Model
from candor.models.replay import ReplayModel
from candor.workflow.loop import Request
from candor.workflow.review import review

_PASSED_OVER = re.compile(
    r"\..*|build|dist|node_modules|site-packages|tests?|test_.*|__tests__|.*_test\.py|.*\.(?:test|spec|min|d)\.[cm]?[jt]sx?"
)


def choose_functions(
    paths: Sequence[Path], name: str | None, since: str | None
) -> list[tuple[Path, Function]]:
    """The named function, or all with a docstring, a contract or a test."""
    chosen, run = [], time.time_ns()
    for path in dict.fromkeys(file for given in paths for file in _files(given, since)):
        file = SourceFile.read(path, language := language_of(path))
        # As if watched, so that the project's tests are looked for once a run.
        source = Source(
            file.text, path.resolve(), watched=(Path(path.resolve().anchor),), revision=run
        )
        before = _functions_at(since, file, language)
        for target in language.targets(file.text):
            if target.state != "written" or target.span.of(file.text) in before:
                continue
            if name is None or target.is_named(name):
                function = language.open(source, target)
                if name or target.docstring or function.contracts or function.examples:
                    chosen.append((path, function))
    if name and not chosen and not since:
        raise InputError(f"There is no function {name} with a body. Name one as f or Class.method.")
    return chosen


@dataclass(frozen=True)
class Review:
    """What another process needs to judge a function."""

    source: Source
    target: Target
    candidates: Sequence[str] = ()


def check(item: Review, settings: Settings, model: Model, watch: Watch) -> Finding:
    function = language_of(item.source.path).open(item.source, item.target)
    source = ReplayModel.of_code(item.candidates) if item.candidates else model
    return review(Request(function, settings, given=bool(item.candidates)), source, watch)


def _files(path: Path, since: str | None) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    changed = _changed_files(path, since) if since else None
    for top, folders, files in os.walk(path):
        folders[:] = sorted(
            folder
            for folder in folders
            if not _PASSED_OVER.fullmatch(folder) and not Path(top, folder, "pyvenv.cfg").exists()
        )
        for file in (Path(top, name) for name in sorted(files) if not _PASSED_OVER.fullmatch(name)):
            is_wanted = file.suffix in BY_SUFFIX and (changed is None or file in changed)
            if is_wanted and not is_ignored(file.resolve()):
                yield file


def _changed_files(folder: Path, since: str) -> set[Path]:
    names = _git(folder, "diff", "--name-only", "--relative", "-z", _tree(folder, since))
    names += _git(folder, "ls-files", "--others", "--exclude-standard", "-z")
    return {folder / os.fsdecode(name) for name in names.split(b"\0")}


def _functions_at(since: str | None, file: SourceFile, language: Language) -> set[str]:
    if since is None:
        return set()
    folder, name = file.path.parent, file.path.name
    tree = _tree(folder, since)
    if not _git(folder, "ls-tree", tree, "--", name):
        return set()
    data = _git(folder, "cat-file", "blob", f"{tree}:./{name}")
    text = with_lf(data.decode(file.encoding, "replace"))
    return {target.span.of(text) for target in language.targets(text)}


def _tree(folder: Path, revision: str) -> str:
    return (
        _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        .decode()
        .strip()
    )


def _git(folder: Path, *arguments: str) -> bytes:
    remedy = "--changed needs git, a repository and one of its revisions."
    try:
        return subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, check=True
        ).stdout
    except subprocess.CalledProcessError as error:
        raise InputError(
            f"git: {error.stderr.decode(errors='replace').strip()}. {remedy}"
        ) from error
    except OSError as error:
        raise InputError(remedy) from error
