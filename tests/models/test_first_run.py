"""The editor's first request, with an empty cache and a hub of our own."""

import pytest
from local_hub import Hub
from local_support import tiny_model

from editor import Editor
from harness import DOUBLE, eventually

URI = "untitled:Untitled-1"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub()
    server.models["our/model"] = tiny_model(tmp_path / "model", "gpt2")
    folders = {name: str(tmp_path / name) for name in ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")}
    for name, value in (folders | {"HF_ENDPOINT": server.url, "no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield server
    server.stop()


@pytest.fixture
def editor(hub):
    options = {"model": "our/model", "samples": 1, "rounds": 1, "bodyTokens": 64}
    with Editor(extensions=True, **options) as editor:
        editor.answers["candor/chooseModel"] = True
        editor.open(DOUBLE)
        yield editor


def generate(editor):
    return editor.begin_command(editor.lenses(URI)[0])


def test_a_download_shows_progress_and_goes_on_after_being_cancelled(hub, editor):
    hub.stall_on = "model.safetensors"
    request = generate(editor)
    eventually(lambda: any(f": {n}%" in editor.titles(URI)[0] for n in range(45, 55)))
    editor.execute(editor.lenses(URI)[1])
    request.result(60)
    assert (editor.titles(URI), editor.messages()) == (["Generate"], [])
    hub.release.set()
    generate(editor).result(200)
    (start,) = hub.resumed_at
    assert start >= (hub.models["our/model"] / "model.safetensors").stat().st_size // 2
    assert editor.titles(URI)[0] == "Candor: abstained"


def test_a_hub_that_never_answers_is_waited_for_in_sight_and_then_named(hub, editor):
    hub.stall_on = "/"
    generate(editor).result(60)
    stalled = [status["stalled"] for status in editor.all_heard("candor/status")]
    assert any(one and "Looking for the model" in one["text"] for one in stalled)
    assert "the hub cannot be reached" in editor.messages()[0]
