"""The rule for code that exists already. docs/checking.md states it for users."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from candor.core.behaviour import Group
from candor.core.finding import Finding, not_run
from candor.core.report import Option, Question
from candor.core.target import Candidate, Example, Probe
from candor.core.text import count, shorten
from candor.core.value import same
from candor.decision import reasons
from candor.decision.evidence import Evidence
from candor.decision.questions import alternatives, camps
from candor.decision.verdict import obstacle_to
from candor.experiment import wording
from candor.experiment.wording import describe
from candor.languages.sessions import SUITE

# Of the other candidates that pass the guards, this share must be of one mind.
_CONSENSUS = 0.8
_FEWEST_SAMPLED = 4
_FEWEST_GIVEN = 2
_FEWEST_READ = 3
_MOST_UNUSABLE_TESTS = 2
_SLIP = re.compile(
    r"(?:Attribute|Type|Name|UnboundLocal|ZeroDivision|Recursion|Reference|Range)Error\b"
)


def by_guards(evidence: Evidence, own: Candidate) -> Finding | None:
    """None if it ran, and broke nothing that the user said."""
    function = evidence.pool.function
    name = function.target.name
    if fault := evidence.table.unloadable.get(own):
        if fault.blocked or fault.lacks_package:
            return not_run(name, f"{'it ' * fault.lacks_package}{fault.reason}")
        return Finding(name, "refuted", f"It {fault.reason}.")
    results = evidence.examples[own]
    for example, outcome in results.failed:
        reason = f"{wording.mismatch(example, outcome, function, 'it').removesuffix('.')}."
        if example.form == "test":
            others = len(results.failed) - 1
            reason += f" It fails {count(others, 'more test')}." * bool(others) + outcome.echo
        return Finding(name, "refuted", reason, example.probe.source)
    if results.breach:
        reason = f"It breaks your contract {wording.breach(*results.breach, function, 'it')}."
        return Finding(name, "refuted", reason, results.breach[0].source)
    if obstacle := obstacle_to(evidence, own):
        return not_run(name, obstacle[0])
    return None if results.passed else _never_returns(evidence, own)


def _never_returns(evidence: Evidence, own: Candidate) -> Finding | None:
    """A suspect only where our inputs cannot be to blame."""
    function = evidence.pool.function
    row = {p: o for p, o in evidence.table.rows[own].items() if o.reached and not p.is_test}
    if not row or any(outcome.kind in ("returned", "blocked") for outcome in row.values()):
        return None
    probe, outcome = next(iter(row.items()))
    has_no_exit = not re.search(r"\b(?:return|yield)\b", own.body)
    is_stuck = all(o.kind == "timeout" for o in row.values())
    is_slip = all(
        not o.deliberate and _SLIP.match(o.message) and "NoneType" not in o.message
        for o in row.values()
    )
    seen = f"{shorten(probe.one_line)} {wording.told(outcome, function)}"
    said = f"returns on none of {count(len(row), 'input')}: {seen}"
    is_free = "." not in function.target.name or len({o.message for o in row.values()}) == 1
    if (function.spec.is_typed and is_free and (is_stuck or is_slip)) or (
        has_no_exit and (function.spec.promises_value or is_stuck)
    ):
        return Finding(function.target.name, "suspect", f"It {said}.", probe.source)
    return not_run(function.target.name, f"it {said}; add an example that calls it")


def suspicions(evidence: Evidence, own: Candidate, given: bool) -> Iterator[tuple[Probe, Finding]]:
    """Inputs on which the others agree against it, the most convincing first."""
    survivors, function = evidence.survivors, evidence.pool.function
    others = survivors.total - (own in survivors.votes)
    row = evidence.table.rows[own]
    needed = max(_FEWEST_GIVEN if given else _FEWEST_SAMPLED, _CONSENSUS * others)
    # Samples that mostly differ from each other are believed only where none dissents.
    if (
        not given
        and 2 * max(evidence.agreeing(c) - (c == own) for c in survivors.votes or [own]) <= others
    ):
        needed = max(needed, others)
    probes = (
        probe for probe in survivors.informative_inputs if probe in row and row[probe].reached
    )
    against = {probe: _against(evidence, own, probe) for probe in probes}
    # The others need not be of one mind if it is unlike all of them nearly everywhere.
    lonely = [
        p for p, groups in against.items() if sum(g.votes for g in groups) >= max(needed, others)
    ]
    is_odd = len(lonely) >= _CONSENSUS * len(against) and (given or not survivors.results(own))
    readings = _readings(evidence, against)
    # Samples share their mistakes, so where the model could be asked, a vote is not enough.
    votes_count = given or not evidence.pool.likelihoods
    for probe in sorted(against, key=lambda p: (row[p].kind != "returned", len(p.source))):
        groups, split = against[probe], camps(survivors, probe)
        read = next((g for g in groups if (split, g.candidates[0]) in readings), None)
        is_outvoted = groups and votes_count and groups[0].votes >= needed
        if not (read or is_outvoted or (groups and is_odd and probe in lonely)):
            continue
        ours, group = row[probe], read or groups[0]
        theirs = group.outcome
        # It may know better which inputs are valid, and which effects are wanted.
        is_same_result = (
            ours.kind == "returned" and ours.value is not None and same(ours.value, theirs.value)
        )
        if not (ours.deliberate or ours.kind == "blocked" or is_same_result):
            call = shorten(probe.one_line, 300)
            reason = (
                f"On {call} it {wording.told(ours, function, [theirs])}, while "
                f"{'each of ' * (group.votes > 1)}{count(group.votes, 'independent candidate')} "
                f"{wording.told(theirs, function, [ours])}."
            )
            if read:
                reason += " The model reads the docstring as they do."
            elif group.votes < needed:
                reason += " No candidate agrees with it."
            options = (
                Option(describe(theirs, function, [ours]), theirs, group.votes),
                Option(describe(ours, function, [theirs]), ours, 1),
            )
            question = (
                Question(Probe(probe.source), options)
                if function.answers.can_ask_about(probe)
                else None
            )
            yield probe, Finding(function.target.name, "suspect", reason, probe.source, question)


def _readings(
    evidence: Evidence, against: Mapping[Probe, list[Group]]
) -> set[tuple[object, Candidate]]:
    """Each split, with a rival whose result there the model is sure of."""
    return {
        (camps(evidence.survivors, probe), group.candidates[0])
        for probe in against.keys() & evidence.oracle.settled.keys()
        for group in against[probe]
        if group.votes >= _FEWEST_READ and probe in evidence.oracle.met(group.candidates[0])
    }


def _against(evidence: Evidence, own: Candidate, probe: Probe) -> list[Group]:
    """The groups that give a real result there, and another than its own."""
    ours = evidence.table.rows[own][probe]
    groups = evidence.survivors.groups(probe)
    return [group for group in groups if group.is_informative and not group.outcome.agrees(ours)]


def unrefuted(evidence: Evidence, own: Candidate, proved: Mapping[str, str]) -> Finding:
    """`consistent` if anything judged its results. The reason says how little that may mean."""
    function, results = evidence.pool.function, evidence.examples[own]
    checks, name = evidence.checks(own), function.target.name
    # A test that was put down to another function is this one's if a candidate passes it.
    if results.failed and (finding := by_guards(evidence, own)):
        return finding
    parts = [reasons.yours(checks, results.passed)]
    if evidence.inputs or not results.passed:
        parts.append(f"it ran on {count(checks.inputs, 'input')}")
    for bound, number in Counter(proved.values()).items():
        extent = f"for {bound}" if bound else "on every path"
        parts.append(f"{count(number, 'postcondition')} proved {extent}")
    others, alike = checks.passing - 1, max(0, checks.agreeing - 1)
    if others > 0:
        parts.append(f"{alike} of {count(others, 'other candidate')} behave alike")
    else:
        parts.append("there was no other candidate to compare it with")
    said = "; ".join(filter(None, parts)) + "."

    rivals = alternatives(evidence.survivors, own, function) if checks.passing > 1 else []
    for rival in rivals[:1]:
        said += f" On {shorten(rival.call)}, its outcome is {rival.best_outcome}"
        said += f" and another's is {rival.outcome}."
    said += reasons.limits(function, evidence.table.rows[own])
    for example, why in _worth_telling(results.unusable, function.source.in_editor):
        said += f" Could not use {shorten(example.text)}: {why}."
    for example, output in results.misspelled:
        said += f" For doctest to pass line {example.line}, spell its result {shorten(output)}."
    call = rivals[0].call if rivals else None
    if checks.is_anchored or alike or proved:
        return Finding(name, "consistent", said[0].upper() + said[1:], call)
    reason = f"There is no evidence: it passed no example, test, contract or comparison; {said}"
    return Finding(name, "unverified", reason, call, cause="no-evidence")


def _worth_telling(
    unusable: list[tuple[Example, str]], in_editor: bool
) -> list[tuple[Example, str]]:
    """The command line speaks of the suite as a whole once, and not for each function."""
    tests = [pair for pair in unusable if pair[0].form == "test" and pair[0].probe != SUITE]
    whole = [pair for pair in unusable if pair[0].probe == SUITE and in_editor]
    stated = [pair for pair in unusable if pair[0].form != "test"]
    return [*stated, *tests[:_MOST_UNUSABLE_TESTS], *whole]
