"""Look for a call on which two versions of a function differ."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from candor.core.difference import Witness
from candor.core.errors import CannotRunError
from candor.core.table import Outcome, Unloadable
from candor.core.target import Probe
from candor.core.text import shared_length, words_in
from candor.experiment.search import Trial
from candor.features.diff.branches import changed_branches
from candor.features.diff.cases import Cases
from candor.features.diff.gaps import Gap, Lens, told
from candor.features.diff.repeats import Repeats
from candor.features.diff.sides import Side
from candor.features.diff.validity import Case, Validity
from candor.languages.inputs.values import LIKELY

_ROUNDS, _ROUNDS_IF_UNREACHED = 2, 4
_MOST_CONFIRMATIONS, _MOST_SHRINKS, _MOST_SIMPLER, _MOST_OTHERS = 5, 12, 24, 8


@dataclass(frozen=True)
class Context:
    """What else the change did, as far as this function is concerned."""

    # The changed things that it names, and the code of those and of what they lead to.
    names: frozenset[str] = frozenset()
    codes: Sequence[str] = ()
    # Whether to leave out differences that the old body would show in the new project too.
    discounts_helpers: bool = False
    # New or edited tests that name it.
    edited_tests: Sequence[str] = ()
    # The decorators differ, so a call that they stop is still one that both versions accept.
    has_new_wrapper: bool = False
    # Each changed file of tests, as it was and as it is.
    old_tests: Mapping[Path, str] = frozendict()
    new_tests: Mapping[Path, str] = frozendict()


class Comparison:
    """Raises `CannotRunError` if a side cannot run."""

    def __init__(self, old: Side, new: Side, context: Context) -> None:
        self._old, self._new, self._context = old, new, context
        for side in (old, new):
            side.outcomes([])
        # Without types or examples, only its tests say what it takes.
        old.experiment.uses_tests = not (
            old.function.spec.is_typed or old.function.spec.stated_examples
        )
        self._search = old.experiment.open_search()
        # The search keeps outcomes by body, and the two may be alike.
        self._bodies = old.body, replace(new.body, helpers=("",))
        self._repeats = Repeats(old, new, lens_of(old, new))
        branches = changed_branches(
            (old.function, old.body.body), (new.function, new.body.body), context.names
        )
        self.cases = Cases(
            self._search, self._bodies, branches, self._repeats, context.has_new_wrapper
        )
        self._dismissed: set[Trial] = set()
        self._inherited: dict[Trial, bool] = {}
        self._confirmations = 0
        # A call that differed and did not do so again, and one that differs but is not valid.
        self.unrepeated: Probe | None = None
        self.doubted: Probe | None = None

    @property
    def is_noisy(self) -> bool:
        return self._repeats.is_noisy

    @property
    def has_inherited(self) -> bool:
        return any(self._inherited.values())

    def witness(self) -> Witness | None:
        return next(filter(None, (self._found() for _ in self._stages())), None)

    def witness_among(self, probes: Sequence[Probe]) -> Witness | None:
        self._search.run(self._bodies, self._read(probes))
        return self._found()

    def _stages(self) -> Iterator[None]:
        """Each adds calls. The cheap and the natural come first."""
        search, bodies, context = self._search, self._bodies, self._context
        for code in context.codes:
            search.domain.learn_from(code)
        search.adopt(bodies[1], self._new)
        search.run(bodies, [*search.seeds, *self._stories(self._old), *self._stories(self._new)])
        yield
        codes = [*context.codes, *(body.body for body in bodies)]
        for done in range(_ROUNDS_IF_UNREACHED):
            if done < _ROUNDS or self.cases.tally().unreached:
                search.deepen(bodies, self.cases.worth(), codes)
                yield
        search.run(bodies, search.doubtful())
        yield
        is_lacking = (tally := self.cases.tally()).unreached or not tally.inputs
        if is_lacking or context.edited_tests:
            self._borrow(explores=bool(is_lacking))
            yield
            search.deepen(bodies, self.cases.worth(), codes)
            yield

    def _stories(self, side: Side) -> list[Trial]:
        """Each example whole, after those before it: a later step may show what a call did."""
        spec, stories, history = side.function.spec, [], list[str]()
        for step in (example for example in spec.stated_examples if example.form != "broken"):
            before, source = (
                history * (not spec.stands_alone(step.probe)),
                step.probe.source.strip(),
            )
            stories.append(side.foreign(Probe("\n".join([*before, source]))))
            history += [source] * (step.form != "raises")
        self.cases.vouch(trials := self._read(stories))
        return trials

    def _borrow(self, explores: bool) -> None:
        """The calls that the new version's tests make, and those of a search of its own."""
        new = self._new
        with suppress(CannotRunError):
            seeds = [trial.probe for trial in new.experiment.open_search(explores).seeds]
            probes = [probe for probe in (*seeds, *new.experiment.inputs) if not probe.is_test]
            stated = (probe for probe in probes if new.experiment.validity(probe) == 1)
            self.cases.vouch(self._read(map(new.foreign, stated)))
            self._search.run(self._bodies, trials := self._read(map(new.foreign, probes)))
            self._search.sow(trials)

    def _read(self, probes: Iterable[Probe]) -> list[Trial]:
        trials = []
        for probe in probes:
            with suppress(SyntaxError):
                trials.append(self._search.read(probe.source))
        return trials

    def _suspects(self, cases: Sequence[Case], validity: Validity) -> list[Case]:
        """The most telling first."""
        differing = [
            case
            for case in cases
            if case.trial not in self._dismissed and self._repeats.steady(case.old, case.new)
        ]
        valid = sorted(filter(validity.admits, differing), key=_rank)
        if not valid and (returning := [case for case in differing if case.old.result]):
            self.doubted = min(returning, key=_rank).trial.probe
        if self._context.discounts_helpers:
            self._note_inherited([case for case in valid if case.trial not in self._inherited])
        return [case for case in valid if not self._inherited.get(case.trial)]

    def _note_inherited(self, cases: Sequence[Case]) -> None:
        """Run the old body in the new project."""
        self._inherited |= {case.trial: False for case in cases}
        if finished := [case for case in cases if not case.new.strikes]:
            probes = [self._new.own(case.trial.probe) for case in finished]
            mixed = self._new.experiment.table.runner.run(self._old.body, probes, strikes=1)
            outcomes = [] if isinstance(mixed, Unloadable) else mixed
            for case, outcome in zip(finished, outcomes, strict=False):
                self._inherited[case.trial] = not self._repeats.steady(outcome, case.new)

    def _found(self) -> Witness | None:
        cases = self.cases.all()
        validity = Validity(cases, self._old.function.spec.is_typed)
        while self._confirmations < _MOST_CONFIRMATIONS:
            if not (suspects := self._suspects(cases, validity)):
                break
            self._confirmations += 1
            case = self._shrunk(suspects[0], validity)
            self._dismissed |= {suspects[0].trial, case.trial}
            others = [s.trial.probe for s in suspects if s.old.branches == case.old.branches]
            if witness := self._confirmed(case, others[-_MOST_OTHERS:]):
                return witness
        return None

    def _shrunk(self, case: Case, validity: Validity) -> Case:
        search = self._search
        for _ in range(_MOST_SHRINKS * (not case.new.strikes)):
            trial = case.trial
            options = [
                other
                for other in dict.fromkeys(map(search.trial, search.domain.smaller(trial.call)))
                if _size(other) < _size(trial) and other.validity >= trial.validity
            ]
            search.run(self._bodies, options := sorted(options, key=_size)[:_MOST_SIMPLER])
            alike = [
                other
                for other in filter(None, map(self.cases.of, options))
                if (other.old.kind, other.new.kind) == (case.old.kind, case.new.kind)
            ]
            if not (simpler := self._suspects(alike, validity)):
                break
            case = min(simpler, key=lambda other: _size(other.trial))
        return case

    def _confirmed(self, case: Case, others: Sequence[Probe]) -> Witness | None:
        probe, repeats = case.trial.probe, self._repeats
        if case.new.strikes:
            return self._witness(probe, repeats.hangs(probe))
        if witness := self._witness(probe, repeats.confirmed(probe, others)):
            return witness
        if not repeats.steady(case.old, case.new):
            return None
        # It may take what an earlier call left behind, as in a cache or a default argument.
        earlier = sorted(
            (trial.probe.source for trial in self._search.tried if trial.has_result),
            key=lambda source: -shared_length(source, probe.source),
        )
        for first in [] if self.unrepeated else earlier[:_MOST_OTHERS]:
            both = Probe(f"{first}\n{probe.source}")
            if repeats.steady(*(side.outcomes([both])[0] for side in (self._old, self._new))):
                if witness := self._witness(both, repeats.confirmed(both)):
                    return witness
                break
        self.unrepeated = self.unrepeated or probe
        return None

    def _witness(self, probe: Probe, found: tuple[Outcome, Outcome, Gap] | None) -> Witness | None:
        if not found:
            return None
        words = told(*found, self._new.function.answers.show)
        return Witness(probe.source, self._new.own(probe), *found[:2], *words)


def lens_of(old: Side, new: Side) -> Lens:
    olds, news = (side.experiment.parameters for side in (old, new))
    renamed = {b: a for a, b in zip(olds, news, strict=False) if a not in news and b not in olds}
    return Lens(renamed, words_in(old.function.source.text) & words_in(new.function.source.text))


def _size(trial: Trial) -> tuple[int, float]:
    return len(trial.probe.source), trial.magnitude


def _rank(case: Case) -> tuple[object, ...]:
    kinds = case.new.strikes, case.old.kind != "returned", case.new.kind != "returned"
    return case.validity < LIKELY, *kinds, len(case.trial.probe.source) + 200 * (1 - case.validity)
