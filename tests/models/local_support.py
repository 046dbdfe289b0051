"""Tiny models with random weights, and batches to draw from them."""

from collections.abc import Callable
from pathlib import Path

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from candor.core.sampling import Batch, Branch

REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CODE = 'def double(x):\n    """Twice x."""\n    return x + x\n\nassert double(2) == 4\n'
TEMPLATE = "<|user|>{{ messages[0].content }}<|end|><|bot|>"
_ATTENTION = {"intermediate_size": 192, "num_attention_heads": 4, "num_key_value_heads": 2}
_SHAPES = {
    "llama": _ATTENTION,
    "qwen2": _ATTENTION | {"tie_word_embeddings": True},
    "qwen3": _ATTENTION | {"head_dim": 16},
    "smollm3": _ATTENTION | {"no_rope_layer_interval": 2, "pad_token_id": 0},
    "granite": _ATTENTION | {"logits_scaling": 3.0, "attention_multiplier": 0.1},
    "mistral": _ATTENTION | {"sliding_window": 8},
    "gpt2": {"num_attention_heads": 4},
    "mamba": {},
}
# Finds no end in any text, and can be pickled.
NEVER = {}.get


def tiny_model(
    folder: Path, family: str = "llama", edit: Callable = lambda model: None, **changes
) -> Path:
    trained = ByteLevelBPETokenizer()
    special = ["<|end|>", "<|user|>", "<|bot|>"]
    trained.train_from_iterator([CODE] * 2, special_tokens=special, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer, eos_token="<|end|>")
    tokenizer.chat_template = None if family == "gpt2" else TEMPLATE
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=128,
        num_hidden_layers=2,
        max_position_embeddings=2048,
        initializer_range=0.1,
        bos_token_id=0,
        eos_token_id=0,
        **_SHAPES[family] | changes,
    )
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("bias") or "norm" in name:
                parameter += 0.2 * torch.randn_like(parameter)
        edit(model)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def branch(
    kind="code", count=3, max_tokens=12, temperature=1.0, prefill="", find_end=NEVER, forced=""
) -> Branch:
    return Branch(kind, count, max_tokens, temperature, prefill, find_end, chat="", forced=forced)


def batch(*branches: Branch, message=CODE, opening="def double(x):", seed=0, round=0) -> Batch:
    return Batch("double", round, seed, message, opening, branches or (branch(),))
