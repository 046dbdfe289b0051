"""The sentences that explain a verdict."""

from collections import Counter

from candor.core.report import Checks
from candor.core.table import Outcome
from candor.core.target import Example
from candor.core.text import count, shorten
from candor.intent.questions import describe
from candor.languages.base import Function


def unusable(faults: list[str]) -> str:
    commonest = Counter(faults).most_common(3)
    if not commonest:
        return "The model gave no candidate."
    if len(commonest) == 1:
        return f"No candidate is usable: each {faults[0]}."
    listed = "; ".join(f"{number}: {why}" for why, number in commonest)
    return f"None of {count(len(faults), 'candidate')} is usable ({listed})."


def failure(example: Example, outcome: Outcome, function: Function) -> str:
    if example.form == "test":
        why = shorten(outcome.message or "it takes too long")
        return f"No candidate passes {shorten(example.text)}: {why}."
    actions = {"raises": f"raise {example.want}", "runs": "run"}
    wanted = actions.get(example.form, f"give {shorten(example.want or 'None')}")
    return (
        f"No candidate passes your examples: {shorten(example.probe.source)} should {wanted}, "
        f"but the best attempt {told(outcome, function)}."
    )


def told(outcome: Outcome, function: Function) -> str:
    if outcome.kind == "raised":
        return shorten(f"raises {outcome.message}")
    words = describe(outcome, function)
    is_value = outcome.kind == "returned" and not (outcome.printed and outcome.value is None)
    return f"gives {words}" if is_value else words


def backing(checks: Checks, passed: list[Example]) -> str:
    parts = []
    tests = sum(example.form == "test" for example in passed)
    if yours := [
        _yours(n, noun) for n, noun in ((len(passed) - tests, "example"), (tests, "test")) if n
    ]:
        parts.append(f"it passes {' and '.join(yours)}")
    if checks.agreeing > 1:
        parts.append(f"{checks.agreeing} of {checks.candidates} candidates behave alike")
    return (
        ", and ".join(parts or ["it sides with most candidates on every input"]).capitalize() + "."
    )


def _yours(number: int, noun: str) -> str:
    few = {1: f"your {noun}", 2: f"both of your {noun}s"}
    return few.get(number, f"all {number} of your {noun}s")
