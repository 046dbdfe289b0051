"""Shown an earlier version, a small model copies it or rambles. These rows make it edit instead."""

import re
from dataclasses import replace
from random import Random

from candor.core.sampling import Batch, Branch
from candor.core.text import shared_length

# A word, a run of signs or a line's end, with the space before it: models write the two as one.
_PIECE = re.compile(r" ?(?:[\w.]+|[^\w\s]+|(?<=\S)\n)")


def as_edits(told: Batch, untold: Batch, body: str, comment: str, random: Random) -> Batch:
    """Two rows keep a random beginning of `body` and must go on differently; the rest start anew.

    Only `told` shows the model that body, and notes about it.
    """
    (branch,), shared = told.branches, told.opening[: shared_length(told.opening, untold.opening)]
    text = " " + body.replace("\n", f"{branch.prefill} ") + "\n"
    places = [piece.start() for piece in _PIECE.finditer(text)]

    def row(opening: str, begun: str, *unlike: str) -> Branch:
        prefill = opening.removeprefix(shared) + branch.prefill
        return replace(branch, count=1, prefill=prefill, begun=begun, unlike=(comment, *unlike))

    beginnings = [text[: random.choice(places)] for _ in range(min(2, branch.count))]
    rows = [row(told.opening, begun, text.removeprefix(begun)) for begun in beginnings]
    rows += [row(untold.opening, "")] * (branch.count - len(rows))
    return replace(told, opening=shared, branches=tuple(rows))
