"""The language server's start-up and hover, beside an empty pygls server's."""

import argparse
import sys
import time
from pathlib import Path
from statistics import median, quantiles

from figures import ratio_of_medians

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from editor import Editor

EMPTY = """
from pygls.lsp.server import LanguageServer
server = LanguageServer("empty", "0")
server.feature("textDocument/hover")(lambda params: None)
server.start_io()
"""
COMMANDS = {
    "candor": [str(Path(sys.executable).with_name("candor")), "serve"],
    "empty": [sys.executable, "-c", EMPTY],
}
FILLER = 'def filler_{0}(x):\n    """Add {0}."""\n    return x + {0}\n\n\n'
STUBS = '''
def double(n: int) -> int:
    """Twice n. double(2) -> 4"""


def rotate(grid: list[list[int]]) -> list[list[int]]:
    """Turn a square grid clockwise. rotate([[1, 2], [3, 4]]) -> [[3, 1], [4, 2]]"""
'''
URI = "untitled:large"


def start_up() -> None:
    spent = {name: [] for name in COMMANDS}
    for _ in range(20):
        for name, command in COMMANDS.items():
            started = time.perf_counter()
            with Editor(command):
                spent[name].append(time.perf_counter() - started)
    report("start-up", spent)


def hover(model: str, lines: int) -> None:
    fillers = [FILLER.format(number) for number in range(lines // 5)]
    text = "".join([*fillers[::2], STUBS, *fillers[1::2]])
    spent = {name: [] for name in COMMANDS}
    with Editor(COMMANDS["candor"], model=model) as ours, Editor(COMMANDS["empty"]) as empty:
        editors = {"candor": ours, "empty": empty}
        for editor in editors.values():
            editor.open(text, URI)
        at = ours.at(URI, "double(")
        ours.complete(at)
        assert "Functional" in ours.hover(at)
        started = time.perf_counter()
        generation = ours.begin_completion(ours.at(URI, "rotate("))
        while not generation.done():
            for name, editor in editors.items():
                time.sleep(0.02)
                asked = time.perf_counter()
                editor.hover(at)
                spent[name].append(time.perf_counter() - asked)
        print(f"a request in {lines} lines: {time.perf_counter() - started:.1f} s")
    report("hover during generation", spent)


def report(what: str, spent: dict[str, list[float]]) -> None:
    for name, seconds in spent.items():
        middle, slow = 1000 * median(seconds), 1000 * quantiles(seconds, n=20)[-1]
        print(f"{what}, {name}: median {middle:.2f} ms, 95th {slow:.2f} ms, n={len(seconds)}")
    print(f"{what}, ratio: {ratio_of_medians(spent['candor'], spent['empty'])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--lines", type=int, default=5000)
    arguments = parser.parse_args()
    start_up()
    hover(arguments.model, arguments.lines)
