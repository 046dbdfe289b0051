"""How many documented functions of installed packages run on meaningful inputs.

The original is the only candidate. It runs meaningfully if it returns normally with two or more
distinct outcomes or effects.
"""

import argparse
import random
import re
import sys
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Outcome
from candor.core.target import Candidate, Probe, Source, Target
from candor.experiment.experiment import Experiment
from candor.languages.python.language import Python
from candor.project.layout import read_source
from figures import share

SETS = {
    "development": (["rich", "packaging", "networkx", "jinja2", "markdown_it", "fsspec"], 150),
    "held-out": (["click", "yaml", "pygments", "sortedcontainers", "mpmath"], 50),
}


def draw_functions(packages: list[str], total: int) -> list[tuple[Source, Target]]:
    chosen = []
    for package in packages:
        folder, found = Path(find_spec(package).submodule_search_locations[0]), []
        for path in sorted(folder.rglob("*.py")):
            text = read_source(path)
            if text and not any("test" in part for part in path.relative_to(folder).parts):
                source, targets = Source(text, path), Python().targets(text)
                found += [(source, t) for t in targets if t.state == "written" and t.docstring]
        chosen += random.Random(0).sample(found, total // len(packages))
    return chosen


class Result(NamedTuple):
    kind: str
    # The commonest thing in the way.
    why: str = ""
    original: Candidate | None = None
    row: dict[Probe, Outcome] | None = None


def try_original(source: Source, target: Target, settings: Settings) -> Result:
    function = Python().open(source, target)
    if not (original := function.bodies.as_written()):
        return Result("not read", "it has a syntax error")
    with Experiment(function, settings, ProgressMonitor(), own=original) as experiment:
        experiment.run()
    if experiment.obstacle:
        return Result("not run", experiment.obstacle)

    if fault := experiment.table.unloadable.get(original):
        return Result(
            "not run" if fault.blocked or fault.lacks_package else "fails a guard", fault.reason
        )
    for example, outcome in experiment.guards().results[original].failed:
        return Result("fails a guard", f"{example.text}: {outcome.message or outcome.echo}")
    row = experiment.table.rows[original]
    results = {outcome.result for outcome in row.values()} - {None}
    if len(results) > 1:
        return Result("meaningful", "", original, row)
    messages = Counter(outcome.message for outcome in row.values() if outcome.message)
    return Result(
        "one outcome" if results else "never returns", max(messages, key=messages.get, default="")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--only", default="", help="take only functions whose name matches")
    arguments = parser.parse_args()
    results, seconds = Counter(), []
    for source, target in draw_functions(*SETS[arguments.set]):
        if not re.search(arguments.only, target.name):
            continue
        started = time.perf_counter()
        result, why, *_ = try_original(source, target, Settings(interpreter=sys.executable))
        seconds.append(time.perf_counter() - started)
        results[result] += 1
        place = source.path.as_posix().partition("site-packages/")[2]
        print(f"{result}: {place} {target.name} {seconds[-1]:.1f} s {why[:110]!r}", flush=True)
    for result, number in results.most_common():
        print(f"{result}: {share(number, results.total())}")
    print(f"median {median(seconds):.2f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
