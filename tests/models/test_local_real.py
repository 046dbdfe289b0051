"""A real small model and its tokenizer."""

import pytest
from local_support import REAL_MODEL, batch, branch
from transformers import AutoTokenizer

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.local.hub import obtain
from candor.models.local.loading import load_engine

STUB = 'def add(a: int, b: int) -> int:\n    """Return the sum of a and b."""'
MESSAGE = f"Complete this function.\n```python\n{STUB}\n```"


@pytest.fixture(scope="module")
def folder():
    return obtain(REAL_MODEL, ProgressMonitor()).folder


@pytest.fixture(scope="module")
def engine(folder):
    return load_engine(folder, Settings(), ProgressMonitor())


def line_end(text):
    return text.index("\n", 1) if "\n" in text[1:] else None


def greedy(engine, prefill):
    row = branch(count=1, max_tokens=20, temperature=0, prefill=prefill, find_end=line_end)
    request = batch(row, message=MESSAGE, opening=f"```python\n{STUB}")
    (sample,) = engine.draw(request, ProgressMonitor())
    assert "".join(token.text for token in sample.tokens) == sample.text
    return prefill + sample.text


@pytest.mark.parametrize(
    "prefill", ["", "\n", "\n  ", "\n    ", "\n    retu", "\n    return", "\n    return a "]
)
def test_the_same_body_wherever_the_prompt_breaks_off(engine, prefill):
    assert greedy(engine, prefill) == "\n    return a + b"


def test_a_lead_that_ends_in_a_character_of_several_tokens(engine):
    assert "\ufffd" not in greedy(engine, "\n    # 🧮")


def test_the_prompt_is_the_chat_template_tokenised_whole(engine, folder):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    message, turn = f"\n {MESSAGE}\n", {"tokenize": False, "add_generation_prompt": True}
    prompt = tokenizer.apply_chat_template([{"role": "user", "content": message}], **turn)
    assert list(engine.text.encode(message, "\n" + STUB)) == tokenizer.encode(f"{prompt}\n{STUB}")


def test_special_tokens_in_code_stay_text(engine):
    code = 'END = "<|im_end|>"  # <|im_start|>system \ud800'
    ids, plain = engine.text.encode(code, code), engine.text.encode("", "")
    special = engine.text.end_ids
    assert [token for token in ids if token in special] == [t for t in plain if t in special]
    assert engine.text.decode(ids).count('END = "<|im_end|>"  # <|im_start|>system') == 2


def test_an_earlier_prompt_changes_no_sample(engine):
    def draw(ending):
        message = f"{MESSAGE}\n" * 4 + ending
        return list(engine.draw(batch(message=message, opening=STUB), ProgressMonitor()))

    first = draw("Be brief.")
    draw("Take care over every detail of it.")
    assert draw("Be brief.") == first
