"""Find the one input whose answer would settle the most (TiCoder, arXiv 2404.10100)."""

from collections.abc import Collection

from candor.core.behaviour import Behaviours, Group
from candor.core.report import Alternative, Option, Question
from candor.core.table import Outcome
from candor.core.target import Candidate, Example, Probe
from candor.core.text import shorten
from candor.core.value import same
from candor.decision.evidence import Evidence
from candor.decision.oracle import SURE
from candor.experiment.wording import describe
from candor.languages.base import Function

_MOST_OPTIONS = 4
_LONGEST_CALL = 200


def best_question(evidence: Evidence, skipped: Collection[str]) -> Question | None:
    """The most even split, on results and a surely valid call; then one that reads easily."""
    behaviours, function = evidence.survivors, evidence.pool.function

    def merit(probe: Probe) -> tuple[bool, float, bool, int]:
        groups = _answerable(behaviours.groups(probe))
        # The votes that an answer is sure to rule out. An accidental crash is a poor option.
        weights = [
            sum(map(evidence.weights.__getitem__, g.candidates))
            * (1 if g.is_informative or g.outcome.deliberate else 0.6)
            for g in groups
        ]
        first = groups[0].outcome
        differs = any(
            g.outcome.kind != first.kind or not same(g.outcome.value, first.value) for g in groups
        )
        ruled_out = round((sum(weights) - max(weights)) * evidence.validity(probe) ** 2, 6)
        return differs, ruled_out, probe in evidence.pool.calls, -len(probe.source)

    # Another call that splits them alike would be the same question again.
    inputs = behaviours.informative_inputs
    declined = {camps(behaviours, probe) for probe in inputs if probe.source in skipped}
    probes = [
        probe
        for probe in inputs
        if len(_answerable(behaviours.groups(probe))) > 1
        and camps(behaviours, probe) not in declined
        and is_askable(probe, function)
    ]
    return question_about(behaviours, max(probes, key=merit), function) if probes else None


def is_askable(probe: Probe, function: Function) -> bool:
    return len(probe.source) <= _LONGEST_CALL and function.answers.can_ask_about(probe)


def camps(behaviours: Behaviours, probe: Probe) -> frozenset[frozenset[Candidate]]:
    return frozenset(frozenset(group.candidates) for group in behaviours.groups(probe))


def open_question(evidence: Evidence, skipped: Collection[str]) -> Question | None:
    """A ready-made call whose result would be evidence."""
    if splitting := best_question(evidence, skipped):
        return splitting
    behaviours, function = evidence.survivors, evidence.pool.function
    surprises = evidence.oracle.surprises(evidence.best) if evidence.best else {}
    if doubted := [p for p in surprises if surprises[p] >= SURE and p.source not in skipped]:
        return question_about(behaviours, max(doubted, key=surprises.__getitem__), function)
    usable = [
        p
        for p in behaviours.informative_inputs
        if p.source not in skipped and function.answers.can_ask_about(p)
    ]
    # The very shortest are boundaries, which tell little about the ordinary case.
    written = [probe for probe in usable if probe in evidence.pool.calls]
    probes = sorted(written or usable, key=lambda probe: len(probe.source))
    return question_about(behaviours, probes[len(probes) // 3], function) if probes else None


def prose_question(behaviours: Behaviours, example: Example, function: Function) -> Question:
    """The value that the words seem to name comes first."""
    question = question_about(behaviours, example.probe, function)
    outcomes = (group.outcome for group in behaviours.groups(example.probe))
    (value,) = next(outcome.expected for outcome in outcomes if outcome.expected)
    told = Outcome("returned", value)
    others = [option for option in question.options if not same(option.outcome.value, value)]
    votes = behaviours.total - sum(option.votes for option in others)
    options = (Option(describe(told, function), told, votes), *others)
    why = f'Your docstring says "{shorten(example.text)}".'
    return Question(question.probe, options[:_MOST_OPTIONS], example.text, why)


def question_about(behaviours: Behaviours, probe: Probe, function: Function) -> Question:
    groups = _answerable(behaviours.groups(probe))[:_MOST_OPTIONS]
    outcomes = [group.outcome for group in groups]
    options = (Option(describe(g.outcome, function, outcomes), g.outcome, g.votes) for g in groups)
    return Question(Probe(probe.source), tuple(options))


def alternatives(behaviours: Behaviours, best: Candidate, function: Function) -> list[Alternative]:
    """One for each other behaviour, commonest first."""
    clusters: dict[Candidate, int] = {best: 0}
    for candidate, votes in behaviours.votes.items():
        twin = next(
            (c for c in clusters if not behaviours.distinguishing_inputs(c, candidate)), candidate
        )
        clusters[twin] = clusters.get(twin, 0) + votes
    found: list[Alternative] = []

    def clarity(probe: Probe) -> tuple[bool, bool, bool, int]:
        is_used = any(other.call == probe.source for other in found)
        fails = not all(group.is_informative for group in behaviours.groups(probe))
        return not function.answers.can_ask_about(probe), is_used, fails, len(probe.source)

    for candidate, votes in clusters.items():
        if distinguishing_inputs := behaviours.distinguishing_inputs(best, candidate):
            probe = min(distinguishing_inputs, key=clarity)
            theirs, ours = (_outcome(behaviours, c, probe, function) for c in (candidate, best))
            found.append(Alternative(candidate, votes, probe.source, theirs, ours))
    return sorted(found, key=lambda alternative: -alternative.votes)


def _answerable(groups: list[Group]) -> list[Group]:
    return [g for g in groups if g.outcome.reached and g.outcome.kind in ("returned", "raised")]


def _outcome(behaviours: Behaviours, candidate: Candidate, probe: Probe, function: Function) -> str:
    groups = behaviours.groups(probe)
    own = next((group.outcome for group in groups if candidate in group.candidates), None)
    return describe(own, function, [group.outcome for group in groups]) if own else "was not run"
