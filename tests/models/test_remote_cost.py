"""A sample costs what the server generated for it, seen or not."""

import itertools
import random

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.remote import RemoteModel
from mock_endpoint import Answer, MockEndpoint, batch, branch, chosen, delta, error, usage

DONE = delta("pass", finish="stop")
THOUGHT = {"choices": [{"delta": {"reasoning": "Hm " * 100}}]}


def costs(respond, count=1):
    with MockEndpoint(respond=respond) as server:
        model = RemoteModel(Settings(endpoint=server.url, model="mock-model"))
        samples = sorted(
            model.draw(batch(branch(count=count)), ProgressMonitor()), key=lambda s: s.index
        )
    return [sample.cost for sample in samples]


def counted(index, tokens):
    listed = {"content": [chosen(str(index), -1.0)] * tokens}
    return delta(str(index) * tokens, index, "stop", logprobs=listed)


def running(chunk, tokens):
    return chunk | {"usage": usage(tokens)["usage"]}


@pytest.mark.parametrize(
    "answer",
    [
        [DONE, 0.2, usage(900, completion_tokens_details={"reasoning_tokens": 898})],
        [DONE, usage(2, total_tokens=910, completion_tokens_details=None)],
        [running(delta("pa"), 899), running(delta("ss", finish="stop"), 900)],
        [running(DONE, 900), usage(900), usage(900)],
        [THOUGHT, DONE, usage(900)],
        [counted(0, 2), usage(900)],
        Answer(running(DONE, 900)),
    ],
)
def test_usage_in_each_form(answer):
    assert costs(lambda _: answer) == [900]


@pytest.mark.parametrize(
    "ending", [[], [usage(0, 0)], [{"usage": None}], [b"data: {broken\n\n"], [3600.0]]
)
def test_without_usage_the_reasoning_that_was_shown_is_estimated(ending):
    assert costs(lambda _: [THOUGHT, DONE, *ending]) == [101 + 2]


def test_usage_is_asked_for_unless_that_is_refused():
    def reporting(request):
        return [DONE, usage(7)] if request.body["stream_options"]["include_usage"] else [DONE]

    def refusing(request):
        return error(400, "Unknown: stream_options") if "stream_options" in request.body else [DONE]

    assert (costs(reporting), costs(refusing)) == ([7], [2])


def test_choices_share_one_usage_by_length():
    answer = [delta("a" * 29, 0, "stop"), delta("b" * 89, 1, "stop"), usage(1000)]
    assert costs(lambda _: answer, count=2) == [250, 750]


def test_each_choice_may_have_a_usage_of_its_own():
    answer = [counted(1, 5), usage(5), counted(0, 9), usage(9)]
    assert costs(lambda _: answer, count=2) == [9, 5]


@pytest.mark.parametrize("seed", range(10))
def test_the_shares_add_up_to_the_bill(seed):
    chance = random.Random(seed)
    lengths = [chance.randint(1, 50) for _ in range(chance.randint(2, 8))]
    rows = [
        counted(index, length)
        if chance.random() < 0.5
        else delta(f"{index}" * length, index, "stop")
        for index, length in enumerate(lengths)
    ]
    chance.shuffle(rows)
    billed = sum(lengths) + chance.randint(0, 5000)
    assert sum(costs(lambda _: [*rows, usage(billed)], len(rows))) == billed


def test_a_reply_that_was_drawn_again_is_paid_for():
    answers = iter([[THOUGHT, delta(finish="length"), usage(241)], [THOUGHT, DONE, usage(700)]])
    assert costs(lambda _: next(answers)) == [941]


def test_a_long_answer_is_not_taken_for_unseen_reasoning():
    asked = itertools.count(1)

    def respond(request):
        limit = request.body["max_tokens"]
        return [
            delta(random.randbytes(2 * limit).hex(), finish="length"),
            usage(limit * next(asked)),
        ]

    assert costs(respond) == [241]
