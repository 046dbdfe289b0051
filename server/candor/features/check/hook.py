"""What a hook of pre-commit checks."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import psutil

from candor.features.changes import Changes
from candor.features.check.selection import Files, Skip, real, require_repository, source_files
from candor.project.git import git
from candor.project.revision import Revision

_ASKS_FOR_FILES = re.compile(r"-v*av*|--all(?:-files)?|--files(?:=.*)?")


def hook_files(given: Sequence[Path], skip: Skip, since: str | None) -> Files:
    """What has changed in the `given` files, and its users in the files that have not changed."""
    # Only its command line tells that pre-commit was asked for files, rather than for changes.
    if any(map(_ASKS_FOR_FILES.fullmatch, psutil.Process(os.getppid()).cmdline())):
        return dict.fromkeys(given)
    root = require_repository(Path())
    changes = Changes(Revision(root, since or _base(root)))
    files: Files = dict.fromkeys(given, changes)
    # A changed file that was not given is one that the hook's settings exclude.
    for path in source_files([Path()], skip) if changes.changed_files else ():
        if real(path) in changes.revision.tracked and not changes.differs(real(path)):
            files[path] = changes
    return files


def _base(root: Path) -> str:
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    if not (start and end):
        return "HEAD"
    return git(root, "merge-base", "--end-of-options", start, end).decode().strip() or start
