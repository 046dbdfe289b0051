"""Find a choice that the documentation leaves open, though all candidates make it alike."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from candor.core.report import Option, Question
from candor.core.table import Outcome, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.value import same
from candor.decision.evidence import Evidence
from candor.decision.questions import is_askable
from candor.experiment.experiment import Experiment
from candor.experiment.wording import describe
from candor.languages.inputs.values import LIKELY, Made, distinct, replaced, within

_SUPERLATIVE = re.compile(
    r"(?i)\b(?:(?<!at )(?:most|least)|best|worst|(?:long|short|larg|small|bigg|high|low|clos|near"
    r"|cheap|deep|few|heavi|light|busi|old|new|young|wid|tall|fast|slow|great|rar)est)\b"
)
_SETTLES_TIES = re.compile(
    r"(?i)\b(?:tie[ds]?|equal\w*|same|first|last|earl\w+|late\w+|alphabet\w+|any|either|arbitrar\w+"
    r"|all|order\w*|sort\w*|unique|distinct|several|multiple)\b"
)
_SETTLES_BOUNDS = re.compile(
    r"(?i)[<>≤≥]|\b(?:[ie][nx]clu\w+|strict\w*|at (?:least|most)|than|over|under|above|below"
    r"|or (?:more|less|fewer|later|earlier|higher|lower|on)|exceed\w*|beyond|past|before|after"
    r"|up to|until|through|reach\w*|within|m(?:ax|in)(?:imum)?|limit\w*|fits?|full|enough|afford\w*"
    r"|cover\w*|touch\w*|tie[ds]?|equal\w*|exact\w*|same|sorted)\b"
)
# Spaces tell it from the bracket of a type. A constant is seldom a bound that the user passes.
_COMPARISON = re.compile(r"(?<=\D )[<>]=?(?= [^\d-])")
_MOST_COMPARISONS = 6
# Order counts as irrelevant if so many calls, and most, give the same result when reversed.
_FEWEST_UNMOVED = 3


class _Split(NamedTuple):
    probe: Probe
    own: Outcome
    other: Outcome


def open_choice(experiment: Experiment, evidence: Evidence, best: Candidate) -> Question | None:
    """None where the project's tests judge it, since they may have settled the choice."""
    function, row = experiment.function, evidence.table.rows[best]
    if any(probe.is_test for probe in row):
        return None
    words = " ".join(function.prompting.clauses)
    trial = _Trial(experiment, best, [probe for probe in row if row[probe].result])
    why, splits = "", list[_Split]()
    if _SUPERLATIVE.search(words) and not _SETTLES_TIES.search(words):
        why, splits = "Your docstring does not say what wins a tie.", trial.ties()
    if words and not splits and not _SETTLES_BOUNDS.search(words):
        why, splits = "Your docstring does not say whether a bound is included.", trial.bounds()
    askable = [split for split in splits if is_askable(split.probe, function)]
    if not askable:
        return None
    probe, own, other = min(
        askable, key=lambda split: (-evidence.validity(split.probe), len(split.probe.source))
    )
    options = (
        Option(describe(own, function, [other]), own, evidence.agreeing(best)),
        Option(describe(other, function, [own]), other, 0),
    )
    return Question(Probe(probe.source), options, why=why)


class _Trial:
    """Makes each choice the other way. It is open if none of the user's examples then differs."""

    def __init__(self, experiment: Experiment, best: Candidate, probes: list[Probe]) -> None:
        self._experiment, self._best, self._probes = experiment, best, probes

    def ties(self) -> list[_Split]:
        """Calls whose result depends on the order of the items, where it seldom does."""
        search, turned = self._experiment.open_search(explores=False), dict[Probe, Probe]()
        for probe, call in self._calls(self._probes):
            places = search.domain.places(call)[1:]
            # The words of a text are its items only where there is no collection.
            places = [place for place in places if type(place.value) in (list, dict)] or places
            movable = (p for p in places if repr(_reversed(p.value)) != repr(p.value))
            if place := next(movable, None):
                other = search.trial(replaced(call, place.route, _reversed(place.value)))
                turned |= {probe: other.probe} if other.validity >= LIKELY else {}
        splits = self._splits(self._best, list(turned), list(turned.values()))
        unmoved = len(turned) - len(splits)
        return splits if unmoved >= max(_FEWEST_UNMOVED, len(splits)) else []

    def bounds(self) -> list[_Split]:
        """Calls with two equal values, if only such calls tell `<` from `<=`."""
        body = self._best.body
        for found in islice(_COMPARISON.finditer(body), _MOST_COMPARISONS):
            sign = found[0][0] + "=" * (len(found[0]) == 1)
            twin = replace(self._best, body=body[: found.start()] + sign + body[found.end() :])
            splits = self._splits(twin, self._probes, self._probes)
            calls = [call for _, call in self._calls([split.probe for split in splits])]
            if calls and all(map(_repeats_a_value, calls)):
                return splits
        return []

    def _calls(self, probes: Sequence[Probe]) -> Iterator[tuple[Probe, Any]]:
        search, spec = self._experiment.open_search(explores=False), self._experiment.function.spec
        for probe in filter(spec.stands_alone, probes):
            with suppress(SyntaxError):
                yield probe, search.read(probe.source).call

    def _splits(self, body: Candidate, probes: list[Probe], sent: list[Probe]) -> list[_Split]:
        """Where `body` on those `sent` is unlike the best on the `probes`."""
        table = self._experiment.table
        outcomes = table.runner.run(body, sent, strikes=1)
        if isinstance(outcomes, Unloadable) or not all(outcome.result for outcome in outcomes):
            return []
        row = table.rows[self._best]
        splits = [
            _Split(probe, row[probe], outcome)
            for probe, outcome in zip(probes, outcomes, strict=True)
            if not same(outcome.value, row[probe].value)
        ]
        return [] if any(split.probe.in_session for split in splits) else splits


def _reversed(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(reversed(value.items()))
    if isinstance(value, str):
        return " ".join(reversed(value.split(" ")))
    return value[::-1] if isinstance(value, list) else value


def _repeats_a_value(call: Made) -> bool:
    values = list(within(call))
    return len(distinct(values)) < len(values)
