"""How valid Candor's inputs are, and how many wrong candidates they expose, on the everyday tasks.

A wrong candidate passes the examples and fails a hidden call. They are the reference's mutants,
eight at a time, or with `--samples` what the model drew. The search never sees the reference.
"""

import argparse
from collections import Counter
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import batched

from candor.calibration.everyday import EverydayTask
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.settings import Settings
from candor.core.table import Table
from candor.core.target import Candidate, Probe
from candor.decision.evidence import Evidence
from candor.experiment.experiment import Experiment
from candor.features.request import Request
from candor.features.suggest.workflow import Workflow
from candor.models.base import Model
from figures import share
from mutants import mutants
from recordings import Archive, add_arguments, settings_of
from suites import load_everyday

WAVE = 8


@dataclass
class Result:
    counts: Counter = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def graded(
    task: EverydayTask,
    table: Table,
    inputs: list[Probe],
    unlikely: Collection[Probe],
    wrong: list[Candidate],
) -> Result:
    result, probes = Result(), [*inputs, *unlikely]
    is_valid = dict(zip(probes, task.are_valid(table.runner, probes), strict=True))
    right = Table(table.runner).fill(task.reference_body(), inputs)
    result.counts.update(inputs=len(inputs), valid=sum(map(is_valid.get, inputs)))
    result.counts.update(unlikely=len(unlikely), spurned=sum(map(is_valid.get, unlikely)))
    result.counts.update(open=bool(task.open_choice), met=any(task.are_open(table.runner, inputs)))
    for body in wrong:
        row = table.rows[body]
        exposing = [
            probe for probe in right if probe in row and not row[probe].agrees(right[probe])
        ]
        is_fair = any(map(is_valid.get, exposing))
        result.counts.update(wrong=1, exposed=bool(exposing), fairly=is_fair)
        result.notes += [f"missed: {body.body!r}"] * (not is_fair)
    result.notes += [f"not valid: {probe.one_line}" for probe in inputs if not is_valid[probe]]
    result.notes += [f"valid, held unlikely: {p.one_line}" for p in unlikely if is_valid[p]]
    return result


def with_mutants(task: EverydayTask, settings: Settings) -> Result:
    reference = task.reference_body()
    changed = dict(mutants(reference.body, task.language))
    with Experiment(task.open(), settings, ProgressMonitor()) as experiment:
        experiment.bodies = [replace(reference, body=body) for body in changed]
        experiment.run_examples()
        is_right = task.grader(experiment.table.runner)
        wrong = [body for body in experiment.guards().passing if not is_right(body)]
        experiment.bodies = []
        # With no wrong mutant there is nothing to expose, and the inputs still count.
        for wave in batched(wrong or [reference], WAVE, strict=False):
            experiment.bodies = [*experiment.bodies, *wave]
            experiment.run()
        return graded(task, experiment.table, experiment.inputs, experiment.unlikely, wrong)


def with_samples(task: EverydayTask, settings: Settings, model: Model) -> Result:
    results = [Result()]

    def hear(_: Report, evidence: Evidence) -> None:
        is_right = task.grader(evidence.table.runner)
        wrong = [body for body in evidence.guards.passing if not is_right(body)]
        results.append(graded(task, evidence.table, evidence.inputs, evidence.unlikely, wrong))

    Workflow(Request(task.open(), settings), model, ProgressMonitor(), observer=hear).run()
    return results[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="themes or tasks, such as text or dates/7")
    parser.add_argument("--split", choices=["development", "reporting"], default="development")
    parser.add_argument("--samples", action="store_true", help="use the model's recorded samples")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    add_arguments(parser)
    arguments = parser.parse_args()
    settings, total = settings_of(arguments, rounds=1, proof_seconds=0), Counter()
    with closing(Archive(settings, arguments.record)) as model:
        for task in load_everyday(arguments.split):
            if arguments.only and {task.id, task.id.partition("/")[0]}.isdisjoint(arguments.only):
                continue
            is_drawn = arguments.samples
            result = (
                with_samples(task, settings, model) if is_drawn else with_mutants(task, settings)
            )
            total += result.counts
            if arguments.verbose:
                print(f"{task.id} {dict(result.counts)}", *result.notes, sep="\n    ", flush=True)
    if model.misses:
        print(f"{model.misses} batches were not recorded")
    print("likely inputs that are valid:", share(total["valid"], total["inputs"]))
    print("unlikely inputs that are valid:", share(total["spurned"], total["unlikely"]))
    print("wrong candidates exposed:", share(total["exposed"], total["wrong"]))
    print("  on an input that is valid:", share(total["fairly"], total["wrong"]))
    print("open choices reached:", share(total["met"], total["open"]))


if __name__ == "__main__":
    main()
