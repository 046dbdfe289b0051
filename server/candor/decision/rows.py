"""Choose the few calls that show most of what a candidate does."""

from collections.abc import Hashable, Sequence

from candor.core.overview import Cell, Entry, Overview
from candor.core.report import Row
from candor.core.target import Candidate, Probe
from candor.core.text import shorten
from candor.core.value import is_opaque
from candor.decision.evidence import Evidence
from candor.decision.oracle import result_of
from candor.decision.questions import camps
from candor.experiment.wording import describe

_FEWEST_ROWS, _MOST_ROWS = 3, 5
_MOST_COLUMNS, _MOST_ENTRIES = 16, 24
# What a call earns for each thing that no earlier row shows. Its length is charged against that.
_SPLIT, _CLAUSE, _RIVAL, _BRANCH, _RESULT = 6.0, 1.5, 1.0, 0.5, 0.5
_CHARACTERS_A_POINT = 80


def telling_calls(evidence: Evidence, best: Candidate, most: int = _MOST_ROWS) -> list[Probe]:
    """They cover the survivors' disagreements, the clauses, and the branches of the best."""
    function, row = evidence.pool.function, evidence.table.rows[best]
    shows = {
        probe: _shown_by(probe, evidence, best)
        for probe in evidence.everyone.inputs
        # That all refuse a call which the model meant is as telling as a result.
        if (probe in evidence.pool.calls or probe in evidence.everyone.informative_inputs)
        and probe in row
        and result_of(row[probe], function)
        and not is_opaque(row[probe].value)
        and function.answers.can_ask_about(probe)
    }
    chosen: list[Probe] = []
    seen: set[Hashable] = set()

    def gain(probe: Probe) -> float:
        earned = sum(worth for aspect, worth in shows[probe].items() if aspect not in seen)
        return earned * evidence.validity(probe) ** 2 - len(probe.source) / _CHARACTERS_A_POINT

    while shows and len(chosen) < most:
        if gain(probe := max(shows, key=gain)) <= 0 and len(chosen) >= _FEWEST_ROWS:
            break
        chosen.append(probe)
        seen.update(shows.pop(probe))
    return chosen


def oracle_calls(evidence: Evidence, best: Candidate) -> list[Probe]:
    """Only the model's own calls, and those that split the survivors, are worth its time."""
    return [
        probe
        for probe in telling_calls(evidence, best)
        if probe in evidence.pool.calls or len(evidence.survivors.groups(probe)) > 1
    ]


def _shown_by(probe: Probe, evidence: Evidence, best: Candidate) -> dict[Hashable, float]:
    outcome = evidence.table.rows[best][probe]
    shown: dict[Hashable, float] = dict.fromkeys(outcome.branches, _BRANCH)
    shown["result", outcome.kind, outcome.result] = _RESULT
    if probe in evidence.pool.calls:
        shown["clause", probe] = _CLAUSE
    if len(split := camps(evidence.everyone, probe)) > 1:
        shown["rival", split] = _RIVAL
    if len(split := camps(evidence.survivors, probe)) > 1:
        largest = evidence.survivors.groups(probe)[0].votes / evidence.survivors.total
        shown["split", split] = _RIVAL + _SPLIT * (1 - largest)
    return shown


def behaviour(evidence: Evidence, best: Candidate, doubted: Sequence[Probe] = ()) -> list[Row]:
    """The least certain first. The `doubted` calls are among them."""
    function, row, oracle = evidence.pool.function, evidence.table.rows[best], evidence.oracle
    agreement, regrets, surprises = (
        evidence.among_survivors.get(best),
        oracle.regrets(best),
        oracle.surprises(best),
    )
    assumed = [p for p in oracle.met(best) if len(evidence.survivors.groups(p)) > 1]
    stated = (e.probe for e in evidence.examples[best].passed if e.form != "test")
    probes = list(dict.fromkeys([*assumed[:2], *doubted, *telling_calls(evidence, best)]))
    probes += [p for p in stated if row[p].reached][: max(0, _FEWEST_ROWS - len(probes))]

    def doubt(probe: Probe) -> tuple[float, ...]:
        dissent = agreement.doubts.get(probe, 0) if agreement else 0
        return regrets.get(probe, 0), dissent, probe in doubted, surprises.get(probe, 0)

    return [
        Row(Probe(probe.source), row[probe], describe(row[probe], function), probe in assumed)
        for probe in sorted(probes[:_MOST_ROWS], key=doubt, reverse=True)
    ]


def overview(evidence: Evidence, best: Candidate) -> Overview:
    function, rows = evidence.pool.function, evidence.table.rows
    stated = [example.probe for example in function.spec.examples if example.form != "test"]
    probes = [*stated[: _MOST_COLUMNS // 2], *telling_calls(evidence, best, _MOST_COLUMNS // 2)]

    def cell(candidate: Candidate, probe: Probe) -> Cell:
        own, ours = rows[candidate].get(probe), rows[best].get(probe)
        if own is None:
            return Cell("not run", False)
        text = describe(own, function, [ours] if ours else [])
        return Cell(text, ours is not None and not own.agrees(ours))

    faults = {candidate: evidence.guards.fault_of(candidate) for candidate in evidence.pool.votes}
    order = sorted(faults, key=lambda c: (c != best, bool(faults[c]), -evidence.pool.votes[c]))
    entries = (
        Entry(c, evidence.pool.votes[c], faults[c], tuple(cell(c, probe) for probe in probes))
        for c in order[:_MOST_ENTRIES]
    )
    reached = frozenset[int]().union(*(outcome.lines for outcome in rows[best].values()))
    return Overview(tuple(shorten(p.one_line, 200) for p in probes), tuple(entries), reached)
