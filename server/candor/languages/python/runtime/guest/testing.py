"""The warm process for a project's tests. Each fork runs pytest on a copy of the project."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from functools import partial
from importlib import metadata
from typing import Any

from .forks import Host, Report
from .observed_suite import ObservedSuite
from .project import explain
from .replaying import Replays
from .suite import Suite


def _is_readable(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True


def _warm_up(own_packages: list[str]) -> None:
    """Spares every fork the import of pytest and its plug-ins."""
    # The folders of editable installs are closed to us, and some plug-ins list every one.
    sys.path[:] = filter(_is_readable, sys.path)
    with contextlib.suppress(Exception):
        import pytest  # noqa: F401

        for distribution in metadata.distributions():
            for entry in distribution.entry_points:
                if entry.group == "pytest11":
                    entry.load()
    # A plug-in may have loaded an installed release of the project.
    for name in [name for name in sys.modules if name.partition(".")[0] in own_packages]:
        del sys.modules[name]


def _pass_over_metadata(root: str) -> None:
    """The sandbox lets no file's mode or time be set, and code that copies files asks in passing.

    The refusal is still heard, so a test that then fails counts against nobody.
    """

    def lenient(change: Any, path: Any, *others: Any, **options: Any) -> Any:
        try:
            return change(path, *others, **options)
        except PermissionError:
            if not (isinstance(path, int) or os.path.realpath(os.fsdecode(path)).startswith(root)):
                raise
            return []

    for name in ("chmod", "utime", "listxattr"):
        if hasattr(os, name):
            setattr(os, name, partial(lenient, getattr(os, name)))


def _run(request: dict[str, Any], report: Report) -> None:
    report({})
    os.chdir(request["root"])
    first, last = request["import_paths"]
    sys.path[:] = [*first, *sys.path, *last]
    _pass_over_metadata(f"{request['root']}/")
    kind = Replays if "replays" in request else ObservedSuite if request["is_observed"] else Suite
    kind(request, partial(explain, failed_names={}, in_test=True), report).run()


def main() -> None:
    host = Host()
    _warm_up(host.receive())
    gc.freeze()  # Keeps the collector from copying the shared pages in every fork.
    while request := host.receive():
        seconds = request["patience"]
        host.reply_from_fork(partial(_run, request), request["filter"], partial(_always, seconds))


def _always(seconds: float, _: int) -> float:
    return seconds
