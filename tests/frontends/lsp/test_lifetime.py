import subprocess
import sys

import psutil
import pytest

from editor import Editor
from harness import DOUBLE, define, eventually, is_alive
from mock_endpoint import ENDLESS

URI = "untitled:Untitled-1"
(SLEEPER,) = define("double(n)", "import time\ntime.sleep(600)")


def children(editor):
    return psutil.Process(editor.process.pid).children(recursive=True)


def cancel_request(editor, request):
    editor.notify("$/cancelRequest", {"id": request.id})


def cancel_progress(editor, _):
    editor.notify(
        "window/workDoneProgress/cancel", editor.all_heard("window/workDoneProgress/create")[0]
    )


def edit_the_function(editor, _):
    editor.retype(URI, "Twice", "Thrice")


def close_the_file(editor, _):
    editor.notify("textDocument/didClose", {"textDocument": {"uri": URI}})


@pytest.mark.parametrize(
    "stop", [cancel_request, cancel_progress, edit_the_function, close_the_file]
)
def test_cancelling_reaches_the_model_and_the_sandbox(start, stop):
    editor, endpoint = start(ENDLESS)
    request = editor.begin_completion(editor.open(DOUBLE))
    assert endpoint.streaming.wait(30)
    assert children(editor)
    stop(editor, request)
    assert endpoint.wait_until_idle()
    eventually(lambda: request.done() and not children(editor))
    eventually(lambda: editor.all_heard("$/progress")[-1]["value"]["kind"] == "end")


def test_progress_says_what_is_happening(start):
    editor, _ = start(*define("double(n)", "return 2 * n"))
    editor.complete(editor.open(DOUBLE))
    messages = [progress["value"].get("message", "") for progress in editor.all_heard("$/progress")]
    assert any(message.startswith("writing 8 candidates") for message in messages)
    assert any(message.startswith("running") and "inputs" in message for message in messages)


@pytest.mark.parametrize("how", ["exit", "pipe closes", "client dies"])
def test_the_server_and_its_work_end_with_the_client(start, how):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        editor, _ = start(SLEEPER, process_id=client.pid)
        editor.begin_completion(editor.open(DOUBLE))
        started = eventually(lambda: children(editor)[2:] and children(editor))
        if how == "exit":
            editor.request("shutdown", None)
            editor.notify("exit", None)
        elif how == "pipe closes":
            editor.process.stdin.close()
        else:
            client.kill()
        assert editor.process.wait(30) == (how != "exit")
        client.kill()
    eventually(lambda: not any(map(is_alive, started)))


def test_an_idle_server_loads_no_model():
    with Editor() as editor:
        editor.open(DOUBLE)
        assert editor.lenses(URI)
        libraries = [region.path for region in psutil.Process(editor.process.pid).memory_maps()]
        assert (children(editor), [path for path in libraries if "torch" in path]) == ([], [])


def test_a_bad_setting_is_reported_and_can_be_put_right(start):
    editor, _ = start(*define("double(n)", "return 2 * n"), risk=7)
    at = editor.open(DOUBLE)
    assert editor.complete(at) == []
    assert "risk" in editor.all_heard("window/showMessage")[0]["message"]
    editor.notify("workspace/didChangeConfiguration", {"settings": {"candor": {"risk": 0.3}}})
    assert editor.complete(at)


def test_a_rich_client_is_asked_before_any_download():
    with Editor(extensions=True, model="nobody/not-on-this-machine") as editor:
        editor.choose(editor.open(DOUBLE), "Generate")
        assert editor.all_heard("candor/chooseModel") == [{"model": "nobody/not-on-this-machine"}]
        assert (children(editor), editor.all_heard("window/showMessage")) == ([], [])


def test_a_real_model_process_that_crashes_comes_back():
    with Editor(model="HuggingFaceTB/SmolLM2-135M-Instruct", seed=1, rounds=1) as editor:
        at = editor.open(DOUBLE)
        editor.complete(at)
        hover = editor.hover(at)
        assert "Lexical" in hover
        assert "not measured" not in hover
        (model,) = children(editor)
        model.kill()
        eventually(lambda: not is_alive(model))
        again = editor.open(DOUBLE, "untitled:again")
        editor.complete(again)
        assert editor.hover(again) == hover


def test_each_folder_of_a_workspace_gets_its_own_settings(start, tmp_path):
    editor, _ = start(*define("double(n)", "return 2 * n"), asks_for_settings=True)
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
    (tmp_path / "one" / "pyproject.toml").write_text("[tool.candor]\nsamples = 2")
    for name, chosen, samples in [("one", {}, 2), ("two", {"samples": 3}, 3)]:
        editor.answers["workspace/configuration"] = [chosen]
        at = editor.open(DOUBLE, uri := (tmp_path / name / "m.py").as_uri())
        editor.complete(at)
        assert editor.all_heard("workspace/configuration")[-1]["items"][0]["scopeUri"] == uri
        assert f"Ran {samples} candidates" in editor.hover(at)
