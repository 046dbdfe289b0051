"""Search for a body that scores better, by simulated annealing over a model's proposals."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from random import Random

from candor.core.attempt import Attempt
from candor.core.objective import Evaluation
from candor.core.progress import ProgressMonitor
from candor.core.sampling import BYTES_A_TOKEN, Batch, Sample
from candor.core.settings import Settings
from candor.core.target import Candidate, Rejected
from candor.features.prompts.batches import Feedback, Prompt
from candor.features.prompts.edits import as_edits
from candor.languages.base import Scorer
from candor.models.base import Model

PROPOSALS = 3
_FIRST_HEAT, _COOLING, _LEAST_HEAT = 2.5, 0.85, 0.01
# A loss is counted in hundredths of the scores' size, so that the heat suits any objective.
_LOSS_UNITS = 100
_TEMPERATURE = 0.8
_MOST_TOKENS = 640


@dataclass(frozen=True)
class Scored:
    candidate: Candidate
    evaluation: Evaluation

    @property
    def score(self) -> float:
        return -math.inf if self.evaluation.score is None else self.evaluation.score

    @property
    def rank(self) -> tuple[float, int]:
        """Of equal scores the shorter is better, or idle terms would pile up."""
        return self.score, -len(self.candidate.body)


class Search:
    """`best` is right at every moment, so an interrupt loses nothing."""

    # The tokens that a proposal may take, or twice the incumbent's if that is more.
    least_room = 256

    def __init__(
        self,
        scorer: Scorer,
        start: Candidate,
        guard: Callable[[Candidate], str],
        settings: Settings,
        monitor: ProgressMonitor,
    ) -> None:
        """`guard` says why a candidate may not be taken, whatever it scores."""
        self._scorer, self._guard, self._settings, self._monitor = scorer, guard, settings, monitor
        self._function, self._random = scorer.function, Random(settings.seed)
        self.start = self.best = self.incumbent = Scored(start, scorer.evaluate(start))
        self._evaluations = {start: self.start.evaluation}
        self._traces: dict[Candidate, Evaluation] = {}
        # The best score after each evaluation.
        self.curve: list[float] = []
        self.attempts: list[Attempt] = []
        self.round = 0

    def run(self, model: Model, evaluations: int, describe: Callable[[Search], str]) -> None:
        while len(self.curve) < evaluations and not self.best.evaluation.is_perfect:
            self._monitor.report(describe(self))
            batch = self.ask(min(PROPOSALS, evaluations - len(self.curve)))
            self.round += 1
            with closing(model.draw(batch, self._monitor)) as samples:
                drawn = sorted(samples, key=lambda sample: sample.index)
            if not drawn:
                return
            proposals = list(filter(None, map(self.attempt, drawn)))
            if proposals and self.accepts(proposal := max(proposals, key=lambda one: one.rank)):
                self.incumbent = proposal

    def ask(self, rows: int) -> Batch:
        knowledge, feedback = self.diagnose()
        told = self.batch(rows, knowledge, feedback)
        # An endpoint cannot go on from a beginning.
        if self._settings.is_remote:
            return told
        body = self._function.bodies.self_contained(self.incumbent.candidate).body
        comment = self._function.prompting.commented("x").split()[0]
        return as_edits(told, self.batch(rows, knowledge), body, comment, self._random)

    def batch(self, rows: int, knowledge: str = "", feedback: Feedback | None = None) -> Batch:
        prompt = Prompt(self._function, self._settings, knowledge)
        batch = prompt.batch(self.round, rows, ["code"], feedback)
        room = min(_MOST_TOKENS, 2 * len(self.incumbent.candidate.body) // BYTES_A_TOKEN)
        (branch,) = batch.branches
        branch = replace(branch, temperature=_TEMPERATURE, max_tokens=max(self.least_room, room))
        return replace(batch, branches=(branch,))

    def diagnose(self) -> tuple[str, Feedback]:
        """The knowledge subgraph, and what a traced run shows of the incumbent."""
        candidate, evaluation = self.incumbent.candidate, self.incumbent.evaluation
        if candidate not in self._traces:
            self._traces[candidate] = self._scorer.evaluate(candidate, traced=True)
        trace = self._traces[candidate]
        notes = replace(evaluation, unreached=trace.unreached, hot=trace.hot).notes()
        said = (*notes, self.score_note)
        return self._scorer.knowledge(candidate, trace), Feedback(said, candidate)

    @property
    def score_note(self) -> str:
        score = self.incumbent.evaluation.score
        return (
            "It has no score." if score is None else f"Its score is {score:.4g}; higher is better."
        )

    def attempt(self, sample: Sample) -> Scored | None:
        """Counts as one evaluation. None unless it is new to the incumbent, and has a score."""
        candidate, scored = self._function.prompting.read_candidate(sample), None
        if isinstance(candidate, Rejected):
            said = f"It {candidate.reason}."
        else:
            scored = Scored(candidate, self._evaluation(candidate))
            # Only a higher score is worth a change to the user's code.
            if scored.score > self.start.score:
                self.best = max(self.best, scored, key=lambda one: one.rank)
            said = "; ".join(scored.evaluation.notes())
        is_scored = scored and scored.evaluation.score is not None
        said = f"Score {scored.score:.6g}. {said}".strip() if scored and is_scored else said
        text = scored.candidate.body if scored else sample.text
        self.attempts.append(
            Attempt(self.round, "code", "pass" if is_scored else "retry", said, text, sample.cost)
        )
        self.curve.append(self.best.score)
        return scored if is_scored and candidate != self.incumbent.candidate else None

    def _evaluation(self, candidate: Candidate) -> Evaluation:
        if candidate not in self._evaluations:
            fault = self._guard(candidate)
            first = (
                Evaluation(None, failures=(fault,)) if fault else self._scorer.evaluate(candidate)
            )
            tries = [Scored(candidate, first)]
            # A new best runs again and keeps its worse score, so that luck does not win.
            if tries[0].rank > self.best.rank:
                tries.append(Scored(candidate, self._scorer.evaluate(candidate)))
            self._evaluations[candidate] = min(tries, key=lambda one: one.score).evaluation
        return self._evaluations[candidate]

    def accepts(self, proposal: Scored) -> bool:
        if proposal.score >= self.incumbent.score:
            return proposal.rank >= self.incumbent.rank
        size = max(abs(self.best.score), abs(proposal.score), abs(self.incumbent.score))
        loss = _LOSS_UNITS * (self.incumbent.score - proposal.score) / size
        heat = max(_LEAST_HEAT, _FIRST_HEAT * _COOLING ** (self.round - 1))
        return self._random.random() < math.exp(-loss / heat)
