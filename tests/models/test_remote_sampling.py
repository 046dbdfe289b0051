"""Every row is filled, by sampling that is really independent, whatever the server takes."""

import calendar
import inspect
import itertools
import math
import random
from contextlib import closing

import pytest

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.remote import RemoteModel
from mock_endpoint import (
    ENDLESS,
    Answer,
    MockEndpoint,
    batch,
    branch,
    chosen,
    delta,
    error,
)

STOP = delta(finish="stop")


def remote(server, **settings):
    return RemoteModel(Settings(endpoint=server.url, model="mock-model", **settings))


def draw(model, *branches, **options):
    return list(model.draw(batch(*branches, **options), ProgressMonitor()))


def numbered():
    numbers = itertools.count()
    return lambda message: f"{message} {next(numbers)}"


def only_sample(*events):
    with MockEndpoint(respond=lambda _: events) as server:
        (sample,) = draw(remote(server))
    return sample


def test_a_server_that_takes_n_gets_one_request_a_branch():
    with MockEndpoint(numbered()) as server:
        samples = draw(remote(server), branch("tests", 2), branch("code", 3))
    assert sorted((s.kind, s.index, s.text) for s in samples) == [
        ("code", 0, "code 0"),
        ("code", 1, "code 1"),
        ("code", 2, "code 2"),
        ("tests", 0, "tests 3"),
        ("tests", 1, "tests 4"),
    ]
    assert not any(sample.continues or sample.cut_off for sample in samples)
    code, tests = (request.body for request in server.requests)
    assert code["messages"] == [{"role": "user", "content": "code"}]
    assert (code["temperature"], code["top_p"], code["top_k"], code["min_p"]) == (0.8, 0.95, 0, 0)
    assert code["top_logprobs"] == 20
    assert "top_logprobs" not in tests
    assert not server.probes


def test_ignored_n_is_topped_up_with_other_seeds_before_later_branches():
    with MockEndpoint(numbered(), takes_n=False) as server:
        samples = draw(remote(server), branch("plan", 2), branch("code", 6))
    assert sorted(s.index for s in samples if s.kind == "code") == list(range(6))
    assert len({request.body["seed"] for request in server.requests}) == len(samples) == 8
    assert ["n" in request.body for request in server.requests] == [True] + [False] * 7
    assert server.messages[:3] == ["code"] * 3


def test_refused_n_is_remembered():
    def respond(request):
        if "n" in request.body:
            return error(400, "n_cmpl cannot be greater than the number of slots")
        return None

    with MockEndpoint(numbered(), respond=respond) as server:
        model = remote(server)
        assert len(draw(model, branch(count=3)) + draw(model, branch(count=3), round=1)) == 6
    assert sum("n" in request.body for request in server.requests) == 1


def test_seeds_follow_the_batch():
    with MockEndpoint(numbered()) as server:
        for options in ({}, {}, {"seed": 1}, {"round": 1}):
            draw(remote(server), **options)
    first, again, *others = (request.body["seed"] for request in server.requests)
    assert first == again
    assert len({first, *others}) == 3


@pytest.mark.parametrize("takes_n", [True, False])
def test_real_agreement_counts_and_is_checked_once(takes_n):
    with MockEndpoint(lambda _: "same", takes_n=takes_n) as server:
        model = remote(server)
        samples = draw(model, branch(count=4)) + draw(model, branch(count=4), round=1)
    assert [sample.text for sample in samples] == ["same"] * 8
    assert len(server.probes) == 2


@pytest.mark.parametrize("takes_n", [True, False])
def test_a_cache_or_fixed_seed_never_counts_twice(takes_n):
    with MockEndpoint(lambda _: "same", takes_n=takes_n, samples=False) as server:
        samples = []
        with pytest.raises(ModelError, match="same reply whatever the seed"):
            samples.extend(remote(server).draw(batch(branch(count=4)), ProgressMonitor()))
    assert len(samples) <= 1


def test_choices_that_share_one_seed_are_drawn_again():
    def respond(request):
        indexes = reversed(range(request.body.get("n", 1)))
        return [delta(str(request.body["seed"]), index, "stop") for index in indexes]

    with MockEndpoint(respond=respond) as server:
        samples = draw(remote(server), branch(count=4))
    assert len({sample.text for sample in samples}) == len(samples) == 4


def test_a_row_arrives_while_another_goes_on():
    replies = iter([ENDLESS, "done"])
    with MockEndpoint(lambda _: next(replies)) as server:
        with closing(remote(server).draw(batch(branch(count=2)), ProgressMonitor())) as samples:
            first = next(samples)
        assert (first.index, first.text) == (1, "done")
        assert server.wait_until_idle()


def test_an_openai_reasoning_model_gets_only_what_it_takes():
    def respond(request):
        if unknown := sorted({"top_k", "min_p"} & request.body.keys()):
            return error(400, f"Unrecognized request arguments supplied: {', '.join(unknown)}")
        if "logprobs" in request.body:
            return error(403, "You are not allowed to request logprobs from this model")
        for name in ("max_tokens", "temperature", "top_p", "seed"):
            if name in request.body:
                return error(400, "Unsupported parameter.", param=name)
        return None

    with MockEndpoint(numbered(), respond=respond) as server:
        model = remote(server)
        assert [sample.tokens for sample in draw(model, branch(count=2))] == [None, None]
        server.requests.clear()
        draw(model, branch(count=2), round=1)
    (request,) = server.requests
    taken = {"model", "messages", "stream", "stream_options", "n", "max_completion_tokens"}
    assert request.body.keys() == taken
    assert request.body["max_completion_tokens"] > 16_000


