"""The public tasks and samples under `--data`, and their split."""

import gzip
import json
import random
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from candor.calibration.everyday import EverydayTask, everyday_tasks
from candor.calibration.tasks import Task, read_tasks

MODEL = "HuggingFaceTB/SmolLM3-3B"
SMALLER_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
WEAKER_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
FILES = {"humaneval": "HumanEvalPlus-OriginFmt.jsonl.gz", "mbpp": "MbppPlus-OriginFmt.jsonl.gz"}


def number_of(task_id: object) -> int:
    return int(str(task_id).rpartition("/")[2])


@cache
def rows_of(path: Path) -> dict[int, dict]:
    with gzip.open(path, "rt") as file:
        return {number_of(row["task_id"]): row for row in map(json.loads, file)}


@cache
def load_tasks(data: Path, suite: str, split: str, examples: bool = True) -> list[Task]:
    """In a fixed random order. Numbers that end in 0, 1 or 2 are for development."""
    tasks = read_tasks(data / "evalplus" / FILES[suite])
    chosen = [task for task in tasks if (number_of(task.id) % 10 < 3) == (split == "development")]
    random.Random(0).shuffle(chosen)
    return chosen if examples else [_without_examples(data, suite, task) for task in chosen]


def _without_examples(data: Path, suite: str, task: Task) -> Task:
    if suite == "mbpp":
        return replace(task, stub=re.sub(r"\n    assert .*", "", task.stub))
    stripped = rows_of(data / "codet" / "humaneval_codegen16B.jsonl.gz")[number_of(task.id)]
    return replace(task, stub=stripped["prompt"])


def load_everyday(split: str) -> list[EverydayTask]:
    """In a fixed random order."""
    tasks = [task for task in everyday_tasks() if task.is_development == (split == "development")]
    random.Random(0).shuffle(tasks)
    return tasks
