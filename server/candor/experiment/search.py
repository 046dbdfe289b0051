"""Look for valid inputs that reach new branches, sit on boundaries, or tell bodies apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.table import Outcome, Runner, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.value import Node, Value
from candor.languages.inputs.domain import Domain, validity
from candor.languages.inputs.values import LIKELY, RULED_OUT, Doubt, interleaved, is_number, within
from candor.languages.sessions import SandboxSession

# Calls, not seconds, bound the search, so that a seed repeats it.
_EDGES, _DRAWN, _VARIED, _AIMED, _ROUNDS = 70, 24, 40, 30, 2
_MOST_CARRIED = 250
_LONGEST_CALL = 600
_STRIKES, _PATIENT_STRIKES = 2, 4
_MOST_DOUBTFUL = 60
# A number up to this size is no excuse for a timeout.
_SMALL = 30


@dataclass(eq=False)
class Trial:
    """A call, and what each body did on it."""

    probe: Probe
    call: Any
    domain: Domain
    # The call that it was aimed from.
    parent: Trial | None = None
    outcomes: dict[Candidate, Outcome] = field(default_factory=dict)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return self.domain.doubts(self.call)

    @cached_property
    def validity(self) -> float:
        return validity(self.doubts)

    @property
    def has_one_fault(self) -> bool:
        """Whether it is unlikely for one reason alone, though its types are right."""
        return self.validity >= RULED_OUT and sum(d.chance < LIKELY for d in self.doubts) == 1

    @cached_property
    def magnitude(self) -> float:
        return max((abs(part) for part in within(self.call) if is_number(part)), default=0)

    @cached_property
    def cost(self) -> float:
        """Low for a call that is surely valid, and read at a glance."""
        source = self.probe.source
        return len(source) + 100 * (1 - self.validity) + 2 * sum(map(source.count, ".\\"))

    @cached_property
    def traits(self) -> set[object]:
        return self.domain.traits(self.call)

    @property
    def has_result(self) -> bool:
        return any(outcome.result for outcome in self.outcomes.values())

    def camps(self, bodies: Sequence[Candidate]) -> tuple[int, ...]:
        """For each body, the first that does the same. One that did not finish is in no camp."""
        outcomes = [self.outcomes.get(body) for body in bodies]
        leaders: list[tuple[int, Outcome]] = []
        camps = []
        for at, outcome in enumerate(outcomes):
            if outcome is None or outcome.kind not in ("returned", "raised"):
                camps.append(-1)
                continue
            camps.append(next((n for n, other in leaders if other.agrees(outcome)), at))
            leaders += [(at, outcome)] * (camps[-1] == at)
        return tuple(camps)

    def features(self, bodies: Sequence[Candidate]) -> set[object]:
        """What it shows of the bodies."""
        found: set[object] = set()
        for at, body in enumerate(bodies):
            if (outcome := self.outcomes.get(body)) and outcome.reached:
                found.update((at, branch) for branch in outcome.branches)
                found.update((at, site, _side(a, b)) for site, a, b in outcome.compared)
                found.add((outcome.kind, outcome.exception[:1], _sort_of(outcome.value)))
        return found


def _side(left: float, right: float) -> tuple[int, bool]:
    return (left > right) - (left < right), abs(left - right) <= 1


def _sort_of(value: Value) -> object:
    if isinstance(value, Node):
        return value.tag, min(len(value.children), 3)
    return (value > 0) - (value < 0) if is_number(value) else (type(value), bool(value))


class Search:
    def __init__(
        self, sandbox: SandboxSession, domain: Domain, monitor: ProgressMonitor, seed: int
    ) -> None:
        self._sandbox, self.domain, self._monitor = sandbox, domain, monitor
        self._random = Random(seed)
        # By their spelling. Those that are not likely valid are never run here.
        self.trials: dict[str, Trial] = {}
        self.tried: list[Trial] = []
        self._seeds: list[Trial] = []
        self._strikes: dict[Candidate, int] = {}
        self._most_strikes = _STRIKES
        # For bodies that belong to another version of the project.
        self._runners: dict[Candidate, Runner] = {}
        self._too_large = float("inf")
        self._aims: set[object] = set()
        self._constants: set[object] | None = None

    def trial(self, call: Any, probe: Probe | None = None, parent: Trial | None = None) -> Trial:
        source = self._sandbox.notation.spell(call)
        if source not in self.trials:
            self.trials[source] = Trial(probe or Probe(source), call, self.domain, parent)
        return self.trials[source]

    def sow(self, seeds: Iterable[Trial]) -> None:
        """The next `extend` starts from these too."""
        self._seeds = [*dict.fromkeys([*self._seeds, *seeds])]
        self._constants = None

    def extend(self, bodies: Sequence[Candidate]) -> None:
        """Raises `CannotRunError` if there is no seed, and no call can be built."""
        new = [body for body in bodies if body not in self._strikes]
        for body in new:
            self._strikes[body] = 0
            self.domain.learn_from("\n".join([body.body, *body.helpers]))
            self.domain.learn_types(body.body)
        carried = self.tried if len(self.tried) <= _MOST_CARRIED else self._carried(bodies)
        self._run(new, carried)
        # One speaks for all the old bodies that it could not be told from.
        old = [body for body in bodies if body not in new]
        columns = zip(*(trial.camps(old) for trial in self.tried), strict=True)
        bodies = [*dict(zip(columns, old, strict=False)).values(), *new] if self.tried else bodies
        is_first, constants = self._constants is None, set(self.domain.constants)
        if is_first or not constants <= (self._constants or set()):
            self._constants = constants
            self._try(bodies, self._opening(_EDGES if is_first else _EDGES // 3, is_first))
        for _ in range(_ROUNDS if is_first else 1):
            parents = self._telling(bodies)
            aimed = self._fresh(self._aimed(bodies), _AIMED)
            self._try(bodies, aimed + self._varied(parents or self._seeds, _VARIED))
        self._try(bodies, self._fresh(self._aimed(bodies), _AIMED))

    @property
    def seeds(self) -> list[Trial]:
        return list(self._seeds)

    def read(self, source: str) -> Trial:
        """Raises `SyntaxError`."""
        return self.trial(self._sandbox.notation.read(source))

    def adopt(self, body: Candidate, runner: Runner) -> None:
        """Run a body from another version of the project on all that has been tried."""
        self._runners[body], self._strikes[body] = runner, 0
        self.domain.learn_from(body.body)
        self._run([body], sorted(self.tried, key=lambda trial: trial.magnitude > _SMALL))

    def run(self, bodies: Sequence[Candidate], trials: Sequence[Trial]) -> None:
        """However valid they are."""
        fresh = [trial for trial in dict.fromkeys(trials) if not trial.outcomes]
        for body in bodies:
            self._strikes.setdefault(body, 0)
        self._run(bodies, trials)
        self.tried += [t for t in fresh if t.outcomes and t.validity >= LIKELY]

    def deepen(
        self, bodies: Sequence[Candidate], worth: Callable[[Trial], float], codes: Sequence[str]
    ) -> None:
        """One more round, from the calls of most `worth`, and with the constants of the `codes`."""
        self._most_strikes = _PATIENT_STRIKES
        parents = self._telling(bodies) or self._seeds
        weights = list(map(worth, parents))
        chosen = self._random.choices(parents, weights, k=_VARIED) if parents else []
        planted = interleaved([self.domain.planted(trial.call, codes) for trial in chosen[:3]])
        edges = interleaved([self.domain.edges(trial.call) for trial in chosen[:3]])
        grown = (self.domain.grown(trial.call) for trial in chosen)
        self.run(
            bodies,
            [
                *self._fresh(self._aimed(bodies), _AIMED),
                *self._fresh(self._with_mended(planted), _AIMED),
                *self._fresh(self._with_mended(edges), _AIMED),
                *self._varied(chosen, _VARIED),
                *self._fresh(map(self.trial, grown), _DRAWN),
            ],
        )

    def doubtful(self) -> list[Trial]:
        """The simplest of each kind among the calls that one doubt has kept from running."""
        kinds: dict[str, list[Trial]] = {}
        for trial in sorted(self.trials.values(), key=lambda trial: len(trial.probe.source)):
            if not trial.outcomes and trial.has_one_fault:
                kinds.setdefault(trial.doubts[0].kind, []).append(trial)
        return interleaved(list(kinds.values()))[:_MOST_DOUBTFUL]

    def _carried(self, bodies: Sequence[Candidate]) -> list[Trial]:
        telling = self._telling(bodies)
        return list(dict.fromkeys([*telling, *self._random.sample(self.tried, _MOST_CARRIED)]))[
            :_MOST_CARRIED
        ]

    def _opening(self, edges: int, is_first: bool) -> list[Trial]:
        seeds = [trial for trial in self._seeds if trial.validity >= LIKELY]
        drawn = self._fresh(map(self.trial, self._drawn(seeds)), _DRAWN) if is_first else []
        # A middling call has enough in it to vary, and is still read at a glance.
        middling = sorted(drawn, key=lambda trial: trial.cost)[len(drawn) // 3 :]
        starts = [*seeds[:3], *middling[:2]]
        self._seeds = self._seeds or starts
        cases = interleaved([self.domain.edges(trial.call) for trial in starts])
        unrun = [trial for trial in seeds if not trial.outcomes]
        return [*unrun, *drawn, *self._fresh(self._with_mended(cases), edges)]

    def _drawn(self, seeds: Sequence[Trial]) -> list[Any]:
        try:
            return self.domain.drawn(_DRAWN + _DRAWN // 3)
        except CannotRunError:
            if not seeds:
                raise
            return []

    def _with_mended(self, calls: Iterable[Any]) -> Iterator[Trial]:
        for call in calls:
            trial = self.trial(call)
            yield trial if trial.validity >= LIKELY else self.trial(self.domain.mended(call))

    def _varied(self, parents: Sequence[Trial], count: int) -> list[Trial]:
        chosen = self._random.choices(parents, k=3 * count) if parents else ()
        return self._fresh((self.trial(self.domain.varied(p.call)) for p in chosen), count)

    def _fresh(self, trials: Iterable[Trial], count: int) -> list[Trial]:
        """The first that are worth running."""
        chosen: dict[Trial, None] = {}
        longest = max([_LONGEST_CALL, *(2 * len(seed.probe.source) for seed in self._seeds)])
        for _, trial in zip(range(6 * count), trials, strict=False):
            is_usable = len(trial.probe.source) <= longest or not self.tried
            if not trial.outcomes and is_usable and trial.validity >= LIKELY:
                chosen[trial] = None
            if len(chosen) == count:
                break
        return list(chosen)

    def _try(self, bodies: Sequence[Candidate], trials: Sequence[Trial]) -> None:
        trials = list(dict.fromkeys(trials))
        self._run(bodies, trials)
        self.tried += [t for t in trials if t.outcomes]

    def _run(self, bodies: Sequence[Candidate], trials: Sequence[Trial]) -> None:
        for body in bodies:
            self._monitor.check()
            pending = list(trials)
            while self._strikes[body] < self._most_strikes:
                pending = [t for t in pending if body not in t.outcomes and not self.is_huge(t)]
                if not pending:
                    break
                probes = [trial.probe for trial in pending]
                runner = self._runners.get(body, self._sandbox)
                outcomes = runner.run(body, probes, strikes=1, traced=True)
                if isinstance(outcomes, Unloadable):
                    self._strikes[body] = _PATIENT_STRIKES
                    break
                for trial, outcome in zip(pending, outcomes, strict=False):
                    trial.outcomes[body] = outcome
                    self._strikes[body] += outcome.strikes
                    if outcome.strikes and trial.magnitude > _SMALL:
                        self._too_large = max(_SMALL + 1, trial.magnitude / 4)

    def is_huge(self, trial: Trial) -> bool:
        """Whether a body may be slow on it without being wrong."""
        return self._too_large < float("inf") and trial.magnitude >= self._too_large

    def _telling(self, bodies: Sequence[Candidate]) -> list[Trial]:
        """The simplest call for each feature, and for each way in which the bodies split."""
        known: set[object] = set()
        telling = []
        for trial in sorted(self.tried, key=lambda trial: trial.cost):
            features = trial.features(bodies)
            if features and not known >= (features := features | {trial.camps(bodies)}):
                known |= features
                telling.append(trial)
        # The simplest have little to vary.
        working = [trial for trial in self.tried if trial.has_result]
        seeds = [seed for seed in self._seeds if seed.validity >= LIKELY]
        return telling + seeds + self._random.sample(working, min(len(working), 6))

    def _aimed(self, bodies: Sequence[Candidate]) -> Iterator[Trial]:
        """For each comparison that has not been met on and beside its boundary."""
        sides: dict[tuple[Candidate, int], set[tuple[int, bool]]] = {}
        seen: dict[tuple[Candidate, int], list[tuple[Trial, float, float]]] = {}
        for trial in self.tried:
            for body in bodies:
                for site, a, b in trial.outcomes[body].compared if body in trial.outcomes else ():
                    sides.setdefault((body, site), set()).add(_side(a, b))
                    seen.setdefault((body, site), []).append((trial, a, b))
        lists = []
        for key, cases in seen.items():
            if not sides[key] >= {(-1, True), (0, True), (1, True)}:
                fresh = [case for case in cases if case not in self._aims]
                nearest = min(fresh, key=lambda c: (abs(c[1] - c[2]), c[0].cost), default=None)
                for case in filter(
                    None, [nearest, *self._random.sample(fresh, min(len(fresh), 1))]
                ):
                    if case not in self._aims:
                        self._aims.add(case)
                        lists.append(list(self._steps(key, *case)))
        return (self.trial(call, parent=parent) for call, parent in interleaved(lists))

    def _steps(
        self, key: tuple[Candidate, int], trial: Trial, left: float, right: float
    ) -> Iterator[tuple[Any, Trial]]:
        body, site = key
        if trial.parent and (before := trial.parent.outcomes.get(body)):
            for a, b in [(a, b) for other, a, b in before.compared if other == site][:1]:
                calls = self.domain.between([trial.call, trial.parent.call], [left - right, a - b])
                yield from ((call, trial) for call in calls)
        for _, call in zip(range(_AIMED), self.domain.aimed(trial.call, left, right), strict=False):
            yield call, trial
