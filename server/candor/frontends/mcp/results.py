"""Results as an agent gets them: the command line's fields, less whatever has nothing to say."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from candor.core.difference import Difference
from candor.core.report import Report
from candor.core.text import shorten
from candor.frontends.wording import tally

# The library would wrap a result whose type is a `type` statement's.
Json = dict[str, Any]

MOST_ROWS = 40
_LONGEST_TEXT = 600
# What needs attention comes first, so that a cut spares it.
_ORDER = ("refuted", "changed", "suspect", "unverified")
_OF_A_REPORT = ("function", "verdict", "reason", "remedy", "question", "wanted_example")
_OF_A_SUGGESTION = ("p_correct", "guarantee", "behaviour", "unconfirmed_example")


def comparison(found: Sequence[Difference], notes: Sequence[str]) -> Json:
    rows = [one.as_json() for one in sorted(found, key=lambda one: one.cause == "no-counterpart")]
    for row in rows:
        row |= {name: os.path.relpath(row[name]) for name in ("file", "old_file") if row[name]}
    return listing(rows, tally(found), notes)


def listing(rows: Sequence[Json], counts: Mapping[str, int], notes: Sequence[str]) -> Json:
    """Functions that are `consistent` or `same` are only counted."""
    told = sorted(
        (row for row in rows if row["verdict"] in _ORDER),
        key=lambda row: _ORDER.index(row["verdict"]),
    )
    cut = max(0, len(told) - MOST_ROWS) + max(0, len(notes) - MOST_ROWS)
    rest = _short({"notes": notes[:MOST_ROWS], "left_out": cut})
    return {"counts": dict(counts), "functions": list(map(_short, told[:MOST_ROWS]))} | rest


def suggestion(report: Report) -> Json:
    """Code that Candor does not back is withheld, lest an agent paste it."""
    if report.verdict != "suggest":
        return _of_report(report, _OF_A_REPORT)
    return _of_report(report, _OF_A_REPORT + _OF_A_SUGGESTION) | {"code": report.code}


def judgement(report: Report) -> Json:
    candidates = [{"passed": one.passed} | _short(one.as_json()) for one in report.judgements]
    names = _OF_A_REPORT + _OF_A_SUGGESTION * (report.verdict == "suggest")
    return _of_report(report, names) | {"candidates": candidates}


def _of_report(report: Report, names: Sequence[str]) -> Json:
    fields = report.as_json()
    return _short({name: fields[name] for name in (*names, "unusable_examples")})


def _short(fields: Mapping[str, Any]) -> Json:
    return {name: _cut(value) for name, value in fields.items() if value}


def _cut(value: Any) -> Any:
    match value:
        case str():
            return "\n".join(shorten(line, _LONGEST_TEXT) for line in value.split("\n"))
        case list():
            return list(map(_cut, value[:MOST_ROWS]))
        case dict():
            return _short(value)
    return value
