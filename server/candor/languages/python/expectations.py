"""Whether an outcome is what an example asked for."""

import doctest

from candor.core.table import Outcome
from candor.core.target import Example
from candor.core.value import same
from candor.languages import outcomes

_CHECKER = doctest.OutputChecker()
_LENIENCY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def meets(example: Example, outcome: Outcome) -> bool | None:
    if example.form != "doctest":
        return outcomes.meets(example, outcome)
    return outcome.kind == "returned" and _meets_doctest(example.want, outcome)


def _meets_doctest(want: str, outcome: Outcome) -> bool:
    shown = (outcome.printed + outcome.echo).strip()
    if shown == want:
        return True
    if outcome.expected is not None and not outcome.printed and "..." not in want:
        # By value, since normalising whitespace would equate 'a b' and 'a  b'.
        return outcome.accepted or same(outcome.value, outcome.expected[0])
    flags = _LENIENCY if outcome.expected is None and not outcome.printed else doctest.ELLIPSIS
    printed = "\n".join(line.rstrip() for line in shown.split("\n"))
    return _CHECKER.check_output(want + "\n", printed + "\n", flags)
