"""The sentences that explain a verdict."""

from collections import Counter
from collections.abc import Sequence

from candor.core.report import Checks
from candor.core.table import Outcome
from candor.core.target import Example, Probe
from candor.core.text import count, shorten
from candor.intent.questions import describe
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
        return f"{shorten(example.text)} fails: {shorten(outcome.message or 'it takes too long')}"
    actions = {"raises": f"raise {example.want}", "runs": "run"}
    wanted = actions.get(example.form, f"give {shorten(example.want or 'None')}")
    return f"{shorten(example.probe.source)} should {wanted}, but {who} {told(outcome, function)}"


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
