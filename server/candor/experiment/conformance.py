"""Hold bodies to the user's format, and find the inputs that tell drawn formats apart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from candor.core.errors import CannotRunError
from candor.core.table import STRIKES, Outcome, Runner, Unloadable
from candor.core.target import FOLLOWS_FORMAT, Candidate, Probe
from candor.core.text import shorten
from candor.core.value import same
from candor.experiment.wording import told
from candor.languages.base import Function
from candor.languages.formats import Formats, StatedFormat

# Of one format's own inputs, this many join the ordinary ones.
_LANDMARKS = 10
_MOST_COMPARED = 6


def held_to_format(runner: Runner, function: Function) -> Runner:
    formats = function.formats
    if formats and formats.stated:
        return _Conformance(runner, function, formats, formats.stated)
    return runner


class _Conformance:
    """An outcome that differs from the compiled format's is a breach of contract."""

    def __init__(
        self, runner: Runner, function: Function, formats: Formats, stated: StatedFormat
    ) -> None:
        self._runner, self._function, self._formats = runner, function, formats
        self._stated = stated
        self._expected: dict[str, Outcome] = {}

    def run(
        self,
        candidate: Candidate,
        probes: Sequence[Probe],
        *,
        strikes: int,
        again: bool = False,
        traced: bool = False,
    ) -> list[Outcome] | Unloadable:
        outcomes = self._runner.run(candidate, probes, strikes=strikes, again=again, traced=traced)
        if isinstance(outcomes, Unloadable):
            return outcomes
        new = [p for p in probes if p.source not in self._expected and self._formats.covers(p)]
        if new:
            plain = [Probe(probe.source) for probe in new]
            expected = self._runner.run(self._stated.reference, plain, strikes=STRIKES)
            if isinstance(expected, Unloadable):
                raise CannotRunError(f"the parser for its format {expected.reason}")
            self._expected |= zip((probe.source for probe in new), expected, strict=False)
        return list(map(self._judged, probes, outcomes, strict=False))

    def _judged(self, probe: Probe, outcome: Outcome) -> Outcome:
        expected = None if probe.in_session else self._expected.get(probe.source)
        # A record's own constructor, or a precondition, may refuse what the format accepts.
        if not expected or not (expected.kind == "returned" or expected.deliberate):
            return outcome
        if outcome.kind == "blocked" or outcome.breach or not outcome.reached:
            return outcome
        checked = (*outcome.checked, FOLLOWS_FORMAT.expression)
        return replace(outcome, checked=checked, breach=self._breach(outcome, expected))

    def _breach(self, outcome: Outcome, expected: Outcome) -> str:
        stated, function, has_returned = self._stated, self._function, outcome.kind == "returned"
        did = told(outcome, function, [expected] * (expected.kind == "returned"))
        if expected.kind == "raised":
            # An `IndexError` that escapes is a missing bound, and no refusal.
            is_raised = outcome.deliberate or "ValueError" in outcome.exception
            is_refused = has_returned and any(outcome.value is one for one in stated.refusals)
            why = shorten(expected.message.removeprefix("ValueError: "))
            is_right = is_refused or (is_raised and stated.may_raise)
            return "" if is_right else f"{did}, but that input is malformed: {why}"
        if not stated.judges_results:
            is_accepted = has_returned and outcome.value is not False
            return "" if is_accepted else f"{did}, but that input is well-formed"
        if has_returned and same(outcome.value, expected.value):
            return ""
        return f"{did}, but the format {told(expected, function, [outcome] * has_returned)}"


def stated_probes(function: Function) -> list[Probe]:
    stated = function.formats and function.formats.stated
    return list(filter(function.spec.is_valid_input, stated.probes)) if stated else []


def extent_of_format(function: Function) -> str:
    """How far passing the user's format goes, as further sentences."""
    if not (stated := function.formats and function.formats.stated):
        return ""
    said = "" if stated.judges_results else " The format decided only which inputs it accepts."
    doubt = f" The format's inputs are samples, and may miss a case, since {stated.doubt}."
    return said + doubt * bool(stated.doubt)


def _distinct_formats(formats: Formats, bodies: Sequence[Candidate]) -> list[Candidate]:
    """One parser for each set of drawn formats that are equal."""
    distinct: list[Candidate] = []
    for body in bodies:
        if body.format and len(distinct) < _MOST_COMPARED:
            distinct += [body] * all(any(formats.difference(one, body)) for one in distinct)
    return distinct


def telling_probes(function: Function, bodies: Sequence[Candidate]) -> list[Probe]:
    """Inputs that are known to matter, though they may look like no valid one."""
    if not (formats := function.formats):
        return []
    distinct = _distinct_formats(formats, bodies)
    differing = (formats.difference(a, b).probe for a, b in combinations(distinct, 2))
    own = (probe for one in distinct for probe in formats.probes_of(one)[:_LANDMARKS])
    return [*stated_probes(function)[:_LANDMARKS], *filter(None, differing), *own]
