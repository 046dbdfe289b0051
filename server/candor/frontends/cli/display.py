"""Progress and reports in a terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.live import Live
from rich.prompt import Confirm
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.settings import Settings
from candor.core.text import shorten
from candor.frontends.cli.asking import can_ask
from candor.frontends.wording import (
    NO_POSTCONDITION,
    VERDICT_TITLES,
    axes,
    chance,
    cost,
    row_line,
    standing_of,
    unspecified,
    what_was_run,
)
from candor.service.jobs import Activity

_COLOURS = {"suggest": "green", "ask": "cyan", "abstain": "yellow", "unverified": "magenta"}


@contextmanager
def progress(
    name: str, quiet: bool, may_ask: bool = False, settings: Settings | None = None
) -> Iterator[ProgressMonitor]:
    """A spinner on a terminal; elsewhere one line of stderr for each new stage."""
    console = Console(stderr=True)

    def ask(question: str) -> bool:
        return may_ask and can_ask() and _agrees(question)

    if console.is_terminal:
        spinner, activity = Spinner("dots"), Activity()
        activity.uses(settings or Settings())

        def frame() -> Spinner:
            spinner.update(text=Text(f"{name}: {activity.summary}"))
            return spinner

        # Results printed meanwhile must stay on stdout, unless that is this same screen.
        redirect = sys.stdout.isatty()
        with Live(
            get_renderable=frame, console=console, transient=True, redirect_stdout=redirect
        ) as live:

            def ask_between_frames(question: str) -> bool:
                live.stop()
                try:
                    return ask(question)
                finally:
                    live.start()

            yield ProgressMonitor(activity.hear, ask_between_frames)
        return
    stages: set[str] = set()

    def log(message: str) -> None:
        stage = message.partition(" ")[0]
        if stage not in stages and not (quiet and stage in ("writing", "running", "searching")):
            stages.add(stage)
            print(f"{name}: {message}", file=sys.stderr, flush=True)

    yield ProgressMonitor(log, ask)


@cache
def _agrees(question: str) -> bool:
    """Asked once for a whole command."""
    try:
        return Confirm.ask(question, default=False)
    except EOFError:
        return False


def _printable(code: str) -> str:
    return re.sub(r"[^\n\t]+", lambda part: shorten(part[0], len(part[0]) * 6), code)


def print_diff(lines: list[str]) -> None:
    console = Console(soft_wrap=True, highlight=False)
    for line in map(_printable, lines):
        if console.is_terminal:
            console.print(Text(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")))
        else:
            print(line)


def print_report(report: Report, path: str) -> None:
    console = Console(soft_wrap=True, highlight=False)

    def line(*parts: str | tuple[str, str]) -> None:
        console.print(Text.assemble("  ", *parts))

    title = (VERDICT_TITLES[report.verdict], f"bold {_COLOURS[report.verdict]}")
    console.print(Text.assemble((report.function, "bold"), ": ", title))
    line(shorten(report.reason, 1000))
    if report.remedy:
        line(report.remedy)
    for example, why in report.unusable:
        kind = "line" if example.form == "format" else "example"
        what = f"{path}:{example.line}: unusable {kind}," if example.line else "Unusable test"
        line(f"{what} {shorten(example.text)}: {why}")
    for example, output in report.misspelled:
        line(f"{path}:{example.line}: for doctest to pass it, spell its result {shorten(output)}")
    for number, one in enumerate(report.judgements if len(report.judgements) > 1 else (), 1):
        line(f"Candidate {number}{', the best' * one.is_best}: {shorten(one.reason, 600)}")
    if report.code and report.verdict in ("suggest", "unverified"):
        console.print()
        code = _printable(report.code)
        styled = Syntax(code, Syntax.guess_lexer(path, code), theme="ansi_dark").highlight(
            code.rstrip()
        )
        for code_line in styled.split():
            console.print(Text("    ") + code_line)
    if report.behaviour or report.unspecified:
        console.print()
        for row in report.behaviour:
            line(row_line(row))
        if report.unspecified:
            line((unspecified(report), "dim"))
    if report.best:
        console.print()
        for axis in axes(report):
            line(f"{axis.name:<12}", f"{axis.bar} {axis.rating}  " * bool(axis.bar), axis.reason)
        line((what_was_run(report.checks), "dim"))
    if report.verdict == "suggest":
        for condition in report.postconditions:
            line(
                "post: ",
                shorten(condition.expression, 200),
                (f"  ({standing_of(condition)})", "dim"),
            )
        if not report.postconditions:
            line((NO_POSTCONDITION, "dim"))
        if report.question:
            told = f"{report.question.call} gives {report.question.options[0].label}"
            line((f"As your docstring seems to say, {shorten(told, 300)}.", "dim"))
        line((chance(report), "dim"))
    line((f"{cost(report)} · {sum(report.seconds.values()):.1f} s", "dim"))
    console.print()
