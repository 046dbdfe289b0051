"""The branches that a change touched, and whether a call ran them."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from candor.core.text import Edit, apply_edits, indentation
from candor.languages.base import Function

# It belongs to a statement around it, and runs nothing.
_IDLE = re.compile(r"[\s{}()\[\];,:]*(?:else|try|finally|do|default)?[\s{}:]*")


class Branch(NamedTuple):
    """Changed lines that follow each other at one depth."""

    is_new: bool
    # In the body, from zero.
    lines: frozenset[int]
    text: str


def changed_branches(
    old: tuple[Function, str], new: tuple[Function, str], names: Collection[str]
) -> list[Branch]:
    """Of two bodies. A line that uses one of the changed `names` counts as changed."""
    sides = [dict(_code_lines(*side)) for side in (old, new)]
    kept: list[set[int]] = [set(), set()]
    numbers = [list(side) for side in sides]
    before, after = ([line.rstrip() for line in side.values()] for side in sides)
    for *starts, size in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks():
        for at, start in enumerate(starts):
            kept[at].update(numbers[at][start : start + size])
    branches = []
    for at, side in enumerate(sides):

        def depth(number: int, at: int = at, side: dict[int, str] = side) -> str | None:
            uses = at and any(word in names for word in re.findall(r"[\w$]+", side[number]))
            return indentation(side[number]) if uses or number not in kept[at] else None

        for indent, run in groupby(side, depth):
            if indent is not None:
                lines = list(run)
                branches.append(Branch(bool(at), frozenset(lines), side[lines[0]].strip()))
    return branches


def _code_lines(function: Function, body: str) -> Iterator[tuple[int, str]]:
    comments = function.prompting.comments(body)
    blanks = (Edit(span, "\n" * span.of(body).count("\n")) for span in comments)
    for number, line in enumerate(apply_edits(body, blanks).split("\n")):
        if not _IDLE.fullmatch(line):
            yield number, line
