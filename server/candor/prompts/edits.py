"""Shown an earlier version, a small model copies it or rambles. These rows make it edit instead."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from candor.core.sampling import Batch, Branch, Sample
from candor.core.text import shared_length

# A word, a run of signs or a line's end, with the space before it: models write the two as one.
_PIECE = re.compile(r" ?(?:[\w.]+|[^\w\s]+|(?<=\S)\n)")


@dataclass(frozen=True)
class Proposals:
    batch: Batch
    # For each row, the code that is written for it.
    beginnings: Sequence[str] = ()

    def whole(self, sample: Sample) -> Sample:
        if not (self.beginnings and sample.continues):
            return sample
        return replace(sample, text=self.beginnings[sample.index] + sample.text)


def as_edits(told: Batch, untold: Batch, body: str, comment: str, random: Random) -> Proposals:
    """Two rows keep a random beginning of `body` and must go on differently; the rest start anew.

    Only `told` shows the model that body, and notes about it.
    """
    (branch,), shared = told.branches, told.opening[: shared_length(told.opening, untold.opening)]
    text = " " + body.replace("\n", f"{branch.lead} ") + "\n"
    places = [piece.start() for piece in _PIECE.finditer(text)]

    def row(opening: str, begun: str, *unlike: str) -> Branch:
        lead = opening.removeprefix(shared) + branch.lead + begun
        find_end = _After(begun, branch.find_end)
        return replace(branch, count=1, lead=lead, find_end=find_end, unlike=(comment, *unlike))

    beginnings = [text[: random.choice(places)] for _ in range(min(2, branch.count))]
    rows = [row(told.opening, begun, text.removeprefix(begun)) for begun in beginnings]
    anew = branch.count - len(rows)
    rows += [row(untold.opening, "")] * anew
    return Proposals(replace(told, opening=shared, branches=tuple(rows)), beginnings + [""] * anew)


@dataclass(frozen=True)
class _After:
    """Finds the end of a text that was begun inside a bracket or a string, say."""

    begun: str
    find_end: Callable[[str], int | None]

    def __call__(self, text: str) -> int | None:
        end = self.find_end(self.begun + text)
        return None if end is None else max(0, end - len(self.begun))
