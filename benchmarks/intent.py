"""How sound the postconditions are, which bugs they reject, and what `check` flags."""

import argparse
import ast
import json
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from candor.calibration.grading import hidden_test
from candor.calibration.tasks import Task
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.decision.pool import CandidatePool
from candor.features.check.review import review
from candor.features.prompts.batches import Prompt
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.languages.choose import open_function
from candor.languages.python.syntax.snippets import try_parse
from corpus import SLOW_TASKS, package_functions
from figures import share
from recordings import Archive, Resumed, add_arguments, settings_of
from suites import load_tasks, number_of, rows_of

NATURAL_SAMPLES = 50
# The hidden tests then call this in the reference's place.
_ASSERTING = """
import inspect as _inspect
_checked = {name}
def {name}(*arguments):
    result = _checked(*arguments)
    names = _inspect.signature(_checked).bind(*arguments).arguments
    assert eval({text!r}, globals() | names | dict(result=result))
    return result
"""
_STUDY = """
import copy, inspect
def _breaks(arguments):
    names = inspect.signature(_studied).bind(*copy.deepcopy(arguments)).arguments
    try:
        names = globals() | names | dict(result=_studied(**names))
    except Exception:
        return False
    try:
        return not all(eval(condition, names) for condition in _conditions)
    except Exception:
        return True
_studied = {name}
assert any(map(_breaks, __import__("json").loads({inputs!r}))) == _expected
"""


class Study:
    """Runs conditions on a task's hidden inputs."""

    def __init__(self, data: Path, task: Task) -> None:
        row = rows_of(data / "evalplus" / "HumanEvalPlus.jsonl.gz")[number_of(task.id)]
        inputs = json.dumps(row["base_input"] + row["plus_input"])
        self.test = _STUDY.format(name=task.entry_point, inputs=inputs)

    @staticmethod
    def asking(module: str, conditions: list[str], expects_breach: bool) -> str:
        """Either answer must be given in time, so that a hang is neither."""
        return f"{module}\n_conditions, _expected = {conditions!r}, {expects_breach}\n"


def shown(tasks: list[Task], model: Archive, settings: Settings) -> None:
    suggestions = []
    for task in tasks:
        report = suggest(Request(task.open(), settings), model, ProgressMonitor())
        if report.verdict != "suggest":
            continue
        with task.grading(settings, ProgressMonitor()) as is_right:
            if not is_right(report.best):
                continue
        with hidden_test(task.test, task.reference, settings, ProgressMonitor()) as passes:
            held = report.postconditions
            wrappers = (_ASSERTING.format(name=task.entry_point, text=c.expression) for c in held)
            suggestions.append(
                [(c, passes(task.reference + w)) for c, w in zip(held, wrappers, strict=True)]
            )
    for origin in ("drawn", "mined"):
        held = [[holds for c, holds in one if c.origin == origin] for one in suggestions]
        print(f"right suggestions with a {origin} one: {share(sum(map(bool, held)), len(held))}")
        print(f"  hold for the reference: {share(sum(map(sum, held)), sum(map(len, held)))}")
    print("statuses:", Counter(c.status for one in suggestions for c, _ in one))


def drawn_conditions(task: Task, model: Archive, settings: Settings) -> list[str]:
    prompt, drawn = Prompt(task.open(), settings), CandidatePool(task.open())
    for sample in model.draw(prompt.batch(0, 0, ["conditions"]), ProgressMonitor()):
        drawn.add(prompt.whole(sample))
    return list(dict.fromkeys(drawn.conditions))


def bugs_of(data: Path, task: Task, settings: Settings) -> dict[str, list[str]]:
    """Distinct programs that fail the hidden tests."""
    number = number_of(task.id)
    samples = rows_of(data / "nl2postcond" / "gpt35_samples.jsonl.gz")[number]["samples"]
    pack = rows_of(data / "humanevalpack" / "python.jsonl.gz")[number]
    modules = {ast.unparse(tree) for tree in map(try_parse, samples[:NATURAL_SAMPLES]) if tree}
    with hidden_test(task.test, task.reference, settings, ProgressMonitor()) as passes:
        natural = [module for module in sorted(modules) if not passes(module)]
    return {"natural": natural, "written": [pack["prompt"] + pack["buggy_solution"]]}


