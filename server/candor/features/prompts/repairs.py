"""Redraw a near miss from the points where the model was least sure of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from candor.core.sampling import Batch, Sample


def as_repairs(batch: Batch, misses: Sequence[Sample], rows: int) -> Batch:
    """Up to `rows` of its bodies keep the beginning of a miss, and must go on differently."""
    code, *others = batch.branches
    doubts: dict[tuple[str, str], float] = {}
    for sample in misses:
        tokens = (sample.tokens or ()) if sample.kind == "code" else ()
        beginnings = accumulate((token.text for token in tokens), initial="")
        for begun, token in zip(beginnings, tokens, strict=False):
            if begun.strip() and token.text.strip():
                doubts[begun, token.text] = token.entropy
    chosen = sorted(doubts, key=doubts.__getitem__, reverse=True)[: min(rows, code.count)]
    forks = [replace(code, count=1, begun=begun, unlike=(old,)) for begun, old in chosen]
    rest = [replace(code, count=code.count - len(forks))] if len(forks) < code.count else []
    return replace(batch, branches=(*rest, *forks, *others))
