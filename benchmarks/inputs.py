"""How valid Candor's inputs are, and how many wrong candidates they expose, on the everyday tasks.

The wrong candidates are the mutants of each reference that pass its examples and fail its hidden
calls. The search sees up to eight of them at a time, and never the reference.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from itertools import batched

from candor.calibration.everyday import EverydayTask, everyday_tasks
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Table
from candor.experiment.experiment import Experiment
from figures import share
from mutants import mutants

SETTINGS = Settings(interpreter=sys.executable, proof_seconds=0)
WAVE = 8


def measure(task: EverydayTask, verbose: bool) -> Counter:
    reference, counts = task.reference_body(), Counter()
    changed = dict(mutants(reference.body, task.language))
    bodies = [replace(reference, body=body) for body in changed]
    with Experiment(task.open(), SETTINGS, ProgressMonitor()) as experiment:
        runner = experiment.table.runner
        experiment.bodies = bodies
        experiment.run_examples()
        is_right = task.grader(runner)
        wrong = [body for body in experiment.guards().passing if not is_right(body)]
        experiment.bodies = []
        for wave in batched(wrong or [reference], WAVE, strict=False):
            experiment.bodies = [*experiment.bodies, *wave]
            experiment.run()
        inputs, unlikely = experiment.inputs, list(experiment.unlikely)
        accepted = dict(
            zip(inputs + unlikely, task.are_valid(runner, inputs + unlikely), strict=True)
        )
        right = Table(runner).fill(reference, inputs)
        counts.update(inputs=len(inputs), accepted=sum(accepted[probe] for probe in inputs))
        counts.update(unlikely=len(unlikely), spurned=sum(accepted[probe] for probe in unlikely))
        counts.update(open=bool(task.open_choice), met=any(task.are_open(runner, inputs)))
        notes = []
        for body in wrong:
            row = experiment.table.rows[body]
            exposing = [p for p in right if p in row and not row[p].agrees(right[p])]
            counts.update(wrong=1, exposed=bool(exposing), fairly=any(map(accepted.get, exposing)))
            if not any(map(accepted.get, exposing)):
                notes.append(f"missed: {changed[body.body]}")
        if verbose:
            notes += [f"invalid: {p.one_line}" for p in inputs if not accepted[p]]
            notes += [
                f"valid ({experiment.unlikely[p]}): {p.one_line}" for p in unlikely if accepted[p]
            ]
            print(task.id, task.name, dict(counts), experiment.obstacle, flush=True)
            print("".join(f"    {note}\n" for note in notes), end="")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="themes or tasks, such as text or dates/7")
    parser.add_argument("--split", choices=["development", "reporting"], default="development")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    total = Counter()
    for task in everyday_tasks():
        is_named = not options.only or {task.id, task.id.partition("/")[0]} & set(options.only)
        if is_named and task.is_development == (options.split == "development"):
            total += measure(task, options.verbose)
    print("likely inputs that are valid:", share(total["accepted"], total["inputs"]))
    print("unlikely inputs that are valid:", share(total["spurned"], total["unlikely"]))
    print("wrong candidates exposed:", share(total["exposed"], total["wrong"]))
    print("  on an input that is valid:", share(total["fairly"], total["wrong"]))
    print("open choices reached:", share(total["met"], total["open"]))


if __name__ == "__main__":
    main()
