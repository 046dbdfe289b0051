"""`candor check`."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote

from candor import __version__
from candor.cli.display import progress
from candor.core.errors import InputError
from candor.core.finding import Finding
from candor.core.settings import Settings
from candor.core.text import shorten, without_links
from candor.jobs.check import Review, choose_functions
from candor.jobs.check import check as check_one
from candor.jobs.spread import spread
from candor.jobs.suggest import read_candidates

_RULES = {
    "refuted": ("error", "It breaks its own example, test or contract."),
    "suspect": ("warning", "Independent candidates agree against it on some input."),
    "unverified": ("note", "It could not be run."),
}


def check(arguments: argparse.Namespace, settings: Settings) -> int:
    if not arguments.paths and not arguments.changed:
        raise InputError("Name a file or a folder to check, or give --changed.")
    given = read_candidates(arguments.candidates) if arguments.candidates else None
    paths = arguments.paths or [Path()]
    functions = choose_functions(paths, arguments.function, arguments.changed)
    if given and len(functions) > 1:
        raise InputError("--candidates is for one function. Name it with --function.")
    verdicts, results = Counter[str](), []
    items = [Review(function.source, function.target, given or ()) for _, function in functions]
    with progress("check", quiet=True) as watch:
        findings = spread(check_one, items, settings, arguments.cluster, watch)
        for finding, (path, function) in zip(findings, functions, strict=True):
            verdicts[finding.verdict] += 1
            line = function.source.text.count("\n", 0, function.target.name_span.start) + 1
            if arguments.sarif:
                results += [_sarif_result(finding, path, line)] if finding.verdict in _RULES else []
            elif arguments.json:
                print(json.dumps(finding.as_json() | {"file": str(path), "line": line}), flush=True)
            else:
                text = f"{path}:{line}: {finding.function}: {finding.verdict}. {finding.reason}"
                print(shorten(text, 2000), flush=True)
    if arguments.sarif:
        print(json.dumps(_sarif(results), indent=1))
    summary = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.items())
    print(summary or "No function has a docstring, a contract or a test.", file=sys.stderr)
    if verdicts["refuted"] or verdicts["suspect"]:
        return 1
    return 3 if verdicts["unverified"] and not verdicts["consistent"] else 0


def _sarif_result(finding: Finding, path: Path, line: int) -> dict[str, Any]:
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    text = without_links(f"{finding.function}: {finding.reason}")
    return {
        "ruleId": finding.verdict,
        "level": _RULES[finding.verdict][0],
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    }


def _sarif(results: list[dict[str, Any]]) -> dict[str, Any]:
    rules = [{"id": name, "shortDescription": {"text": text}} for name, (_, text) in _RULES.items()]
    driver = {"name": "Candor", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
