"""A model that answers from samples it was given: for `--candidates`, benchmarks and tests."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Kind, Sample
from candor.models.base import Model


class ReplayModel:
    """Gives each round's samples once, however many are asked for: repeats would fake agreement.

    `others` answers the kinds of question that were not recorded at all.
    """

    def __init__(self, rounds: Sequence[Sequence[Sample]], others: Model | None = None) -> None:
        self._rounds: Mapping[int, Sequence[Sample]] = dict(enumerate(rounds))
        self._kinds: set[Kind] = {"code", *(sample.kind for batch in rounds for sample in batch)}
        self._others = others

    @classmethod
    def of_code(cls, texts: Sequence[str], others: Model | None = None) -> ReplayModel:
        return cls([[Sample("code", index, text) for index, text in enumerate(texts)]], others)

    @property
    def name(self) -> str:
        return self._others.name if self._others else "none"

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        for sample in self._rounds.get(batch.round, ()):
            monitor.check()
            if any(branch.kind == sample.kind for branch in batch.branches):
                yield sample
        rest = tuple(branch for branch in batch.branches if branch.kind not in self._kinds)
        if self._others and rest:
            yield from self._others.draw(replace(batch, branches=rest), monitor)

    def describe(self, monitor: ProgressMonitor) -> str:
        return "none: only given candidates are judged"

    def close(self) -> None:
        pass
