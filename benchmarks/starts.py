"""Seconds to a verdict from the command and the editor, cold and warm; then three users at once.

The model's process is a private one, which this ends. For an earlier commit, set PYTHONPATH.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.prompts.batches import Prompt
from candor.models.choose import open_model
from candor.models.local.serving.address import running
from suites import MODEL, load_everyday

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from editor import Editor
from harness import CANDOR


def unload() -> None:
    for process in running().values():
        process.terminate()
        process.wait(30)


def command(path: Path) -> subprocess.Popen:
    flags = ["--model", MODEL, "--rounds", "1", "--no-input", "--interpreter", sys.executable]
    return subprocess.Popen([*CANDOR, "suggest", path, *flags], stdout=subprocess.DEVNULL)


def generate(editor: Editor, path: Path):
    at = editor.open(path.read_text(), path.as_uri())
    return editor.begin_command(editor.action(at, "Generate")["command"])


def time_command(path: Path) -> float:
    started = time.perf_counter()
    command(path).wait()
    return time.perf_counter() - started


def time_editor(path: Path) -> float:
    with Editor(model=MODEL, rounds=1) as editor:
        started = time.perf_counter()
        generate(editor, path).result(600)
        return time.perf_counter() - started


def together(paths: list[Path]) -> None:
    """The command is interrupted and one window cancels, while the other window waits."""
    with Editor(model=MODEL, rounds=1) as first, Editor(model=MODEL, rounds=1) as second:
        interrupted = command(paths[0])
        time.sleep(4)
        cancelled, kept = generate(first, paths[1]), generate(second, paths[2])
        time.sleep(4)
        print("model processes, GB:", [p.memory_info().rss / 1e9 for p in running().values()])
        interrupted.terminate()
        print("the command exits with", interrupted.wait())
        time.sleep(4)
        first.notify("$/cancelRequest", {"id": cancelled.id})
        print("the first window gets", cancelled.result(600))
        kept.result(600)
        print("the second shows", second.titles(paths[2].as_uri()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1)
    parser.add_argument("--together", action="store_true")
    arguments = parser.parse_args()
    tasks = [task for task in load_everyday("held-out") if task.language == "python"]
    settings = Settings(model=MODEL, body_tokens=1)
    other = Prompt(tasks[-1].open(), settings).batch(0, 1, ["code"])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_RUNTIME_DIR"] = folder
        paths = [Path(folder, f"{number}", "m.py") for number in range(arguments.tasks + 3)]
        for path, task in zip(paths, tasks, strict=False):
            path.parent.mkdir()
            path.write_text(task.stub)
        try:
            for path in paths[: arguments.tasks]:
                for interface, timed in (("command", time_command), ("editor", time_editor)):
                    unload()
                    cold = timed(path)
                    # Another prompt takes the place of this one in the model's cache.
                    list(open_model(settings).draw(other, ProgressMonitor()))
                    print(f"{interface}: cold {cold:.1f} s, warm {timed(path):.1f} s", flush=True)
            if arguments.together:
                together(paths[-3:])
        finally:
            unload()


if __name__ == "__main__":
    main()
