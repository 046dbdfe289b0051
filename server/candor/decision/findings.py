"""The rule for code that exists already. docs/checking.md states it for users."""

from collections.abc import Collection, Iterator

from candor.core.finding import Finding, not_run
from candor.core.report import Option, Question
from candor.core.target import Candidate, Probe
from candor.core.text import count, shorten
from candor.core.value import same
from candor.decision import reasons
from candor.decision.evidence import Evidence
from candor.decision.verdict import obstacle_to
from candor.intent.questions import describe

# Of the other candidates that pass the guards, this share must be of one mind.
_CONSENSUS = 0.8
_FEWEST_SAMPLED = 4
_FEWEST_GIVEN = 2


def by_guards(evidence: Evidence, own: Candidate) -> Finding | None:
    """None if it ran, and broke nothing that the user said."""
    function = evidence.drawn.function
    name = function.target.name
    if fault := evidence.table.unloadable.get(own):
        if fault.blocked or fault.lacks_package:
            return not_run(name, f"{'it ' * fault.lacks_package}{fault.reason}")
        return Finding(name, "refuted", f"It {fault.reason}.")
    results = evidence.examples[own]
    for example, outcome in results.failed:
        reason = f"{reasons.mismatch(example, outcome, function, 'it')}."
        return Finding(name, "refuted", reason, example.probe.source)
    if results.breach:
        reason = f"It breaks your contract {reasons.breach(*results.breach, function, 'it')}."
        return Finding(name, "refuted", reason, results.breach[0].source)
    if obstacle := obstacle_to(evidence, own):
        return not_run(name, obstacle[0])
    return None


def suspicions(evidence: Evidence, own: Candidate, given: bool) -> Iterator[tuple[Probe, Finding]]:
    """Inputs on which the others agree against it, the most convincing first."""
    survivors, function = evidence.survivors, evidence.drawn.function
    others = survivors.total - (own in survivors.votes)
    row = evidence.table.rows[own]
    needed = max(_FEWEST_GIVEN if given else _FEWEST_SAMPLED, _CONSENSUS * others)
    # Samples that mostly differ from each other are believed only where none dissents.
    if (
        not given
        and 2 * max(evidence.agreeing(c) - (c == own) for c in survivors.votes or [own]) <= others
    ):
        needed = max(needed, others)
    probes = (probe for probe in survivors.telling if probe in row and row[probe].reached)
    for probe in sorted(probes, key=lambda p: (row[p].kind != "returned", len(p.source))):
        ours, group = row[probe], survivors.groups(probe)[0]
        theirs = group.outcome
        if not group.is_telling or group.votes < needed or theirs.agrees(ours):
            continue
        # It may know better which inputs are valid, and which effects are wanted.
        is_same_result = (
            ours.kind == "returned" and ours.value is not None and same(ours.value, theirs.value)
        )
        if not (ours.deliberate or ours.kind == "blocked" or is_same_result):
            call = shorten(probe.one_line, 300)
            reason = (
                f"On {call} it {reasons.told(ours, function, [theirs])}, while each of "
                f"{group.votes} independent candidates {reasons.told(theirs, function, [ours])}."
            )
            options = (
                Option(describe(theirs, function, [ours]), theirs, group.votes),
                Option(describe(ours, function, [theirs]), ours, 1),
            )
            question = (
                Question(Probe(probe.source), options) if function.can_ask_about(probe) else None
            )
            yield probe, Finding(function.target.name, "suspect", reason, probe.source, question)


def consistent(evidence: Evidence, own: Candidate, proved: Collection[str]) -> Finding:
    """Says how little that may mean."""
    checks, name = evidence.checks(own), evidence.drawn.function.target.name
    parts = [reasons.yours(checks, evidence.examples[own].passed)]
    parts.append(f"it ran on {count(checks.inputs, 'input')}")
    if proved:
        parts.append(f"{count(len(proved), 'postcondition')} proved on every path")
    others = checks.passing - 1
    if others > 0:
        parts.append(
            f"{max(0, checks.agreeing - 1)} of {count(others, 'other candidate')} behave alike"
        )
    else:
        parts.append("there was no other candidate to compare it with")
    reason = "; ".join(filter(None, parts)).capitalize() + "."
    for example, why in evidence.examples[own].unusable:
        reason += f" Could not use {shorten(example.text)}: {why}."
    return Finding(name, "consistent", reason)
