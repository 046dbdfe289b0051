"""How unsure the model was of its own tokens (Shi et al., arXiv 2606.09577)."""

import math
from collections.abc import Sequence
from statistics import fmean

from candor.core.sampling import Token
from candor.core.text import Span

_HIGHEST_POSITIONS = 5


def lexical_uncertainty(tokens: Sequence[Token] | None, left_out: Sequence[Span]) -> float | None:
    """From 0 to 1: one minus the inverse perplexity of the five least certain positions.

    Comments and prose are `left_out`: their wording is free, and says nothing of the code.
    """
    entropies, end = [], 0
    for token in tokens or ():
        start, end = end, end + len(token.text)
        if not any(span.start < end and start < span.end for span in left_out):
            entropies.append(token.entropy)
    if not entropies:
        return None
    return 1 - math.exp(-fmean(sorted(entropies)[-_HIGHEST_POSITIONS:]))
