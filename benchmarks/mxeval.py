"""HumanEval in JavaScript and TypeScript, graded by each task's own tests."""

import argparse
import re
from contextlib import closing
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Unloadable
from candor.core.target import Candidate, Probe, Source
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.languages.base import Function
from candor.languages.choose import language_of
from figures import share
from recordings import Archive, add_arguments, settings_of
from suites import load_tasks, number_of, rows_of

FILES = {"m.js": "HumanEval_javascript_v1.1.jsonl.gz", "m.ts": "HumanEval_typescript_v1.jsonl.gz"}
# The tests' only imports, which Node's own library can stand in for.
_IMPORTS = r"""const _ = require\("lodash"\)|import \* as assert from 'assert'"""
_STAND_INS = """const assert = process.getBuiltinModule("assert");
const _ = { isEqual: (a, b) => process.getBuiltinModule("util").isDeepStrictEqual(a, b) };
"""


def open_task(row: dict, name: str) -> Function:
    # The JavaScript prompts' examples call the function by its name in Python.
    python_name = re.sub(r"[A-Z]", lambda letter: f"_{letter[0].lower()}", row["entry_point"])
    stub = re.sub(rf"\b{python_name}\(", f"{row['entry_point']}(", row["prompt"]).rstrip() + "\n}\n"
    language, source = language_of(Path(name)), Source(stub, Path("/nowhere", name))
    return language.open(source, language.targets(stub)[-1])


def play(row: dict, name: str, model: Archive, settings: Settings) -> dict:
    function = open_task(row, name)
    report = suggest(Request(function, settings), model, ProgressMonitor())
    first = next(s for s in report.samples if (s.kind, s.index) == ("code", 0))
    test = Probe(f"(() => {{ {_STAND_INS}{re.sub(_IMPORTS, '', row['test'])}\n}})()", step=0)
    with closing(function.open_sandbox(settings, ProgressMonitor())) as sandbox:

        def is_right(candidate: object) -> bool:
            outcomes = isinstance(candidate, Candidate) and sandbox.run(
                candidate, [test], strikes=1
            )
            return (
                bool(outcomes) and not isinstance(outcomes, Unloadable) and bool(outcomes[0].result)
            )

        return {
            "first": is_right(function.prompting.read_candidate(first)),
            "selected": is_right(report.best),
            "verdict": report.verdict,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--tasks", type=int, default=40)
    parser.add_argument("--files", nargs="+", choices=FILES, default=list(FILES))
    add_arguments(parser)
    arguments = parser.parse_args()
    settings = settings_of(arguments, rounds=1)
    numbers = [
        number_of(task.id) for task in load_tasks(arguments.data, "humaneval", arguments.split)
    ]
    with closing(Archive(settings, arguments.record)) as model:
        for name in arguments.files:
            known, rows = rows_of(arguments.data / "mxeval" / FILES[name]), []
            for number in [number for number in numbers if number in known][: arguments.tasks]:
                rows.append(play(known[number], name, model, settings))
                print(number, rows[-1], flush=True)
            for key in ("first", "selected"):
                print(f"{name}, {key}: {share(sum(row[key] for row in rows), len(rows))}")
            offered = [row["selected"] for row in rows if row["verdict"] == "suggest"]
            print(f"{name}, wrong among suggestions: {share(offered.count(False), len(offered))}")


if __name__ == "__main__":
    main()
