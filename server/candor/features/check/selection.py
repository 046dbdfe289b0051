"""Choose the functions that `candor check` judges, and judge one."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from candor.core.errors import CannotRunError, InputError
from candor.core.finding import Finding, not_run
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.features.changes import PASSED_OVER, Changes
from candor.features.check.ignoring import is_marked_ignored
from candor.features.check.review import review
from candor.features.request import Request
from candor.languages.base import Function
from candor.languages.choose import BY_SUFFIX, language_of
from candor.models.base import Model
from candor.models.replay import ReplayModel
from candor.project.files import SourceFile
from candor.project.git import repository_of
from candor.project.ignored import walk
from candor.project.revision import Revision

# Hears why a file is left out.
Skip = Callable[[str], None]
# The files to check. One that comes with changes is checked only where they reach it.
Files = dict[Path, Changes | None]

_TOO_DEEP = "it nests too deeply"


def source_files(paths: Sequence[Path], skip: Skip, since: str | None = None) -> Files:
    files: Files = {}
    by_root: dict[Path, Changes] = {}
    for given in paths:
        if not os.path.lexists(given):
            raise InputError(f"{given} does not exist. Check the path.")
        found = _files_in(given, skip) if os.path.isdir(given) else [given]
        if since is None:
            files |= dict.fromkeys(found)
            continue
        root = require_repository(given)
        changes = by_root[root] = by_root.get(root) or Changes(Revision(root, since))
        if changes.changed_files or changes.differs(real(given)):
            files |= dict.fromkeys(found, changes)
    return files


def require_repository(path: Path) -> Path:
    if root := repository_of(real(path)) or repository_of(real(path.parent)):
        return root
    raise InputError(f"{path} is in no git repository, so nothing tells what has changed.")


def real(path: Path) -> Path:
    """Unlike `resolve`, it takes a loop of links."""
    return Path(os.path.realpath(path))


def choose_functions(
    files: Files,
    skip: Skip,
    name: str | None = None,
    on_ignored: Callable[[Function], None] = lambda _: None,
    is_blamed: Callable[[Function], bool] = lambda _: False,
) -> list[tuple[Path, Function]]:
    """The named function, or all with a docstring, a contract or a test, less those ignored."""
    run, seen = time.time_ns(), set[Path]()
    written: list[tuple[Path, Source, Target]] = []
    for path, changes in files.items():
        if (place := real(path)) in seen:
            continue
        seen.add(place)
        # An odd file that has not changed is no news.
        tell = skip if changes is None or changes.differs(place) else lambda _: None
        if read := _read(path, tell):
            # As if watched, so that the project's tests are looked for once a run.
            source = Source(read[0], place, watched=(Path(place.anchor),), revision=run)
            targets = (
                t for t in read[1] if t.state == "written" and (not name or t.is_named(name))
            )
            written += [(path, source, target) for target in targets]
    reached: set[tuple[Path, Target]] = set()
    for changes in filter(None, set(files.values())):
        reached |= changes.among((real(p), t) for p, _, t in written if files[p] is changes)
    chosen = []
    for path, source, target in written:
        if files[path] is None or (source.path, target) in reached:
            try:
                function = language_of(path).open(source, target)
                if is_marked_ignored(function):
                    on_ignored(function)
                elif is_blamed(function) or name or _is_specified(function):
                    chosen.append((path, function))
            except (InputError, CannotRunError, RecursionError) as error:
                skip(f"Skipped {target.name} in {path}: {_why(error)}.")
    return chosen


def _is_specified(function: Function) -> bool:
    return bool(function.target.docstring or function.spec.contracts or function.spec.examples)


@dataclass(frozen=True)
class Review:
    """What another process needs to judge a function."""

    source: Source
    target: Target
    candidates: Sequence[str] = ()
    # The settings that its own project may choose.
    project: Mapping[str, Any] = field(default_factory=dict)


def check(item: Review, settings: Settings, model: Model, monitor: ProgressMonitor) -> Finding:
    function = language_of(item.source.path).open(item.source, item.target)
    source = ReplayModel.of_code(item.candidates) if item.candidates else model
    request = Request(
        function, replace(settings, **item.project), "given" if item.candidates else "write"
    )
    try:
        return review(request, source, monitor)
    except (InputError, CannotRunError, RecursionError) as error:
        return not_run(item.target.name, _why(error))


def _why(error: Exception) -> str:
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error).rstrip(".")


def _read(path: Path, skip: Skip) -> tuple[str, Sequence[Target]] | None:
    try:
        text = SourceFile.read(path, language := language_of(path)).text
        return text, language.targets(text)
    except (InputError, RecursionError) as error:
        why = f"{_why(error)}."
        skip(why if str(path) in why else f"Skipped {path}: {why}")
        return None


def _files_in(folder: Path, skip: Skip) -> Iterable[Path]:
    def is_wanted(entry: os.DirEntry[str]) -> bool:
        if PASSED_OVER.fullmatch(entry.name):
            return False
        if os.path.isdir(entry):
            return not entry.is_symlink() and not os.path.exists(f"{entry.path}/pyvenv.cfg")
        return os.path.splitext(entry.name)[1] in BY_SUFFIX

    found = walk(folder, is_wanted, lambda path, error: skip(f"Skipped {path}: {_why(error)}."))
    return sorted((path for path, _ in found), key=lambda path: (path.parent.parts, path.name))
