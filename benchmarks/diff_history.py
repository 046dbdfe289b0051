"""Precision and recall of `candor diff` between successive releases of three real projects.

`diff_history.toml` names the releases, and says of each edited function whether its own edit
changes behaviour. A model wrote those labels from the text of the edits, before any was run.
"""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

from candor.core.text import diff_lines
from candor.features.diff.survey import Survey, open_changes
from diff_pairs import SETTINGS, Results, commit, timed_diff
from figures import share


def unpack(project: str, version: str, downloads: Path, root: Path) -> None:
    folder = downloads / f"{project}-{version}"
    if not any(folder.glob("*.tar.gz")):
        command = ["download", "--no-deps", "--no-binary", project, f"{project}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *command, "-d", folder], check=True)
    with (
        tarfile.open(next(folder.glob("*.tar.gz"))) as archive,
        tempfile.TemporaryDirectory() as to,
    ):
        archive.extractall(to)
        shutil.copytree(next(Path(to).iterdir()), root, dirs_exist_ok=True)


@contextmanager
def repository(step: dict, downloads: Path) -> Iterator[Path]:
    """The old release is committed, and the new one is the work tree. Gives its package."""
    with tempfile.TemporaryDirectory() as folder:
        unpack(step["project"], step["old"], downloads, root := Path(folder).resolve())
        commit(root)
        for entry in (entry for entry in root.iterdir() if entry.name != ".git"):
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        unpack(step["project"], step["new"], downloads, root)
        name = step["project"].replace("-", "_")
        yield next(filter(Path.is_dir, (root / name, root / "src" / name)))


def print_edits(step: dict, downloads: Path) -> None:
    with repository(step, downloads) as package:
        root = next(folder for folder in package.parents if (folder / ".git").exists())
        for pair in Survey(open_changes(root, "HEAD", False, {}), [package], print).pairs:
            if not pair.has_same_code:
                print(*diff_lines(pair.old.code, pair.new.code, pair.new.target.name)[1:], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, required=True, help="a folder, to resume from")
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--interpreter", default=sys.executable, help="with pytest and freezegun")
    parser.add_argument("--edits", action="store_true", help="only print them, for labelling")
    parser.add_argument(
        "--only", nargs="+", metavar="VERSION", help="the steps from these releases"
    )
    arguments = parser.parse_args()
    steps = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["step"]
    arguments.results.mkdir(parents=True, exist_ok=True)
    results, counts, seconds = Results(arguments.results / "history.jsonl"), Counter(), []

    def judged(step: dict) -> list[dict]:
        with repository(step, arguments.results) as package:
            return list(timed_diff(package, replace(SETTINGS, interpreter=arguments.interpreter)))

    steps = [s for s in steps if s["old"] in arguments.only] if arguments.only else steps
    for step in (step for step in steps if step["split"] == arguments.split):
        print(title := f"{step['project']} {step['old']} to {step['new']}")
        if arguments.edits:
            print_edits(step, arguments.results)
            continue
        labels = {name: label for label in ("changes", "keeps") for name in step[label]}
        for line in results.get(title, lambda step=step: judged(step)):
            # An edit inside a nested function may be reported there.
            name = line["function"]
            label = labels.get(name) or labels.get(name.rpartition(".")[0])
            if label := label if line["status"] == "edited" else None:
                counts[label, line["verdict"]] += 1
                seconds.append(line["seconds"])
            if (label == "changes") != (line["verdict"] == "changed"):
                print(f"  {label or 'unlabelled'} {line['function']}: {line['reason']}")
    if not arguments.edits:
        hits = counts["changes", "changed"]
        print(dict(counts), f"median {median(seconds):.2f} s")
        print("precision", share(hits, hits + counts["keeps", "changed"]))
        print("recall", share(hits, sum(n for key, n in counts.items() if key[0] == "changes")))


if __name__ == "__main__":
    main()
