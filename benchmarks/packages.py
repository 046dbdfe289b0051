"""How many documented functions of installed packages run on meaningful inputs.

The original is the only candidate. It runs meaningfully if it returns normally with two or more
distinct outcomes or effects.
"""

import argparse
import random
import sys
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.core.watch import Watch
from candor.decision.evidence import Drawn
from candor.languages.python.language import Python
from candor.languages.python.workspace import read_source
from candor.workflow.trial import Trial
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


def try_original(source: Source, target: Target) -> tuple[str, str]:
    """What came of it, and the commonest thing in the way."""
    drawn = Drawn(Python().open(source, target))
    drawn.add(Sample("code", 0, target.span.of(source.text)))
    if drawn.rejected:
        return "not read", drawn.rejected[0].reason
    with Trial(drawn, Settings(interpreter=sys.executable), Watch(), trusted=True) as trial:
        trial.run_inputs()
        if trial.obstacle:
            return "not run", trial.obstacle
        evidence = trial.evidence()
    (original,) = drawn.votes
    if fault := evidence.table.unloadable.get(original):
        return "not run" if fault.blocked else "fails a guard", fault.reason
    if failed := evidence.examples[original].failed:
        return "fails a guard", f"{failed[0][0].text}: {failed[0][1].message or failed[0][1].echo}"
    row = evidence.table.rows[original].values()
    results = {(o.value, o.changed, o.printed) for o in row if o.kind == "returned" and o.reached}
    if len(results) > 1:
        return "meaningful", ""
    messages = Counter(outcome.message for outcome in row if outcome.message).most_common(1)
    return ("one outcome" if results else "never returns"), messages[0][0] if messages else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--every", type=int, default=1, help="take only every n-th function")
    arguments = parser.parse_args()
    results, seconds = Counter(), []
    for source, target in draw_functions(*SETS[arguments.set])[:: arguments.every]:
        started = time.perf_counter()
        result, why = try_original(source, target)
        seconds.append(time.perf_counter() - started)
        results[result] += 1
        place = source.path.as_posix().partition("site-packages/")[2]
        print(f"{result}: {place} {target.name} {seconds[-1]:.1f} s {why[:110]!r}", flush=True)
    for result, number in results.most_common():
        print(f"{result}: {share(number, results.total())}")
    print(f"median {median(seconds):.2f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
