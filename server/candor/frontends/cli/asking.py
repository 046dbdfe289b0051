"""Put a report's question to the person at the terminal."""

import sys
from collections.abc import Sequence

from candor.core.errors import InputError
from candor.core.report import Report
from candor.core.text import Edit, shorten
from candor.languages.base import Function


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(report: Report, function: Function) -> Sequence[Edit] | None:
    """The answer as edits of the docstring: none to skip the question, and None to stop."""
    question = report.question
    if question is None:
        return None
    # Letters, since a number may be the answer itself.
    options = dict(zip("abcdefgh", question.options, strict=False))
    why = "Candidates disagree." if report.verdict == "ask" else shorten(report.reason, 400)
    if question.prose:
        why = f'Your docstring says "{shorten(question.prose)}".'
    exclusion = function.exclusion(question.probe)
    print(f"{report.function}: {why} What should this give?")
    for line in question.probe.source.split("\n"):
        print(f"    >>> {shorten(line, 400)}")
    for key, option in options.items():
        print(f"    {key}) {shorten(option.label, 200)}")
    print(f"    r) raises {function.usual_error}")
    print(f"    x) not a valid input; adds `{shorten(exclusion)}`")
    print("    Or type a value or an exception's name, or s to skip.")
    while typed := _read("  Answer, or Enter to leave it: "):
        if typed in options:
            return function.add_outcome(question.probe, options[typed].outcome, question.outcomes)
        if typed in ("x", "s"):
            return function.add_sentence(exclusion) if typed == "x" else []
        try:
            return function.add_result(
                question.probe, function.usual_error if typed == "r" else typed
            )
        except InputError as error:
            print(f"  {error}")
    return None


def ask_for_sentence(function: Function) -> Sequence[Edit] | None:
    sentence = _read(f"What should {function.target.name} do? One sentence, or Enter to leave it: ")
    return function.add_sentence(sentence) if sentence else None


def _read(prompt: str) -> str:
    print(prompt, end="", flush=True)
    try:
        return input().strip()
    except EOFError:
        return ""
    finally:
        print()
