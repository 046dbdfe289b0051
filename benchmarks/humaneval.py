"""Pass rates and time to a verdict on HumanEval+. Resumes from its recordings."""

import argparse
import json
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median

from candor.core.report import Report
from candor.core.settings import Settings
from candor.core.target import Candidate, Source
from candor.core.text import apply_edits
from candor.core.watch import Watch
from candor.jobs.suggest import suggest
from candor.languages.base import Function
from candor.languages.python.language import Python
from candor.models.base import Model
from candor.models.choose import open_model
from candor.workflow.loop import Request
from figures import ratio_of_medians, share
from recordings import Recorder, replay
from tasks import Task, load_tasks, passes

WARM_UP = Task(-1, 'def twice(n: int) -> int:\n    """Double n."""\n', "twice", "")


def open_task(task: Task) -> Function:
    language = Python()
    target = [t for t in language.targets(task.prompt) if t.name == task.entry_point][-1]
    return language.open(Source(task.prompt), target)


def run_task(task: Task, model: Model, settings: Settings) -> Report:
    return suggest(Request(open_task(task), settings), model, Watch())


def record(tasks: list[Task], folder: Path, settings: Settings, with_stock: int) -> None:
    beside_stock = tasks[:with_stock]
    tasks = [task for task in tasks if not (folder / f"{task.number}.json").exists()]
    if not tasks:
        return
    with closing(open_model(settings)) as model:
        run_task(WARM_UP, model, settings)
        stock = None
        if any(task in beside_stock for task in tasks):
            from stock import StockSampler

            stock = StockSampler(model.name)
            stock.seconds(open_task(WARM_UP), settings)
        for task in tasks:
            recorder, started = Recorder(model), time.perf_counter()
            report = run_task(task, recorder, settings)
            seconds = report.seconds | {"total": time.perf_counter() - started}
            if stock and task in beside_stock:
                seconds |= stock.seconds(open_task(task), settings)
            recorder.save(folder / f"{task.number}.json", seconds=seconds, model=model.name)
            print(task.number, report.verdict, f"{seconds['total']:.1f} s", file=sys.stderr)


def grade(task: Task, folder: Path, settings: Settings) -> dict:
    recording = json.loads((folder / f"{task.number}.json").read_text())
    function, report = open_task(task), run_task(task, replay(recording), settings)

    def is_right(candidate: object) -> bool:
        return isinstance(candidate, Candidate) and passes(
            task, apply_edits(task.prompt, function.edits(candidate)), folder / "grades"
        )

    drawn = [sample for sample in report.samples if sample.kind == "code"]
    first = [sample for sample in drawn[: settings.samples] if sample.index == 0][:1]
    return {
        "task": task.number,
        "report": report,
        "first": any(is_right(function.read_candidate(sample)) for sample in first),
        "selected": is_right(report.best),
        "any": any(is_right(function.read_candidate(sample)) for sample in drawn),
        "seconds": recording["seconds"],
    }


def summarise(rows: list[dict]) -> None:
    for key in ("first", "selected", "any"):
        print(f"{key} candidate passes: {share(sum(row[key] for row in rows), len(rows))}")
    for verdict, number in Counter(row["report"].verdict for row in rows).most_common():
        right = sum(row["selected"] for row in rows if row["report"].verdict == verdict)
        print(f"{verdict}: {share(number, len(rows))}; best is right: {share(right, number)}")
    for stage in dict.fromkeys(stage for row in rows for stage in row["seconds"]):
        timed = [row["seconds"] for row in rows if stage in row["seconds"]]
        spent = [seconds[stage] for seconds in timed]
        print(f"{stage}: median {median(spent):.3f} s, longest {max(spent):.3f} s, n={len(spent)}")
        if stage == "stock":
            totals = [seconds["total"] for seconds in timed]
            print(f"  Candor on those: {median(totals):.1f} s, {ratio_of_medians(totals, spent)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds evalplus/")
    parser.add_argument("--recordings", type=Path, required=True)
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--tasks", type=int, default=40)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--rounds", type=int, default=Settings().rounds)
    parser.add_argument("--stock", type=int, default=0, help="time generate() on this many")
    parser.add_argument("--verbose", action="store_true", help="a line for each task")
    arguments = parser.parse_args()
    settings = Settings(model=arguments.model, interpreter=sys.executable, rounds=arguments.rounds)
    tasks = load_tasks(arguments.data, arguments.split, arguments.tasks)
    record(tasks, arguments.recordings, settings, arguments.stock)
    rows = [grade(task, arguments.recordings, settings) for task in tasks]
    if arguments.verbose:
        for row in rows:
            report = row["report"]
            print(row["task"], report.verdict, row["selected"], row["any"], report.checks)
            print("   ", report.reason)
    summarise(rows)


if __name__ == "__main__":
    main()
