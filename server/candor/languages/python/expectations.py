"""Whether an outcome is what an example asked for."""

import doctest

from candor.core.table import Outcome
from candor.core.target import Example
from candor.core.value import Node, same

_CHECKER = doctest.OutputChecker()
_LENIENCY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def meets(example: Example, outcome: Outcome) -> bool | None:
    """None when the example does not say what it expects in a way that can be evaluated."""
    if example.form == "raises":
        return outcome.kind == "raised" and example.want.rpartition(".")[2] in outcome.exception
    if example.form == "broken":
        return None
    if example.form == "doctest":
        return outcome.kind == "returned" and _meets_doctest(example.want, outcome)
    if outcome.kind != "returned":
        return False
    if example.form in ("runs", "test"):
        return True
    if outcome.expected is None:
        # `f(1) -> odd` names a string without quoting it.
        return True if outcome.value == example.want else None
    value = outcome.value
    if example.form == "prose" and isinstance(value, Node) and value.tag == "iterator":
        value = Node("list", "", value.children)
    return outcome.accepted or same(value, outcome.expected[0])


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
