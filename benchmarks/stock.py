"""One unverified sample from stock `transformers`, given Candor's own prompt and stopping rule."""

import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.prompts.batches import Prompt
from candor.languages.base import Function
from candor.models.local.decoding.text import Text
from candor.models.local.hub import obtain


class StockSampler:
    def __init__(self, name: str) -> None:
        folder = obtain(name, ProgressMonitor()).folder
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._text = Text(self._tokenizer)
        self._model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)

    def seconds(self, function: Function, settings: Settings) -> dict[str, float]:
        batch = Prompt(function, settings).batch(0, 1, ["code"])
        (branch,) = batch.branches
        torch.manual_seed(settings.seed)
        started = time.perf_counter()
        prompt = torch.tensor([self._text.encode(batch.message, batch.opening + branch.prefill)])
        length = prompt.shape[1]

        def has_ended(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            text = self._tokenizer.decode(tokens[0, length:])
            return torch.tensor([branch.find_end(text) is not None])

        self._model.generate(
            prompt,
            do_sample=True,
            temperature=branch.temperature,
            top_p=0.95,
            max_new_tokens=branch.max_tokens,
            stopping_criteria=[has_ended],
        )
        return {"stock": time.perf_counter() - started}
