"""Reaching a server, leaving it, and what the user reads when it fails."""

import itertools
import logging
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.remote import RemoteModel
from mock_endpoint import (
    ENDLESS,
    SILENT,
    WAIT_SECONDS,
    Answer,
    MockEndpoint,
    batch,
    branch,
    delta,
    error,
)

KEY = "sk-canary/0123456789"
AT_ONCE = {"Retry-After": "0"}


def remote(url, model="mock-model", patience=300.0, **settings):
    return RemoteModel(Settings(endpoint=url, model=model, **settings), patience=patience)


def texts(model, *branches, monitor=None):
    return [sample.text for sample in model.draw(batch(*branches), monitor or ProgressMonitor())]


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/team?version=2", "/team/v1/chat/completions?version=2"),
    ],
)
def test_forms_of_the_base_url(given, path):
    with MockEndpoint() as server:
        texts(remote(server.url.removesuffix("/v1") + given))
    assert server.requests[0].path == path


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_never_goes_through_the_proxy(host, monkeypatch):
    with MockEndpoint() as server, MockEndpoint() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        texts(remote(server.url.replace("127.0.0.1", host)))
    assert (len(server.requests), len(proxy.requests)) == (1, 0)


@pytest.mark.parametrize(("key", "sent"), [("", None), (f"{KEY}\n", f"Bearer {KEY}")])
def test_only_our_own_key_is_sent(key, sent, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS"):
        monkeypatch.setenv(f"OPENAI_{name}", "X-Other: ambient")
    with MockEndpoint() as server:
        texts(remote(server.url, api_key=key))
    assert server.requests[0].headers.get("authorization") == sent
    assert "ambient" not in repr(server.requests)


@pytest.mark.parametrize(
    "answer",
    [
        error(401, f"Incorrect API key provided: {KEY[:9]}****6789"),
        error(500, f"Bad header: Bearer {KEY}", {"X-Echo": KEY}),
        error(400, "long " * 58 + KEY),
        Answer(f"<html>{KEY}</html>".encode()),
        [{"error": KEY}],
        [{"choices": KEY}],
    ],
)
def test_an_echoed_key_reaches_no_message_or_log(answer, caplog):
    caplog.set_level(logging.DEBUG)
    with MockEndpoint(respond=lambda _: answer) as server, pytest.raises(ModelError) as failure:
        texts(remote(server.url, api_key=KEY))
    assert "canary" not in "".join(traceback.format_exception(failure.value)) + caplog.text


def test_credentials_that_cannot_be_sent_are_refused_without_showing_them():
    with MockEndpoint() as server:
        for model in (
            remote(server.url, api_key="canary\nkey"),
            remote(server.url.replace("//", "//me:canary@")),
        ):
            with pytest.raises(ModelError, match="CANDOR_API_KEY") as failure:
                texts(model)
            assert "canary" not in str(failure.value)
    assert not server.requests


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (error(401, "No key"), "wants an API key.*Set CANDOR_API_KEY"),
        (error(404, 'model "x" not found, try pulling it first'), "try pulling.*settings model"),
        (error(400, "This model's maximum context length is 2048"), "Lower context_tokens"),
        (error(400, "Too many", code="context_length_exceeded"), "Lower context_tokens"),
        (Answer({"error": "loaded with context length of only 4096"}, 400), "Lower context_tok"),
        (Answer({"object": "error", "message": "No template"}, 400), "No template.*chat model"),
        (error(429, "Quota", code="insufficient_quota"), "no credit"),
        (error(429, "Slow down", {"Retry-After": "3600"}), "Try again in 3600 seconds"),
        (error(429, "Slow down", {"Retry-After": "Fri, 01 Jan 2049 00:00:00 GMT"}), "is busy"),
        (Answer(b"", 307, {"Location": "/v2"}), "redirects"),
        (Answer({"error": "Unexpected endpoint or method."}), "Unexpected endpoint"),
        (Answer(b"<html>Welcome</html>"), "OpenAI's protocol.*Set endpoint"),
        (Answer(b" " * 17 * 2**20), "too large"),
        ([delta("def"), {"error": {"message": "out of memory"}}], "out of memory.*log"),
        ([delta("def"), b'event: error\ndata: {"message": "crashed"}\n\n'], "crashed"),
        ([delta("def")], "stopped before its reply was finished"),
        ([delta("def"), b"data: [DONE]\n\n"], "stopped before"),
        ([delta("def", finish="abort")], "stopped before"),
        ([b"data: [DONE]\n\n"], "stopped before"),
        ([b"data: {broken\n\n"], "OpenAI's protocol"),
        (itertools.repeat(b"data: " * 10_000), "broke off"),
    ],
)
def test_a_failure_is_one_message_with_a_remedy(answer, message):
    with MockEndpoint(respond=lambda _: answer) as server, pytest.raises(ModelError, match=message):
        texts(remote(server.url))
    assert len(server.requests) == 1


