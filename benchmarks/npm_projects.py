"""Seeded faults, false alarms and inputs in a TypeScript package from npm that ships its tests.

The package's own runner, outside the sandbox, says which faults its suite catches. Results are
kept in `--work`, so a run that was stopped goes on where it was.
"""

import argparse
import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.core.text import Edit, apply_edits
from candor.experiment.experiment import Experiment
from candor.features.check.selection import Review, check, source_files
from candor.languages.choose import language_of
from candor.languages.javascript.suite.blame import blame
from candor.languages.javascript.suite.marks import function_name
from candor.languages.javascript.suite.overview import Overview
from candor.models.replay import ReplayModel
from figures import share
from mutants import mutants

# What each package leaves to its monorepo is filled in here.
_JEST = {
    "devDependencies": {"jest": "28.1.3", "@swc/core": "1.13.5", "@swc/jest": "0.2.39"},
    "jest": {
        "transform": {r"\.ts$": "@swc/jest"},
        "moduleNameMapper": {r"^(\.\.?/.+)\.js$": ["$1.ts", "$1.js"]},
    },
}
PROJECTS = {
    "development": ("@atproto/common-web@0.4.3", _JEST),
    "held-out": ("@atproto/lexicon@0.4.14", _JEST),
}
SETTINGS = Settings(model="none")
_SUITE_SECONDS = 90


def install(name: str, work: Path) -> Path:
    package, manifest = PROJECTS[name]
    root = work / name

    def run(*command: str) -> str:
        return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout

    if not (root / ".git").is_dir():
        root.mkdir(parents=True, exist_ok=True)
        archive = run("npm", "pack", "--silent", package).strip()
        run("tar", "xf", archive, "--strip-components=1", "--exclude=dist", "--exclude=*.config.*")
        (root / archive).unlink()
        shipped = json.loads((root / "package.json").read_text())
        (root / "package.json").write_text(json.dumps(shipped | manifest, indent=2))
        (root / "tsconfig.json").write_text("{}")
        (root / ".gitignore").write_text("node_modules\n")
        run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
        run("git", "init")
        run("git", "add", "-A")
        run("git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-m", package)
    run("git", "checkout", ".")
    return root


def passes(root: Path) -> bool | None:
    """None if it does not finish."""
    limit = ["timeout", "--signal=KILL", str(_SUITE_SECONDS)]
    status = subprocess.run([*limit, "npm", "test"], cwd=root, capture_output=True).returncode
    return None if status in (-9, 137) else not status


def functions(root: Path) -> list[tuple[Source, Target]]:
    sources = (Source(path.read_text(), path) for path in source_files([root / "src"], print))
    pairs = ((s, t) for s in sources for t in language_of(s.path).targets(s.text))
    return [(source, target) for source, target in pairs if target.state == "written"]


def verdict(source: Source, target: Target) -> dict:
    finding = check(Review(source, target), SETTINGS, ReplayModel([]), ProgressMonitor())
    return {"verdict": finding.verdict, "reason": finding.reason}


def surveyed(source: Source) -> dict:
    return Overview(source, SETTINGS, ProgressMonitor()).survey.files


def inputs(source: Source, target: Target) -> dict:
    """Inputs are meaningful if two give different results, or one a result and one a refusal."""
    function = language_of(source.path).open(source, target)
    own = function.bodies.as_written()
    with Experiment(function, SETTINGS, ProgressMonitor(), own=own) as experiment:
        experiment.run()
    row = {} if experiment.obstacle else experiment.table.rows[own]
    outcomes = [o for probe, o in row.items() if not probe.is_test and o.reached]
    results = {outcome.result for outcome in outcomes} - {None}
    is_varied = len(results) + any(outcome.deliberate for outcome in outcomes) > 1
    is_tested = any(probe.is_test and o.result for probe, o in row.items())
    why = experiment.obstacle or next((o.message for o in row.values() if o.message), "")
    return {"varied": is_varied, "tested": is_tested, "why": why}


def faults(pool: list[tuple[Source, Target]]) -> Iterator[tuple[Source, Target, str, str]]:
    """One for each function in turn, so that a long one does not take them all."""
    generator, lists = random.Random(0), []
    for source, target in generator.sample(pool, len(pool)):
        found = list(mutants(target.body.of(source.text), "typescript"))
        lists.append([(source, target, *one) for one in generator.sample(found, len(found))])
    for at in range(max(map(len, lists))):
        yield from (one[at] for one in lists if at < len(one))


