"""Print the JSON of each recorded task's verdict, without timings, to compare two commits."""

import argparse
import json
from contextlib import closing
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from mxeval import FILES, open_task
from recordings import Archive, add_arguments, settings_of
from suites import load_tasks, number_of, rows_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    add_arguments(parser)
    arguments = parser.parse_args()

    tasks = load_tasks(arguments.data, "humaneval", "held-out")[:40]
    others = load_tasks(arguments.data, "mbpp", "held-out")[:30]
    functions = [task.open() for task in tasks + others]
    for name, file in FILES.items():
        rows = rows_of(arguments.data / "mxeval" / file)
        known = [rows[number_of(task.id)] for task in tasks if number_of(task.id) in rows]
        functions += [open_task(row, name) for row in known[:20]]

    # How far a symbolic search gets depends on the clock.
    settings = settings_of(arguments, proof_seconds=0, rounds=1)
    with closing(Archive(settings, arguments.record)) as model:
        for function in functions:
            report = suggest(Request(function, settings), model, ProgressMonitor())
            print(json.dumps(report.as_json() | {"seconds": None}), flush=True)
        print(f"{len(functions)} tasks, {model.misses} batches not recorded")


if __name__ == "__main__":
    main()
