"""How `check --model none` does on real projects that have suites, and which functions it runs.

`--sources` holds their unpacked source releases, and `--interpreter` has what their suites need.
Each is copied and committed to a repository of its own. A fault is one mutation of one function,
left uncommitted. Results are appended to `--out`, and what is there is not measured again.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source, Target
from candor.core.text import apply_edits
from candor.experiment.experiment import Experiment
from candor.features.check.selection import Review, check
from candor.languages.python.language import Python
from candor.languages.python.runtime.suite.blame import blame
from candor.languages.python.runtime.suite.results import Results
from candor.languages.python.runtime.suite.survey import Survey
from candor.models.replay import ReplayModel
from figures import share
from mutants import mutants

# Each project's package, with its folder among the sources.
SETS = {
    "development": {"flaskr": "flask-*/examples/tutorial", "tinydb": "tinydb-*"},
    "held-out": {
        "src/itsdangerous": "itsdangerous-*",
        "rest_framework_simplejwt": "djangorestframework_simplejwt-*",
        "src/cachetools": "cachetools-*",
    },
}
_SUITE_SECONDS = 120


@contextmanager
def saved(source: Source, text: str) -> Iterator[None]:
    source.path.write_text(text)
    try:
        yield
    finally:
        source.path.write_text(source.text)


class Project:
    def __init__(self, root: Path, package: str, settings: Settings) -> None:
        self.root, self.package, self.settings = root, root / package, settings
        sources = (Source(path.read_text(), path) for path in sorted(self.package.rglob("*.py")))
        self.functions = [
            (source, target)
            for source in sources
            for target in Python().targets(source.text)
            if target.state == "written"
        ]

    def passes(self) -> bool:
        """Its suite, outside Candor."""
        command = [self.settings.interpreter, "-B", "-m", "pytest", "-xq", "-p", "no:cacheprovider"]
        command += ["-o", "addopts="]
        variables = os.environ | {"PYTHONPATH": str(self.package.parent)}
        try:
            done = subprocess.run(
                command, cwd=self.root, env=variables, capture_output=True, timeout=_SUITE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0

    def name_of(self, source: Source, target: Target) -> str:
        return f"{source.path.relative_to(self.root)} {target.key}"

    def survey(self, source: Source) -> Survey:
        return Survey(source, self.settings, ProgressMonitor())

    def originals(self) -> dict:
        assert self.passes(), f"the suite of {self.root} fails"
        command = [sys.executable, "-m", "candor", "check", self.package, "--model", "none"]
        command += ["--json", "--jobs", "1", "--interpreter", self.settings.interpreter]
        done = subprocess.run(command, capture_output=True, text=True)
        found = [json.loads(line) for line in done.stdout.splitlines()]
        alarms = [one for one in found if one["verdict"] in ("refuted", "suspect")]
        consistent = sum(one["verdict"] == "consistent" for one in found)
        figures = {"checked": len(found), "consistent": consistent}
        return figures | {"alarms": alarms, "notes": done.stderr}

    def fault(self, source: Source, target: Target, seed: str) -> dict:
        function = Python().open(source, target)
        body = function.bodies.as_written()
        # A function inside it gets faults of its own.
        if "def " in body.body or not (options := list(mutants(body.body, "python"))):
            return {}
        mutant, change = random.Random(seed).choice(options)
        text = apply_edits(source.text, function.bodies.body_edits(replace(body, body=mutant)))
        faulty = Source(text, source.path)
        target = next(other for other in Python().targets(text) if other.key == target.key)
        if target.state != "written":
            return {}
        with saved(source, text):
            finding = check(
                Review(faulty, target), self.settings, ReplayModel([]), ProgressMonitor()
            )
            survey, is_caught = self.survey(faulty), not self.passes()
        # What the same run would have been taken to mean outside a repository.
        cases = {t: [replace(c, changed=[]) for c in cs] for t, cs in survey.map.tests.items()}
        blamed, blindly = (
            sorted({key for one in found.values() for key in one.functions})
            for found in (survey.map.blame, blame(Results(cases, survey.map.early)))
        )
        seen = {"change": change, "caught": is_caught, "verdict": finding.verdict}
        return seen | {"key": survey.key_of(target), "blamed": blamed, "blindly": blindly}

    def inputs(self, source: Source, target: Target) -> dict:
        """It runs meaningfully if it returns with two or more distinct results or effects."""
        function = Python().open(source, target)
        own = function.bodies.as_written()
        with Experiment(function, self.settings, ProgressMonitor(), own=own) as experiment:
            experiment.run()
        row = {} if experiment.obstacle else experiment.table.rows[own]
        calls = {
            p: o.result for p, o in row.items() if o.result and not (p.is_test and p.in_session)
        }
        return {
            "reached": self.survey(source).is_reached(target),
            "documented": bool(target.docstring),
            "tested": any(p.is_test and p.in_session and o.result for p, o in row.items()),
            "results": len(set(calls.values())),
            "direct": len({result for probe, result in calls.items() if not probe.is_test}),
        }


@contextmanager
def copied(sources: Path, package: str, settings: Settings) -> Iterator[Project]:
    pattern = (SETS["development"] | SETS["held-out"])[package]
    with tempfile.TemporaryDirectory() as folder:
        (source,) = filter(Path.is_dir, sources.glob(pattern))
        root = shutil.copytree(source, Path(folder, "project").resolve())
        for command in ("init -q", "add .", "-c user.name=a -c user.email=a@b.c commit -qm a"):
            subprocess.run(["git", *command.split()], cwd=root, check=True)
        yield Project(root, package, settings)


def measure(project: Project, name: str, arguments: argparse.Namespace) -> None:
    done = {row["id"]: row for row in read(arguments.out)}

    def once(kind: str, subject: str, work: Callable[[], dict]) -> dict:
        if (key := f"{name} {kind} {subject}") not in done:
            done[key] = {"id": key, "project": name, "kind": kind, **work()}
            with arguments.out.open("a") as file:
                print(json.dumps(done[key]), file=file)
        return done[key]

    def shuffled(seed: int) -> Iterator[tuple[str, Source, Target]]:
        for source, target in random.Random(seed).sample(project.functions, len(project.functions)):
            yield project.name_of(source, target), source, target

    once("originals", "", project.originals)
    for _, (subject, *function) in zip(range(arguments.functions), shuffled(0), strict=False):
        once("inputs", subject, partial(project.inputs, *function))
    caught = 0
    for turn in range(1, 10):
        for subject, *function in shuffled(turn):
            if caught >= arguments.faults:
                return
            seed = f"{subject} {turn}"
            caught += once("fault", seed, partial(project.fault, *function, seed)).get("caught", 0)


def read(out: Path) -> list[dict]:
    return list(map(json.loads, out.read_text().splitlines())) if out.exists() else []


def report(rows: list[dict]) -> None:
    def say(what: str, among: list[dict], holds: Callable[[dict], object]) -> None:
        print(f"  {what}: {share(sum(map(bool, map(holds, among))), len(among))}")

    originals, inputs = ([r for r in rows if r["kind"] == k] for k in ("originals", "inputs"))
    caught, missed = ([r for r in rows if r.get("caught") is value] for value in (True, False))
    alarms, checked = sum(len(r["alarms"]) for r in originals), sum(r["checked"] for r in originals)
    print(f"  false alarms on the originals: {share(alarms, checked)}")
    say("caught faults whose function is refuted", caught, lambda r: r["verdict"] == "refuted")
    say("  and no other is blamed", caught, lambda r: r["blamed"] == [r["key"]])
    say("  without git, some function is blamed", caught, lambda r: r["blindly"])
    say("  without git, its function is blamed", caught, lambda r: r["key"] in r["blindly"])
    blamed = sum(len(row["blindly"]) for row in caught)
    print(f"  without git, {blamed} functions are blamed for {len(caught)} faults")
    say("missed faults that are found", missed, lambda r: r["verdict"] in ("refuted", "suspect"))
    for group in ("reached", "documented"):
        among = [row for row in inputs if row[group]]
        say(f"{group} functions that run meaningfully", among, lambda r: r["results"] > 1)
        say("  by direct calls alone", among, lambda r: r["direct"] > 1)
        say("  or else under a passing test", among, lambda r: r["results"] > 1 or r["tested"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=Path, required=True)
    parser.add_argument("--interpreter", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--only", default="", help="take only packages whose name holds this")
    parser.add_argument("--faults", type=int, default=18, help="caught ones, for each project")
    parser.add_argument("--functions", type=int, default=12, help="for each project")
    arguments = parser.parse_args()
    settings = Settings(model="none", interpreter=arguments.interpreter, proof_seconds=0)
    for package in filter(lambda name: arguments.only in name, SETS[arguments.set]):
        with copied(arguments.sources, package, settings) as project:
            measure(project, package, arguments)
        print(package, flush=True)
        report([row for row in read(arguments.out) if row["project"] == package])
    print(arguments.set)
    report([row for row in read(arguments.out) if row["project"] in SETS[arguments.set]])


if __name__ == "__main__":
    main()
