"""`candor check`."""

import argparse
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.settings import PROJECT_SETTINGS, Settings, load_settings, project_file
from candor.core.text import shorten
from candor.features.check.baseline import Baseline
from candor.features.check.batch import check_all
from candor.features.check.hook import hook_files
from candor.features.check.selection import (
    Files,
    Review,
    Skip,
    choose_functions,
    real,
    source_files,
)
from candor.features.check.suites import Suites
from candor.features.suggest.targets import read_candidates
from candor.frontends.cli.display import progress
from candor.frontends.cli.sarif import sarif
from candor.languages.base import Function
from candor.languages.python.runtime.interpreter import find_interpreter


@dataclass(frozen=True)
class _Found:
    finding: Finding
    path: Path
    line: int
    is_cached: bool
    # It is a fault that the baseline holds.
    is_accepted: bool

    @property
    def is_new(self) -> bool:
        return self.finding.is_fault and not self.is_accepted

    def as_json(self) -> dict[str, object]:
        place = {"file": str(self.path), "line": self.line}
        return self.finding.as_json() | place | {"baseline": self.is_accepted}

    def as_text(self) -> str:
        finding, note = self.finding, ", in the baseline" * self.is_accepted
        said = f"{finding.function}: {finding.verdict}{note}. {finding.reason}"
        return shorten(f"{self.path}:{self.line}: {said}", 2000)


def check(arguments: argparse.Namespace, settings: Settings) -> int:
    """The `settings` are the user's own, without any project's."""
    notes: list[str] = []

    def skip(note: str) -> None:
        notes.append(note)
        _say(note)

    started, baseline = time.monotonic(), _baseline(arguments)
    given = read_candidates(arguments.candidates) if arguments.candidates else ()
    files, ignored = _files(arguments, skip), list[Function]()
    projects = _project_settings(files, arguments, skip)
    chosen = {path: files[path] for path in projects}
    # A cluster has interpreters of its own, which run the suite there.
    is_blamed = (lambda _: False) if arguments.cluster else Suites(settings, _say).blame
    functions = choose_functions(chosen, skip, arguments.function, ignored.append, is_blamed)
    is_explained = notes or ignored or arguments.changed or arguments.hook
    if arguments.function and not (functions or is_explained):
        raise InputError(
            f"There is no function {arguments.function} with a body. Name one as f or Class.method."
        )
    if given and len(functions) > 1:
        raise InputError("--candidates is for one function. Name it with --function.")
    if not arguments.cluster and any(function.language == "Python" for _, function in functions):
        # A wrong one is bad usage, and no fault of each function.
        find_interpreter(settings.interpreter)
    items = [(Review(f.source, f.target, given, projects[path]), f) for path, f in functions]
    is_text = not (arguments.json or arguments.sarif)
    lists_all = arguments.all or arguments.function or given
    found: list[_Found] = []
    with progress("check", quiet=True, may_ask=is_text) as monitor:
        findings = check_all(
            items,
            settings,
            monitor,
            cluster=arguments.cluster,
            jobs=arguments.jobs or os.process_cpu_count() or 1,
            uses_cache=not arguments.no_cache,
        )
        for (finding, is_cached), (path, function) in zip(findings, functions, strict=True):
            line = function.source.text.count("\n", 0, function.target.name_span.start) + 1
            is_known = baseline and (arguments.update_baseline or baseline.holds(path, finding))
            found.append(
                one := _Found(finding, path, line, is_cached, finding.is_fault and bool(is_known))
            )
            if arguments.json:
                print(json.dumps(one.as_json()), flush=True)
            elif is_text and (lists_all or one.is_new):
                print(one.as_text(), flush=True)
    if baseline and arguments.update_baseline:
        baseline.update((one.path, one.finding) for one in found)
    status = _status(found, notes)
    if arguments.sarif:
        shown = ((one.finding, one.path, one.line) for one in found if not one.is_accepted)
        print(json.dumps(sarif(shown, notes), indent=1))
    elif is_text and status == 3 and not lists_all:
        # With nothing run, why not is the finding.
        for one in {one.finding.reason: one for one in found}.values():
            print(one.as_text())
    if found or ignored:
        print(_summary(found, len(ignored), time.monotonic() - started), file=sys.stderr)
    elif not notes:
        which = "changed function" if arguments.changed or arguments.hook else "function"
        print(f"No {which} has a docstring, a contract or a test.", file=sys.stderr)
    return int(status == 1) if arguments.hook else status


def _say(note: str) -> None:
    print(f"candor: {shorten(note, 2000)}", file=sys.stderr)


def _baseline(arguments: argparse.Namespace) -> Baseline | None:
    if arguments.update_baseline and not arguments.baseline:
        raise InputError("--update-baseline needs a file. Name it with --baseline.")
    return Baseline(arguments.baseline, arguments.update_baseline) if arguments.baseline else None


def _summary(found: Sequence[_Found], ignored: int, seconds: float) -> str:
    verdicts = Counter(one.finding.verdict for one in found if not one.is_accepted)
    counts = {name: verdicts[name] for name in ("refuted", "suspect", "consistent", "unverified")}
    counts |= {"in the baseline": len(found) - verdicts.total(), "ignored": ignored}
    said = ", ".join(f"{number} {name}" for name, number in counts.items() if number)
    cached = sum(one.is_cached for one in found)
    return f"{said} ({f'{cached} from the cache, ' * bool(cached)}{seconds:.1f} s)"


def _files(arguments: argparse.Namespace, skip: Skip) -> Files:
    if arguments.hook:
        return hook_files(arguments.paths, skip, arguments.changed)
    if not arguments.paths and not arguments.changed:
        raise InputError("Name a file or a folder to check, or give --changed.")
    return source_files(arguments.paths or [Path()], skip, arguments.changed)


def _project_settings(
    files: Files, arguments: argparse.Namespace, skip: Skip
) -> dict[Path, dict[str, Any]]:
    """For each file whose project's settings can be read."""
    by_project: dict[Path | None, list[Path]] = {}
    for path in files:
        by_project.setdefault(project_file(real(path)), []).append(path)
    values: dict[Path, dict[str, Any]] = {}
    for project, paths in by_project.items():
        try:
            settings = load_settings(vars(arguments), project)
        except InputError as error:
            skip(f"Skipped the files of {project}. {error}")
        else:
            own = {name: getattr(settings, name) for name in PROJECT_SETTINGS}
            values |= dict.fromkeys(paths, own)
    return {path: values[path] for path in files if path in values}


def _status(found: Sequence[_Found], notes: Sequence[str]) -> int:
    if any(one.is_new for one in found):
        return 1
    if not found:
        return 2 if notes else 0
    return 3 if all(one.finding.cause == "not-run" for one in found) else 0
