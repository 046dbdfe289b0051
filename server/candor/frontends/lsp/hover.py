"""A result as Markdown that reads in five seconds."""

import re

from candor.core.finding import Finding
from candor.core.improvement import Improvement
from candor.core.report import Report
from candor.core.text import count, shorten
from candor.frontends.wording import (
    NO_POSTCONDITION,
    VERDICT_TITLES,
    axes,
    chance,
    standing_of,
    what_was_run,
)
from candor.service.results import Standing

STALE = "The function, or something that it calls, was edited after Candor ran it."
_MOST_DIVERGING_LINES = 2


def _text(words: str) -> str:
    """Users' and models' words must not become links, images or markup."""
    return re.sub(r"([\\`*_\[\]<>|~&$#]|:(?=//)|(?<=www)\.)", r"\\\1", shorten(words, 600))


def _code(source: str) -> str:
    source = shorten(source.strip(), 90)
    fence = "`" * (1 + max(map(len, re.findall("`+", source)), default=0))
    return f"{fence} {source} {fence}"


def hover_text(report: Report, standing: Standing, beside_diagnostic: bool) -> str:
    title = f"**Candor: {VERDICT_TITLES[report.verdict]}**"
    if standing == "stale":
        blocks = [f"**Candor: stale.** {STALE}", f"Before that: {_text(report.reason)}"]
    elif beside_diagnostic:
        blocks = [title]
    else:
        blocks = [f"{title}. {_text(report.reason)}"]
        blocks.append(
            _text(chance(report)) if report.verdict == "suggest" else _text(report.remedy)
        )
    blocks.append(_uncertainties(report))
    blocks.append(what_was_run(report.checks))
    if report.verdict == "suggest":
        listed = (f"- {_code(c.expression)} {_text(standing_of(c))}" for c in report.postconditions)
        blocks.append("\n".join(listed) or NO_POSTCONDITION)
    blocks.append(_divergence(report))
    return "\n\n".join(filter(None, blocks))


def note_text(note: Finding | Improvement) -> str:
    if isinstance(note, Finding):
        return f"**Candor: {note.verdict}.** {_text(note.reason)}"
    return f"**Candor:** {_text(note.summary)}"


def _uncertainties(report: Report) -> str:
    """Side by side, since VS Code shows about ten lines."""
    columns = [
        (f"{a.name.title()} uncertainty&emsp;", ":--", f"{a.bar} {a.number}", f"{a.phrase}&emsp;")
        for a in axes(report.uncertainty)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _divergence(report: Report) -> str:
    if not report.alternatives or report.best is None or report.verdict == "ask":
        return ""
    rival = report.alternatives[0]
    theirs = {"".join(line.split()) for line in rival.candidate.body.split("\n")}
    lines = [line.strip() for line in report.best.body.split("\n")]
    own = [
        line for line in lines if line[:1] not in ("", "#") and "".join(line.split()) not in theirs
    ]
    summary = (
        f"{_code(rival.call)} gives {_code(rival.best_outcome)} here, and {_code(rival.outcome)} "
        f"in {count(rival.votes, 'other candidate')}."
    )
    marked = [f"- {_code(line)}" for line in own[:_MOST_DIVERGING_LINES]]
    return "\n".join([summary + " They diverge at:" * bool(marked), *marked])


def summary_line(report: Report) -> str:
    parts = [f"{a.name[:3]} {a.number or 'n/a'}" for a in axes(report.uncertainty)]
    return " · ".join(parts + [shorten(c.expression, 40) for c in report.postconditions[:1]])
