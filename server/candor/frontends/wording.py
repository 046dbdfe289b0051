"""A report's evidence in words, shared by the terminal and the editor."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from candor.core.difference import Difference
from candor.core.report import Checks, Postcondition, Report, Row
from candor.core.text import count, shorten

_BAR_CELLS = 5
_LEVELS = ("low", "medium", "high")
# Where one level gives way to the next. A small share of differing outcomes already matters.
_STEPS = {"lexical": (0.5, 0.8), "algorithmic": (0.35, 0.65), "functional": (0.03, 0.35)}
_REASONS = {
    "lexical": ("model was sure", "model hesitated", "model guessed"),
    "algorithmic": ("one approach", "approaches vary", "no common approach"),
}
ASSUMED = "assumed from the docstring; candidates differ"
NO_POSTCONDITION = "No meaningful postcondition was found."
STALE = "The function, or code that it calls, was edited after Candor ran it."
VERDICT_TITLES = {
    "suggest": "Suggested",
    "ask": "One question",
    "abstain": "Abstained",
    "unverified": "Unverified",
}


class Axis(NamedTuple):
    name: str
    bar: str
    # The level, with the number unless the counts have raised it.
    rating: str
    reason: str


def axes(report: Report) -> list[Axis]:
    described = []
    for name, steps in _STEPS.items():
        value: float | None = getattr(report.uncertainty, name)
        own = -1 if value is None else bisect(steps, value)
        least, reason = (-1, _REASONS[name][own]) if name in _REASONS else _by_counts(report.checks)
        if value is not None and own >= least:
            described.append(Axis(name, _bar(value), f"{_LEVELS[own]} ({value:.2f})", reason))
        elif least > 0:
            described.append(Axis(name, _bar(least / 2), _LEVELS[least], reason))
        else:
            described.append(Axis(name, "", "", "not measured"))
    return described


def _bar(value: float) -> str:
    filled = round(value * _BAR_CELLS)
    return "▰" * filled + "▱" * (_BAR_CELLS - filled)


def _by_counts(checks: Checks) -> tuple[int, str]:
    """The lowest level of functional uncertainty that they allow, since all may fail alike."""
    if failed := checks.examples - checks.examples_passed:
        return 2, f"it fails {failed} of your {count(checks.examples, 'example')}"
    if not checks.passing:
        return 2 * bool(checks.inputs), "no candidate passes"
    agreement = f"{checks.agreeing} of {checks.passing} that pass agree"
    if missed := checks.tests - checks.tests_passed:
        doubt = f"the model expected otherwise on {missed} of {count(checks.tests, 'call')}"
        return 1 + (2 * missed > checks.tests), f"{agreement}; {doubt}"
    return int(2 * checks.agreeing <= checks.passing), agreement


def row_line(row: Row) -> str:
    return (
        f"{shorten(row.call, 200)} → {shorten(row.result, 200)}" + f"  ({ASSUMED})" * row.is_assumed
    )


def unspecified(report: Report) -> str:
    kinds = shorten(", ".join(report.unspecified), 300)
    return f"Not specified: {kinds}." * bool(kinds)


def cost(report: Report) -> str:
    tokens = f" · {report.tokens:,} tokens" * bool(report.tokens)
    return f"Model: {report.model}{tokens}"


def likelihood(report: Report) -> str:
    return "" if report.p_correct is None else f"{report.p_correct:.0%} likely right"


def chance(report: Report) -> str:
    if report.p_correct is None:
        return ""
    return f"Chance of being right: {report.p_correct:.0%}, {report.guarantee}. {report.basis}"


def standing_of(condition: Postcondition) -> str:
    inputs = count(condition.inputs, "input")
    if condition.status == "proved":
        whose = {"contract": "your contract; ", "drawn": "", "mined": "read from this code; "}
        extent = f"for {condition.bound}" if condition.bound else "on every path"
        return f"{whose[condition.origin]}proved {extent}"
    return {
        "contract": f"your contract; held on {inputs}",
        "drawn": f"held on {inputs}",
        "mined": f"observed in this code, on {inputs}",
    }[condition.origin]


def tally(differences: Iterable[Difference]) -> Counter[str]:
    """By verdict, but `new` and `removed` functions are counted apart."""
    return Counter(d.status if d.cause == "no-counterpart" else d.verdict for d in differences)


def what_was_run(checks: Checks) -> str:
    if not checks.inputs:
        return "Nothing was run."
    parts = [f"Ran {count(checks.candidates, 'candidate')} on {count(checks.inputs, 'input')}"]
    if checks.examples:
        parts.append(f"your examples and tests {checks.examples_passed}/{checks.examples}")
    if checks.tests:
        parts.append(f"results that the model expected {checks.tests_passed}/{checks.tests}")
    return " · ".join(parts)
