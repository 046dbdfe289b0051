"""Whether `candor diff` tells a right function from a wrong one, with no examples and no model.

Sets: `python` and `javascript` are HumanEvalPack's right and buggy bodies. `apart` pairs a
recorded sample that passes the hidden tests with one that fails them, and `alike` two that pass.
"""

import argparse
import ast
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from candor.calibration.grading import hidden_test
from candor.calibration.tasks import Task
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.diff.review import diff
from candor.languages.python.syntax.snippets import FUNCTIONS, try_parse
from corpus import RECORDED, SLOW_TASKS
from figures import share
from suites import FILES, load_tasks, number_of, rows_of

SETS = ("python", "javascript", "apart", "alike")
SETTINGS = Settings(interpreter=sys.executable, model="none")
_DOCSTRING = re.compile(r"(\"\"\"|''')(.*?)\1", re.DOTALL)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom)
_MOST_GRADED = 5


class Pair(NamedTuple):
    id: str
    name: str
    old: str
    new: str
    file: str = "module.py"


class Results:
    """A file of JSON lines, so that a run can be taken up again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self._known = dict(map(json.loads, lines))

    def get(self, key: str, work: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = work()
            with self._path.open("a") as file:
                print(json.dumps([key, self._known[key]]), file=file)
        return self._known[key]


def commit(root: Path) -> None:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for command in (["init"], ["add", "-A", "-f"], [*identity, "commit", "-m", "Old"]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)


def _clocks() -> tuple[float, float]:
    """Processor time, with that of the sandbox's processes, and wall time."""
    return sum(os.times()[:4]), time.perf_counter()


def timed_diff(root: Path, settings: Settings = SETTINGS) -> Iterator[dict[str, Any]]:
    """The first line's seconds include finding what changed."""
    start = _clocks()
    for found in diff([root], "HEAD", False, settings, ProgressMonitor()):
        now = _clocks()
        yield found.as_json() | {"seconds": now[0] - start[0], "wall": now[1] - start[1]}
        start = now


def judged(pair: Pair) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, pair.file)).write_text(pair.old)
        commit(Path(folder))
        file.write_text(pair.new)
        lines = list(timed_diff(Path(folder)))
    # A change in a helper is reported there.
    own = [line for line in lines if pair.name in (line["function"], *line["callers"])]
    nothing = {"verdict": "unverified", "reason": "the function was not found"}
    best = max(own, key=lambda line: line["verdict"] == "changed", default=nothing)
    return best | {clock: sum(line[clock] for line in lines) for clock in ("seconds", "wall")}


def pack_pairs(data: Path, language: str, split: str) -> Iterator[Pair]:
    rows = rows_of(
        data / "humanevalpack" / f"{'js' if language == 'javascript' else language}.jsonl.gz"
    )
    for task in load_tasks(data, "humaneval", split, examples=False):
        row, prose = rows[number_of(task.id)], _DOCSTRING.findall(task.stub)[-1][1]
        if language == "python":
            *_, found = _DOCSTRING.finditer(row["prompt"])
            written, file = f"{found[1]}{prose}{found[1]}", "module.py"
        else:
            *_, found = re.finditer(r"/\*.*?\*/", row["prompt"], re.DOTALL)
            written, file = f"/**{prose.replace('*/', '* /')}*/", "module.js"
        head = row["prompt"][: found.start()] + written + row["prompt"][found.end() :]
        bodies = (head + row[f"{kind}_solution"] for kind in ("canonical", "buggy"))
        yield Pair(row["task_id"], row["entry_point"], *bodies, file)


def _under_docstring(sample: str, task: Task) -> str | None:
    """The sample's definitions, with the task's docstring in place of its own."""
    tree = try_parse(sample)
    kept = [node for node in tree.body if isinstance(node, _DEFINITIONS)] if tree else []
    for node in kept:
        if getattr(node, "name", "") == task.entry_point and isinstance(node, ast.FunctionDef):
            prose = ast.Expr(ast.Constant(_DOCSTRING.findall(task.stub)[-1][1]))
            node.body = [prose, *node.body[ast.get_docstring(node) is not None :]]
            return ast.unparse(ast.Module(kept, [])) + "\n"
    return None


def _graded(data: Path, suite: str, task: Task) -> list[tuple[str, bool]]:
    """One sample of each of a few models."""
    dice, modules = random.Random(task.id), {}
    for name in RECORDED.values():
        row = rows_of(data / "samples" / suite / f"{name}.jsonl.gz").get(number_of(task.id))
        if (
            row
            and row["samples"]
            and (module := _under_docstring(dice.choice(row["samples"]), task))
        ):
            modules[module] = None
    if len(modules) < 2:
        return []
    with hidden_test(task.test, task.reference, SETTINGS, ProgressMonitor()) as passes:
        return [(m, passes(m)) for m in list(modules)[:_MOST_GRADED]] if passes else []


def sample_pairs(data: Path, kind: str, split: str, grades: Results) -> Iterator[Pair]:
    """At most one for a task, from HumanEval+ and MBPP+ in turn."""
    tasks = [[(s, task) for task in load_tasks(data, s, split, examples=False)] for s in FILES]
    for suite, task in (one for pair in zip(*tasks, strict=False) for one in pair):
        if task.id in SLOW_TASKS:
            continue
        graded = grades.get(task.id, lambda suite=suite, task=task: _graded(data, suite, task))
        right, wrong = ([m for m, passed in graded if passed == side] for side in (True, False))
        if right and (others := wrong if kind == "apart" else right[1:]):
            yield Pair(task.id, task.entry_point, right[0], others[-1])


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--results", type=Path, required=True, help="a folder, to resume from")
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--limit", type=int, help="pairs of each set")
    return parser


def judged_pairs(arguments: argparse.Namespace, kind: str) -> list[tuple[Pair, dict[str, Any]]]:
    folder, data, split = arguments.results, arguments.data, arguments.split
    folder.mkdir(parents=True, exist_ok=True)
    if kind in ("apart", "alike"):
        pairs = sample_pairs(data, kind, split, Results(folder / "grades.jsonl"))
    else:
        pairs = pack_pairs(data, kind, split)
    results = Results(folder / f"{kind}.jsonl")
    return [
        (pair, results.get(pair.id, lambda pair=pair: judged(pair)))
        for pair in islice(pairs, arguments.limit)
    ]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--show", action="store_true", help="each miss, or each alarm of `alike`")
    arguments = parser.parse_args()
    for kind in arguments.sets:
        found = judged_pairs(arguments, kind)
        for pair, line in found if arguments.show else ():
            if (line["verdict"] == "changed") == (kind == "alike"):
                print(f"  {pair.id} {pair.name}: {line['reason']}")
        verdicts = Counter(line["verdict"] for _, line in found)
        print(
            f"{kind}: changed {share(verdicts['changed'], len(found))}; {verdicts['same']} same, "
            f"{verdicts['unverified']} unverified; median "
            f"{median(line['seconds'] for _, line in found):.2f} s"
        )


if __name__ == "__main__":
    main()
