"""A result as Markdown that reads in five seconds: the chance first, then what the code does."""

import json
import re
from urllib.parse import quote

from lsprotocol import types

from candor.core.finding import Finding
from candor.core.report import Report
from candor.core.text import count, shorten
from candor.frontends.lsp.actions import correction
from candor.frontends.lsp.session import View, command
from candor.frontends.wording import (
    ASSUMED,
    NO_POSTCONDITION,
    STALE,
    VERDICT_TITLES,
    axes,
    cost,
    likelihood,
    standing_of,
    unspecified,
    what_was_run,
)

_MOST_DIVERGING_LINES = 2


def _text(words: str) -> str:
    """Users' and models' words must not become links, images or markup."""
    return re.sub(r"([\\`*_\[\]<>|~&$#]|:(?=//)|(?<=www)\.)", r"\\\1", shorten(words, 600))


def _code(source: str) -> str:
    source = shorten(source.strip(), 90)
    fence = "`" * (1 + max(map(len, re.findall("`+", source)), default=0))
    return f"{fence} {source} {fence}"


def _cell(source: str) -> str:
    """A bar ends a cell even inside a code span."""
    return _text(shorten(source, 90)) if "|" in source else _code(source)


def _link(run: types.Command) -> str:
    # VS Code decodes the address twice.
    arguments = json.dumps(run.arguments).replace("%", r"\u0025")
    return f"[{run.title}](command:{run.command}?{quote(arguments, safe='')})"


def hover_text(view: View, report: Report, has_links: bool, beside_diagnostic: bool) -> str:
    is_stale = view.standing in ("stale", "outdated")
    more = " · " + _link(command("All evidence", "showEvidence", view.place)) if has_links else ""
    title = f"Candor: {VERDICT_TITLES[report.verdict]}"
    if is_stale:
        blocks = [f"**Candor: stale.** {STALE}{more}", f"Before that: {_text(report.reason)}"]
    elif report.verdict == "suggest":
        chance = f", {likelihood(report)}** ({report.guarantee})" if likelihood(report) else "**"
        blocks = [f"**{title}{chance}{more}  \n{_text(report.reason)}"]
    elif beside_diagnostic:
        blocks = [f"**{title}**{more}"]
    else:
        blocks = [f"**{title}**{more}  \n{_text(report.reason)}", _text(report.remedy)]
    blocks.append(_behaviour(view, report, can_correct=has_links and not is_stale))
    blocks += [_text(unspecified(report)), _uncertainties(report)]
    if report.verdict == "suggest":
        listed = [f"- {_code(c.expression)} {_text(standing_of(c))}" for c in report.postconditions]
        blocks.append("\n".join(["**Postconditions**", *listed]) if listed else NO_POSTCONDITION)
    blocks.append("" if report.behaviour else _divergence(report))
    small_print = (
        report.basis * (report.verdict == "suggest"),
        what_was_run(report.checks),
        cost(report),
    )
    blocks += ["---", "  \n".join(map(_text, filter(None, small_print)))]
    return "\n\n".join(filter(None, blocks))


def note_text(view: View) -> str:
    if view.improvement:
        return f"**Candor:** {_text(view.improvement.summary)}"
    assert isinstance(view.note, Finding)
    if view.is_note_stale:
        return f"**Candor: stale.** {STALE}\n\nBefore that: {_text(view.note.reason)}"
    return f"**Candor: {view.note.verdict}.** {_text(view.note.reason)}"


def _behaviour(view: View, report: Report, can_correct: bool) -> str:
    lines = ["| Call | Result | |", "|:--|:--|:--|"] if report.behaviour else []
    for row in report.behaviour:
        notes = [f"*{ASSUMED}*"] * row.is_assumed
        if can_correct:
            run = correction(view, row, "Wrong?")
            notes.append(_link(run) if run else "your example")
        lines.append(f"| {_cell(row.call)} | {_cell(row.result)} | {' '.join(notes)} |")
    return "\n".join(lines)


def _uncertainties(report: Report) -> str:
    """Side by side, since VS Code shows about twelve lines."""
    columns = [
        (
            f"{a.name.title()} uncertainty&emsp;",
            ":--",
            f"{a.rating}{': ' * bool(a.rating)}{a.reason}&emsp;",
        )
        for a in axes(report)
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
