"""A scripted client lends the server its model, as the VS Code extension does."""

import itertools
import sys
from contextlib import ExitStack

import pytest

from editor import Editor
from harness import DOUBLE, candor, define, eventually
from mock_endpoint import MockEndpoint
from repositories import git, write

MODEL = "editor:acme/org/large"
(RIGHT,) = define("double(n)", "return 2 * n")
(WRONG,) = define("double(n)", "return NOTE")


class Provider:
    """Answers with `body`, or fails with `fault`. With neither, it is silent until cancelled."""

    def __init__(self, editor, body):
        self.editor, self.body, self.fault = editor, body, None
        self.questions, self.open = [], set()
        self.words = map(str, itertools.count())
        editor.answers["candor/askModel"] = self.answer

    def answer(self, question, cancelled):
        self.questions.append(question)
        if fault := self.fault and self.fault(question):
            return fault
        self.open.add(question["reply"])
        if self.body is None:
            cancelled.wait()
        for text in self.pieces(question["prompt"]):
            if cancelled.wait(0.002):
                break
            self.editor.notify("candor/modelText", {"reply": question["reply"], "text": text})
        self.open.remove(question["reply"])
        return None

    def pieces(self, prompt):
        if not prompt.startswith("Write the body"):
            return [next(self.words)]
        if isinstance(self.body, str):
            return f"```python\n{self.body}\n```".splitlines(keepends=True)
        return self.body or []

    @property
    def prompts(self):
        return "\n".join(question["prompt"] for question in self.questions)


@pytest.fixture
def lend():
    with ExitStack() as stack:

        def lend(body, **options):
            editor = stack.enter_context(Editor(extensions=True, model=MODEL, **options))
            return editor, Provider(editor, body)

        yield lend


def verdict(editor, at):
    editor.choose(at, "Generate")
    return editor.status(at["textDocument"]["uri"])["state"]


def messages(editor):
    return [message["message"] for message in editor.all_heard("window/showMessage")]


def test_a_suggestion_comes_from_relayed_text(lend):
    editor, provider = lend(RIGHT)
    at = editor.open(DOUBLE + "    ‸")
    assert verdict(editor, at) == "suggest"
    assert "return 2 * n" in editor.complete(at)[0]["insertText"]
    assert "not measured" in editor.hover(at)
    assert {question["model"] for question in provider.questions} == {"acme/org/large"}
    assert all(question["temperature"] > 0 for question in provider.questions)
    assert editor.all_heard("candor/chooseModel") == editor.all_heard("candor/installPyTorch") == []


@pytest.mark.parametrize(
    ("top", "files", "is_sent"),
    [
        ("from conf import NOTE\n", {}, True),
        ("NOTE = 'canary'\n", {}, True),
        ("from conf import NOTE\n", {".gitignore": "conf.py"}, False),
        ("NOTE = 'canary'\n", {".gitignore": "m.py"}, False),
        ("DB_PASS = 'canary'\nNOTE = DB_PASS\n", {}, False),
    ],
)
def test_secrets_and_ignored_files_stay_on_the_machine(lend, tmp_path, top, files, is_sent):
    text = top + DOUBLE.replace("Twice n", "Twice n, as NOTE says")
    git(tmp_path, "init")
    write(tmp_path, {"m.py": text, "conf.py": "NOTE = 'canary'\n", **files})
    editor, provider = lend(WRONG, rounds=2, samples=2)
    assert verdict(editor, editor.open(text, (tmp_path / "m.py").as_uri())) == "abstain"
    assert "An earlier version" in provider.prompts
    assert ("canary" in provider.prompts) == is_sent


def test_an_endpoint_that_is_also_set_gets_nothing(lend):
    with MockEndpoint() as server:
        editor, _ = lend(RIGHT, endpoint=server.url)
        assert verdict(editor, editor.open(DOUBLE)) == "suggest"
        assert (server.requests, server.listings) == ([], [])


def test_cancelling_stops_every_reply(lend):
    editor, provider = lend(None)
    at = editor.open(DOUBLE)
    place = {"uri": at["textDocument"]["uri"], "position": at["position"]}
    editor.begin("workspace/executeCommand", {"command": "candor.generate", "arguments": [place]})
    eventually(lambda: len(provider.open) > 1)
    editor.execute({"command": "candor.cancel", "arguments": [{}]})
    eventually(lambda: not provider.open)
    provider.body = RIGHT
    assert (verdict(editor, at), messages(editor)) == ("suggest", [])


def test_an_endless_reply_is_stopped(lend):
    editor, provider = lend(itertools.repeat("and so on " * 50), rounds=1, samples=2)
    assert verdict(editor, editor.open(DOUBLE)) == "abstain"
    eventually(lambda: not provider.open)


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("NoPermissions", "Ask again and allow it"),
        ("Blocked", "quota"),
        ("ChatQuotaExceeded", "quota"),
        ("NotFound", "sign in"),
        ("Error", "Ask again"),
    ],
)
def test_a_refusal_gets_its_remedy_and_the_next_request_works(lend, code, remedy):
    editor, provider = lend(RIGHT)
    provider.fault = lambda _: {"code": code, "message": "Its own words."}
    at = editor.open(DOUBLE)
    assert verdict(editor, at) == "failed"
    (message,) = messages(editor)
    assert remedy in message
    assert "Its own words" in message
    provider.fault = None
    assert verdict(editor, at) == "suggest"


def test_a_refused_temperature_is_left_out(lend):
    editor, provider = lend(RIGHT)
    refusal = {"code": "Error", "message": "Unsupported parameter: 'temperature'"}
    provider.fault = lambda question: question.get("temperature") and refusal
    assert verdict(editor, editor.open(DOUBLE)) == "suggest"


def test_a_model_that_does_not_sample_is_refused(lend):
    editor, provider = lend(RIGHT)
    provider.words = itertools.repeat("always this")
    assert verdict(editor, editor.open(DOUBLE)) == "failed"
    assert "same reply" in messages(editor)[0]


def test_elsewhere_the_editors_model_gets_a_remedy():
    with Editor(model=MODEL) as editor:
        editor.complete(editor.open(DOUBLE))
        assert "only in VS Code" in messages(editor)[0]
        assert editor.all_heard("candor/askModel") == []
    doctor = candor("doctor", "--model", MODEL, "--interpreter", sys.executable)
    assert (doctor.returncode, "only in VS Code" in doctor.stdout) == (3, True)
