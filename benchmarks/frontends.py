"""The time of check, diff and judge on the command line and in the two servers, with no model."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from mcp import Client, StdioServerParameters

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from editor import Editor
from harness import CANDOR, candor
from repositories import commit, write

FLAGS = ["--model", "none", "--interpreter", sys.executable]
FUNCTION = '''\
def fee_{0}(cents: int) -> int:
    """The fee on an order.

    >>> fee_{0}(1)
    {1}
    """
    return 0 if cents {2} {3} else {1}


'''


def module(size: int, comparison: str, run: int) -> str:
    """Each run has other numbers, so that no cache answers."""
    return "".join(FUNCTION.format(n, 499, comparison, 5000 + 100 * run + n) for n in range(size))


def candidates(size: int) -> list[str]:
    return [f"def fee_0(cents): return 0 if cents >= 5000 else {499 + n}" for n in range(size)]


def clocks() -> tuple[float, float]:
    """The wall's, and the processor time of all that was started, which a busy machine spares."""
    own = psutil.Process()
    spent = sum(own.cpu_times()[2:4])
    for child in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            spent += sum(child.cpu_times()[:4])
    return time.perf_counter(), spent


def since(start: tuple[float, float]) -> list[float]:
    return [now - then for now, then in zip(clocks(), start, strict=True)]


async def measure(root: Path, size: int, runs: int) -> dict[tuple[str, str], list[list[float]]]:
    def command(*arguments: str, **options: str) -> list[dict]:
        done = candor(*arguments, *FLAGS, "--json", cwd=root, **options)
        return list(map(json.loads, done.stdout.splitlines()))

    async def tool(name: str, **arguments: object) -> dict:
        return (await agent.call_tool(name, arguments)).structured_content

    def review() -> int:
        editor.open((root / "m.py").read_text(), uri := (root / "m.py").as_uri())
        editor.execute({"command": "candor.review", "arguments": [{"uri": uri}]})
        return sum(title.startswith("Candor:") for title in editor.titles(uri))

    async def answers(job: str, way: str) -> int:
        given = candidates(size)
        match job, way:
            case "judge", "command line":
                flags = ["--function", "fee_0", "--force", "--candidates", "-"]
                (report,) = command("suggest", "m.py", *flags, input=json.dumps(given))
                return len(report["candidates"])
            case "judge", "MCP":
                report = await tool("judge", file="m.py", function="fee_0", candidates=given)
                return len(report["candidates"])
            case _, "command line":
                return len(command(job, *["m.py"] * (job == "check")))
            case _, "MCP":
                return sum((await tool(job, paths=["m.py"]))["counts"].values())
        return review()

    cases = [(job, way) for job in ("check", "diff", "judge") for way in ("command line", "MCP")]
    spent = {case: [] for case in (*cases, ("diff", "language server"))}
    arguments = [*CANDOR[1:], "mcp", *FLAGS]
    server = StdioServerParameters(command=CANDOR[0], args=arguments, cwd=root, env={**os.environ})
    started = clocks()
    async with Client(server) as agent:
        print("MCP start-up: {:.2f} s, processor {:.2f} s".format(*since(started)))
        with Editor(model="none") as editor:
            for run, case in enumerate([*spent] * runs):
                commit(root, {"m.py": module(size, ">=", run)})
                write(root, {"m.py": module(size, ">", run)})
                started = clocks()
                assert await answers(*case) == size, case
                spent[case].append(since(started))
    return spent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 20])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            spent = asyncio.run(measure(Path(folder), size, options.runs))
        for (job, way), seconds in sorted(spent.items()):
            wall, processor = (
                f"{median(one):.2f} s ({min(one):.2f} to {max(one):.2f})"
                for one in zip(*seconds, strict=True)
            )
            print(f"{job} of {size}, {way}: {wall}, processor {processor}", flush=True)
