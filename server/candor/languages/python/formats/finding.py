"""Find a docstring's `format:`, or see that its words describe a format."""

import re
from itertools import takewhile
from textwrap import dedent
from typing import NamedTuple

from candor.core.text import indentation
from candor.languages.python.spec.examples import NumberedLines

HEADING = "format:"
# `format: YYYY-MM-DD` and `format: host[:port]` are prose.
_LOOKS_LIKE_PATTERN = re.compile(
    r"\\[dwsDWS.]|\(\?|\[\^?(?:[^]]*(?:a-[fz]|A-[FZ]|\d-\d))[^]]*\]|[])](?:[*+]|\{\d)|\A\^"
)
_LOOKS_LIKE_LAYOUT = re.compile(r"^\w+: *(?:[ui]\d|bytes\[)", re.MULTILINE)
_PARSES = re.compile(r"\b(?:pars|valid|unpack|decod|well.formed)", re.IGNORECASE)
_TEXT_WORDS = re.compile(
    r"\b(?:digit|hex|letter|separated|joined|followed|optional|leading zero|prefix|of the form"
    r"|format|hyphen|dash|colon|dot|slash|underscore|upper.?case|lower.?case)",
    re.IGNORECASE,
)
_BINARY_WORDS = re.compile(
    r"\b(?:bits?\b|endian|byte order|header|field|magic|(?:\d+|one|two|four|eight).bytes?)",
    re.IGNORECASE,
)
_FEWEST_WORDS = {False: 3, True: 2}


class Written(NamedTuple):
    text: str
    # Where each of its lines stands in the source.
    numbers: list[int]
    is_binary: bool


def written_format(lines: NumberedLines, margin: int) -> Written | None:
    """What follows the heading, and the indented lines below it."""
    for at, (number, line) in enumerate(lines):
        if not line.lstrip().startswith(HEADING):
            continue
        depth, rest = len(indentation(line)), line.lstrip().removeprefix(HEADING).strip()
        if at and lines[at - 1] == (0, ""):
            # The line of the opening quotes shows no indentation.
            depth = margin
        block = _block(lines[at + 1 :], depth)
        texts = [rest] * bool(rest) + dedent("\n".join(t for _, t in block)).split("\n")[
            : len(block)
        ]
        numbers = [number] * bool(rest) + [n for n, _ in block]
        text = "\n".join(texts)
        is_binary = bool(_LOOKS_LIKE_LAYOUT.search(text))
        if is_binary or (texts and _LOOKS_LIKE_PATTERN.search(texts[0])):
            return Written(text, numbers, is_binary)
    return None


def _block(lines: NumberedLines, depth: int) -> NumberedLines:
    """It may hold blank lines."""
    below = takewhile(lambda pair: len(indentation(pair[1])) > depth or not pair[1].strip(), lines)
    return [(number, line) for number, line in below if line.strip()]


def describes_format(name: str, prose: str, is_binary: bool) -> bool:
    """It is sparing, since every stub that it picks waits for more rows."""
    words = (_BINARY_WORDS if is_binary else _TEXT_WORDS).findall(prose)
    is_parser = _PARSES.search(f"{name.replace('_', ' ')} {prose}") or name.startswith("is_")
    return bool(is_parser) and len(set(map(str.lower, words))) >= _FEWEST_WORDS[is_binary]
