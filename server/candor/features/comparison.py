"""A pool's candidates in an experiment: their votes choose what is worth running next."""

from candor.core.behaviour import Behaviours
from candor.core.target import Candidate, Probe
from candor.decision.evidence import Evidence
from candor.decision.pool import CandidatePool
from candor.experiment.experiment import Experiment

_MOST_SEARCHED_RIVALS = 2


class Comparison:
    def __init__(self, pool: CandidatePool, experiment: Experiment) -> None:
        self.pool, self.experiment = pool, experiment

    def _in_step(self) -> Experiment:
        self.experiment.bodies, self.experiment.calls = list(self.pool.votes), self.pool.calls
        return self.experiment

    def run_examples(self) -> None:
        self._in_step().run_examples()

    def run(self) -> None:
        self._in_step().run()

    def evidence(self) -> Evidence:
        experiment = self._in_step()
        return Evidence(
            self.pool,
            experiment.guards(),
            experiment.inputs,
            experiment.unlikely,
            experiment.validity,
        )

    def shrink(self, probe: Probe) -> bool:
        """Whether a simpler input that splits the survivors alike has joined the others."""
        survivors = self.evidence().survivors
        asked = next((p for p in survivors.informative_inputs if p.source == probe.source), None)
        if asked is None:
            return False
        camps = Behaviours(self.experiment.table, survivors.votes, [asked], False).groups(asked)
        return self.experiment.shrink(asked, [camp.candidates[0] for camp in camps])

    def search(self, best: Candidate, conditions: list[str]) -> bool:
        """Whether inputs turned up against it. Its rivals are survivors that behave like it."""
        survivors = self.evidence().survivors
        alike = (c for c in survivors.votes if not survivors.distinguishing_inputs(best, c))
        trees = {self.pool.tree(c): c for c in sorted(alike, key=survivors.votes.__getitem__)}
        trees.pop(self.pool.tree(best), None)
        rivals = list(reversed(trees.values()))[:_MOST_SEARCHED_RIVALS]
        return self.experiment.search(best, conditions, rivals)
