"""All the evidence on one function, as plain text in lists for the editor to lay out."""

import re
from itertools import groupby
from typing import Any

from candor.core.overview import Overview
from candor.core.report import Report
from candor.core.text import count, escape_hidden, shorten
from candor.frontends.lsp.actions import correction
from candor.frontends.lsp.session import View, command
from candor.frontends.wording import (
    ASSUMED,
    STALE,
    VERDICT_TITLES,
    axes,
    cost,
    likelihood,
    standing_of,
    unspecified,
    what_was_run,
)

# No line of these is ever reported as run.
_NO_STATEMENT = re.compile(r"[\s()\[\]{};,]*(?:(?:else|try|finally)\b[\s:{]*)?(?:(?:#|//).*)?")


def evidence(view: View) -> dict[str, Any]:
    name = view.place.name
    if view.result is None:
        return {"title": name, "summary": ["It has changed since Candor ran it."], "details": None}
    report, is_stale = view.result.report, view.standing in ("stale", "outdated")
    verdict = [VERDICT_TITLES[report.verdict], likelihood(report) * (report.verdict == "suggest")]
    summary = [STALE * is_stale, report.reason, report.remedy, report.basis]
    can_accept = view.standing == "open" and report.verdict == "suggest"
    details = {
        "actions": [command("Accept", "apply", view.place)] * can_accept,
        "behaviour": [
            {
                "call": shorten(row.call, 400),
                "result": shorten(row.result, 400),
                "note": ASSUMED * row.is_assumed,
                "correct": correction(view, row, "This row is wrong"),
            }
            for row in report.behaviour
        ],
        "unspecified": unspecified(report),
        "uncertainties": [axis._asdict() for axis in axes(report)],
        "postconditions": [
            {"expression": shorten(c.expression, 400), "standing": standing_of(c)}
            for c in report.postconditions
        ],
        "code": _coverage(report),
        **_grid(report.overview or Overview((), (), frozenset())),
        "rounds": _timeline(report),
        "footer": [what_was_run(report.checks), cost(report)],
    }
    return {
        "title": f"{name}: {', '.join(filter(None, verdict)).lower()}",
        "summary": [shorten(line, 2000) for line in summary if line],
        "details": details,
    }


def _coverage(report: Report) -> list[dict[str, object]]:
    """`isReached` is None where there is nothing to reach, or nothing was measured."""
    reached = report.overview.reached if report.overview else frozenset[int]()
    lines = report.best.body.split("\n") if report.best else []
    return [
        {
            "text": escape_hidden(line),
            "isReached": (number in reached)
            if reached and (number in reached or not _NO_STATEMENT.fullmatch(line))
            else None,
        }
        for number, line in enumerate(lines)
    ]


def _grid(overview: Overview) -> dict[str, object]:
    candidates = [
        {
            "name": f"No. {number + 1}" if number else "Best",
            "votes": count(entry.votes, "vote"),
            "fault": shorten(entry.fault, 600),
            "code": escape_hidden("\n".join([*entry.candidate.helpers, entry.candidate.body])),
            "cells": [{"text": shorten(c.text, 200), "differs": c.differs} for c in entry.cells],
        }
        for number, entry in enumerate(overview.entries)
    ]
    return {"calls": [shorten(call, 200) for call in overview.calls], "candidates": candidates}


def _timeline(report: Report) -> list[dict[str, object]]:
    return [
        {
            "name": f"Round {number}",
            "attempts": [
                {
                    "step": attempt.step,
                    "verdict": attempt.verdict,
                    "feedback": shorten(attempt.feedback, 600),
                    "text": escape_hidden(attempt.text.strip("\n")[:4000]),
                }
                for attempt in attempts
            ],
        }
        for number, attempts in groupby(report.attempts, lambda attempt: attempt.round)
    ]
