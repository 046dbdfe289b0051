"""A report's evidence in words, shared by the terminal and the editor."""

from bisect import bisect
from typing import NamedTuple

from candor.core.report import Checks, Postcondition, Report, Uncertainty
from candor.core.text import count, shorten

_BAR_CELLS = 5
_PHRASES = {
    "lexical": ("sure of its tokens", "hesitated in places", "unsure of its tokens"),
    "algorithmic": ("one approach", "approaches vary", "no common approach"),
    "functional": ("behaviour agrees", "behaviour partly differs", "behaviour conflicts"),
}
# Where one phrase gives way to the next. A small share of differing outcomes already matters.
_STEPS = {"lexical": (0.5, 0.8), "algorithmic": (0.35, 0.65), "functional": (0.03, 0.35)}
VERDICT_TITLES = {
    "suggest": "Suggested",
    "ask": "One question",
    "abstain": "Abstained",
    "unverified": "Unverified",
}


class Axis(NamedTuple):
    name: str
    bar: str
    number: str
    phrase: str


def axes(uncertainty: Uncertainty) -> list[Axis]:
    described = []
    for name, phrases in _PHRASES.items():
        value: float | None = getattr(uncertainty, name)
        if value is None:
            described.append(Axis(name, "", "", "not measured"))
        else:
            filled = round(value * _BAR_CELLS)
            bar = "▰" * filled + "▱" * (_BAR_CELLS - filled)
            described.append(Axis(name, bar, f"{value:.2f}", phrases[bisect(_STEPS[name], value)]))
    return described


def chance(report: Report) -> str:
    if report.p_correct is None:
        return ""
    return f"Chance of being right: {report.p_correct:.0%}, {report.guarantee}. {report.basis}"


NO_POSTCONDITION = "No meaningful postcondition was found."


def standing_of(condition: Postcondition) -> str:
    inputs = count(condition.inputs, "input")
    if condition.status == "refuted":
        return f"the model expected this, but it fails on {shorten(condition.counterexample or '')}"
    if condition.status == "proved":
        whose = {"contract": "your contract; ", "drawn": "", "mined": "read from this code; "}
        return f"{whose[condition.origin]}proved on every path"
    return {
        "contract": f"your contract; held on {inputs}",
        "drawn": f"held on {inputs}",
        "mined": f"observed in this code, on {inputs}",
    }[condition.origin]


def what_was_run(checks: Checks) -> str:
    if not checks.inputs:
        return "Nothing was run."
    parts = [f"Ran {count(checks.candidates, 'candidate')} on {count(checks.inputs, 'input')}"]
    if checks.examples:
        parts.append(f"your examples and tests {checks.examples_passed}/{checks.examples}")
    if checks.tests:
        parts.append(f"the model's tests {checks.tests_passed}/{checks.tests}")
    return " · ".join(parts)
