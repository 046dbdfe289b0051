"""The fast path: every token of the prompt and its continuations is computed and stored once.

The keys and values of all rows lie in one pool of slots, the prompt first. A step is one flat
sequence of new tokens, each masked so that it sees the prompt and its own ancestors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedConfig, PreTrainedModel

from candor.core.watch import Watch
from candor.models.local.decoder import CHUNK
from candor.models.local.text import Ids

_ATTENTION = "candor_tree"
POOL_BYTES = 1_000_000_000
# Rows get at least this many slots, however long the prompt.
_LEAST_ROOM = 1024
# Each token is scored against the whole pool, so a larger one would cost more than it saves.
_MOST_SLOTS = 8192
_ROOT = -1


def has_fast_path(config: PreTrainedConfig) -> bool:
    sliding = "sliding_attention" in (getattr(config, "layer_types", None) or ())
    return config.model_type in ("llama", "qwen2", "qwen3") and not sliding


@dataclass(frozen=True)
class _Step:
    # Layer, keys or values, head, slot, feature.
    pool: Tensor
    slots: Tensor
    mask: Tensor


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    scaling: float,
    tree_step: _Step,
    **_: Any,
) -> tuple[Tensor, None]:
    keys, values = tree_step.pool[module.layer_idx]  # type: ignore[index]
    keys.index_copy_(1, tree_step.slots, key[0])
    values.index_copy_(1, tree_step.slots, value[0])
    used = tree_step.mask.shape[1]
    output = nn.functional.scaled_dot_product_attention(
        query,
        keys[None, :, :used],
        values[None, :, :used],
        attn_mask=tree_step.mask,
        scale=scaling,
        enable_gqa=True,
    )
    return output.transpose(1, 2), None


AttentionInterface.register(_ATTENTION, _attend)


class TreeDecoder:
    def __init__(
        self, model: PreTrainedModel, context: int, free_rows: int, pool_bytes: int = POOL_BYTES
    ) -> None:
        model.set_attn_implementation(_ATTENTION)
        self._model = model
        self.free_rows = free_rows
        config = model.config
        like = model.get_parameter("model.norm.weight")
        features = getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
        shape = (config.num_hidden_layers, 2, config.num_key_value_heads)
        slot_bytes = int(np.prod(shape)) * features * like.element_size()
        self._budget = min(pool_bytes // slot_bytes, _MOST_SLOTS)
        # Only the slots that get written take memory. The surplus is for drafts.
        capacity = max(self._budget, context + _LEAST_ROOM) + free_rows
        self._pool = like.new_empty((*shape, capacity, features))
        self._chunks: list[Ids] = []
        self._prompt_length = 0
        # From a token's parent slot and id to its own slot.
        self._tree: dict[tuple[int, int], int] = {}

    def begin(self, chunks: Sequence[Ids], watch: Watch) -> None:
        # Only whole chunks are kept: the same sums in the same order give the same samples,
        # whatever was asked before.
        while self._chunks != list(chunks[: len(self._chunks)]):
            self._prompt_length -= len(self._chunks.pop())
        self._tree = {}
        for chunk in chunks[len(self._chunks) :]:
            watch.check()
            slots = list(range(self._prompt_length, self._prompt_length + len(chunk)))
            self._run([(token, slots[: index + 1]) for index, token in enumerate(chunk)])
            self._chunks.append(chunk)
            self._prompt_length += len(chunk)

    def fitting(self, paths: Sequence[Ids]) -> int:
        room = max(self._budget - self._prompt_length, _LEAST_ROOM)
        nodes: dict[tuple[int, int], int] = {}
        for index, path in enumerate(paths):
            node = _ROOT
            for token in path:
                node = nodes.setdefault((node, token), len(nodes))
            if len(nodes) > room:
                return max(1, index)
        return len(paths)

    def logits(self, paths: Sequence[Ids], watch: Watch) -> Tensor:
        self._forget_all_but(paths)
        taken = set(self._tree.values())
        free = (slot for slot in count(self._prompt_length) if slot not in taken)
        # By slot, parents before children. A known token runs again if its logits are wanted.
        pending: dict[int, tuple[int, list[int]]] = {}
        ends = []
        for path in paths:
            slot, lineage = _ROOT, []
            for token in path:
                edge = (slot, token)
                is_new = edge not in self._tree
                slot = self._tree.setdefault(edge, next(free) if is_new else _ROOT)
                lineage.append(slot)
                if is_new or len(lineage) == len(path):
                    pending[slot] = (token, lineage.copy())
            ends.append(slot)
        tokens = list(pending.values())
        states = []
        for first in range(0, len(tokens), CHUNK):
            watch.check()
            states.append(self._run(tokens[first : first + CHUNK]))
        places = {slot: place for place, slot in enumerate(pending)}
        last_states = torch.cat(states)[[places[slot] for slot in ends]]
        logits: Tensor = self._model.get_submodule("lm_head")(last_states)
        return logits

    def _forget_all_but(self, paths: Sequence[Ids]) -> None:
        kept = {}
        for path in paths:
            slot = _ROOT
            for token in path:
                if (edge := (slot, token)) not in self._tree:
                    break
                slot = kept[edge] = self._tree[edge]
        self._tree = kept

    def _run(self, tokens: Sequence[tuple[int, list[int]]]) -> Tensor:
        """Each token comes with the slots from the prompt's end down to its own."""
        used = 1 + max(max(lineage) for _, lineage in tokens)
        mask = np.full((len(tokens), used), -np.inf, dtype=np.float32)
        mask[:, : self._prompt_length] = 0
        for row, (_, lineage) in zip(mask, tokens, strict=True):
            row[lineage] = 0
        columns = [
            (token, self._prompt_length + len(lineage) - 1, lineage[-1])
            for token, lineage in tokens
        ]
        ids, positions, slots = torch.tensor(columns, device=self._pool.device).T.contiguous()
        step = _Step(self._pool, slots, torch.from_numpy(mask).to(self._pool))
        output = self._model.base_model(
            input_ids=ids[None], position_ids=positions[None], use_cache=False, tree_step=step
        )
        states: Tensor = output.last_hidden_state[0]
        return states
