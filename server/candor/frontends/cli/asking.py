"""Put a report's question to the person at the terminal."""

import sys

from candor.core.errors import InputError
from candor.core.text import shorten
from candor.frontends.wording import row_line
from candor.service.dialogue import Dialogue, Reply, is_correctable


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(dialogue: Dialogue) -> Reply | None:
    """None leaves the verdict as it is."""
    report, function, question = dialogue.report, dialogue.function, dialogue.report.question
    if report.cause == "no-intent":
        sentence = _read(f"What should {report.function} do? One sentence, or Enter to leave it: ")
        return dialogue.refine(sentence) if sentence else None
    if question is None:
        return None

    # Letters, since a number may be the answer itself.
    options = dict(zip("abcdefgh", question.options, strict=False))
    why = question.why if report.verdict == "ask" or question.prose else shorten(report.reason, 400)
    exclusion = function.answers.exclusion(question.probe)
    print(f"{report.function}: {why} What should this give?")
    for line in question.probe.source.split("\n"):
        print(f"    >>> {shorten(line, 400)}")
    for key, option in options.items():
        print(f"    {key}) {shorten(option.label, 200)}")
    print(f"    r) raises {function.answers.usual_error}")
    print(f"    x) not a valid input; adds `{shorten(exclusion)}`")
    print("    Or type a value or an exception's name, or s to skip.")
    while typed := _read("  Answer, or Enter to leave it: "):
        if typed in options:
            return dialogue.choose(list(options).index(typed))
        if typed in ("x", "s"):
            return dialogue.rule_out() if typed == "x" else dialogue.skip()
        try:
            return dialogue.answer(function.answers.usual_error if typed == "r" else typed)
        except InputError as error:
            print(f"  {error}")
    return None


def review(dialogue: Dialogue) -> Reply | None:
    """As `ask`, and then lets the user correct what a suggestion does."""
    report = dialogue.report
    reply = ask(dialogue)
    open_rows = (row for row in report.behaviour if is_correctable(row, dialogue.function))
    rows = {str(number): row for number, row in enumerate(open_rows, 1)}
    if reply or report.verdict != "suggest" or not rows:
        return reply
    print(f"{report.function}: the suggestion does this.")
    for number, row in rows.items():
        print(f"    {number}) {row_line(row)}")
    while typed := _read("  The number of a wrong row, or Enter if all are right: "):
        wrong = rows.get(typed)
        while wrong and (value := _read(f"  What should {shorten(wrong.call, 200)} give? ")):
            try:
                return dialogue.correct(wrong, value)
            except InputError as error:
                print(f"  {error}")
    return None


def _read(prompt: str) -> str:
    print(prompt, end="", flush=True)
    try:
        return input().strip()
    except EOFError:
        return ""
    finally:
        print()
