"""The calibration records of every model that we have samples of, made once and kept in a cache."""

import argparse
import random
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from candor.calibration.calibrate import add_entry, digest, read_entries
from candor.calibration.everyday import EverydayTask
from candor.calibration.grading import Case
from candor.calibration.records import Observer, Record, record
from candor.calibration.repository import OwnFunction
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.request import Request
from candor.features.suggest.workflow import Workflow, suggest
from candor.models.base import Model
from candor.models.replay import ReplayModel
from packages import SETS, draw_functions
from recordings import Archive, add_arguments, settings_of
from suites import (
    FILES,
    MODEL,
    SMALLER_MODEL,
    WEAKER_MODEL,
    load_everyday,
    load_tasks,
    number_of,
    rows_of,
)
from verdicts import Silent, answered

PACKAGES, EVERYDAY, ANSWERED = "packages", "everyday", "answered"
BEST, SMOL, WEAKER = "SmolLM3-3B", "SmolLM2-1.7B", "SmolLM2-360M"
DRAWN = {BEST: MODEL, SMOL: SMALLER_MODEL, WEAKER: WEAKER_MODEL}
RECORDED = {
    "Llama-3.1-8B": "llama_3_1_8b_instruct_temp0.6",
    "Ministral-8B": "ministral_8b_temp1",
    "GPT-3.5": "gpt_3_5_temp1",
    "GPT-4o": "gpt_4o_temp1",
    "DeepSeek-V3": "deepseek_v3_0324_temp1",
    "Claude Sonnet 4": "claude_sonnet_4_temp1",
}
# Grading each of many right samples takes seconds on these, so the larger models go without.
SLOW_TASKS = {
    *("84", "123", "271", "300", "392", "603", "630"),
    *(f"HumanEval/{number}" for number in (32, 36, 59, 130)),
}
# Each of those models has its own tasks, this many in each part.
_RECORDED_TASKS = 6
DEVELOPMENT, HELD_OUT = "development", "held-out"


class Part(NamedTuple):
    model: str
    suite: str
    split: str
    examples: bool


def sizes() -> dict[Part, int]:
    """How many tasks of each part are taken, from its fixed random order."""
    found = {
        Part(BEST, EVERYDAY, DEVELOPMENT, True): 66,
        Part(BEST, ANSWERED, DEVELOPMENT, True): 40,
    }
    found[Part(BEST, "mbpp", DEVELOPMENT, True)] = 14
    found[Part(BEST, "humaneval", DEVELOPMENT, True)] = 6
    found[Part(BEST, "humaneval", DEVELOPMENT, False)] = 6
    found[Part(SMOL, PACKAGES, DEVELOPMENT, False)] = 20
    found[Part(WEAKER, "humaneval", DEVELOPMENT, True)] = 16
    for suite, examples in product(FILES, (True, False)):
        found[Part(SMOL, suite, DEVELOPMENT, examples)] = 25 if examples else 10
    for model, suite, examples in product(RECORDED, FILES, (True, False)):
        found[Part(model, suite, DEVELOPMENT, examples)] = _RECORDED_TASKS
    for examples in (True, False):
        found[Part(SMOL, "humaneval", HELD_OUT, examples)] = 40
    return {part: number for part, number in found.items() if number}


def package_functions() -> list[OwnFunction]:
    functions = draw_functions(*SETS[DEVELOPMENT])
    random.Random(0).shuffle(functions)
    return [OwnFunction(*function) for function in functions]


def _cases(data: Path, part: Part, number: int) -> Iterator[tuple[Case, list[str]]]:
    """Each with the recorded model's samples."""
    if part.suite == PACKAGES:
        yield from ((case, []) for case in package_functions()[:number])
        return
    if part.suite in (EVERYDAY, ANSWERED):
        # The first 42 are all hard ones.
        yield from ((task, []) for task in load_everyday(part.split)[-number:])
        return
    file = data / "samples" / part.suite / f"{RECORDED.get(part.model)}.jsonl.gz"
    first = number * [*RECORDED].index(part.model) if part.model in RECORDED else 0
    for task in load_tasks(data, part.suite, part.split, part.examples)[first:][:number]:
        if part.model in DRAWN:
            yield task, []
        elif task.id in SLOW_TASKS:
            continue
        elif (row := rows_of(file).get(number_of(task.id))) and row[
            "entry_point"
        ] == task.entry_point:
            yield task, row["samples"][:8]


def after_an_answer(task: EverydayTask, settings: Settings, model: Model) -> Record | None:
    request, monitor = Request(task.open(), settings), ProgressMonitor()
    report = suggest(request, model, monitor, defers_proof=True)
    if report.verdict == "suggest" or not report.question:
        return None
    with closing(request.function.open_sandbox(settings, monitor)) as sandbox:
        observer = Observer(task.grader(sandbox), settings)
        later = answered(task, sandbox, request, report)
        Workflow(later, Silent(model.name), monitor, observer=observer.hear).run()
    return Record(task.id, observer.samples, tuple(observer.selected[:1]))


class Cache:
    def __init__(self, path: Path) -> None:
        self._path, self._known = path, read_entries(path)

    def record(self, part: Part, case: Case, settings: Settings, model: Model) -> Record | None:
        if (key := digest(part, case.id)) not in self._known:
            self._known[key] = (
                after_an_answer(case, settings, model)
                if part.suite == ANSWERED
                else record(case, settings, model, ProgressMonitor(), given=part.model in RECORDED)
            )
            add_entry(self._path, key, self._known[key])
        return self._known[key]


def gather(arguments: argparse.Namespace) -> dict[Part, list[Record]]:
    cache, parts = Cache(arguments.cache), {}
    for part, number in sizes().items():
        if not all(word in map(str, part) for word in arguments.only):
            continue
        # Later rounds and symbolic searches would take many times as long.
        settings = settings_of(arguments, rounds=1, proof_seconds=0)
        settings = replace(settings, model=DRAWN.get(part.model, "none"))
        growing = arguments.record if settings.model == arguments.model else None
        with closing(Archive(settings, growing)) as archive:
            made = [
                cache.record(part, case, settings, ReplayModel.of_code(given) if given else archive)
                for case, given in _cases(arguments.data, part, number)
            ]
        parts[part] = list(filter(None, made))
        print(*part, f"{len(parts[part])} of {len(made)} graded", file=sys.stderr)
    return parts


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--cache", type=Path, required=True, help="a file; delete it after a change"
    )
    parser.add_argument("--only", nargs="*", default=[], help="models, suites or splits")
    add_arguments(parser)
    return parser


if __name__ == "__main__":
    gather(parser_for(__doc__).parse_args())
