"""Keep what a model drew, so that other benchmarks and later runs need no model."""

import hashlib
import json
from collections.abc import Generator
from dataclasses import asdict, replace
from pathlib import Path

from candor.core.sampling import Batch, Sample, Token
from candor.core.watch import Watch
from candor.models.base import Model
from candor.models.replay import ReplayModel


class Recorder:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.rounds: list[list[Sample]] = []

    @property
    def name(self) -> str:
        return self._model.name

    def draw(self, batch: Batch, watch: Watch) -> Generator[Sample, None, None]:
        self.rounds.append([])
        for sample in self._model.draw(batch, watch):
            self.rounds[-1].append(sample)
            yield sample

    def save(self, path: Path, **facts: object) -> None:
        rounds = [[asdict(sample) for sample in samples] for samples in self.rounds]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"rounds": rounds, **facts}))


class Archive:
    """Asks the model only what it has not been asked before."""

    def __init__(self, model: Model, folder: Path) -> None:
        self._model, self._folder = model, folder
        self.name, self.close = model.name, model.close

    def draw(self, batch: Batch, watch: Watch) -> Generator[Sample, None, None]:
        asked = repr((batch.round, batch.opening, batch.branches[0].count))
        path = self._folder / f"{hashlib.sha256(asked.encode()).hexdigest()[:24]}.json"
        if not path.exists():
            recorder = Recorder(self._model)
            list(recorder.draw(batch, watch))
            recorder.save(path)
        yield from replay(json.loads(path.read_text())).draw(replace(batch, round=0), watch)


def replay(recording: dict) -> ReplayModel:
    def sample(fields: dict) -> Sample:
        tokens = fields["tokens"] and tuple(Token(**token) for token in fields["tokens"])
        return Sample(**fields | {"tokens": tokens})

    return ReplayModel([list(map(sample, samples)) for samples in recording["rounds"]])
