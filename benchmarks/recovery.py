"""The workflow beside one sample and blind resampling."""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, count, repeat
from pathlib import Path

from candor.calibration.tasks import Task
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.decision.pool import CandidatePool
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.prompts.batches import Prompt
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from figures import mean_with_interval, ratio_of_means, share
from recordings import Archive, add_arguments, settings_of
from suites import FILES, load_tasks

_EXTRA_ROWS, _FIRST_EXTRA_ROUND = 3, 100


def resampled(
    task: Task, own: list[Sample], budget: int, model: Archive, settings: Settings
) -> object:
    """The first sample within the budget that passes the examples, or else the very first."""

    def samples() -> Iterator[Sample]:
        yield from own
        rounds = ((number, settings.samples) for number in range(1, settings.rounds))
        for number, rows in chain(rounds, zip(count(_FIRST_EXTRA_ROUND), repeat(_EXTRA_ROWS))):
            batch = Prompt(task.open(), settings).batch(number, rows, ["code"])
            if not (
                more := sorted(
                    model.draw(batch, ProgressMonitor()), key=lambda sample: sample.index
                )
            ):
                return
            yield from more

    drawn = CandidatePool(task.open())
    with Experiment(drawn.function, settings, ProgressMonitor()) as experiment:
        comparison = Comparison(drawn, experiment)
        for sample in samples():
            drawn.add(sample)
            comparison.run_examples()
            if drawn.readings[sample] in comparison.evidence().survivors.votes:
                return drawn.readings[sample]
            if (budget := budget - sample.cost) <= 0:
                break
    return drawn.readings[own[0]]


def compare(task: Task, model: Archive, settings: Settings) -> dict:
    report = suggest(Request(task.open(), settings), model, ProgressMonitor())
    code = [sample for sample in report.samples if sample.kind == "code"]
    # In the order in which they were asked for, not that of their length.
    own = sorted(code[: settings.samples], key=lambda sample: sample.index)
    tokens = sum(attempt.tokens for attempt in report.attempts)
    chosen = {
        "one sample": task.open().prompting.read_candidate(own[0]),
        "blind resampling": resampled(task, own, tokens, model, settings),
        "the workflow": report.best,
    }
    with task.grading(settings, ProgressMonitor()) as is_right:
        row = {arm: isinstance(one, Candidate) and is_right(one) for arm, one in chosen.items()}
    return row | {"tokens": tokens, "verdict": report.verdict, "seconds": report.seconds}


def arms(data: Path, model: Archive, settings: Settings) -> None:
    chosen = (task for suite in FILES for task in load_tasks(data, suite, "held-out")[:30])
    rows = [compare(task, model, settings) for task in chosen]
    ours = [row["the workflow"] for row in rows]
    print(f"the workflow: {share(sum(ours), len(rows))}")
    for arm in ("one sample", "blind resampling"):
        theirs = [row[arm] for row in rows]
        prefill = mean_with_interval([a - b for a, b in zip(ours, theirs, strict=True)])
        print(
            f"{arm}: {share(sum(theirs), len(rows))};",
            f"lead {prefill}, {ratio_of_means(ours, theirs)} times",
        )
    print(f"tokens a task: {sum(row['tokens'] for row in rows) / len(rows):.0f}")
    for verdict, number in Counter(row["verdict"] for row in rows).items():
        print(
            verdict, share(sum(r["the workflow"] for r in rows if r["verdict"] == verdict), number)
        )
    searches = sorted(row["seconds"]["prove"] for row in rows if "prove" in row["seconds"])
    print("seconds of symbolic search:", [round(seconds, 1) for seconds in searches])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    add_arguments(parser)
    arguments = parser.parse_args()
    settings = settings_of(arguments)
    with closing(Archive(settings, arguments.record)) as model:
        arms(arguments.data, model, settings)
        print(f"{model.misses} batches were not in the recordings")


if __name__ == "__main__":
    main()
