"""The calls that both versions have run, and how much of the change they cover."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from candor.core.target import Candidate, Probe
from candor.core.value import is_opaque
from candor.experiment.search import Search, Trial
from candor.features.diff.branches import Branch
from candor.features.diff.gaps import RESULT
from candor.features.diff.repeats import Repeats
from candor.features.diff.validity import Case, is_meant
from candor.languages.inputs.values import LIKELY


class Tally(NamedTuple):
    inputs: int
    reached: list[Branch]
    unreached: list[Branch]

    @property
    def coverage(self) -> float | None:
        total = len(self.reached) + len(self.unreached)
        return len(self.reached) / total if total else None


class Cases:
    def __init__(
        self,
        search: Search,
        bodies: tuple[Candidate, Candidate],
        branches: Sequence[Branch],
        repeats: Repeats,
        has_new_wrapper: bool,
    ) -> None:
        self._search, self._bodies, self._branches = search, bodies, branches
        self._repeats, self._has_new_wrapper = repeats, has_new_wrapper
        self._validity: Callable[[Probe], float] = repeats.old.experiment.validity
        self._stated: set[Trial] = set()
        self._known: dict[Trial, Case | None] = {}

    def vouch(self, trials: Iterable[Trial]) -> None:
        """The user wrote these."""
        self._stated.update(trials)
        self._known.clear()

    def of(self, trial: Trial) -> Case | None:
        """None unless both versions accept the call."""
        if trial not in self._known and all(body in trial.outcomes for body in self._bodies):
            old, new = (trial.outcomes[body] for body in self._bodies)
            validity = 1 if trial in self._stated else self._validity(trial.probe)
            is_taken = new.reached or new.kind == "returned" or self._has_new_wrapper
            case = Case(trial, old, new, validity)
            self._known[trial] = case if old.reached and is_taken else None
        return self._known.get(trial)

    def all(self) -> list[Case]:
        return list(filter(None, map(self.of, self._search.trials.values())))

    def _ran(self, trial: Trial) -> list[Branch]:
        lines = [trial.outcomes[b].lines if b in trial.outcomes else () for b in self._bodies]
        return [b for b in self._branches if not b.lines.isdisjoint(lines[b.is_new])]

    def worth(self) -> Callable[[Trial], float]:
        """High for a call that runs changed lines which few others do."""
        runs = Counter(branch for case in self.all() for branch in self._ran(case.trial))
        return lambda trial: 1 + sum(200 / max(runs[branch], 1) for branch in self._ran(trial))

    def tally(self) -> Tally:
        """Of the calls on which agreement means something."""
        cases = list(filter(self._is_telling, self.all()))
        ran = {branch for case in cases for branch in self._ran(case.trial)}
        return Tally(
            sum(case.validity >= LIKELY for case in cases),
            [branch for branch in self._branches if branch in ran],
            [branch for branch in self._branches if branch not in ran],
        )

    def _is_telling(self, case: Case) -> bool:
        old, new, lens = case.old, case.new, self._repeats.lens
        if not (is_meant(old) and is_meant(new)) or lens.is_blind(old, new):
            return False
        is_hidden = is_opaque(old.value) or self._repeats.drowns(old, (RESULT,))
        return not is_hidden and (case.validity >= LIKELY or not lens.gaps(old, new))

    def obstacle(self) -> str:
        """Why no call was telling."""
        outcomes = [o for trial in self._search.trials.values() for o in trial.outcomes.values()]
        working = [case for case in self.all() if case.old.result]
        if any(case.new.result for case in working):
            return "its results cannot be compared"
        if not working and any(outcome.result for outcome in outcomes):
            return "no call was found that both versions accept"
        failures = Counter(o.message for o in outcomes if o.message and not o.deliberate)
        why = "".join(f" ({message})" for message, _ in failures.most_common(1))
        return f"no call that Candor could build returns{why}"
