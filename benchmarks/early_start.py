"""From the request to ghost text, with and without the work that begins when the cursor rests.

Every stub is asked for once in each arm, with the same seed, and never twice in a row.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import fmean

import psutil

from candor.models.local.serving.address import SERVER_MODULE
from figures import mean_with_interval

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from editor import Editor
from harness import eventually

# A file's folder names the halves that it gets.
SERVER = """
from candor.frontends.lsp.server import serve
from candor.service.early import EarlyStart
read, load = EarlyStart._read_prompt, EarlyStart._load_module
arm = lambda function: function.source.path.parent.name
EarlyStart._read_prompt = lambda self, f, *rest: arm(f) == "sandbox" or read(self, f, *rest)
EarlyStart._load_module = lambda self, f, *rest: arm(f) == "prompt" or load(self, f, *rest)
serve({})
"""
ARMS = ("neither", "both", "prompt", "sandbox")
STUBS = (
    '''
def initials(name: str) -> str:
    """The first letter of each word of name, in capitals.

    >>> initials("ada lovelace")
    'AL'
    """
''',
    '''
from dataclasses import dataclass


@dataclass
class Line:
    """One line of an order. The price is in cents."""

    product: str
    price: int
    quantity: int


def total(lines: list[Line]) -> int:
    """What all the lines cost together, in cents.

    >>> total([Line("tea", 250, 2), Line("cup", 900, 1)])
    1400
    """
''',
    '''
import pandas as pd


def row_count(table: pd.DataFrame) -> int:
    """How many rows the table has.

    >>> row_count(pd.DataFrame({"a": [1, 2]}))
    2
    """
''',
    '''
from datetime import date


def is_weekend(day: date) -> bool:
    """Whether the day is a Saturday or a Sunday.

    >>> is_weekend(date(2024, 6, 1))
    True
    >>> is_weekend(date(2024, 6, 3))
    False
    """
''',
)


def is_sandbox(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return SERVER_MODULE not in process.cmdline()
    return False


def ask(editor: Editor, path: Path, text: str, rest: float) -> float:
    """Seconds until the editor is told to show the result."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    at = editor.open(text, uri := path.as_uri())
    if path.parent.name != "neither":
        editor.notify("candor/cursor", {"uri": uri, "position": at["position"]})
    time.sleep(rest)
    started = time.perf_counter()
    editor.choose(at, "Generate")
    seconds = time.perf_counter() - started
    print(f"{path.parent.name}: {seconds:.2f} s, {editor.status(uri)['text']}", flush=True)
    editor.close(uri)
    # Postconditions are drawn and searched afterwards, in a sandbox of their own.
    time.sleep(0.5)
    children = psutil.Process(editor.process.pid).children
    eventually(lambda: not any(map(is_sandbox, children())), 300)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--arms", nargs="+", choices=ARMS[1:], default=["both"])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--rest", type=float, default=10, help="seconds before each request")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--samples", type=int, default=8)
    arguments = parser.parse_args()
    arms, spent = ["neither", *arguments.arms], defaultdict(dict)
    options = {name: vars(arguments)[name] for name in ("model", "rounds", "samples")}
    with (
        tempfile.TemporaryDirectory() as folder,
        Editor([sys.executable, "-c", SERVER], extensions=True, **options) as editor,
    ):
        # This loads the model, and is not counted.
        ask(editor, Path(folder, "neither", "m.py"), STUBS[-1], 0)
        for turn in range(arguments.repeats * len(arms)):
            for number, text in enumerate(STUBS):
                arm = arms[(turn + number) % len(arms)]
                path = Path(folder, f"{turn}-{number}", arm, "m.py")
                spent[arm][turn // len(arms), number] = ask(editor, path, text, arguments.rest)
    for arm, seconds in spent.items():
        saved = [spent["neither"][pair] - own for pair, own in seconds.items()]
        mean = fmean(seconds.values())
        print(f"{arm}: mean {mean:.2f} s, saves {mean_with_interval(saved)} s, n={len(saved)}")


if __name__ == "__main__":
    main()
