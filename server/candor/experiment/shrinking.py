"""Make a question's input small enough to answer at a glance."""

from collections.abc import Callable, Sequence

from candor.core.behaviour import Behaviours
from candor.core.table import Table
from candor.core.target import Candidate, Probe

_MOST_STEPS = 12
_MOST_WITNESSES = 4
# A call this short is read at a glance, whatever is in it.
_SHORT_ARGUMENTS = 8


def shrunk(
    probe: Probe,
    table: Table,
    bodies: Sequence[Candidate],
    smaller: Callable[[Probe], list[Probe]],
) -> Probe:
    """The `bodies` must stay apart, and fail or return as before."""
    outcomes = {body: table.rows[body][probe] for body in bodies[:_MOST_WITNESSES]}
    witnesses = {body: outcome for body, outcome in outcomes.items() if not outcome.strikes}
    # Apart from the table, so that the many tries do not count as evidence.
    scratch = Table(table.runner)
    for _ in range(_MOST_STEPS):
        is_short = len(probe.source.partition("(")[2]) <= _SHORT_ARGUMENTS
        options = [] if is_short or len(witnesses) < 2 else smaller(probe)
        for candidate, before in witnesses.items():
            row = scratch.fill(candidate, options) if options else {}
            options = [
                option
                for option in options
                if option in row and row[option].reached and row[option].kind == before.kind
            ]
        tried = Behaviours(scratch, dict.fromkeys(scratch.rows, 1), options, False)
        splitting = (option for option in options if len(tried.groups(option)) == len(witnesses))
        if (simpler := next(splitting, None)) is None:
            break
        probe = simpler
    return probe
