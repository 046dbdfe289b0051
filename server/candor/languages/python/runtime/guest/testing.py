"""The warm process for a project's tests. Each fork runs pytest on a copy of the project."""

from __future__ import annotations

import ast
import builtins
import contextlib
import gc
import os
import sys
from functools import partial
from importlib import machinery, metadata
from types import CodeType
from typing import Any

from .forks import Host, Report
from .project import ENTRY_HOOK, explain, function_at, mark_unwritten, prepend
from .refusals import Refusals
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


def _observe_on_import(request: dict[str, Any]) -> None:
    """The file stays as it would be saved; only its compiled code reports calls."""
    loader = machinery.SourceFileLoader
    plain = loader.source_to_code

    def source_to_code(self: Any, data: Any, path: Any, *others: Any, **options: Any) -> Any:
        if os.path.realpath(path) == request["file"]:
            data = ast.parse(data, path)
            mark_unwritten(data, request["unwritten"], "__candor_hinder__")
            prepend(function_at(data, request["line"]), ENTRY_HOOK)
        return plain(self, data, path, *others, **options)

    loader.source_to_code = source_to_code  # type: ignore[method-assign]


def _run(request: dict[str, Any], report: Report) -> None:
    first, last = request["lines"]

    def is_own(code: CodeType) -> bool:
        return bool(first <= code.co_firstlineno <= last and code.co_filename == request["file"])

    report({})
    os.chdir(request["root"])
    sys.path[:0] = request["import_paths"]
    refusals = None
    if request["is_observed"]:
        refusals = Refusals(is_own, [request["real_root"]], request["variables"])
    suite = Suite(request, is_own, partial(explain, failed_names={}), refusals, report)
    if refusals:
        vars(builtins).update(
            __candor_armed__=suite.armed,
            __candor_enter__=suite.entered,
            __candor_locals__=locals,
            __candor_hinder__=refusals.hinder,
        )
        _observe_on_import(request)
    suite.run()


def main() -> None:
    host = Host()
    _warm_up(host.receive())
    gc.freeze()  # Keeps the collector from copying the shared pages in every fork.
    while request := host.receive():
        seconds = request["patience"]
        host.reply_from_fork(partial(_run, request), request["filter"], partial(_always, seconds))


def _always(seconds: float, _: int) -> float:
    return seconds