def rejections(
    data: Path, task: Task, conditions: list[str], bugs: dict, settings: Settings
) -> Counter:
    with hidden_test(Study(data, task).test, "", settings, ProgressMonitor()) as passes:
        sound = [c for c in conditions if passes(Study.asking(task.reference, [c], False))]
        counts = Counter(drawn=len(conditions), sound=len(sound), tasks=bool(sound))
        for kind, modules in bugs.items():
            counts[kind] = len(modules)
            asked = (Study.asking(module, sound, True) for module in modules if sound)
            counts[f"{kind} rejected"] = sum(map(passes, asked))
    return counts


def rejected(data: Path, tasks: list[Task], model: Archive, settings: Settings) -> None:
    counts = Counter()
    for task in tasks:
        conditions, bugs = drawn_conditions(task, model, settings), bugs_of(data, task, settings)
        counts += rejections(data, task, conditions, bugs, settings)
    print(
        f"sound: {share(counts['sound'], counts['drawn'])}",
        f"on {counts['tasks']} of {len(tasks)} tasks",
    )
    for kind in ("natural", "written"):
        print(f"{kind} bugs rejected: {share(counts[f'{kind} rejected'], counts[kind])}")


def checked(data: Path, tasks: list[Task], model: Archive, settings: Settings) -> None:
    verdicts = {"buggy": Counter(), "right": Counter(), "right, but fails HumanEval+": Counter()}
    for task in tasks:
        pack = rows_of(data / "humanevalpack" / "python.jsonl.gz")[number_of(task.id)]
        buggy, right = (task.stub + pack[key] for key in ("buggy_solution", "canonical_solution"))
        with hidden_test(task.test, task.reference, settings, ProgressMonitor()) as passes:
            label = "right" if passes(right) else "right, but fails HumanEval+"
        for version, text in (("buggy", buggy), (label, right)):
            finding = review(Request(task.open(text), settings), model, ProgressMonitor())
            verdicts[version][finding.verdict] += 1
    for version, counts in verdicts.items():
        _print_flagged(version, counts)


def checked_packages(model: Archive, settings: Settings) -> None:
    counts = Counter()
    for case in package_functions()[:52]:
        before = model.misses
        function = open_function(case.source, case.target.key)
        finding = review(Request(function, settings), model, ProgressMonitor())
        counts[finding.verdict] += model.misses == before
    _print_flagged("functions of packages", counts)


def _print_flagged(what: str, counts: Counter) -> None:
    print(
        f"{what}: flagged {share(counts['refuted'] + counts['suspect'], counts.total())}",
        dict(counts),
    )


def main() -> None:
    parts = ["shown", "rejected", "check", "check-bare", "check-packages"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--tasks", type=int, default=40)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    add_arguments(parser)
    arguments = parser.parse_args()
    data, settings = arguments.data, settings_of(arguments)

    def tasks(examples: bool = True) -> list[Task]:
        chosen = load_tasks(data, "humaneval", arguments.split, examples)[: arguments.tasks]
        return [task for task in chosen if task.id not in SLOW_TASKS]

    with closing(Resumed(settings, arguments.record)) as model:
        unsearched = replace(settings, proof_seconds=0)
        runs = {
            "shown": lambda: shown(
                tasks() + load_tasks(data, "mbpp", arguments.split)[:30], model, settings
            ),
            "rejected": lambda: rejected(data, tasks(), model, settings),
            "check": lambda: checked(data, tasks(), model, settings),
            "check-bare": lambda: checked(data, tasks(examples=False), model, settings),
            "check-packages": lambda: checked_packages(model, unsearched),
        }
        for part in arguments.parts:
            print(f"-- {part}", flush=True)
            runs[part]()
        print(f"{model.misses} batches were not in the recordings")


if __name__ == "__main__":
    main()
