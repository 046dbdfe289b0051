"""Hold a candidate to the user's examples and contracts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from candor.core.table import Effect, Outcome, Table
from candor.core.target import FOLLOWS_FORMAT, Candidate, Contract, Example, Probe
from candor.core.text import shorten
from candor.experiment import wording
from candor.languages.base import Function
from candor.languages.outcomes import meets

_OWN_FAULTS = {"NameError", "ImportError", "SyntaxError"}


@dataclass
class ExampleResults:
    # Those that state a result, and got it from the function.
    passed: list[Example] = field(default_factory=list)
    failed: list[tuple[Example, Outcome]] = field(default_factory=list)
    # With why. These count against nobody.
    unusable: list[tuple[Example, str]] = field(default_factory=list)
    # Why one could not be run, through no fault of the candidate or the example.
    blocked: str = ""
    # The shortest call on which it broke a contract.
    breach: tuple[Probe, Outcome] | None = None
    # The shortest call on which it tried something that nothing calls for.
    unwanted_effect: tuple[Probe, Effect] | None = None
    # Passed by value alone, each with the output that `doctest` would accept.
    misspelled: list[tuple[Example, str]] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not (self.failed or self.blocked or self.breach or self.unwanted_effect)


@dataclass
class Guards:
    """How each body stands with all that the user has said."""

    function: Function
    table: Table
    bodies: Sequence[Candidate]
    unsteady: Mapping[Candidate, str] = field(default_factory=dict)
    # The body in the file, whose effects are its author's choice.
    own: Candidate | None = None

    @cached_property
    def results(self) -> dict[Candidate, ExampleResults]:
        """For each body that could be defined."""
        rows = {c: self.table.rows[c] for c in self.bodies if c not in self.table.unloadable}
        passable = {e for row in rows.values() for e in check_examples(self.function, row).passed}
        results = {c: check_examples(self.function, row, passable) for c, row in rows.items()}
        if self.own in results:
            results[self.own].unwanted_effect = None
        return results

    @cached_property
    def passing(self) -> list[Candidate]:
        """One that hung or crashed too often passes only if all did."""
        clean = [
            c for c, found in self.results.items() if found.is_clean and c not in self.unsteady
        ]
        return [body for body in clean if not self.table.is_dropped(body)] or clean

    def fault_of(self, body: Candidate) -> str:
        """Empty if it passes every hard guard."""
        function = self.function
        if fault := self.table.unloadable.get(body):
            return f"It {fault.reason}."
        results = self.results[body]
        for example, outcome in results.failed:
            return f"{wording.mismatch(example, outcome, function, 'it')}."
        if results.breach:
            return f"It breaks the contract {wording.breach(*results.breach, function, 'it')}."
        if results.unwanted_effect:
            return f"It {wording.effect(*results.unwanted_effect)}, which nothing calls for."
        if results.blocked:
            return f"It could not be run: {results.blocked}."
        if body in self.unsteady:
            return f"It depends on chance, the clock or the time zone: {self.unsteady[body]}."
        return "" if body in self.passing else "It hangs or crashes on some inputs."


def check_examples(
    function: Function, row: Mapping[Probe, Outcome], passable: Collection[Example] = ()
) -> ExampleResults:
    """A test that another candidate passes is `passable`, so failing it is this one's fault."""
    results, has_run, was_refused = ExampleResults(), False, False
    for example in _examples_in(function, row):
        outcome = row[example.probe]
        # Each of the project's tests starts afresh.
        has_run = outcome.reached or (has_run and example.form != "test")
        met = meets(example, outcome)
        refusal = outcome.message if outcome.kind == "blocked" else outcome.hindrance
        was_refused |= bool(refusal) and example.form != "test"
        if refusal and not met:
            is_guard = example.form != "test" or example in passable
            if is_guard and outcome.reached and not outcome.unrelated:
                results.blocked = results.blocked or refusal
            else:
                results.unusable.append((example, shorten(refusal, 200)))
        elif not met and was_refused and not function.spec.stands_alone(example.probe):
            results.unusable.append((example, "it rests on a step that the sandbox hindered"))
        elif outcome.unrelated and outcome.reached and example not in passable:
            results.unusable.append((example, f"it fails elsewhere: {shorten(outcome.message)}"))
        elif met:
            if has_run and example.form != "runs":
                results.passed.append(example)
                if outcome.doctest == "unprintable" and example.want == example.probe.expected:
                    results.misspelled += [(example, outcome.echo)] * bool(outcome.echo)
        elif met is None and example.form != "broken":
            results.unusable.append((example, f"its result, {example.want}, cannot be evaluated"))
        elif met is None or not has_run or _failed_on_the_way(function, example, outcome):
            why = example.want if example.form == "broken" else ""
            why = why or shorten(outcome.message) or "it does not call the function"
            results.unusable.append((example, why))
        else:
            results.failed.append((example, outcome))
    results.unusable = _one_for_each_cause(results.unusable) + function.spec.unusable_contracts
    results.unusable += function.formats.faults if function.formats else []
    expected = {example.probe for example in results.passed if example.form == "raises"}
    breaches = [(probe, o) for probe, o in row.items() if o.breach and probe not in expected]
    results.breach = min(
        breaches, key=lambda b: (not b[0].in_session, len(b[0].source)), default=None
    )
    unwanted = (pair for pair in effects_in(row) if not function.spec.calls_for(pair[1].kind))
    results.unwanted_effect = next(unwanted, None)
    return results


def _examples_in(function: Function, row: Mapping[Probe, Outcome]) -> list[Example]:
    """A test may be there for what it executes, though it never names the function."""
    known = {e.probe: e for e in function.spec.examples if e.probe in row}
    others = (p for p in row if p.is_test and p.in_session and p not in known)
    return [*known.values(), *(Example(probe, probe.source, "test") for probe in others)]


def effects_in(row: Mapping[Probe, Outcome]) -> list[tuple[Probe, Effect]]:
    """On the shortest calls first."""
    found = [(probe, effect) for probe, outcome in row.items() for effect in outcome.effects]
    return sorted(found, key=lambda pair: (pair[0].is_test, len(pair[0].source)))


def contracts_met(function: Function, row: Mapping[Probe, Outcome]) -> dict[Contract, int]:
    """The user's postconditions that were put to the test, and on how many inputs."""
    counts = {
        contract: len(
            {
                p.source
                for p, o in row.items()
                if o.result
                and not o.breach
                and (contract.expression in o.checked or contract.is_decorator)
            }
        )
        for contract in function.spec.contracts
        if contract.kind == "post"
    }
    counts[FOLLOWS_FORMAT] = sum(FOLLOWS_FORMAT.expression in o.checked for o in row.values())
    return {contract: inputs for contract, inputs in counts.items() if inputs}


def _one_for_each_cause(unusable: list[tuple[Example, str]]) -> list[tuple[Example, str]]:
    """A missing package may stop twenty tests. Examples are each marked on their own line."""
    alike: dict[object, list[tuple[Example, str]]] = {}
    for example, why in unusable:
        alike.setdefault(why if example.form == "test" else example, []).append((example, why))
    return [
        (example, f"{why} (and {len(others)} more alike)" if others else why)
        for (example, why), *others in alike.values()
    ]


def _failed_on_the_way(function: Function, example: Example, outcome: Outcome) -> bool:
    """A step that only looks at what an earlier call returned still tests the function."""
    if outcome.reached or outcome.kind not in ("raised", "blocked"):
        return False
    calls_it = function.target.short_name in example.probe.source
    return calls_it or outcome.kind == "blocked" or not _OWN_FAULTS.isdisjoint(outcome.exception)
