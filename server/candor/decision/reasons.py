"""The sentences that explain a verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence

from candor.core.report import Checks
from candor.core.table import Effect, Outcome
from candor.core.target import Example, Probe
from candor.core.text import contrasted, count, shorten
from candor.decision.questions import describe
from candor.experiment.guards import contracts_met, effects_in
from candor.languages.base import Function

_BEST = "the best attempt"


def unusable(faults: list[str]) -> str:
    commonest = Counter(faults).most_common(3)
    if not commonest:
        return "The model gave no candidate."
    if len(commonest) == 1:
        return f"No candidate is usable: each {faults[0]}."
    listed = "; ".join(f"{number}: {why}" for why, number in commonest)
    return f"None of {count(len(faults), 'candidate')} is usable ({listed})."


def failure(example: Example, outcome: Outcome, function: Function) -> str:
    what = "tests" if example.form == "test" else "examples"
    return f"No candidate passes your {what}: {mismatch(example, outcome, function)}."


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
        return f"{call} should give {wanted or 'None'}, but {who} gives {got or 'None'}"
    actions = {"raises": f"raise {example.want}", "runs": "run"}
    wanted = actions.get(example.form, f"give {shorten(example.want or 'None')}")
    rivals = [Outcome("returned", *outcome.expected)] if outcome.expected else []
    return f"{call} should {wanted}, but {who} {told(outcome, function, rivals)}"


def effect(probe: Probe, tried: Effect) -> str:
    return f"tries to {shorten(tried.detail, 200)} on {shorten(probe.one_line)}"


def limits(function: Function, row: Mapping[Probe, Outcome]) -> str:
    """What was not checked, as further sentences."""
    said = [
        f" It {effect(*first)}; the sandbox refused, so what it does from there was not checked."
        for first in effects_in(row)[:1]
    ]
    met = contracts_met(function, row)
    unchecked = (c for c in function.contracts if c.kind == "post" and c not in met)
    said += [f" Could not check post: {shorten(contract.expression)}." for contract in unchecked]
    return "".join(said)


def breach(probe: Probe, outcome: Outcome, function: Function, who: str = _BEST) -> str:
    call = shorten(probe.one_line)
    what = told(outcome, function) if outcome.kind == "returned" else "is stopped by it"
    return f"({shorten(outcome.breach)}): on {call} {who} {what}"


def told(outcome: Outcome, function: Function, rivals: Sequence[Outcome] = ()) -> str:
    if outcome.kind == "raised":
        return shorten(f"raises {outcome.message}")
    words = describe(outcome, function, rivals)
    is_value = outcome.kind == "returned" and not (outcome.printed and outcome.value is None)
    return f"gives {words}" if is_value else words


def yours(checks: Checks, passed: list[Example]) -> str:
    tests = sum(example.form == "test" for example in passed)
    kinds = {"example": len(passed) - tests, "test": tests, "contract": checks.contracts}
    parts = [_yours(number, noun) for noun, number in kinds.items() if number]
    return f"it passes {' and '.join(parts)}" if parts else ""


def backing(checks: Checks, passed: list[Example]) -> str:
    parts = [yours(checks, passed)]
    if checks.agreeing > 1:
        parts.append(f"{checks.agreeing} of {checks.candidates} candidates behave alike")
    said = ", and ".join(filter(None, parts)) or "it sides with most candidates on every input"
    return f"{said.capitalize()}."


def _yours(number: int, noun: str) -> str:
    few = {1: f"your {noun}", 2: f"both of your {noun}s"}
    return few.get(number, f"all {number} of your {noun}s")
