"""Time to a verdict on HumanEval+, beside one stock sample. Resumes from `--results`."""

import argparse
import json
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from candor.calibration.tasks import Task
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.models.choose import open_model
from figures import ratio_of_medians
from suites import MODEL, load_tasks

WARM_UP = Task("", 'def twice(n: int) -> int:\n    """Double n."""\n', "twice", "", "")


def measure(tasks: list[Task], results: Path) -> None:
    from stock import StockSampler

    settings = Settings(model=MODEL, interpreter=sys.executable)
    with closing(open_model(settings)) as model:
        stock = StockSampler(MODEL)
        for task in [WARM_UP, *tasks]:
            started = time.perf_counter()
            report = suggest(Request(task.open(), settings), model, ProgressMonitor())
            seconds = report.seconds | {"total": time.perf_counter() - started}
            seconds |= stock.seconds(task.open(), settings)
            if task is not WARM_UP:
                with results.open("a") as file:
                    print(json.dumps(seconds), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--tasks", type=int, default=40)
    arguments = parser.parse_args()
    arguments.results.touch()
    done = len(arguments.results.read_text().splitlines())
    if tasks := load_tasks(arguments.data, "humaneval", "held-out")[done : arguments.tasks]:
        measure(tasks, arguments.results)
    rows = list(map(json.loads, arguments.results.read_text().splitlines()))
    for stage in dict.fromkeys(stage for row in rows for stage in row):
        spent = [row.get(stage, 0) for row in rows]
        print(f"{stage}: median {median(spent):.3f} s, longest {max(spent):.3f} s")
    print(ratio_of_medians(*([row[stage] for row in rows] for stage in ("total", "stock"))))


if __name__ == "__main__":
    main()
