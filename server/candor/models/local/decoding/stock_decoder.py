"""Any other causal model, through its own attention and cache."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import chain

import torch
from torch import Tensor
from transformers import Cache, PreTrainedModel

from candor.core.progress import ProgressMonitor
from candor.models.local.decoding.decoder import CHUNK
from candor.models.local.decoding.text import Ids

# Each row holds a copy of the prompt's cache.
_MOST_ROWS = 16


class StockDecoder:
    """Paths of one length advance as one batch, so that no model needs padding."""

    free_rows = 0

    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._prompt: Ids = ()
        self._prompt_cache: Cache | None = None
        self._batches: dict[int, tuple[list[Ids], Cache | None]] = {}

    def begin(self, chunks: Sequence[Ids], monitor: ProgressMonitor) -> None:
        self._batches = {}
        prompt = tuple(chain.from_iterable(chunks))
        if prompt != self._prompt:
            cache = None
            for chunk in chunks:
                monitor.check()
                _, cache = self._run([chunk], cache)
                # A recurrent layer's cache can be continued by only one token at a time.
                if cache is None or any(cache.is_linear):
                    cache = None
                    break
            self._prompt, self._prompt_cache = prompt, cache

    def fitting(self, paths: Sequence[Ids]) -> int:
        return min(len(paths), _MOST_ROWS)

    def logits(self, paths: Sequence[Ids], monitor: ProgressMonitor) -> Tensor:
        earlier, self._batches = self._batches, {}
        found: dict[Ids, Tensor] = {}
        for length in sorted({len(path) for path in paths}):
            monitor.check()
            batch = [path for path in paths if len(path) == length]
            parents, cache = earlier.get(length - 1, ([], None))
            if cache is not None and all(path[:-1] in parents for path in batch):
                self._select(cache, [parents.index(path[:-1]) for path in batch])
                logits, cache = self._run([path[-1:] for path in batch], cache)
            else:
                logits, cache = self._start(batch, monitor)
            self._batches[length] = (batch, cache)
            found.update(zip(batch, logits, strict=True))
        return torch.stack([found[path] for path in paths])

    def _start(self, batch: list[Ids], monitor: ProgressMonitor) -> tuple[Tensor, Cache | None]:
        if self._prompt_cache is None:
            return self._run([self._prompt + path for path in batch], None)
        cache: Cache | None = self._select(deepcopy(self._prompt_cache), [0] * len(batch))
        for first in range(0, len(batch[0]), CHUNK):
            monitor.check()
            logits, cache = self._run([path[first : first + CHUNK] for path in batch], cache)
        return logits, cache

    def _select(self, cache: Cache, rows: list[int]) -> Cache:
        cache.reorder_cache(torch.LongTensor(rows))
        return cache

    def _run(self, rows: list[Ids], cache: Cache | None) -> tuple[Tensor, Cache | None]:
        ids = torch.tensor(rows, device=self._model.device)
        output = self._model(input_ids=ids, cache=cache, use_cache=True)
        # A model with a state of its own kind reads its whole text at every step.
        kept = output.get("cache")
        return output.logits[:, -1], kept if isinstance(kept, Cache) else None
