"""Random edits, requests and cancellations against the real server and sandbox."""

import ast
import os
import random
import re
import time

import psutil

from editor import AUTOMATIC, INVOKED, Editor
from harness import eventually
from mock_endpoint import MockEndpoint

STEPS = int(os.environ.get("CANDOR_TEST_SOAK_STEPS", 2000))
URI = "untitled:soak"
NAMES = ("alpha", "beta", "gamma")


def stub(name, amount):
    docstring = f'"""Add {amount} 😀. {name}(0) -> {amount}"""'
    return f"def {name}(n: int) -> int:\r\n    {docstring}\r\n    pass"


def reply(message):
    name, amount = re.findall(r'def (\w+)\(n.*\n +"""Add (\d+)', message)[-1]
    time.sleep(0.003)
    return f"def {name}(n):\n    return operator.add(n, {amount})"


def check(text, amounts):
    """Every function is its stub, or adds what its docstring says now; nothing else has moved."""
    assert "\n" not in text.replace("\r\n", "")
    assert text.count("\nimport operator") + text.startswith("import operator") <= 1
    tree, names = ast.parse(text), {}
    assert [node.name for node in tree.body if isinstance(node, ast.FunctionDef)] == list(NAMES)
    exec(text, names)
    for name, amount in amounts.items():
        assert names[name](1) == (None if stub(name, amount) in text else amount + 1)


def test_soak():
    chance, amounts = random.Random(0), dict.fromkeys(NAMES, 1)
    pending, memory, accepted = [], [], 0
    with MockEndpoint(reply) as endpoint, Editor(endpoint=endpoint.url, samples=2) as editor:
        server = psutil.Process(editor.process.pid)
        editor.open("".join(stub(name, 1) + "\r\n\r\n" for name in NAMES), URI)
        for step in range(STEPS):
            name, roll, text = chance.choice(NAMES), chance.random(), editor.texts[URI]
            function = re.search(rf"def {name}\(.*?(?=\r\n\r\n)", text, re.DOTALL)
            at = editor.at(URI, function.end())
            if roll < 0.25:
                noise = re.search(r"# note.*\n", text)
                change = (
                    (*noise.span(), "")
                    if noise
                    else (function.start(),) * 2 + ("# note μ\x0c\r\n",)
                )
                editor.replace(URI, *change)
            elif roll < 0.4:
                amounts[name] = chance.randrange(1, 50)
                editor.replace(URI, *function.span(), stub(name, amounts[name]))
            elif roll < 0.6 and function[0].endswith("pass"):
                pending.append(editor.begin_completion(at))
            elif roll < 0.72 and pending:
                editor.notify("$/cancelRequest", {"id": chance.choice(pending[-3:]).id})
            elif roll < 0.88 and function[0].endswith("pass"):
                for item in editor.complete(at, INVOKED if roll < 0.78 else AUTOMATIC):
                    editor.accept(at, item)
                    accepted += 1
            else:
                editor.hover(at), editor.lenses(URI), editor.actions(at)
            check(editor.texts[URI], amounts)
            if step % (STEPS // 4) == STEPS // 4 - 1:
                memory.append(server.memory_info().rss >> 20)
        eventually(lambda: all(request.done() for request in pending))
        eventually(lambda: not server.children(recursive=True))
        errors = {r.result()["error"]["code"] for r in pending if "error" in r.result()}
        print(f"{len(pending)} requests, {accepted} accepted, MB at each quarter: {memory}")
        assert (errors, editor.all_heard("window/showMessage")) == ({-32800}, [])
    assert accepted > STEPS // 100
    assert memory[-1] - memory[1] < 15
