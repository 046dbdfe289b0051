"""Findings as a SARIF 2.1.0 log."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from candor import __version__
from candor.core.difference import Difference
from candor.core.finding import Finding
from candor.core.text import without_links
from candor.project.git import repository_of

# Each verdict's level and meaning.
type Rules = dict[str, tuple[str, str]]

_RULES = {
    "refuted": ("error", "It breaks its own example, test or contract."),
    "suspect": ("warning", "Independent candidates agree against it on some input."),
    "unverified": ("note", "It could not be run, or it ran and nothing judged its results."),
}
_DIFF_RULES = {
    "changed": ("warning", "It behaves differently on some input."),
    "unverified": ("note", "It could not be run, or its changed lines were never reached."),
}


def sarif(findings: Iterable[tuple[Finding, Path, int]], notes: Iterable[str]) -> dict[str, Any]:
    """Each finding comes with its file and line."""
    return _log(_RULES, findings, notes)


def diff_sarif(differences: Iterable[Difference], notes: Iterable[str]) -> dict[str, Any]:
    compared = (d for d in differences if d.cause != "no-counterpart")
    return _log(_DIFF_RULES, ((d, d.file, d.line) for d in compared), notes)


def _log(
    levels: Rules, findings: Iterable[tuple[Finding | Difference, Path, int]], notes: Iterable[str]
) -> dict[str, Any]:
    rules = [{"id": name, "shortDescription": {"text": text}} for name, (_, text) in levels.items()]
    notifications = [{"level": "warning", "message": _message(note)} for note in notes]
    run = {
        "tool": {"driver": {"name": "Candor", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(levels, *found) for found in findings if found[0].verdict in levels],
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }


def _result(levels: Rules, finding: Finding | Difference, path: Path, line: int) -> dict[str, Any]:
    place = {"artifactLocation": {"uri": _uri(path)}, "region": {"startLine": line}}
    return {
        "ruleId": finding.verdict,
        "level": levels[finding.verdict][0],
        "message": _message(f"{finding.function}: {finding.reason}"),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """A single brace would start a placeholder."""
    return {"text": without_links(text).replace("{", "{{").replace("}", "}}")}


def _uri(path: Path) -> str:
    """From the repository's root, which for a submodule's file is the one that we are run in."""
    file, here = path.resolve(), Path.cwd().resolve()
    roots = (repository_of(here), repository_of(file), here)
    root = next((root for root in roots if root and file.is_relative_to(root)), None)
    return quote(os.fsencode(file.relative_to(root).as_posix())) if root else file.as_uri()