def test_a_limit_on_alternatives_keeps_the_probabilities():
    def respond(request):
        if request.body["top_logprobs"] > 5:
            return error(400, "Cannot request more than 5 logprobs.")
        return None

    with MockEndpoint(respond=respond) as server:
        assert draw(remote(server))[0].tokens


def test_a_model_that_may_not_stream_answers_whole():
    def respond(request):
        if request.body.keys() & {"stream", "stream_options"}:
            return error(400, "Your organization must be verified.", param="stream")
        return Answer({"choices": [{"message": {"content": "whole"}, "finish_reason": "stop"}]})

    with MockEndpoint(respond=respond) as server:
        assert draw(remote(server))[0].text == "whole"


@pytest.mark.parametrize(
    "thought",
    [{"reasoning": "Hmm"}, {"reasoning_content": "Hmm"}, {"content": "<think>Hmm"}],
)
@pytest.mark.parametrize(("context_tokens", "cut_off"), [(8192, False), (1024, True)])
def test_reasoning_is_given_the_rest_of_the_context(thought, context_tokens, cut_off):
    def respond(request):
        yield {"choices": [{"delta": thought}]}
        enough = request.body["max_tokens"] > 2000
        yield delta("pass", finish="stop") if enough else delta(finish="length")

    with MockEndpoint(respond=respond) as server:
        (sample,) = draw(remote(server, context_tokens=context_tokens))
    assert sample.cut_off == cut_off
    assert len(server.requests) == 2
    assert server.requests[-1].body["max_tokens"] < context_tokens


def test_a_reply_has_room_to_repeat_the_docstring_within_the_context():
    with MockEndpoint() as server:
        draw(remote(server), branch(chat="abc" * 500))
        draw(remote(server), branch(chat="abc" * 3800))
    roomy, tight = (request.body["max_tokens"] for request in server.requests)
    assert roomy > 64 + 500
    assert 64 <= tight <= 4096 - 3800


def test_a_prompt_that_cannot_fit_is_refused_before_anything_is_sent():
    with MockEndpoint() as server, pytest.raises(ModelError, match="Raise context_tokens"):
        draw(remote(server), branch(), branch("tests", chat="語" * 4096))
    assert not server.requests


HALF = math.log(0.5)


@pytest.mark.parametrize(
    "logprobs",
    [
        {"content": [chosen("a", HALF, [HALF, HALF]), chosen(" b", 0.0, [0.0, -9999])]},
        {
            "tokens": ["a", " b"],
            "token_logprobs": [HALF, 0.0],
            "top_logprobs": [{"a": HALF, "c": HALF}, {" b": 0.0}],
        },
    ],
)
def test_both_shapes_of_log_probabilities(logprobs):
    tokens = only_sample(delta("a b", logprobs=logprobs), STOP).tokens
    assert [(token.text, token.logprob) for token in tokens] == [("a", HALF), (" b", 0.0)]
    assert [token.entropy for token in tokens] == pytest.approx([math.log(2), 0.0])


@pytest.mark.parametrize("outside", [-9999.0, None])
def test_a_token_outside_the_alternatives_is_as_likely_as_the_last(outside):
    logprobs = {"content": [chosen("a", outside, [-0.1, -7.0])]}
    assert only_sample(delta("a", logprobs=logprobs), STOP).tokens[0].logprob == -7.0


def test_missing_or_partial_probabilities_are_not_measured():
    measured = delta("a", logprobs={"content": [chosen("a", -1.0)]})
    assert only_sample(delta("a", logprobs=None), STOP).tokens is None
    assert only_sample(measured, delta("b"), STOP).tokens is None


def test_tokens_join_to_the_text_however_the_server_spells_them():
    def piece(text, *tokens):
        return delta(text, logprobs={"content": [chosen(token, -1.0) for token in tokens]})

    thought = {"delta": {"reasoning": "Hmm"}, "logprobs": {"content": [chosen("Hmm", -5.0)]}}
    sample = only_sample(
        {"choices": [thought]},
        piece("", "\\xf0\\x9f"),
        piece("😀!", "\\x98\\x80", "!"),
        piece("\nx", "x"),
        delta("\n"),
        piece("", "<|im_end|>"),
        STOP,
    )
    assert sample.text == "".join(token.text for token in sample.tokens) == "😀!\nx\n"
    assert [token.logprob for token in sample.tokens] == [-1.0] * 4


def test_a_reply_at_the_token_limit_is_marked():
    assert only_sample(delta("def"), delta(finish="length")).cut_off


def test_a_reply_that_loops_is_stopped_and_the_others_are_not():
    loop, long = "total += step(total)\n" * 300, inspect.getsource(calendar)[:6000]
    replies = iter([loop, long])
    with MockEndpoint(lambda _: next(replies)) as server:
        stopped, whole = draw(remote(server), branch(count=2, max_tokens=2000))
    assert stopped.cut_off and len(stopped.text) < 700
    assert (whole.text, whole.cut_off) == (long, False)


def test_a_loop_closes_the_connection():
    with MockEndpoint(respond=lambda _: itertools.repeat(delta("pass\n"))) as server:
        (sample,) = draw(remote(server), branch(max_tokens=2000))
        assert sample.cut_off and len(sample.text) < 700
        assert server.wait_until_idle()


@pytest.mark.parametrize("size", [100, 0])
def test_a_server_that_ignores_the_token_limit_is_cut_off(size):
    def respond(_):
        while True:
            yield delta(random.randbytes(size).hex())

    with MockEndpoint(respond=respond) as server:
        (sample,) = draw(remote(server))
        assert sample.cut_off
        assert len(sample.text) < 10_000
        assert server.wait_until_idle()
