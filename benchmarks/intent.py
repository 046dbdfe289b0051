"""How sound the postconditions are, and what `check` flags, from humaneval.py's recordings."""

import argparse
import gzip
import json
import sys
from collections import Counter
from pathlib import Path

from candor.core.report import Postcondition
from candor.core.settings import Settings
from candor.core.target import Source
from candor.core.text import apply_edits
from candor.core.watch import Watch
from candor.languages.python.language import Python
from candor.workflow.loop import Request
from candor.workflow.review import review
from figures import share
from humaneval import open_task, run_task
from recordings import replay
from tasks import Task, load_tasks, passes

SETTINGS = Settings(interpreter=sys.executable)
# The hidden tests then call this in the function's place.
_ASSERTING = """
import inspect as _inspect
_checked = {name}
def {name}(*arguments):
    result = _checked(*arguments)
    names = _inspect.signature(_checked).bind(*arguments).arguments
    assert eval({expression!r}, globals() | names | dict(result=result))
    return result
"""


def hidden_verdicts(task: Task, recording: dict, grades: Path) -> dict[Postcondition, bool] | None:
    """Whether each holds on the hidden inputs. None unless the suggestion is right."""
    report = run_task(task, replay(recording), SETTINGS)
    if report.verdict != "suggest":
        return None
    module = apply_edits(task.prompt, open_task(task).edits(report.best))
    if not passes(task, module, grades):
        return None

    def holds(condition: Postcondition) -> bool:
        asserting = _ASSERTING.format(name=task.entry_point, expression=condition.expression)
        return passes(task, module + asserting, grades)

    return {condition: holds(condition) for condition in report.postconditions}


def checked(task: Task, text: str, recording: dict) -> str:
    target = [t for t in Python().targets(text) if t.name == task.entry_point][-1]
    code = [sample for sample in recording["rounds"][0] if sample["kind"] == "code"]
    request = Request(Python().open(Source(text), target), SETTINGS)
    return review(request, replay({"rounds": [code]}), Watch()).verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--recordings", type=Path, required=True)
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--tasks", type=int, default=40)
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "humanevalpack" / "python.jsonl.gz", "rt") as file:
        pack = {row["task_id"]: row for row in map(json.loads, file)}
    suggestions, verdicts = [], {"buggy_solution": Counter(), "canonical_solution": Counter()}
    for task in load_tasks(arguments.data, arguments.split, arguments.tasks):
        recording = json.loads((arguments.recordings / f"{task.number}.json").read_text())
        if (held := hidden_verdicts(task, recording, arguments.recordings / "grades")) is not None:
            suggestions.append(held)
        row = pack[f"Python/{task.number}"]
        for version, counts in verdicts.items():
            counts[checked(task, row["prompt"] + row[version], recording)] += 1
    for origin in ("drawn", "mined"):
        shown = [[held for c, held in one.items() if c.origin == origin] for one in suggestions]
        print(f"right suggestions with a {origin} one: {share(sum(map(bool, shown)), len(shown))}")
        print(f"  hold on the hidden inputs: {share(sum(map(sum, shown)), sum(map(len, shown)))}")
    for version, counts in verdicts.items():
        flagged = counts["refuted"] + counts["suspect"]
        print(f"{version}: flagged {share(flagged, counts.total())}; {dict(counts)}")


if __name__ == "__main__":
    main()
