"""Sampling, on the engine itself, against what transformers computes for the same model."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from local_support import CODE, batch, branch, tiny_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.models.local.decoding import engine as engine_module
from candor.models.local.decoding import threads as threads_module
from candor.models.local.decoding import tree_decoder
from candor.models.local.decoding.decoder import CHUNK
from candor.models.local.decoding.distribution import Distribution
from candor.models.local.decoding.engine import Engine
from candor.models.local.decoding.fast_path import has_fast_path
from candor.models.local.decoding.stock_decoder import StockDecoder
from candor.models.local.decoding.text import Text
from candor.models.local.decoding.tree_decoder import TreeDecoder

CONTEXT = 2048
IDS = tuple(range(50, 62))


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("llama"))


class Observed:
    """An engine in float32 that records how many tokens each pass computes."""

    def __init__(self, folder, free_rows=0, **options):
        self.model = AutoModelForCausalLM.from_pretrained(folder)
        is_fast = has_fast_path(self.model, IDS, ProgressMonitor())
        self.passes = []
        self.model.get_input_embeddings().register_forward_pre_hook(
            lambda _, inputs: self.passes.append(inputs[0].numel())
        )
        self.decoder = (
            TreeDecoder(self.model, free_rows, **options) if is_fast else StockDecoder(self.model)
        )
        self.text = Text(AutoTokenizer.from_pretrained(folder))
        self.engine = Engine(self.decoder, self.text, CONTEXT)

    def draw(self, request):
        self.passes.clear()
        return list(self.engine.draw(request, ProgressMonitor()))


def texts(samples):
    return {(sample.kind, sample.index): sample.text for sample in samples}


@pytest.mark.parametrize(
    ("family", "changes", "kind"),
    [
        *(
            (family, {}, TreeDecoder)
            for family in ("llama", "qwen2", "qwen3", "smollm3", "granite")
        ),
        ("gpt2", {}, TreeDecoder),
        ("mistral", {"sliding_window": None}, TreeDecoder),
        ("mistral", {"sliding_window": 50}, StockDecoder),
        ("mamba", {}, StockDecoder),
    ],
)
@torch.inference_mode()
def test_the_shared_cache_gives_the_stock_logits(family, changes, kind, tmp_path):
    folder = tiny_model(tmp_path, family, **changes)
    stock, decoder = AutoModelForCausalLM.from_pretrained(folder), Observed(folder).decoder
    assert type(decoder) is kind
    long_lead = tuple(range(100, 110 + CHUNK))
    steps = [
        [(5,), (6, 7), long_lead],
        [(5, 8), (5, 9), (6, 7, 8), (*long_lead, 5)],  # A row forks.
        [(5, 9, 9), (20, 21, 22)],  # Others leave, and a new one takes their slots.
        [(5, 9), (5, 9, 9, 4), (6, 7, 8, 9)],  # One lags behind, and one returns.
    ]
    for chunks in ([(1, 2, 3), (30, 31, 32, 33)], [(1, 2, 3), (40, 41)], []):
        decoder.begin(chunks, ProgressMonitor())
        for paths in steps:
            for path, logits in zip(paths, decoder.logits(paths, ProgressMonitor()), strict=True):
                expected = stock(torch.tensor([sum(chunks, ()) + path])).logits[0, -1]
                torch.testing.assert_close(logits, expected, atol=1e-3, rtol=1e-3)


def ignore_positions(model):
    rotary = model.model.rotary_emb
    usual = rotary.forward
    rotary.forward = lambda states, *_, **__: usual(states, torch.arange(states.shape[1])[None])


def mix_neighbours(model):
    model.model.layers[0].mlp.register_forward_hook(
        lambda _module, _inputs, output: output + 0.02 * output.cumsum(dim=1)
    )


@pytest.mark.parametrize("change", [ignore_positions, mix_neighbours])
def test_a_familiar_name_does_not_earn_the_fast_path(llama, change):
    model = AutoModelForCausalLM.from_pretrained(llama)
    change(model)
    before = model(torch.tensor([IDS])).logits
    assert not has_fast_path(model, IDS, ProgressMonitor())
    assert torch.equal(model(torch.tensor([IDS])).logits, before)


def test_the_pool_grows_with_a_long_prompt_and_keeps_what_it_held(llama):
    roomy, tight = Observed(llama), Observed(llama, pool_bytes=0)
    for message in (CODE * 5, CODE * 50):
        assert texts(tight.draw(batch(message=message))) == texts(
            roomy.draw(batch(message=message))
        )
    assert sum(tight.passes) == sum(roomy.passes)


def test_the_prompt_has_no_thinking_and_does_not_change_with_the_date(llama):
    tokenizer = AutoTokenizer.from_pretrained(llama)
    tokenizer.chat_template = (
        "{{ strftime_now('%d %B %Y') }}: {{ messages[0].content }}"
        "{% if enable_thinking is not defined or enable_thinking %} Think.{% endif %}"
    )
    text = Text(tokenizer)
    assert text.decode(text.encode("Hello.", "")) == "08 July 2025: Hello."


@pytest.mark.parametrize("family", ["llama", "mistral"])
def test_a_greedy_row_matches_generate_with_its_logprobs_and_entropies(family, tmp_path):
    folder = tiny_model(tmp_path, family)
    ours = Observed(folder)
    (sample,) = ours.draw(batch(branch(count=1, temperature=0), opening="7"))
    ids = torch.tensor([ours.text.encode(CODE, "7")])
    stock = AutoModelForCausalLM.from_pretrained(folder).generate(
        ids, max_new_tokens=12, output_logits=True, return_dict_in_generate=True
    )
    steps = torch.distributions.Categorical(logits=torch.cat(stock.logits))
    new = stock.sequences[0, ids.shape[1] :]

    assert sample.text == ours.text.decode(new.tolist()).rstrip("\ufffd")
    assert (sample.continues, sample.cut_off) == (True, True)
    logprobs, entropies = zip(*((t.logprob, t.entropy) for t in sample.tokens), strict=True)
    assert logprobs == pytest.approx(steps.log_prob(new).tolist(), abs=1e-3)
    assert entropies == pytest.approx(steps.entropy().tolist(), abs=1e-3)


def test_sampling_follows_temperature_within_the_nucleus():
    probabilities = np.array([0.1, 0.6, 0.001, 0.299], dtype=np.float32)
    distribution = Distribution(np.log(probabilities))
    drawn = Counter(distribution.choose(2.0, step / 2000)[0] for step in range(2000))
    weights = np.sqrt(probabilities) * [1, 1, 0, 1]
    assert [drawn[token] / 2000 for token in range(4)] == pytest.approx(
        weights / weights.sum(), abs=1e-3
    )
    assert distribution.choose(2.0, 0.0) == (1, pytest.approx(math.log(0.6), abs=1e-5))


def test_rows_end_where_their_branch_says_and_arrive_as_they_end(llama):
    short = branch("tests", 2, 50, find_end=lambda text: 3 if len(text) > 5 else None)
    samples = Observed(llama).draw(batch(branch(count=2, max_tokens=20), short))
    assert [sample.kind for sample in samples] == ["tests", "tests", "code", "code"]
    assert [(len(sample.text), sample.cut_off) for sample in samples[:2]] == [(3, False)] * 2
    assert all("".join(t.text for t in sample.tokens) == sample.text for sample in samples)


def test_what_is_begun_for_a_row_is_prompt_to_the_model_and_part_of_the_sample(llama):
    ours, greedy = Observed(llama), branch(count=1, temperature=0)
    (led,) = ours.draw(batch(replace(greedy, prefill=" 7"), opening="7"))
    ends = replace(greedy, begun=" 7", find_end=lambda text: 5 if len(text) > 6 else None)
    (begun,) = ours.draw(batch(ends, opening="7"))
    assert begun.text == f" 7{led.text[:3]}" == "".join(token.text for token in begun.tokens)
    assert (len(begun.text), begun.cut_off) == (5, False)


def test_a_row_does_not_begin_as_it_is_told_not_to(llama):
    ours, seen = Observed(llama), ()
    for _ in range(4):
        row = replace(branch(count=1, temperature=0), unlike=seen)
        (sample,) = ours.draw(batch(row, opening="7"))
        first = next(token.text for token in sample.tokens if token.text.strip(" ")).lstrip(" ")
        assert not any(other.lstrip(" ").startswith(first) for other in seen)
        seen += (sample.text,)


def test_samples_depend_on_the_seeds_and_not_on_earlier_requests(llama):
    ours, message = Observed(llama), CODE * 9
    first = ours.draw(batch(message=message))
    ours.draw(batch(message=message[:-40] + "another ending"))
    assert ours.draw(batch(message=message)) == first
    assert len(set(texts(first).values())) == 3
    assert texts(ours.draw(batch(message=message, seed=1))) != texts(first)
    assert texts(ours.draw(batch(message=message, round=1))) != texts(first)


def test_equal_rows_and_a_known_prefix_are_computed_once(llama):
    ours, message = Observed(llama), CODE * 20
    ours.draw(batch(branch(count=8, temperature=0), message=message))
    prompt = len(ours.text.encode(message, "def double(x):"))
    assert prompt <= sum(ours.passes) <= prompt + 12
    ours.draw(batch(branch(count=8, temperature=0), message=message + "# more"))
    assert sum(ours.passes) < 2 * CHUNK < prompt


def test_waiting_rows_join_and_write_what_they_would_have(llama, monkeypatch):
    request = batch(branch(count=7), branch("tests", prefill="\nassert double("))
    together = texts(Observed(llama).draw(request))
    monkeypatch.setattr(engine_module, "MOST_ROWS", 3)
    assert texts(Observed(llama).draw(request)) == together
    assert len(together) == 10


def test_rows_that_outgrow_the_pool_are_put_off_and_resumed(llama, monkeypatch):
    request = batch(branch(count=6, max_tokens=20))
    roomy, tight = Observed(llama), Observed(llama, pool_bytes=0)
    expected = texts(roomy.draw(request))
    monkeypatch.setattr(tree_decoder, "_LEAST_ROOM", 45)
    assert texts(tight.draw(request)) == expected
    assert len(tight.passes) > len(roomy.passes)


def test_drafts_save_passes_and_change_no_sample(llama):
    def likes_two_letters(_module, _inputs, logits):
        return logits + 20 * torch.isin(torch.arange(logits.shape[-1]), torch.tensor([70, 71]))

    plain, drafting = Observed(llama), Observed(llama, free_rows=8)
    for ours in (plain, drafting):
        ours.model.lm_head.register_forward_hook(likes_two_letters)
    request = batch(branch(count=2, max_tokens=60))
    assert texts(drafting.draw(request)) == texts(plain.draw(request))
    assert len(drafting.passes) < 0.8 * len(plain.passes)


def test_cancelling_stops_a_long_prompt_between_chunks(llama):
    ours, monitor, request = Observed(llama), ProgressMonitor(), batch(message=CODE * 30)
    hook = ours.model.model.register_forward_hook(
        lambda *_: (ours.passes[1:] and monitor.cancel()) or None
    )
    with pytest.raises(CancelledError):
        list(ours.engine.draw(request, monitor))
    assert len(ours.passes) == 2
    hook.remove()
    assert ours.draw(request) == Observed(llama).draw(request)


def always(model, tokens):
    def prefer(_module, _inputs, logits):
        return logits + 50 * torch.isin(torch.arange(logits.shape[-1]), torch.tensor(tokens))

    model.lm_head.register_forward_hook(prefer)


def test_a_row_that_says_new_things_runs_to_its_limit_or_the_end_of_the_context(llama):
    ours = Observed(llama)
    always(ours.model, list(range(67, 93)))
    (sample,) = ours.draw(batch(branch(count=1, max_tokens=700)))
    assert (len(sample.tokens), sample.cut_off) == (700, True)

    request = batch(branch(count=1, max_tokens=5000))
    ours.engine.context = 400
    (sample,) = ours.draw(request)
    prompt = len(ours.text.encode(request.message, request.opening))
    assert sample.cut_off and 395 <= prompt + len(sample.tokens) <= 400


def test_a_row_that_loops_is_stopped(llama):
    ours = Observed(llama)
    always(ours.model, [70])
    (sample,) = ours.draw(batch(branch(count=1, max_tokens=1500)))
    assert sample.cut_off and len(sample.tokens) < 700


def test_too_long_a_prompt_is_refused_with_the_remedy(llama):
    with pytest.raises(ModelError, match=r"context holds 2048.*context_tokens"):
        Observed(llama).draw(batch(message=CODE * 200))


@pytest.mark.parametrize("family", ["gpt2", "mamba"])
def test_empty_requests(tmp_path, family):
    ours = Observed(tiny_model(tmp_path, family))
    assert ours.draw(batch(branch(count=0))) == []
    assert len(ours.draw(batch(message="", opening=""))) == 3


@pytest.mark.parametrize("family", ["llama", "mamba"])
@torch.inference_mode()
def test_a_forced_text_is_scored_as_the_stock_model_scores_it(family, tmp_path):
    observed = Observed(folder := tiny_model(tmp_path, family), free_rows=4)
    options = ["    return 2 * n\n", "    return n\n"]
    request = batch(*(branch("result", 1, prefill="\n", forced=text) for text in options))
    scored, stock = observed.draw(request), AutoModelForCausalLM.from_pretrained(folder)
    assert len(scored) == len(options)
    for sample in scored:
        ids = observed.text.encode(request.message, f"{request.opening}\n{options[sample.index]}")
        logprobs = stock(torch.tensor([ids])).logits[0, :-1].log_softmax(-1)
        wanted = logprobs[range(len(ids) - 1), ids[1:]][-len(sample.tokens) :]
        assert sample.text.endswith(options[sample.index])
        assert [token.logprob for token in sample.tokens] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(("idle", "threads"), [(0.0, 1), (3.0, 4)])
def test_threads_give_way_to_other_programs(llama, idle, threads, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(threads_module, "_SECONDS", 0)
    monkeypatch.setattr(threads_module, "_clocks", lambda: (now := next(ticks), now * (1 + idle)))
    observed, used, usual = Observed(llama), [], torch.get_num_threads()
    observed.model.register_forward_pre_hook(lambda *_: used.append(torch.get_num_threads()))
    torch.set_num_threads(4)
    try:
        observed.draw(batch(branch(count=1, max_tokens=3)))
        assert (set(used), torch.get_num_threads()) == ({threads}, 4)
    finally:
        torch.set_num_threads(usual)
