"""A project's own documented functions as tasks, graded against the bodies that they have."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from candor.calibration.grading import Grader
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import STRIKES, Outcome, Runner, Unloadable
from candor.core.target import Candidate, Probe, Source, Target
from candor.experiment.experiment import Experiment
from candor.languages.base import Function
from candor.languages.choose import language_of, reopened


class Original:
    """What the function does wherever it returns, on its examples, tests and other inputs."""

    def __init__(self, runner: Runner, body: Candidate, row: Mapping[Probe, Outcome]) -> None:
        self._runner, self.body = runner, body
        self._expected = []
        for in_session in (True, False):
            probes = [p for p, o in row.items() if p.in_session == in_session]
            # What differs between two runs of the original cannot be asked of anyone.
            again = self.run(body, [p for p in probes if in_session or row[p].result], again=True)
            self._expected.append({p: o for p, o in again.items() if o.agrees(row[p])})

    @property
    def is_informative(self) -> bool:
        return len({o.result for part in self._expected for o in part.values()} - {None}) > 1

    def run(
        self, body: Candidate, probes: list[Probe], again: bool = False
    ) -> dict[Probe, Outcome]:
        outcomes = self._runner.run(body, probes, strikes=STRIKES, again=again)
        return {} if isinstance(outcomes, Unloadable) else dict(zip(probes, outcomes, strict=False))

    def is_matched_by(self, candidate: Candidate) -> bool:
        for expected in self._expected:
            got = self.run(candidate, list(expected))
            if not all(probe in got and got[probe].agrees(o) for probe, o in expected.items()):
                return False
        return True


@dataclass(frozen=True)
class OwnFunction:
    source: Source
    target: Target

    @property
    def id(self) -> str:
        return f"{self.source.path}::{self.target.name}"

    @property
    def identity(self) -> object:
        return self.id, self.target.span.of(self.source.text)

    def open(self) -> Function:
        """As a stub, so that not even the search for inputs learns from the body."""
        written = language_of(self.source.path).open(self.source, self.target)
        return reopened(written, written.bodies.body_edits(Candidate(written.bodies.placeholder)))

    @contextmanager
    def original(self, settings: Settings, monitor: ProgressMonitor) -> Iterator[Original | None]:
        """Its inputs come from another seed than the pipeline's."""
        function = language_of(self.source.path).open(self.source, self.target)
        body, other_seed = function.bodies.as_written(), replace(settings, seed=settings.seed + 1)
        with Experiment(function, other_seed, monitor, own=body) as experiment:
            experiment.run()
            if experiment.obstacle or not body or not experiment.guards().passing:
                yield None
            else:
                original = Original(experiment.table.runner, body, experiment.table.rows[body])
                yield original if original.is_informative else None

    @contextmanager
    def grading(self, settings: Settings, monitor: ProgressMonitor) -> Iterator[Grader | None]:
        with self.original(settings, monitor) as original:
            yield original.is_matched_by if original else None
