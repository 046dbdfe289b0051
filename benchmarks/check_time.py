"""The time of a whole `check --model none`, cold and after a one-line change, beside pytest's.

    python benchmarks/check_time.py --interpreter PYTHON marshmallow-4.4.0

It works on a copy, in a git repository, with a cache of its own. Each change puts a harmless
statement first in the body of a documented function, drawn with a seed. `--before` names an older
`server/` folder, which is timed cold. Figures are appended to `--log`, and a run goes on from it.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from candor.core.text import indentation
from candor.languages.python.language import Python


def timed(command: list[str], root: Path, **variables: str) -> dict:
    def processor() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.monotonic(), processor()
    done = subprocess.run(command, cwd=root, env=os.environ | variables, capture_output=True)
    said = (done.stderr or done.stdout).decode().strip().rpartition("\n")[2]
    return {"seconds": time.monotonic() - started, "processor": processor() - used, "said": said}


def changes(folder: Path, number: int) -> list[tuple[Path, str, str]]:
    """Each is a file, a function's name and the file's new text."""
    found = []
    for path in sorted(folder.rglob("*.py")):
        text = path.read_text("utf-8")
        for target in Python().targets(text):
            if target.state == "written" and target.docstring:
                line, at = f"\n{indentation(target.span.of(text))}    _ = 0", target.body.start
                found.append((path, target.name, text[:at] + line + text[at:]))
    return random.Random(0).sample(found, number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--interpreter", required=True)
    parser.add_argument("--source", default="src", help="the folder to check")
    parser.add_argument("--changes", type=int, default=5)
    parser.add_argument("--before", type=Path)
    parser.add_argument("--log", type=Path, default=Path(os.devnull))
    arguments = parser.parse_args()
    log = arguments.log
    rows = dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(arguments.project, Path(scratch, "project"))
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        for step in (["init"], ["add", "-A"], [*identity, "commit", "-m", "Start"]):
            subprocess.run(["git", *step], cwd=root, check=True, capture_output=True)
        check = [sys.executable, "-P", "-m", "candor", "check", arguments.source, "--model", "none"]
        check += ["--interpreter", arguments.interpreter]
        cache = {"XDG_CACHE_HOME": f"{scratch}/cache"}

        def measure(name: str, command: list[str], **variables: str) -> None:
            if name not in rows:
                rows[name] = timed(command, root, **variables)
                with log.open("a") as file:
                    print(json.dumps([name, rows[name]]), file=file)
            print(
                "{}: {seconds:.1f} s, {processor:.1f} s of processor. {said}".format(
                    name, **rows[name]
                ),
                flush=True,
            )

        def warm() -> None:
            if not Path(cache["XDG_CACHE_HOME"]).exists():
                timed(check, root, **cache)

        measure("cold", check, **cache)
        warm()
        measure("unchanged", check, **cache)
        for path, name, text in changes(root / arguments.source, arguments.changes):
            path.write_text(text, "utf-8")
            measure(f"after a change in {name}", check, **cache)
            subprocess.run(["git", "checkout", "."], cwd=root, check=True, capture_output=True)
            timed(check, root, **cache)
        if arguments.before:
            measure("cold, before", check, PYTHONPATH=str(arguments.before.resolve()))
        pytest = [arguments.interpreter, "-m", "pytest", "-q"]
        for name in ("pytest, cold", "pytest, again"):
            measure(name, pytest, PYTHONPATH=str(root / arguments.source))
    if after := [row["seconds"] for name, row in rows.items() if name.startswith("after")]:
        print(f"after a change: median {median(after):.1f} s, {min(after):.1f} to {max(after):.1f}")


if __name__ == "__main__":
    main()
