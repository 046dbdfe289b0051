"""The sentences that explain a verdict."""

from collections import Counter
from collections.abc import Mapping

from candor.core.report import Checks
from candor.core.table import Outcome
from candor.core.target import Example, Probe
from candor.core.text import count, shorten
from candor.experiment.guards import contracts_met, effects_in
from candor.experiment.wording import effect, mismatch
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
    what = "tests" if example.form == "test" else "examples"
    fault = mismatch(example, outcome, function).removesuffix(".")
    return f"No candidate passes your {what}: {fault}."


def limits(function: Function, row: Mapping[Probe, Outcome]) -> str:
    """What was not checked, as further sentences."""
    said = [
        f" It {effect(*first)}; the sandbox refused, so what it does from there was not checked."
        for first in effects_in(row)[:1]
    ]
    met = contracts_met(function, row)
    unchecked = (c for c in function.spec.contracts if c.kind == "post" and c not in met)
    said += [f" Could not check post: {shorten(contract.expression)}." for contract in unchecked]
    return "".join(said)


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
