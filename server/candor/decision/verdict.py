"""The rule that turns evidence into a verdict. docs/verdicts.md states it for users."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from candor.core.report import Checks, Question, Report
from candor.core.target import Candidate, Example
from candor.core.text import count, shorten
from candor.core.value import is_opaque
from candor.decision import reasons
from candor.decision.contradictions import contradictions
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool
from candor.decision.questions import alternatives, best_question, open_question, prose_question
from candor.experiment import wording
from candor.experiment.guards import effects_in
from candor.languages.base import Function

# If more of the survivors than this part from the best on one input, it is the user's to say.
MOST_DISSENT = 0.2
_MOST_EFFECTS = 4
_ADD_EXAMPLE = "Add an example to the docstring: a call and its result."
_SAY_MORE = "Say more in the docstring, split the function, or use a larger model."


@dataclass(frozen=True)
class Policy:
    # Calls that the user chose not to answer, and postconditions that they rejected.
    skipped: Collection[str] = ()
    # The candidates were handed to us, so more of them cannot be had.
    given: bool = False
    # Whether to ask about a choice that the documentation leaves open, even if all agree on it.
    seeks_choices: bool = False


def no_intent(function: Function) -> Report:
    return Report(
        function=function.target.name,
        verdict="abstain",
        cause="no-intent",
        reason="Nothing says what it should do: no docstring, no test, and a vague name.",
        remedy="Add one sentence as a docstring.",
    )


def unverified(pool: CandidatePool, why: str, best: Candidate | None = None) -> Report:
    """Without a table, the best is the commonest, then the one the model was surest of."""
    ranked = sorted(pool.votes, key=lambda c: (-pool.votes[c], pool.lexical[c] or 0))
    best = best or next(iter(ranked), None)
    if best is None:
        return _nothing_usable(pool, [])
    return Report(
        function=pool.function.target.name,
        verdict="unverified",
        cause="not-run",
        reason=f"Not run: {why}.",
        remedy="Read and test the best attempt before you use it.",
        best=best,
        uncertainty=pool.uncertainty(best, None),
        checks=Checks(candidates=pool.total),
    )


def decide(evidence: Evidence, policy: Policy) -> Report:
    pool, best = evidence.pool, evidence.best
    if best is None or best not in evidence.examples:
        faults = evidence.table.unloadable
        if blocked := next((c for c, fault in faults.items() if fault.blocked), None):
            return unverified(pool, faults[blocked].reason, blocked)
        told = [faults[candidate].reason for candidate in pool.votes.elements()]
        return replace(_nothing_usable(pool, told), best=best)
    unusable = tuple(evidence.examples[best].unusable)
    if obstacle := obstacle_to(evidence, best):
        tried = _effects(evidence, obstacle[1])
        return replace(unverified(pool, *obstacle), unusable=unusable, effects=tried)
    base = Report(
        function=pool.function.target.name,
        verdict="abstain",
        cause="weak-evidence",
        reason="",
        best=best,
        uncertainty=pool.uncertainty(best, evidence.functional(best)),
        checks=evidence.checks(best),
        misspelled=tuple(evidence.examples[best].misspelled),
        effects=_effects(evidence, best),
        unusable=unusable,
        unspecified=evidence.unspecified,
    )
    if not evidence.survivors.total:
        return _failed_guards(evidence, base, best)
    rivals = tuple(alternatives(evidence.survivors, best, pool.function))
    return _weighed(evidence, replace(base, alternatives=rivals), best, policy)


def _effects(evidence: Evidence, candidate: Candidate) -> tuple[str, ...]:
    details = (effect.detail for _, effect in effects_in(evidence.table.rows[candidate]))
    return tuple(dict.fromkeys(details))[:_MOST_EFFECTS]


def _nothing_usable(pool: CandidatePool, faults: list[str]) -> Report:
    return Report(
        function=pool.function.target.name,
        verdict="abstain",
        cause="no-candidate",
        reason=reasons.unusable([rejected.reason for rejected in pool.rejected] + faults),
        remedy=_SAY_MORE,
        checks=Checks(candidates=pool.total),
    )


def obstacle_to(evidence: Evidence, best: Candidate) -> tuple[str, Candidate] | None:
    """Why the code could not really be run, if that is what stands in the way."""
    if not evidence.survivors.total:
        for candidate, results in evidence.examples.items():
            why, outcomes = results.blocked, list(evidence.table.rows[candidate].values())
            if results.unwanted_effect:
                # Whatever the docstring says, code that always needs the network cannot be judged.
                needs_network = results.unwanted_effect[1].kind == "network" and not any(
                    outcome.result for outcome in outcomes
                )
                why = next(o.message for o in outcomes if o.effects) if needs_network else ""
            if why and not (results.failed or results.breach):
                return why, candidate
        return None
    if evidence.examples[best].passed or evidence.survivors.informative_inputs:
        return None
    outcomes = list(evidence.table.rows[best].values())
    if blocked := next((o for o in outcomes if o.kind == "blocked"), None):
        return blocked.message, best
    if not any(outcome.reached for outcome in outcomes):
        return "no input could be built; add an example that calls the function", best
    return None


def _failed_guards(evidence: Evidence, report: Report, best: Candidate) -> Report:
    function, results = evidence.pool.function, evidence.examples[best]
    for reason, involved in contradictions(function, evidence.examples.values()):
        report = replace(report, reason=reason, remedy="Correct or remove one of the two.")
        return replace(report, cause="contradiction", failed_example=involved)
    if results.breach and not results.failed:
        reason = f"No candidate meets your contract {wording.breach(*results.breach, function)}."
        remedy = f"If that input is not valid, add a `pre:` line. {_SAY_MORE}"
        return replace(report, cause="contract-failed", reason=reason, remedy=remedy)
    if results.unwanted_effect and not results.failed:
        tried = wording.effect(*results.unwanted_effect)
        reason = f"The best attempt {tried}, which nothing in the docstring calls for."
        remedy = "If it should, say so in the docstring."
        return replace(report, cause="side-effect", reason=reason, remedy=remedy)
    failures = Counter[Example]()
    for candidate, results in evidence.examples.items():
        failures.update(
            dict.fromkeys((e for e, _ in results.failed), evidence.pool.votes[candidate])
        )
    if not evidence.examples[best].failed:
        return not_deterministic(
            report, evidence.guards.unsteady.get(best, "it cannot be relied on")
        )
    example, outcome = max(evidence.examples[best].failed, key=lambda pair: failures[pair[0]])
    report = replace(
        report, cause="example-failed", reason=reasons.failure(example, outcome, function)
    )
    if example.form == "test":
        return replace(report, remedy=_SAY_MORE)
    everyone = failures[example] == evidence.everyone.total
    remedy = f"Check that example. {_SAY_MORE}" if everyone else _SAY_MORE
    return replace(report, remedy=remedy, failed_example=example)


def not_deterministic(report: Report, difference: str) -> Report:
    return replace(
        report,
        verdict="abstain",
        cause="not-deterministic",
        reason="The best candidate differs when run again under another clock, time zone, locale "
        f"and random seed: {difference}.",
        remedy="Pass the clock, the zone or the random generator in as an argument, or say in the "
        "docstring what order the result has.",
        question=None,
    )


def _weighed(evidence: Evidence, report: Report, best: Candidate, policy: Policy) -> Report:
    checks, agreement = report.checks, evidence.among_survivors.get(best)
    function, survivors = evidence.pool.function, evidence.survivors
    unconfirmed = [
        example for example in evidence.prose if example.probe.source not in policy.skipped
    ]
    for example in (e for e in unconfirmed if e not in evidence.prose_met(best)):
        return asking(report, prose_question(survivors, example, function))
    wanted = next(
        (prose_question(survivors, example, function) for example in unconfirmed), None
    ) or open_question(evidence, policy.skipped)
    remedy = f"Say what {wanted.call} should give, as an example." if wanted else _ADD_EXAMPLE
    abstain = partial(replace, report, remedy=remedy, question=wanted)
    if barren := _barren(evidence, best, checks):
        return abstain(reason=barren)
    if agreement and agreement.dissent > MOST_DISSENT:
        question = best_question(evidence, policy.skipped)
        # An answer is worth asking for only if what it leaves could then be suggested.
        if question and (checks.is_anchored or policy.given or question.options[0].votes > 1):
            return asking(report, question)
        return abstain(
            cause="disagreement",
            reason=f"Only {checks.agreeing} of {count(checks.candidates, 'candidate')} behave "
            "like the best one.",
        )
    if not checks.is_anchored and checks.passing < 2:
        return abstain(reason="There is no example, and too few candidates to compare.")
    # The remedy and the question are for the case that the risk turns out too high.
    reason = reasons.backing(checks, evidence.examples[best].passed)
    reason += reasons.limits(function, evidence.table.rows[best])
    return abstain(verdict="suggest", cause="suggested", reason=reason)


def asking(report: Report, question: Question) -> Report:
    labels = " or ".join(option.label for option in question.options)
    return replace(
        report,
        verdict="ask",
        cause="question",
        reason=f"{question.why} What should {question.call} give: {labels}?",
        remedy="Add the right answer to the docstring as an example.",
        question=question,
    )


def _barren(evidence: Evidence, best: Candidate, checks: Checks) -> str:
    """Why the best is no good even if all agree: outside the examples it gives nothing."""
    if evidence.survivors.results(best):
        return ""
    row = evidence.table.rows[best].items()
    others = {p: o for p, o in row if not p.in_session and o.reached}
    # A parser or a look-up rightly raises on most inputs that we make up.
    may_raise = checks.examples_passed > 1 or any(o.deliberate for o in others.values())
    excused = ("raised", "blocked") if may_raise else ("blocked",)
    faults = {p: o for p, o in others.items() if o.kind not in excused and not is_opaque(o.value)}
    must_return = evidence.pool.function.spec.promises_value
    is_faulty = any(must_return or outcome.kind != "returned" for outcome in faults.values())
    if checks.examples_passed and not is_faulty:
        return ""
    probe, outcome = next(iter((faults or others).items()), (None, None))
    if probe is None or outcome is None:
        return "No candidate gives a result that can be compared."
    seen = f"{shorten(probe.source)} {wording.told(outcome, evidence.pool.function)}"
    return f"The best candidate gives no real result on any new input: {seen}."
