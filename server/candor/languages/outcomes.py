"""Read what a guest reports, which is not trusted, and hold it to an example."""

import json
import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from candor.core.table import Change, Effect, Outcome, Unloadable
from candor.core.target import Example, Probe
from candor.core.value import Node, read_value, same

_MOST_SPOILED = 16
_KINDS = ("returned", "raised", "timeout", "crashed", "blocked")
_DOCTEST_WORDS = ("passed", "failed", "unprintable")
_GARBLED = Outcome("crashed", message="wrote over its own report")


def meets(example: Example, outcome: Outcome) -> bool | None:
    """None when the example does not say what it expects in a way that can be evaluated."""
    if example.probe.doctest and outcome.doctest != "unprintable":
        return outcome.doctest == "passed"
    if example.form == "raises":
        return outcome.kind == "raised" and example.want.rpartition(".")[2] in outcome.exception
    if example.form == "broken":
        return None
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


def until_struck_out(
    attempt: Callable[[Sequence[Probe]], list[Outcome] | Unloadable],
    probes: Sequence[Probe],
    strikes: int,
) -> list[Outcome] | Unloadable:
    """Each `attempt` starts a process, and gives the outcomes of as many probes as that reached."""
    outcomes: list[Outcome] = []
    while True:
        if isinstance(reached := attempt(probes[len(outcomes) :]), Unloadable):
            return reached
        for outcome in reached:
            outcomes.append(outcome)
            strikes -= outcome.strikes
            # Later examples would miss the variables of the process that was lost.
            if strikes <= 0 or (outcome.strikes and probes[len(outcomes) - 1].in_session):
                return outcomes
        if len(outcomes) == len(probes):
            return outcomes


def read_outcome(line: str) -> Outcome:
    # Candidates that agree send the same lines, so most are decoded only once.
    return _decode(line) if len(line) < 2000 else _decode.__wrapped__(line)


@lru_cache(maxsize=2048)
def _decode(line: str) -> Outcome:
    try:
        report = json.loads(line)
        outcome = Outcome(
            kind=report["kind"],
            value=read_value(report.get("value")),
            exception=tuple(map(str, report.get("exception", ()))),
            message=str(report.get("message", "")),
            deliberate=bool(report.get("deliberate")),
            printed=str(report.get("printed", "")),
            changed=tuple(
                Change(str(place), read_value(after), read_value(before))
                for place, after, before in report.get("changed", ())
            ),
            reached=bool(report.get("reached", True)),
            echo=str(report.get("echo", "")),
            expected=(read_value(report["expected"][0]),) if "expected" in report else None,
            calls=tuple(
                tuple((str(k), str(v)) for k, v in c.items()) for c in report.get("calls", ())
            ),
            unrelated=bool(report.get("unrelated")),
            accepted=bool(report.get("accepted")),
            doctest=report["doctest"] if report.get("doctest") in _DOCTEST_WORDS else "",
            effects=tuple(Effect(str(kind), str(what)) for kind, what in report.get("effects", ())),
            hindrance=str(report.get("hindrance", "")),
            checked=tuple(map(str, report.get("checked", ()))),
            breach=str(report.get("breach", "")),
            scores=tuple(map(int, report.get("scores", ()))),
            spoiled=min(int(report.get("spoiled", 0)), _MOST_SPOILED),
            lines=frozenset(map(int, report.get("lines", ()))),
            branches=frozenset(map(int, report.get("branches", ()))),
            compared=tuple(
                (int(site), float(left), float(right))
                for site, left, right in report.get("compared", ())
                if math.isfinite(left) and math.isfinite(right)
            ),
        )
    except LookupError, ValueError, TypeError, AttributeError, RecursionError, OverflowError:
        return _GARBLED
    return outcome if outcome.kind in _KINDS else _GARBLED
