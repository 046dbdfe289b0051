"""A view of the table: which candidates do the same on each input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from candor.core.table import Outcome, Table
from candor.core.target import Candidate, Probe
from candor.core.value import is_opaque


@dataclass
class Group:
    outcome: Outcome
    # False for failures and empty results, which are no ground for agreement.
    is_informative: bool
    candidates: list[Candidate] = field(default_factory=list)
    votes: int = 0


class Behaviours:
    def __init__(
        self,
        table: Table,
        votes: Mapping[Candidate, int],
        probes: Sequence[Probe],
        promises_value: bool,
    ) -> None:
        self._table, self._probes, self._promises_value = table, probes, promises_value
        self._groups: dict[Probe, list[Group]] = {}
        self.votes = votes
        self.total = sum(votes.values())
        self._silent = {candidate for candidate in votes if self._is_silent(candidate)}

    def groups(self, probe: Probe) -> list[Group]:
        """Largest first. Candidates that did not run on it are in none."""
        if probe not in self._groups:
            groups: list[Group] = []
            for candidate, votes in self.votes.items():
                if outcome := self._table.outcome(candidate, probe):
                    is_informative = self._is_informative(candidate, outcome)
                    alike = (g for g in groups if g.is_informative == is_informative)
                    group = next((g for g in alike if g.outcome.agrees(outcome)), None)
                    if group is None:
                        groups.append(group := Group(outcome, is_informative))
                    group.candidates.append(candidate)
                    group.votes += votes
            self._groups[probe] = sorted(groups, key=lambda group: -group.votes)
        return self._groups[probe]

    @cached_property
    def inputs(self) -> list[Probe]:
        """Each once."""
        return list({probe.source: probe for probe in self._probes}.values())

    @cached_property
    def informative_inputs(self) -> list[Probe]:
        """Those on which some candidate gives a real result."""
        return [p for p in self.inputs if any(g.is_informative for g in self.groups(p))]

    def results(self, candidate: Candidate) -> int:
        """On how many inputs it gives a real result."""
        groups = (group for probe in self.informative_inputs for group in self.groups(probe))
        return sum(group.is_informative and candidate in group.candidates for group in groups)

    def distinguishing_inputs(self, a: Candidate, b: Candidate) -> list[Probe]:
        return [
            probe
            for probe in self.informative_inputs
            if any((a in g.candidates) != (b in g.candidates) for g in self.groups(probe))
        ]

    def _is_informative(self, candidate: Candidate, outcome: Outcome) -> bool:
        if outcome.kind != "returned" or not outcome.reached or is_opaque(outcome.value):
            return False
        if outcome.value is None and self._promises_value:
            return False
        return candidate not in self._silent

    def _is_silent(self, candidate: Candidate) -> bool:
        """It does nothing that can be seen. Raising on purpose, as a check does, is seen."""
        outcomes = self._table.rows[candidate].values()
        return not any(
            o.value is not None or o.changed or o.printed or o.deliberate for o in outcomes
        )
