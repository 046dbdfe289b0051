"""An experiment's inputs: learn what is valid, search among that, and keep what tells."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.core.target import Candidate, Example, Probe
from candor.experiment import selection
from candor.experiment.search import Search, Trial
from candor.languages.base import Specification
from candor.languages.inputs.domain import Domain
from candor.languages.inputs.values import LIKELY, interleaved
from candor.languages.sessions import ENOUGH_RESULTS, ProjectSession, SandboxSession

_MOST_SCOUTS, _MOST_SCOUTED, _MOST_SEEDS, _MOST_SPARE, _MOST_SIMPLER = 3, 60, 40, 48, 24
_MOST_VARIED = 6


class Inputs:
    def __init__(
        self, spec: Specification, sandbox: SandboxSession, monitor: ProgressMonitor, seed: int
    ) -> None:
        self._spec, self._sandbox, self._monitor, self._seed = spec, sandbox, monitor, seed
        self.likely: list[Probe] = []
        self.unlikely: dict[Probe, str] = {}
        # Calls that are valid whatever they look like: the user's, and those known to matter.
        self._vouched: set[str] = set()
        self._examples: Sequence[Example] = ()
        self._calls: Sequence[Probe] = ()
        self._scouted: list[str] | None = None
        self._search: Search | None = None
        self._searched: set[Candidate] = set()

    @property
    def search(self) -> Search:
        assert self._search
        return self._search

    @property
    def is_unsearched(self) -> bool:
        return not self._searched

    def learn(self, examples: Sequence[Example], calls: Sequence[Probe]) -> None:
        """The user wrote the `examples`, and a model the `calls`."""
        if self._search is None or (examples, calls) != (self._examples, self._calls):
            self._examples, self._calls = list(examples), list(calls)
            self._learn(())

    def update(self, given: Sequence[Probe], bodies: Sequence[Candidate], is_tested: bool) -> None:
        """Search with those bodies. What is `given` is known to matter, and is all kept.

        Raises `CannotRunError` if no call can be built, and no example or test makes one.
        """
        if self._searched.issuperset(bodies):
            return
        is_new, calls = not self._searched, self._calls
        self._vouched |= {probe.source for probe in given}
        self._searched.update(bodies)
        search = self._explored(bodies, is_tested)
        # What sets up a scouted call, such as a sample file's text, is no argument to be doubted.
        prepared = [Probe(source) for source in self._scouted or () if source.startswith("_ = ")]
        self._vouched |= {probe.source for probe in prepared}
        known = [*given, *self.likely, *calls, *prepared]
        offered = (probe for probe in known if self.validity(probe) >= LIKELY)
        self.likely = [p for p in dict.fromkeys(offered) if p in given or self._may_reach(p)]
        kept = list(filter(None, map(self._trial, self.likely)))
        stated = {self._trial(Probe(example.probe.source)) for example in self._spec.examples}
        usable = [
            trial
            for trial in search.tried
            if trial not in stated and not search.is_huge(trial) and self._is_allowed(trial)
        ]
        self.likely += [t.probe for t in selection.telling(usable, kept, bodies, is_new)]
        self._note_unlikely(search.trials.values())

    def _learn(self, scouted: Sequence[str]) -> Search:
        sandbox, known = self._sandbox, self._sandbox.calls_in(self._examples)
        self._vouched |= {source for _, source in known}
        seen = self._read(source for example, source in known if example.form != "raises")
        raising = self._read(source for example, source in known if example.form == "raises")
        written = [probe.source for probe in self._calls]
        guessed = self._read([*written, *scouted])
        domain = Domain(sandbox.declaration(), sandbox.notation, self._seed, seen, guessed, raising)
        self._search = search = Search(sandbox, domain, self._monitor, self._seed)
        self._searched, self.unlikely = set(), {}
        seeds = [*map(search.trial, seen[:_MOST_SEEDS]), *map(self._trial, self._calls)]
        search.sow(filter(None, [*seeds, *map(self._trial, self.likely)]))
        return search

    def _explored(self, bodies: Sequence[Candidate], is_tested: bool) -> Search:
        """If hints and examples lead to no results, values are looked for in the project."""
        search, sandbox, obstacle = self._search, self._sandbox, None
        assert search
        try:
            search.extend(bodies)
        except CannotRunError as error:
            obstacle = CannotRunError(f"{error}; add an example that calls the function")
        results = [{t.outcomes[b].result for t in search.tried if b in t.outcomes} for b in bodies]
        most = max((len(found - {None}) for found in results), default=0)
        if most < ENOUGH_RESULTS and self._scouted is None and isinstance(sandbox, ProjectSession):
            self._scouted = sandbox.scouted(bodies[:_MOST_SCOUTS], self._seed)[:_MOST_SCOUTED]
        if most < ENOUGH_RESULTS and self._scouted:
            if not most:
                search = self._learn(self._scouted)
                self._searched.update(bodies)
            search.sow(map(search.trial, self._read(self._scouted)))
            search.extend(bodies)
        if obstacle and not (search.tried or self._spec.examples or is_tested):
            raise obstacle
        return search

    def _read(self, sources: Iterable[str]) -> list[Any]:
        calls = []
        for source in sources:
            with suppress(SyntaxError):
                calls.append(self._sandbox.notation.read(source))
        return calls

    def _trial(self, probe: Probe) -> Trial | None:
        search = self._search
        assert search
        if probe.source in search.trials:
            return search.trials[probe.source]
        return next((search.trial(call, probe) for call in self._read([probe.source])), None)

    def _is_allowed(self, trial: Trial) -> bool:
        return self._spec.is_valid_input(trial.probe)

    def _may_reach(self, probe: Probe) -> bool:
        trial = self._trial(probe)
        outcomes = trial.outcomes.values() if trial else ()
        return not outcomes or any(outcome.reached for outcome in outcomes)

    def validity(self, probe: Probe) -> float:
        trial = self._trial(probe)
        if not self._spec.is_valid_input(probe):
            return 0
        if probe.in_session or probe.source in self._vouched:
            return 1
        return trial.validity if trial and self._may_reach(probe) else 0

    def add(self, probes: Sequence[Probe]) -> bool:
        """Whether any is new, and likely valid."""
        new = [p for p in probes if p not in self.likely and self.validity(p) >= LIKELY]
        self.likely += new
        self._note_unlikely(filter(None, map(self._trial, probes)))
        return bool(new)

    def _note_unlikely(self, trials: Iterable[Trial]) -> None:
        kept = list(filter(None, map(self._trial, self.unlikely)))
        fresh = [
            trial
            for trial in trials
            if trial.has_one_fault
            and trial.probe.source not in self._vouched
            and self._is_allowed(trial)
        ]
        self.unlikely |= {t.probe: t.doubts[0].kind for t in selection.doubtful(fresh, kept)}

    def smaller(self, probe: Probe) -> list[Probe]:
        """Shorter calls of the same shape and no less valid, the shortest first."""
        trial, search = self._trial(probe), self._search
        if not (trial and search):
            return []
        trials = dict.fromkeys(map(search.trial, search.domain.smaller(trial.call)))
        shorter = [t.probe for t in trials if len(t.probe.source) < len(probe.source)]
        least = max(trial.validity, LIKELY)
        valid = [other for other in shorter if self.validity(other) >= least]
        return sorted(valid, key=lambda other: len(other.source))[:_MOST_SIMPLER]

    @property
    def has_results(self) -> bool:
        tried = self._search.tried if self._search else []
        results = {outcome.result for trial in tried for outcome in trial.outcomes.values()}
        return len(results - {None}) >= ENOUGH_RESULTS

    def variants(self, source: str) -> list[str]:
        """Of a call that need not run on its own: no less valid, and with one thing changed."""
        trial, search = self._trial(Probe(source)), self._search
        if not (trial and search):
            return []
        domain = search.domain
        varied = [domain.varied(trial.call) for _ in range(_MOST_VARIED)]
        trials = map(search.trial, interleaved([domain.edges(trial.call), varied]))
        least = min(trial.validity, LIKELY)
        others = (t for t in trials if t is not trial and t.validity >= least)
        return list(dict.fromkeys(t.probe.source for t in others if self._is_allowed(t)))

    def spare(self) -> list[Probe]:
        """Valid calls that the search tried and did not keep."""
        tried = self._search.tried if self._search else []
        rest = [t.probe for t in tried if t.has_result and t.probe not in self.likely]
        return rest[:: len(rest) // _MOST_SPARE + 1]
