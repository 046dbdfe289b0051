"""`candor check`."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.settings import PROJECT_SETTINGS, Settings, load_settings, project_file
from candor.core.text import shorten
from candor.features.check.hook import hook_files
from candor.features.check.selection import (
    Files,
    Review,
    Skip,
    choose_functions,
    real,
    source_files,
)
from candor.features.check.selection import check as check_one
from candor.features.spread import spread
from candor.features.suggest.targets import read_candidates
from candor.frontends.cli.display import progress
from candor.frontends.cli.sarif import sarif
from candor.languages.python.runtime.interpreter import find_interpreter


def check(arguments: argparse.Namespace, settings: Settings) -> int:
    """The `settings` are the user's own, without any project's."""
    notes: list[str] = []

    def skip(note: str) -> None:
        notes.append(note)
        print(f"candor: {shorten(note, 2000)}", file=sys.stderr)

    given = read_candidates(arguments.candidates) if arguments.candidates else ()
    files = _files(arguments, skip)
    projects = _project_settings(files, arguments, skip)
    functions = choose_functions({p: files[p] for p in projects}, skip, arguments.function)
    if arguments.function and not (functions or notes or arguments.changed or arguments.hook):
        raise InputError(
            f"There is no function {arguments.function} with a body. Name one as f or Class.method."
        )
    if given and len(functions) > 1:
        raise InputError("--candidates is for one function. Name it with --function.")
    if not arguments.cluster and any(function.language == "Python" for _, function in functions):
        # A wrong one is bad usage, and no fault of each function.
        find_interpreter(settings.interpreter)
    items = [Review(f.source, f.target, given, projects[path]) for path, f in functions]
    found: list[tuple[Finding, Path, int]] = []
    with progress("check", quiet=True, may_ask=not (arguments.json or arguments.sarif)) as monitor:
        findings = spread(check_one, items, settings, arguments.cluster, monitor)
        for finding, (path, function) in zip(findings, functions, strict=True):
            line = function.source.text.count("\n", 0, function.target.name_span.start) + 1
            found.append((finding, path, line))
            if arguments.json:
                print(json.dumps(finding.as_json() | {"file": str(path), "line": line}), flush=True)
            elif not arguments.sarif:
                text = f"{path}:{line}: {finding.function}: {finding.verdict}. {finding.reason}"
                print(shorten(text, 2000), flush=True)
    if arguments.sarif:
        print(json.dumps(sarif(found, notes), indent=1))
    verdicts = Counter(finding.verdict for finding, _, _ in found)
    if verdicts:
        print(", ".join(f"{n} {verdict}" for verdict, n in verdicts.items()), file=sys.stderr)
    elif not notes:
        which = "changed function" if arguments.changed or arguments.hook else "function"
        print(f"No {which} has a docstring, a contract or a test.", file=sys.stderr)
    status = _status([finding for finding, _, _ in found], notes)
    return int(status == 1) if arguments.hook else status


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


def _status(findings: Sequence[Finding], notes: Sequence[str]) -> int:
    if any(finding.verdict in ("refuted", "suspect") for finding in findings):
        return 1
    if not findings:
        return 2 if notes else 0
    return 3 if all(finding.cause == "not-run" for finding in findings) else 0
