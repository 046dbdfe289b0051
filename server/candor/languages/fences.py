"""Where the code is in what a model wrote, whatever its language."""

import re

from candor.core.target import Rejected
from candor.core.text import HIDDEN, words_in

LONGEST_REPLY = 200_000
TOO_LONG = Rejected(f"is longer than {LONGEST_REPLY:,} characters")
CUT_OFF = Rejected("was cut off at the token limit")

# Only what opens the reply: further on, the tags may be in the code's own strings.
_REASONING = re.compile(
    r"\A\s*<think>.*?(?:</think>|\Z)|\A.*?</think>(?=[ \t]*(?:\n|```|\Z))", re.DOTALL
)
# A fence at the end of a comment closes nothing.
_FENCED = re.compile(
    r"^[ \t]*(?:[^\n`]*[:.][ \t]*)?```[\w+-]*[ \t]*\n"
    r"((?:.*\n)*?(?:(?![ \t]*(?://|\*)|.*(?:#|; //)).*?(?=```[ \t]*$)|.*\Z))(```)?",
    re.MULTILINE,
)


def hidden_character(code: str) -> Rejected | None:
    found = HIDDEN.search(code)
    return found and Rejected(f"holds the hidden character U+{ord(found[0]):04X} unescaped")


def without_reasoning(reply: str) -> str:
    return _REASONING.sub("", reply)


def fenced_blocks(text: str) -> list[tuple[str, bool]]:
    """Each block's code, with whether it was closed."""
    text = without_reasoning(text)
    blocks = [(found[1], bool(found[2])) for found in _FENCED.finditer(text) if found[1].strip()]
    return blocks or [(text.partition("\n```")[0], "\n```" in text)]


def first_line_end(text: str) -> int | None:
    return text.index("\n") if "\n" in text else None


def call_end(name: str, begun: str, text: str) -> int | None:
    """After the first line that closes every bracket, once `name` has been used."""
    for found in re.finditer(r"\n", text):
        written = begun + text[: found.start()]
        if name in words_in(written) and sum(map(written.count, "([{")) <= sum(
            map(written.count, ")]}")
        ):
            return found.start()
    return None
