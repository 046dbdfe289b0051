"""Put a report's question to the person at the terminal."""

import sys
from collections.abc import Sequence

from candor.core.errors import InputError
from candor.core.report import Question
from candor.core.text import Edit, shorten
from candor.languages.base import Function


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(question: Question, function: Function) -> Sequence[Edit] | None:
    """The answer as edits of the docstring: none to skip the question, and None to stop."""
    # Letters, since a number may be the answer itself.
    options = dict(zip("abcdefgh", question.options, strict=False))
    print(f"  What should {shorten(question.call, 400)} give?")
    for key, option in options.items():
        print(f"    {key}) {shorten(option.label, 200)}")
    print("    Or type a value or an exception's name; x if the input is not valid; s to skip.")
    while typed := _read("  Answer, or Enter to leave it: "):
        if typed in options:
            return function.add_outcome(question.probe, options[typed].outcome, question.outcomes)
        if typed in ("x", "s"):
            return function.add_invalid_input(question.probe) if typed == "x" else []
        try:
            return function.add_result(question.probe, typed)
        except InputError as error:
            print(f"  {error}")
    return None


def ask_for_sentence(function: Function) -> Sequence[Edit] | None:
    sentence = _read("  What should it do? One sentence, or Enter to leave it: ")
    return function.add_sentence(sentence) if sentence else None


def _read(prompt: str) -> str:
    print(prompt, end="", flush=True)
    try:
        return input().strip()
    except EOFError:
        return ""
    finally:
        print()
