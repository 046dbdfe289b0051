"""Where the code is in what a model wrote, whatever its language."""

import re

from candor.core.target import Rejected
from candor.core.text import HIDDEN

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


def fenced_blocks(text: str) -> list[tuple[str, bool]]:
    """Each block's code, with whether it was closed."""
    text = _REASONING.sub("", text)
    blocks = [(found[1], bool(found[2])) for found in _FENCED.finditer(text) if found[1].strip()]
    return blocks or [(text.partition("\n```")[0], "\n```" in text)]


def list_end(item: str, most: int, text: str) -> int | None:
    """After `most` lines, or before a line that does not start as `item` says."""
    lines = text.split("\n")
    for count, line in enumerate(lines[1:], 1):
        is_complete = count < len(lines) - 1 or len(line.strip()) > len("assert")
        if count >= most or (is_complete and not re.match(item, line)):
            return len("\n".join(lines[:count]))
    return None