def test_a_server_that_is_not_running():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = remote(f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(ModelError, match=r"Cannot reach.*Start the server"):
            model.describe(ProgressMonitor())


def test_a_busy_server_is_tried_again():
    answers = iter([error(429, "Slow down", AT_ONCE), error(503, "Queue full"), None])
    progress = []
    with MockEndpoint(respond=lambda _: next(answers)) as server:
        assert texts(remote(server.url), monitor=ProgressMonitor(progress.append)) == ["pass"]
    assert progress == [f"The server is busy; trying again in {wait} s" for wait in (0, 2)]


def test_a_server_that_stays_busy_is_given_up():
    with (
        MockEndpoint(respond=lambda _: error(503, "Queue full", AT_ONCE)) as server,
        pytest.raises(ModelError, match="is busy"),
    ):
        texts(remote(server.url))
    assert len(server.requests) == 6


@pytest.mark.timeout(WAIT_SECONDS)
def test_the_wait_for_a_busy_server_can_be_cancelled():
    monitor = ProgressMonitor(lambda _: monitor.cancel())
    with (
        MockEndpoint(respond=lambda _: error(429, "Wait", {"Retry-After": "60"})) as server,
        pytest.raises(CancelledError),
    ):
        texts(remote(server.url), monitor=monitor)
    assert len(server.requests) == 1


@pytest.mark.parametrize("reply", [ENDLESS, SILENT])
@pytest.mark.parametrize("stop", ["cancel", "close"])
def test_stopping_closes_every_connection(reply, stop):
    with MockEndpoint(lambda _: reply) as server, ThreadPoolExecutor() as pool:
        model, monitor = remote(server.url), ProgressMonitor()
        drawing = pool.submit(texts, model, branch(), branch("tests"), monitor=monitor)
        assert server.streaming.wait(WAIT_SECONDS)
        monitor.cancel() if stop == "cancel" else model.close()
        assert isinstance(drawing.exception(WAIT_SECONDS), CancelledError)
        assert server.wait_until_idle()


def test_cancelling_reaches_the_server_while_the_caller_is_busy():
    with MockEndpoint(lambda message: "done" if message == "code" else ENDLESS) as server:
        monitor = ProgressMonitor()
        samples = remote(server.url).draw(batch(branch(), branch("tests")), monitor)
        next(samples)
        monitor.cancel()
        assert server.wait_until_idle()
        with pytest.raises(CancelledError):
            next(samples)


def test_one_failure_closes_the_other_connections():
    def respond(request):
        if request.message == "code":
            return None
        server.streaming.wait(WAIT_SECONDS)
        return error(500, "Crashed")

    with MockEndpoint(lambda _: ENDLESS, respond=respond) as server:
        with pytest.raises(ModelError, match="Crashed"):
            texts(remote(server.url), branch(), branch("tests"))
        assert server.wait_until_idle()


def test_a_silent_server_gets_four_requests_and_is_given_up():
    with MockEndpoint(lambda _: SILENT) as server:
        with pytest.raises(ModelError, match="sent nothing for 2 seconds"):
            texts(remote(server.url, patience=2), *[branch()] * 9)
        assert server.wait_until_idle()
    assert len(server.requests) == 4


def test_keep_alives_are_not_progress():
    stream = itertools.cycle([b": ping\n\n", {"choices": []}, 0.01])
    with (
        MockEndpoint(respond=lambda _: stream) as server,
        pytest.raises(ModelError, match="sent nothing"),
    ):
        texts(remote(server.url, patience=0.3))


def test_a_queued_request_may_wait_as_long_as_others_are_served():
    one_at_a_time = threading.Lock()

    def respond(request):
        with one_at_a_time:
            yield from [delta(""), 0.1] * 8
            yield delta(request.message, finish="stop")

    with MockEndpoint(respond=respond) as server:
        branches = [branch(chat=letter) for letter in "abcd"]
        assert sorted(texts(remote(server.url, patience=2), *branches)) == list("abcd")


def test_auto_takes_the_first_chat_model():
    with MockEndpoint(models=["nomic-embed-text", "coder:7b", "other"]) as server:
        model = remote(server.url, "auto")
        texts(model)
    assert model.name == server.requests[0].body["model"] == "coder:7b"


@pytest.mark.parametrize(
    ("wanted", "models", "message"),
    [
        ("auto", Answer({"object": "list", "data": None}), "lists no chat model"),
        ("auto", [f"m{number}" for number in range(90)], "Set model to one of: m0, m1"),
        ("codr", ["coder"], "does not list codr. Set model to one of: coder"),
    ],
)
def test_describe_says_what_to_choose(wanted, models, message):
    with MockEndpoint(models=models) as server, pytest.raises(ModelError, match=message):
        remote(server.url, wanted).describe(ProgressMonitor())


def test_describe_names_the_model_without_running_it():
    with MockEndpoint(models=["coder:latest"]) as server:
        assert (
            remote(server.url, "coder").describe(ProgressMonitor())
            == f"coder:latest at {server.url}"
        )
    assert not server.requests


def test_describe_notices_a_smaller_context():
    with MockEndpoint(models=Answer({"data": [{"id": "m", "max_model_len": 2048}]})) as server:
        assert (
            remote(server.url, "m").describe(ProgressMonitor()).endswith("its context size, 2048")
        )
