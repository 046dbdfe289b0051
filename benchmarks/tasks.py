"""HumanEval+ tasks, their split, and grading by their hidden tests inside the sandbox."""

import gzip
import hashlib
import json
import random
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from candor.core.errors import SandboxError
from candor.core.watch import Watch
from candor.languages.python.interpreter import find_interpreter
from candor.sandbox.process import ConfinedProcess

GRADING_SECONDS = 20
_GRADER = """
import json, os, sys
verdict = os.dup(1)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
exec(json.loads(sys.stdin.readline()), {"__name__": "graded"})
os.write(verdict, b"passed\\n")
"""


@dataclass(frozen=True)
class Task:
    number: int
    prompt: str
    entry_point: str
    test: str


def load_tasks(data: Path, split: str, count: int) -> list[Task]:
    """Numbers that end in 0, 1 or 2 are for development; the rest are held out."""
    with gzip.open(data / "evalplus" / "HumanEvalPlus-OriginFmt.jsonl.gz", "rt") as file:
        rows = [json.loads(line) for line in file]
    tasks = [
        Task(int(row["task_id"].split("/")[1]), row["prompt"], row["entry_point"], row["test"])
        for row in rows
    ]
    chosen = [task for task in tasks if (task.number % 10 < 3) == (split == "development")]
    random.Random(0).shuffle(chosen)
    return chosen[:count]


def passes(task: Task, module: str, cache: Path) -> bool:
    program = f"{module}\n{task.test}\ncheck({task.entry_point})\n"
    known = cache / hashlib.sha256(program.encode()).hexdigest()[:24]
    if not known.exists():
        cache.mkdir(parents=True, exist_ok=True)
        known.write_text(json.dumps(_runs(program)))
    return json.loads(known.read_text())


def _runs(program: str) -> bool:
    python = find_interpreter(sys.executable)
    command, environment = [sys.executable, "-c", _GRADER], {"OPENBLAS_NUM_THREADS": "1"}
    with closing(ConfinedProcess(command, python.readable, environment, Watch())) as process:
        try:
            process.send(json.dumps(program).encode(), GRADING_SECONDS)
            return process.receive(GRADING_SECONDS) == b"passed"
        except SandboxError:
            return False
