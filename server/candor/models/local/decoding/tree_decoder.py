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
from transformers import AttentionInterface, PreTrainedModel

from candor.core.progress import ProgressMonitor
from candor.models.local.decoding.decoder import CHUNK
from candor.models.local.decoding.text import Ids

_ATTENTION = "candor_tree"
POOL_BYTES = 1_000_000_000
# Rows get at least this many slots, however long the prompt.
_LEAST_ROOM = 1024
# Each token is scored against the whole pool, so a larger one would cost more than it saves.
_MOST_SLOTS = 8192
_ROOT = -1


@dataclass(frozen=True)
class _Step:
    # Layer, keys or values, head, slot, feature.
    pool: Tensor
    slots: Tensor
    # The tokens' rows, once for each head that shares a key.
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
        # As one long query, those heads read their keys once.
        query.reshape(1, len(keys), -1, query.shape[-1]),
        keys[None, :, :used],
        values[None, :, :used],
        attn_mask=tree_step.mask,
        scale=scaling,
    )
    return output.reshape(query.shape).transpose(1, 2), None


AttentionInterface.register(_ATTENTION, _attend)


class TreeDecoder:
    def __init__(
        self, model: PreTrainedModel, free_rows: int, pool_bytes: int = POOL_BYTES
    ) -> None:
        model.set_attn_implementation(_ATTENTION)
        self._model = model
        self.free_rows = free_rows
        config, heads = model.config, model.config.num_attention_heads
        like = model.get_input_embeddings()(torch.tensor([0], device=model.device))
        features = getattr(config, "head_dim", None) or config.hidden_size // heads
        shape = (config.num_hidden_layers, 2, getattr(config, "num_key_value_heads", heads))
        self._heads_a_key = heads // shape[2]
        slot_bytes = int(np.prod(shape)) * features * like.element_size()
        self._budget = min(pool_bytes // slot_bytes, _MOST_SLOTS)
        # On a CPU, only the slots that get written take memory. The surplus is for drafts.
        self._pool = like.new_empty((*shape, self._budget + free_rows, features))
        self._chunks: list[Ids] = []
        self._prompt_length = 0
        # From a token's parent slot and id to its own slot.
        self._tree: dict[tuple[int, int], int] = {}

    def begin(self, chunks: Sequence[Ids], monitor: ProgressMonitor) -> None:
        # Only whole chunks are kept: the same sums in the same order give the same samples,
        # whatever was asked before.
        while self._chunks != list(chunks[: len(self._chunks)]):
            self._prompt_length -= len(self._chunks.pop())
        self._tree = {}
        # Growing now copies less than growing later.
        self._make_room(sum(map(len, chunks)) + _LEAST_ROOM + self.free_rows)
        for chunk in chunks[len(self._chunks) :]:
            monitor.check()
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

    def logits(self, paths: Sequence[Ids], monitor: ProgressMonitor) -> Tensor:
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
        slots, tokens, wanted = list(pending), list(pending.values()), set(ends)
        found: dict[int, Tensor] = {}
        for first in range(0, len(tokens), CHUNK):
            monitor.check()
            places = [n for n, slot in enumerate(slots[first : first + CHUNK]) if slot in wanted]
            logits = self._run(tokens[first : first + CHUNK], places)
            found.update(zip((slots[first + place] for place in places), logits, strict=True))
        return torch.stack([found[slot] for slot in ends])

    def _forget_all_but(self, paths: Sequence[Ids]) -> None:
        kept = {}
        for path in paths:
            slot = _ROOT
            for token in path:
                if (edge := (slot, token)) not in self._tree:
                    break
                slot = kept[edge] = self._tree[edge]
        self._tree = kept

    def _make_room(self, slots: int) -> None:
        earlier, capacity = self._pool, self._pool.shape[3]
        if slots > capacity:
            shape = (*earlier.shape[:3], slots + _LEAST_ROOM, earlier.shape[4])
            self._pool = earlier.new_empty(shape)
            written = max(self._tree.values(), default=self._prompt_length - 1) + 1
            kept = min(written, capacity)
            self._pool[..., :kept, :] = earlier[..., :kept, :]

    def _run(
        self, tokens: Sequence[tuple[int, list[int]]], places: Sequence[int] = ()
    ) -> Sequence[Tensor]:
        """Logits at `places`. Each token has the slots from the prompt's end down to its own."""
        used = 1 + max(max(lineage) for _, lineage in tokens)
        self._make_room(used)
        mask = np.full((len(tokens), used), -np.inf, dtype=np.float32)
        mask[:, : self._prompt_length] = 0
        for row, (_, lineage) in zip(mask, tokens, strict=True):
            row[lineage] = 0
        columns = [
            (token, self._prompt_length + len(lineage) - 1, lineage[-1])
            for token, lineage in tokens
        ]
        ids, positions, slots = torch.tensor(columns, device=self._pool.device).T.contiguous()
        masks = torch.from_numpy(np.tile(mask, (self._heads_a_key, 1)))
        step = _Step(self._pool, slots, masks.to(self._pool))
        inputs = {"input_ids": ids[None], "position_ids": positions[None], "tree_step": step}
        if not places:
            self._model.base_model(**inputs, use_cache=False)
            return ()
        # The model's own last step, since some scale or cap their logits there.
        kept = torch.tensor(places, device=self._pool.device)
        logits: Tensor = self._model(**inputs, use_cache=False, logits_to_keep=kept).logits[0]
        return logits.unbind()
