"""Compare two versions on the calls that tests make, with their objects."""

from collections.abc import Sequence
from typing import NamedTuple

from candor.core.difference import Witness
from candor.core.table import STRIKES, Outcome, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.value import is_opaque
from candor.features.diff.branches import changed_branches
from candor.features.diff.cases import Tally
from candor.features.diff.comparison import Context, lens_of
from candor.features.diff.gaps import told
from candor.features.diff.sides import Side
from candor.features.diff.validity import is_meant


class Replayed(NamedTuple):
    tally: Tally
    witness: Witness | None


def replayed(old: Side, new: Side, probes: Sequence[Probe], context: Context) -> Replayed:
    """Both sides must have the same tests, or a call's objects could differ for no good reason."""
    lens = lens_of(old, new)
    olds = _outcomes(old, old.body, probes)
    news = _outcomes(new, new.body, list(olds))
    differing = [probe for probe in news if lens.gaps(olds[probe], news[probe])]
    telling = [
        probe
        for probe, outcome in news.items()
        if probe not in differing
        and is_meant(outcome)
        and not (is_opaque(outcome.value) or lens.is_blind(olds[probe], outcome))
    ]
    # A change in other code, such as a factory, may have given the test other objects.
    if context.discounts_helpers or not context.codes:
        mixed = _outcomes(new, old.body, differing)
        differing = [p for p in differing if p in mixed and lens.gaps(mixed[p], news[p])]
    again = _outcomes(new, new.body, differing[::-1])
    steady = [p for p in differing if p in again and not lens.gaps(again[p], news[p])]
    counted = [*telling, *steady]
    lines = [{line for p in counted for line in side[p].lines} for side in (olds, news)]
    branches = changed_branches(
        (old.function, old.body.body), (new.function, new.body.body), context.names
    )
    reached = [branch for branch in branches if branch.lines & lines[branch.is_new]]
    tally = Tally(len(counted), reached, [b for b in branches if b not in reached])
    if not steady:
        return Replayed(tally, None)
    # The tests' own calls come before their variants.
    before, after = olds[probe := steady[0]], news[probe]
    words = told(before, after, lens.gaps(before, after)[0], new.function.answers.show)
    return Replayed(tally, Witness(probe.source, probe, before, after, *words))


def _outcomes(side: Side, body: Candidate, probes: Sequence[Probe]) -> dict[Probe, Outcome]:
    """Of the calls that were made, and that ended."""
    runner = side.experiment.table.runner
    found = runner.run(body, probes, strikes=STRIKES, traced=True) if probes else []
    pairs = () if isinstance(found, Unloadable) else zip(probes, found, strict=False)
    return {p: o for p, o in pairs if o.reached and o.kind in ("returned", "raised")}