def seeded(root: Path, source: Source, target: Target, body: str) -> dict:
    path, text = source.path, apply_edits(source.text, [Edit(target.body, body)])
    try:
        path.write_text(text)
        if (has_passed := passes(root)) is None:
            return {"suite": "hangs"}
        mutant = next(t for t in language_of(path).targets(text) if t.key == target.key)
        found = verdict(Source(text, path), mutant)
        name, files = name_of(root, source, target), surveyed(Source(text, path))
        for key, changed in (("blamed", [name]), ("blamed without git", [])):
            names = {one for blamed in blame(files, changed).values() for one in blamed}
            found[key] = name in names, len(names - {name})
        return found | {"suite": "misses" if has_passed else "catches"}
    finally:
        path.write_text(source.text)


def name_of(root: Path, source: Source, target: Target) -> str:
    return function_name(source.path.relative_to(root).as_posix(), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", choices=PROJECTS)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument(
        "--faults", type=int, default=100, help="until the suite has caught so many"
    )
    parser.add_argument("--functions", type=int, default=100, help="the sample for inputs")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    root, kept, log = install(arguments.project, work), {}, work / f"{arguments.project}.jsonl"
    with suppress(FileNotFoundError):
        kept = dict(map(json.loads, log.read_text().splitlines()))

    def measured(key: str, measure: Callable[..., dict], *given: object) -> dict:
        if key not in kept:
            started = time.perf_counter()
            kept[key] = measure(*given) | {"seconds": time.perf_counter() - started}
            print(key, kept[key], flush=True)
            with log.open("a") as file:
                print(json.dumps([key, kept[key]]), file=file)
        return kept[key]

    assert measured("suite", lambda: {"passes": passes(root)})["passes"]
    named = {name_of(root, *pair): pair for pair in functions(root)}
    first = next(iter(named.values()))[0]
    reached = measured(
        "reach", lambda: {"names": [n for r in surveyed(first).values() for n in r.reach]}
    )["names"]
    groups = {"reached": reached, "documented": [n for n in named if named[n][1].docstring]}
    chosen = [name for name in named if any(name in group for group in groups.values())]
    originals = [measured(f"original {name}", verdict, *named[name]) for name in chosen]
    drawn = random.Random(0).sample(chosen, len(chosen))[: arguments.functions]
    runs = {name: measured(f"inputs {name}", inputs, *named[name]) for name in drawn}
    results = []
    for source, target, body, change in faults([named[n] for n in named if n in reached]):
        if sum(one["suite"] == "catches" for one in results) >= arguments.faults:
            break
        key = f"fault {len(results)} {name_of(root, source, target)} {change}"
        results.append(measured(key, seeded, root, source, target, body))

    def tell(what: str, values: list[bool]) -> None:
        print(f"{what}: {share(sum(values), len(values))}")

    alarms = ("refuted", "suspect")
    caught = [one for one in results if one["suite"] == "catches"]
    tell("functions that the suite reaches", [name in reached for name in named])
    tell("false alarms", [one["verdict"] in alarms for one in originals])
    tell("faults that hang the suite, left out", [one["suite"] == "hangs" for one in results])
    tell("caught by the suite, and refuted", [one["verdict"] == "refuted" for one in caught])
    tell(
        "missed by it, and found",
        [r["verdict"] in alarms for r in results if r["suite"] == "misses"],
    )
    for key in ("blamed", "blamed without git") if caught else ():
        tell(
            f"{key}, beside {fmean(r[key][1] for r in caught):.1f} others",
            [r[key][0] for r in caught],
        )
    for group, names in groups.items():
        own = [run for name, run in runs.items() if name in names]
        tell(f"{group}, on tests or meaningful inputs", [r["varied"] or r["tested"] for r in own])
        tell(f"{group}, on meaningful inputs besides tests", [run["varied"] for run in own])
    seconds = [one["seconds"] for one in originals]
    print(f"suite {kept['suite']['seconds']:.1f} s; median check {median(seconds):.2f} s")


if __name__ == "__main__":
    main()
