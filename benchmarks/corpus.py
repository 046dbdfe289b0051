"""The calibration records of every model that we have samples of, made once and kept in a cache."""

import argparse
import random
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from candor.calibration.calibrate import add_entry, digest, read_entries
from candor.calibration.grading import Case
from candor.calibration.records import Record, record
from candor.calibration.repository import OwnFunction
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.base import Model
from candor.models.replay import ReplayModel
from packages import SETS, draw_functions
from recordings import Archive, add_arguments, settings_of
from suites import load_tasks, number_of, rows_of

SMOL, PACKAGES = "SmolLM2-1.7B", "packages"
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
DEVELOPMENT, HELD_OUT = "development", "held-out"


class Part(NamedTuple):
    model: str
    suite: str
    split: str
    examples: bool


def sizes() -> dict[Part, int]:
    """How many tasks of each part are taken, from the start of its fixed random order."""
    smol = {
        (DEVELOPMENT, True): (51, 51),
        (DEVELOPMENT, False): (20, 20),
        (HELD_OUT, True): (40, 30),
        (HELD_OUT, False): (40, 0),
    }
    found = {Part(SMOL, PACKAGES, DEVELOPMENT, False): 52}
    for (split, examples), numbers in smol.items():
        for suite, number in zip(("humaneval", "mbpp"), numbers, strict=True):
            found[Part(SMOL, suite, split, examples)] = number
            for model in RECORDED:
                found[Part(model, suite, split, examples)] = 25 if split == DEVELOPMENT else 40
    for model in ("Ministral-8B", "GPT-4o"):
        found[Part(model, "mbpp", HELD_OUT, True)] = 120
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
    file = data / "samples" / part.suite / f"{RECORDED.get(part.model)}.jsonl.gz"
    for task in load_tasks(data, part.suite, part.split, part.examples)[:number]:
        if part.model == SMOL:
            yield task, []
        elif task.id in SLOW_TASKS:
            continue
        elif (row := rows_of(file).get(number_of(task.id))) and row[
            "entry_point"
        ] == task.entry_point:
            yield task, row["samples"][:8]


class Cache:
    def __init__(self, path: Path) -> None:
        self._path, self._known = path, read_entries(path)

    def record(self, part: Part, case: Case, settings: Settings, model: Model) -> Record | None:
        if (key := digest(part, case.id)) not in self._known:
            self._known[key] = record(
                case, settings, model, ProgressMonitor(), given=part.model in RECORDED
            )
            add_entry(self._path, key, self._known[key])
        return self._known[key]


def gather(arguments: argparse.Namespace) -> dict[Part, list[Record]]:
    cache, parts, settings = Cache(arguments.cache), {}, settings_of(arguments)
    with closing(Archive(settings, arguments.record)) as archive:
        for part, number in sizes().items():
            if not all(word in map(str, part) for word in arguments.only):
                continue
            # A package's prompt is long, and a symbolic search of thousands would take hours.
            own = replace(settings, rounds=1) if part.suite == PACKAGES else settings
            own = own if part.model == SMOL else replace(own, proof_seconds=0)
            made = [
                cache.record(part, case, own, ReplayModel.of_code(samples) if samples else archive)
                for case, samples in _cases(arguments.data, part, number)
            ]
            parts[part] = list(filter(None, made))
            print(*part, f"{len(parts[part])} of {len(made)} graded", file=sys.stderr)
        print(f"{archive.misses} batches were not in the recordings", file=sys.stderr)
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
