"""Choose the few postconditions that say most about a suggestion (Lahiri, arXiv 2603.17150)."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from candor.core.report import Postcondition
from candor.core.table import Outcome, Table, Unloadable
from candor.core.target import Candidate, Probe
from candor.experiment.guards import contracts_met
from candor.languages.base import Function

_MOST_SHOWN = 3
_MOST_RIVALS = 4
# On fewer inputs than this, a template fits by chance.
_FEWEST_TO_MINE = 8
# Beside those already chosen, one must reject this share of the wrong results anew.
_LEAST_GAIN = 0.05

# Something wrong that it rejects: a spoiled result, or a rival's, on one input.
Catch = tuple[Probe, int | Candidate]
# Each condition, with the inputs on which a candidate breaks it, shortest first.
Breaks = Mapping[str, Sequence[Probe]]


def near_misses(table: Table, candidate: Candidate, texts: list[str]) -> Breaks:
    """Conditions that say something, and fit the examples and most inputs, but not all."""
    outcomes, found = _scored(table, candidate, _returning(table, candidate), texts) or {}, {}
    for at, text in enumerate(texts):
        broken = [probe for probe, outcome in outcomes.items() if outcome.scores[at] < 0]
        held = [outcome for outcome in outcomes.values() if outcome.scores[at] >= 0]
        # One that holds for a single result is a copy of an example.
        is_general = len({o.result for o in held}) > 1 and any(o.scores[at] for o in held)
        if is_general and 0 < len(broken) <= len(held) and not any(p.in_session for p in broken):
            found[text] = sorted(broken, key=lambda probe: len(probe.source))
    return found


def best_postconditions(
    function: Function,
    table: Table,
    best: Candidate,
    rivals: Sequence[Candidate],
    drawn: list[str],
    distant: Sequence[Probe],
    rejected: Collection[str],
) -> list[Postcondition]:
    """The user's own, then the model's that hold, then mined ones."""
    row, probes = table.rows[best], _returning(table, best)
    inputs = len({probe.source for probe in probes if row[probe].result})
    met = contracts_met(function, row)
    chosen = [Postcondition(c.expression, "held", "contract", n) for c, n in met.items()]
    stated = [contract.expression for contract in met if not contract.is_decorator]
    templates = function.prompting.condition_templates() if inputs >= _FEWEST_TO_MINE else []
    # Of an argument that it changes, a template would describe the changed value.
    changed = {change.place for outcome in row.values() for change in outcome.changed}
    templates = [
        t for t in templates if t not in rejected and changed.isdisjoint(re.findall(r"\w+", t))
    ]
    groups: dict[Literal["drawn", "mined"], list[str]] = {"drawn": drawn, "mined": templates}
    caught: set[Catch] = set()
    for origin, expressions in groups.items():
        # Run apart, so that one of the model's that never ends spoils no others.
        study = _Study(table, best, probes, list(dict.fromkeys(stated + expressions)))
        for rival in rivals[:_MOST_RIVALS]:
            study.add_rival(rival)
        for text in stated:
            caught |= study.catches.pop(text, set())
        study.drop_those_that_fail_on(distant)
        while study.catches and len(chosen) < _MOST_SHOWN:
            text = max(study.catches, key=lambda text: len(study.catches[text] - caught))
            catches = study.catches.pop(text)
            if len(catches - caught) <= _LEAST_GAIN * study.wrong_results:
                break
            caught |= catches
            status: Literal["held", "observed"] = "held" if origin == "drawn" else "observed"
            share = round(len(catches) / study.wrong_results, 3)
            chosen.append(Postcondition(text, status, origin, study.inputs, share))
    return chosen


class _Study:
    def __init__(
        self, table: Table, best: Candidate, probes: list[Probe], texts: list[str]
    ) -> None:
        self._table, self._best, self._texts = table, best, texts
        outcomes = _scored(table, best, probes, texts) or {}
        self._probes = list(outcomes)
        self.inputs = len({probe.source for probe in outcomes})
        self.wrong_results = sum(outcome.spoiled for outcome in outcomes.values())
        # Only those that hold on every input.
        self.catches: dict[str, set[Catch]] = {
            text: {
                (p, n)
                for p, o in outcomes.items()
                for n in range(o.spoiled)
                if o.scores[at] >> n & 1
            }
            for at, text in enumerate(texts)
            if outcomes and all(outcome.scores[at] >= 0 for outcome in outcomes.values())
        }

    def drop_those_that_fail_on(self, probes: Sequence[Probe]) -> None:
        """Such inputs may not be valid, so they count against no candidate."""
        texts = tuple(self.catches)
        asked = [probe._replace(conditions=texts) for probe in probes if texts]
        outcomes = self._table.runner.run(self._best, asked, strikes=1) if asked else []
        for outcome in [] if isinstance(outcomes, Unloadable) else outcomes:
            for text, score in zip(texts, outcome.scores, strict=False):
                if score < 0:
                    self.catches.pop(text, None)

    def add_rival(self, rival: Candidate) -> None:
        ours, theirs = self._table.rows[self._best], self._table.rows[rival]
        differing = [
            p
            for p in self._probes
            if self.catches and p in theirs and theirs[p].result and not theirs[p].agrees(ours[p])
        ]
        for probe, outcome in (_scored(self._table, rival, differing, self._texts) or {}).items():
            self.wrong_results += 1
            for text, score in zip(self._texts, outcome.scores, strict=True):
                if score < 0 and text in self.catches:
                    self.catches[text].add((probe, rival))


def _returning(table: Table, candidate: Candidate) -> list[Probe]:
    row = table.rows[candidate].items()
    return [p for p, o in row if not p.is_test and (p.in_session or o.result)]


def _scored(
    table: Table, candidate: Candidate, probes: list[Probe], texts: list[str]
) -> dict[Probe, Outcome] | None:
    """None if a condition hangs or crashes, since we cannot tell which."""
    asked = [probe._replace(conditions=tuple(texts)) for probe in probes]
    outcomes = table.runner.run(candidate, asked, strikes=1) if asked and texts else []
    if isinstance(outcomes, Unloadable) or any(outcome.strikes for outcome in outcomes):
        return None
    pairs = zip(probes, outcomes, strict=False)
    return {probe: o for probe, o in pairs if len(o.scores) == len(texts)}
