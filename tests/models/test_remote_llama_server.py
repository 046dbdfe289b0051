"""Against a real llama-server and a real model, which scripts/install-llama-server.sh sets up."""

import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import pytest

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.remote import RemoteModel
from mock_endpoint import batch, branch

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CHOSEN_HOME = os.environ.get("CANDOR_TEST_LLAMA_HOME")
HOME = Path(CHOSEN_HOME or CACHE / "candor-test")
KEY = "test-key"
SLOTS = 2
SHORT_QUESTION = "Answer in one word: name an animal."

# Whoever names the folder expects these tests to run, so then a missing server fails them.
pytestmark = pytest.mark.skipif(
    not CHOSEN_HOME and not (HOME / "model.gguf").exists(),
    reason="run scripts/install-llama-server.sh first",
)


@pytest.fixture(scope="module")
def server():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = f"--port {port} --api-key {KEY} --ctx-size 2048 --parallel {SLOTS} --threads 1"
    command = [HOME / "llama/bin/llama-server", "--model", HOME / "model.gguf", *options.split()]
    http = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {KEY}"},
        timeout=60,
        trust_env=False,
    )
    with http, subprocess.Popen(command) as process:
        try:
            while not is_ready(http):
                assert process.poll() is None
                time.sleep(0.1)
            yield http
        finally:
            process.kill()


def is_ready(http):
    with suppress(httpx2.TransportError):
        return http.get("/health").is_success
    return False


def remote(server, **settings):
    return RemoteModel(Settings(**{"endpoint": str(server.base_url), "api_key": KEY, **settings}))


def test_more_samples_than_slots_with_probabilities_and_wide_sampling(server):
    model = remote(server)
    samples = list(
        model.draw(batch(branch(count=SLOTS + 2, chat=SHORT_QUESTION)), ProgressMonitor())
    )
    assert model.name == "model.gguf"
    assert sorted(sample.index for sample in samples) == list(range(SLOTS + 2))
    assert len({sample.text for sample in samples}) > 1
    for sample in samples:
        assert "".join(token.text for token in sample.tokens) == sample.text
        assert all(token.logprob <= 0 <= token.entropy for token in sample.tokens)
    used = server.get("/slots").json()[0]["params"]
    assert (used["top_k"], used["min_p"], used["top_p"]) == (0, 0, pytest.approx(0.95))


def test_choices_of_one_request_and_a_repeat_that_is_checked(server):
    model = remote(server)
    question = batch(branch("plan", SLOTS, SHORT_QUESTION))
    samples = [*model.draw(question, ProgressMonitor()), *model.draw(question, ProgressMonitor())]
    assert sorted(sample.index for sample in samples) == [0, 0, 1, 1]
    assert all(sample.text and sample.tokens is None for sample in samples)


def test_choices_cost_what_the_server_generated(server):
    samples = list(
        remote(server).draw(batch(branch("plan", SLOTS, SHORT_QUESTION)), ProgressMonitor())
    )
    decoded = [slot["next_token"][0]["n_decoded"] for slot in server.get("/slots").json()]
    assert sum(sample.cost for sample in samples) == sum(decoded)


def test_closing_frees_the_server(server):
    story = branch("plan", chat="Write a very long story about a dragon.", max_tokens=700)
    with closing(
        remote(server).draw(batch(branch(chat=SHORT_QUESTION), story), ProgressMonitor())
    ) as rows:
        assert next(rows).kind == "code"
    while busy := [slot for slot in server.get("/slots").json() if slot["is_processing"]]:
        assert all(slot["next_token"][0]["n_decoded"] < 200 for slot in busy)
        time.sleep(0.1)


def test_a_prompt_past_the_servers_context(server):
    assert (
        remote(server, model="any name")
        .describe(ProgressMonitor())
        .endswith("its context size, 1024")
    )
    with pytest.raises(ModelError, match="Lower context_tokens"):
        list(remote(server).draw(batch(branch(chat="1 2 " * 600)), ProgressMonitor()))


def test_a_wrong_key(server):
    with pytest.raises(ModelError, match="did not accept the API key"):
        list(remote(server, api_key="wrong").draw(batch(), ProgressMonitor()))
