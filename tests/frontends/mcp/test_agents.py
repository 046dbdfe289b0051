"""The MCP library's own client drives the real server."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from harness import CANDOR, DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define
from mock_endpoint import ENDLESS, MockEndpoint
from repositories import commit, write

SHIPPING = "def shipping(cents: int) -> int:\n    return 0 if cents >= 5000 else 499\n"
HALF = 'def half(n: int) -> int:\n    """post: result * 2 <= n"""\n'


def served(folder, drive, *flags):
    arguments = [*CANDOR[1:], "mcp", "--interpreter", sys.executable, *flags]
    server = StdioServerParameters(
        command=CANDOR[0], args=arguments, cwd=folder, env=dict(os.environ)
    )

    async def run():
        async with Client(server) as client:
            await drive(client)

    asyncio.run(run())


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result
    return result.content[0].text


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_check_diff_and_judge_need_no_model_and_write_nothing(tmp_path):
    right = DOUBLE + "    print('noise', file=__import__('sys').stderr)\n    return 2 * n\n"
    commit(tmp_path, {"shop.py": SHIPPING, "right.py": right, "stub.py": MEDIAN})
    write(tmp_path, {"shop.py": SHIPPING.replace(">=", ">"), "wrong.py": DOUBLE + "    return n\n"})
    before = snapshot(tmp_path)

    async def drive(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {name: set(tool.input_schema["properties"]) for name, tool in tools.items()} == {
            "check": {"paths"},
            "diff": {"revision", "paths", "staged"},
            "judge": {"file", "function", "candidates"},
            "suggest": {"file", "function"},
        }
        checked = await answer(client, "check", paths=["."])
        assert checked["counts"] == {"consistent": 1, "refuted": 1}
        (found,) = checked["functions"]
        assert (found["file"], found["line"], found["input"]) == ("wrong.py", 1, "double(2)")

        changed = (await answer(client, "diff"))["functions"][0]
        told = [changed[name] for name in ("file", "verdict", "input", "before", "after")]
        assert told == ["shop.py", "changed", "shipping(5000)", "0", "499"]
        assert await answer(client, "diff", staged=True) == {"counts": {}, "functions": []}
        assert "nowhere" in await refusal(client, "diff", revision="nowhere")

        given = [MEAN_MEDIAN, "def median(xs): return xs[0]", UPPER_MEDIAN, "not code"]
        judged = await answer(client, "judge", file="stub.py", function="median", candidates=given)
        fared = [(one["passed"], one.get("call")) for one in judged["candidates"]]
        assert fared == [(True, None), (False, "median([3, 1, 2])"), (True, None), (False, None)]
        assert (judged["verdict"], judged["question"]["call"][:7]) == ("ask", "median(")
        assert "no model" in await refusal(client, "suggest", file="stub.py", function="median")

    served(tmp_path, drive, "--model", "none")
    assert snapshot(tmp_path) == before


def test_suggest_tells_its_progress_and_cancelling_reaches_the_model(tmp_path):
    write(tmp_path, {"m.py": DOUBLE + "\n\n" + HALF})
    (right,) = define("double(n)", "return 2 * n")

    def reply(message):
        return ENDLESS if "`half`" in message else right

    async def drive(client):
        heard = []

        async def hear(progress, _, message):
            heard.append((progress, message))

        arguments = {"file": "m.py", "function": "half"}
        call = asyncio.create_task(client.call_tool("suggest", arguments, progress_callback=hear))
        while not (heard and "writing" in heard[-1][1] and endpoint.streaming.is_set()):
            assert not call.done()
            await asyncio.sleep(0.05)
        call.cancel()
        assert await asyncio.to_thread(endpoint.wait_until_idle)
        assert [progress for progress, _ in heard] == list(range(len(heard)))
        elsewhere = {"model": "none", "interpreter": "missing"}
        result = await answer(client, "suggest", file="m.py", function="double", **elsewhere)
        assert (result["verdict"], result["code"]) == ("suggest", DOUBLE + "    return 2 * n\n")

    with MockEndpoint(reply) as endpoint:
        served(tmp_path, drive, "--endpoint", endpoint.url)


def test_nothing_outside_its_folder_is_read(tmp_path):
    def showing(start, value):
        return f"{start}\n\n\n{DOUBLE}    return {value}\n"

    files = {
        "secret.py": showing("WORD = 'canary'", "WORD"),
        "word.txt": "canary",
        "pyproject.toml": "",
        "app/above.py": showing("from secret import WORD", "WORD"),
        "app/through.py": showing("from link import WORD", "WORD"),
        "app/data.py": showing("", f"open({str(tmp_path / 'word.txt')!r}).read()"),
    }
    write(tmp_path, files)
    (tmp_path / "app/link.py").symlink_to("../secret.py")
    (tmp_path / "app/up").symlink_to("..")
    commit(tmp_path, {})

    async def drive(client):
        for path in ("../secret.py", str(tmp_path / "secret.py"), "link.py", "up/secret.py"):
            assert "outside" in await refusal(client, "check", paths=[path])
            assert "outside" in await refusal(client, "diff", paths=[path])
            given = {"function": "double", "candidates": ["def double(n): return 4"]}
            assert "outside" in await refusal(client, "judge", file=path, **given)
        checked = await answer(client, "check", paths=["."])
        assert "canary" not in json.dumps(checked)
        assert (checked["counts"], "link.py" in checked["notes"][0]) == ({"unverified": 3}, True)
        assert "repository begins at" in await refusal(client, "diff")

    served(tmp_path / "app", drive, "--model", "none")


@pytest.mark.parametrize("is_terminated", [False, True])
def test_it_ends_with_its_input_or_a_signal_having_printed_only_protocol(tmp_path, is_terminated):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*CANDOR, "mcp"], cwd=tmp_path, text=True, **pipes) as server:
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate() if is_terminated else server.stdin.close()
        assert (server.wait(30), server.stdout.read()) == (130 * is_terminated, "")
