"""A pool's candidates in an experiment: their votes choose what is worth running next."""

from candor.core.behaviour import Behaviours
from candor.core.errors import CannotRunError
from candor.core.target import Candidate, Probe
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool
from candor.decision.postconditions import Breaks, credible_conditions
from candor.experiment.experiment import Experiment

_MOST_SEARCHED_RIVALS = 2
_MOST_STUDIED = 16


class Comparison:
    def __init__(self, pool: CandidatePool, experiment: Experiment) -> None:
        self.pool, self.experiment = pool, experiment
        self._conditions: dict[Candidate, Breaks] = {}
        self._studied: object = None

    def _in_step(self) -> Experiment:
        self.experiment.bodies, self.experiment.tests = list(self.pool.votes), self.pool.tests
        return self.experiment

    def run_examples(self) -> None:
        self._in_step().run_examples()

    def run(self) -> None:
        self._in_step().run()
        self._study_conditions()

    def evidence(self) -> Evidence:
        experiment = self._in_step()
        return Evidence(self.pool, experiment.guards(), experiment.inputs, dict(self._conditions))

    def shrink(self, probe: Probe) -> bool:
        """Whether a simpler input that splits the survivors alike has joined the others."""
        survivors = self.evidence().survivors
        asked = next((p for p in survivors.informative_inputs if p.source == probe.source), None)
        if asked is None:
            return False
        camps = Behaviours(self.experiment.table, survivors.votes, [asked], False).groups(asked)
        is_shrunk = self.experiment.shrink(asked, [camp.candidates[0] for camp in camps])
        self._study_conditions()
        return is_shrunk

    def search(self, best: Candidate, conditions: list[str]) -> bool:
        """Whether inputs turned up against it. Its rivals are survivors that behave like it."""
        survivors = self.evidence().survivors
        alike = (c for c in survivors.votes if not survivors.distinguishing_inputs(best, c))
        trees = {self.pool.tree(c): c for c in sorted(alike, key=survivors.votes.__getitem__)}
        trees.pop(self.pool.tree(best), None)
        rivals = list(reversed(trees.values()))[:_MOST_SEARCHED_RIVALS]
        has_found = self.experiment.search(best, conditions, rivals)
        self._study_conditions()
        return has_found

    def _study_conditions(self) -> None:
        experiment, texts = self.experiment, list(dict.fromkeys(self.pool.conditions))
        if self._studied != (subject := (texts, len(self.pool.tests) + len(experiment.inputs))):
            self._studied, self._conditions = subject, {}
        if experiment.obstacle or not texts:
            return
        try:
            for candidate in experiment.guards().passing[:_MOST_STUDIED]:
                if candidate not in self._conditions:
                    breaks = credible_conditions(experiment.table, candidate, texts)
                    if breaks is None:
                        self.pool.conditions, self._conditions = [], {}
                        return
                    self._conditions[candidate] = breaks
        except CannotRunError as error:
            experiment.obstacle = str(error)
