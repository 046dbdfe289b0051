"""Ollama's ways, in a mock that answers as the real server does."""

import pytest

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.remote import RemoteModel
from mock_endpoint import Answer, MockEndpoint, batch, branch, delta, error, usage

CANARY = "def canary(): ..."
REMOTE = {"remote_host": "https://cloud.invalid:443", "remote_model": "big:120b"}
CLOUD = [
    {"name": "big:120b-cloud", **REMOTE},
    {"name": "big:cloud", **REMOTE},
    {"name": "big:120B-CLOUD"},
    {"name": "copy:latest", **REMOTE},
    {"name": "me/derived:v2", "remote_model": "big:120b"},
]


def ollama(*models, tags=None):
    listing = Answer({"data": [{"id": model["name"], "owned_by": "library"} for model in models]})
    tags = tags or Answer({"models": models})
    return MockEndpoint(
        models=listing, route=lambda request: tags if request.path == "/api/tags" else None
    )


def draw(server, **settings):
    model = RemoteModel(Settings(endpoint=server.url, **settings))
    return list(model.draw(batch(branch(chat=CANARY)), ProgressMonitor()))


def recipients(server):
    return [request.body["model"] for request in server.requests if CANARY in request.message]


@pytest.mark.parametrize("local", ["coder:7b", "word-cloud:latest", "coder:cloudy"])
def test_auto_passes_over_cloud_models(local):
    more = [{"name": f"big:{size}b-cloud", **REMOTE} for size in range(8)]
    with ollama(*CLOUD, *more, {"name": local}) as server:
        draw(server)
    assert recipients(server) == [local]


@pytest.mark.parametrize("cloud", CLOUD)
def test_auto_sends_nothing_when_only_cloud_models_can_chat(cloud):
    with (
        ollama(cloud, {"name": "nomic-embed-text:latest"}) as server,
        pytest.raises(ModelError, match=f"Ollama's cloud: {cloud['name']}. Pull one.*set model"),
    ):
        draw(server)
    assert recipients(server) == []


@pytest.mark.parametrize("tags", [error(404, "No route"), error(503, "Down"), Answer(b"<html>")])
def test_auto_does_not_guess_when_the_native_listing_is_hidden(tags):
    with (
        ollama({"name": "copy:latest", **REMOTE}, tags=tags) as server,
        pytest.raises(ModelError, match=r"/api/tags.*Set model"),
    ):
        draw(server)
    assert recipients(server) == []


def test_a_gateway_that_passes_on_ollamas_names():
    with MockEndpoint(models=["big:120b-cloud", "coder:7b"]) as server:
        draw(server)
    assert recipients(server) == ["coder:7b"]


@pytest.mark.parametrize("name", ["big:cloud", "copy"])
def test_a_cloud_model_may_be_named(name):
    with ollama(*CLOUD) as server:
        assert name in RemoteModel(Settings(endpoint=server.url, model=name)).describe(
            ProgressMonitor()
        )
        draw(server, model=name)
    assert recipients(server) == [name]


def loaded(context, prompt_tokens=0):
    running = Answer({"models": [{"name": "coder:latest", "context_length": context}]})
    reply = delta("pass", finish="stop") | {"system_fingerprint": "fp_ollama"}
    return MockEndpoint(
        models=["coder:latest"],
        route=lambda request: running if request.path == "/api/ps" else None,
        respond=lambda _: [reply, usage(2, prompt_tokens)],
    )


def test_a_reply_to_a_prompt_that_was_cut_is_no_sample():
    with loaded(2048, prompt_tokens=2000) as server:
        assert len(draw(server, model="coder")) == 1
    with loaded(2048, prompt_tokens=2048) as server:
        model = RemoteModel(Settings(endpoint=server.url, model="coder"))
        with pytest.raises(ModelError, match=r"cut the prompt.*2048 tokens. Lower context_tokens"):
            next(model.draw(batch(branch(count=2)), ProgressMonitor()))


def test_describe_notices_the_context_of_a_loaded_model():
    with loaded(2048) as server:
        described = RemoteModel(Settings(endpoint=server.url)).describe(ProgressMonitor())
    assert described.endswith("its context size, 2048")
