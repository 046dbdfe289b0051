"""Outcomes and broken guards, in words."""

from collections.abc import Sequence

from candor.core.table import Effect, Outcome
from candor.core.target import FOLLOWS_FORMAT, Example, Probe
from candor.core.text import contrasted, shorten
from candor.languages.base import Function

_BEST = "the best attempt"


def describe(outcome: Outcome, function: Function, rivals: Sequence[Outcome] = ()) -> str:
    if outcome.kind == "raised":
        return f"raises {outcome.exception[0] if outcome.exception else 'an exception'}"
    if outcome.kind != "returned":
        return outcome.message or "does not finish in time"
    return shorten(function.answers.contrast(outcome, rivals), 200)


def mismatch(example: Example, outcome: Outcome, function: Function, who: str = _BEST) -> str:
    if example.form == "test":
        return f"{shorten(example.text)} fails: {shorten(outcome.message, 300)}"
    call, held = shorten(example.probe.source), example.probe.doctest
    if held and held.exception and outcome.kind == "raised":
        wanted, got = contrasted(held.exception.strip(), outcome.echo.strip())
        return f"{call} should raise {wanted}, but {who} raises {got}"
    if held and not held.exception and outcome.kind == "returned":
        wanted, got = contrasted(held.output.removesuffix("\n"), outcome.echo)
        if outcome.printed:
            wanted, got = contrasted(repr(held.output), repr(outcome.printed))
            then = f" and gives {shorten(outcome.echo)}" * bool(outcome.echo)
            return f"{call} should show {wanted}, but {who} prints {got}{then}"
        if wanted != wanted.strip() or got != got.strip():
            wanted, got = f"`{wanted}`", f"`{got}`"
        why = f": {shorten(outcome.message, 300)}" * bool(outcome.message)
        return f"{call} should give {wanted or 'None'}, but {who} gives {got or 'None'}{why}"
    if held and example.form == "assertion":
        return f"{call} fails for {who}: {shorten(outcome.message or 'it takes too long', 300)}"
    actions = {"raises": f"raise {example.want}", "runs": "run"}
    wanted = actions.get(example.form, f"give {shorten(example.want or 'None')}")
    rivals = [Outcome("returned", *outcome.expected)] if outcome.expected else []
    return f"{call} should {wanted}, but {who} {told(outcome, function, rivals)}"


def effect(probe: Probe, tried: Effect) -> str:
    return f"tries to {shorten(tried.detail, 200)} on {shorten(probe.one_line)}"


def breach(probe: Probe, outcome: Outcome, function: Function, who: str = _BEST) -> str:
    call = shorten(probe.one_line)
    if FOLLOWS_FORMAT.expression in outcome.checked:
        return f"(the format): on {call} {who} {outcome.breach}"
    what = told(outcome, function) if outcome.kind == "returned" else "is stopped by it"
    return f"({shorten(outcome.breach)}): on {call} {who} {what}"


def told(outcome: Outcome, function: Function, rivals: Sequence[Outcome] = ()) -> str:
    if outcome.kind == "raised":
        return shorten(f"raises {outcome.message}")
    words = describe(outcome, function, rivals)
    is_value = outcome.kind == "returned" and not (outcome.printed and outcome.value is None)
    return f"gives {words}" if is_value else words
