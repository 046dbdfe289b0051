"""Random edits, requests, answers and closed tabs, against the real server and sandbox."""

import ast
import doctest
import itertools
import os
import random
import re
import time
from collections import Counter

import psutil

from editor import AUTOMATIC, Editor
from harness import eventually
from mock_endpoint import MockEndpoint

STEPS = int(os.environ.get("CANDOR_TEST_SOAK_STEPS", 5000))
URI = "file:///nowhere/soak.py"
NAMES = ("alpha", "beta", "gamma")
OTHER = "def other():\r\n    return 0\r\n\r\n"
HALF_TYPED = '    """Half\r\n'
TURNS = itertools.count()


def stub(name, amount):
    docstring = f'"""Add {amount} 😀. {name}(0) -> {amount}"""'
    return f"def {name}(n: int) -> int:\r\n    {docstring}\r\n    pass"


def reply(message):
    """Every other body of `gamma` is wrong, so that it has a question."""
    if not message.startswith("Write the body"):
        return "No."
    name, amount = re.findall(r'def (\w+)\(n.*\n +"""Add (\d+)', message)[-1]
    slip = " + n % 2" * (name == "gamma" and next(TURNS) % 2)
    return f"def {name}(n):\n    return operator.add(n, {amount}){slip}"


class User:
    def __init__(self, editor):
        self.editor, self.chance, self.done = editor, random.Random(0), Counter()
        self.amounts, self.asked = dict.fromkeys(NAMES, 1), set()
        self.pending, self.questions = [], {}
        editor.open(OTHER + "".join(stub(name, 1) + "\r\n\r\n" for name in NAMES), URI)

    @property
    def text(self):
        return self.editor.texts[URI]

    def function(self, name):
        return re.search(rf"def {name}\(.*?(?=\r\n\r\n(?! ))", self.text, re.DOTALL)

    def at(self, name):
        return self.editor.at(URI, self.function(name).end())

    def is_stub(self, name):
        return self.function(name)[0].endswith("pass")

    def lenses(self, name):
        return {
            lens["title"]: lens
            for lens in self.editor.lenses(URI)
            if lens["arguments"][0]["function"] == name
        }

    def is_busy(self, name):
        return "Cancel" in self.lenses(name)

    def look(self, name):
        self.editor.hover(self.at(name)), self.editor.actions(self.at(name))

    def type_a_comment(self, _):
        noise = re.search(r"# note.*\n", self.text)
        start = self.text.index("def other")
        self.editor.replace(
            URI, *(*noise.span(), "") if noise else (start, start, "# note μ\x0c\r\n")
        )

    def type_a_docstring_above(self, _):
        self.editor.retype(URI, "    return 0", HALF_TYPED + "    return 0")
        self.editor.lenses(URI)
        if self.chance.random() < 0.2:
            # Long enough for the server to take it for a pause.
            time.sleep(0.2)
        self.editor.retype(URI, HALF_TYPED, "")

    def reopen(self, _):
        self.editor.close(URI)
        self.editor.open(self.text, URI)

    def rewrite(self, name):
        self.amounts[name] += 1
        self.editor.replace(URI, *self.function(name).span(), stub(name, self.amounts[name]))
        self.asked.discard(name)
        eventually(lambda: not self.is_busy(name))

    def ask(self, name):
        if generate := self.lenses(name).get("Generate"):
            self.pending.append(self.editor.begin_command(generate))
            eventually(lambda: "Generate" not in self.lenses(name))
            self.asked.add(name)
            return True
        return False

    def cancel(self, name):
        if cancel := self.lenses(name).get("Cancel"):
            self.editor.execute(cancel)
            self.asked.discard(name)
        return bool(cancel)

    def wait(self, name):
        eventually(lambda: not self.is_busy(name))

    def note_a_question(self, name):
        offers = [action.get("command") for action in self.editor.actions(self.at(name))]
        typed = [run for run in offers if run and {"call", "prompt"} <= run["arguments"][0].keys()]
        if typed and name not in self.questions:
            self.questions[name] = self.chance.choice(typed)
        return bool(typed)

    def answer_late(self, name):
        if name not in self.questions or not self.is_stub(name):
            return False
        run, before = self.questions.pop(name), self.text
        call = run["arguments"][0]["call"]
        right = eval(call, {name: lambda n: n + self.amounts[name]})
        self.pending.append(self.editor.begin_command(run, text=str(right)))
        eventually(lambda: self.text != before and "Generate" not in self.lenses(name))
        assert f">>> {call}\r\n    {right}\r\n" in self.function(name)[0]
        self.asked.add(name)
        return True

    def accept(self, name, in_part=False):
        if "Accept" not in self.lenses(name):
            return False
        (item,) = self.editor.complete(at := self.at(name), AUTOMATIC)
        if in_part:
            word = re.match(r"\s*\w+", item["insertText"])[0]
            self.editor.insert(at, item | {"insertText": word})
            eventually(lambda: "pass" not in self.function(name)[0])
            (item,) = self.editor.complete(at := self.at(name), AUTOMATIC)
        self.editor.accept(at, item)
        return True

    def accept_in_part(self, name):
        return self.accept(name, in_part=True)

    def accept_twice(self, name):
        if accept := self.lenses(name).get("Accept"):
            for request in [self.editor.begin_command(accept) for _ in range(2)]:
                request.result(60)
        return bool(accept)

    def step(self):
        weights = {
            self.look: 24,
            self.type_a_comment: 12,
            self.type_a_docstring_above: 8,
            self.reopen: 8,
            self.rewrite: 5,
            self.ask: 12,
            self.cancel: 1,
            self.wait: 6,
            self.note_a_question: 5,
            self.answer_late: 3,
            self.accept: 5,
            self.accept_in_part: 6,
            self.accept_twice: 5,
        }
        (act,) = self.chance.choices(list(weights), weights.values())
        self.done[act.__name__] += act(self.chance.choice(NAMES)) is not False

    def check(self):
        """Each function is a stub, or does what it says now. None that was asked lacks a result."""
        text, names = self.text, {}
        assert "\n" not in text.replace("\r\n", "")
        assert text.count("import operator") == text.startswith("import operator")
        functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
        assert [(f.name, len(f.body)) for f in functions[1:]] == [(name, 2) for name in NAMES]
        assert OTHER in text
        exec(text, names)
        for name, amount in self.amounts.items():
            if not self.is_stub(name):
                assert names[name](1) == amount + 1
                test = doctest.DocTestParser().get_doctest(names[name].__doc__, names, "", "", 0)
                assert not doctest.DocTestRunner(verbose=False).run(test, clear_globs=False).failed
        kept = {
            lens["arguments"][0]["function"]
            for lens in self.editor.lenses(URI)
            if lens["title"].startswith("Candor:") and "stale" not in lens["title"]
        }
        assert self.asked <= kept


def test_soak(tmp_path):
    options = {"samples": 2, "risk": 0.5, "extensions": True, "keepIn": str(tmp_path)}
    with MockEndpoint(reply) as endpoint, Editor(endpoint=endpoint.url, **options) as editor:
        server, user, memory = psutil.Process(editor.process.pid), User(editor), []
        for step in range(STEPS):
            user.step()
            user.check()
            if step % (STEPS // 4) == STEPS // 4 - 1:
                memory.append(server.memory_info().rss >> 20)
        eventually(lambda: all(request.done() for request in user.pending))
        eventually(lambda: not server.children(recursive=True))
        print(f"{dict(user.done)}; MB at each quarter: {memory}")
        assert not any("error" in request.result() for request in user.pending)
        # A request may end while its function has changed, or while its tab is closed.
        assert [
            m for m in editor.messages() if not re.search("has changed|for the result on", m)
        ] == []
    assert min(user.done.values()) > STEPS // 1000
    assert memory[-1] - memory[1] < 15
