"""Decides whether a model can share one cache among its rows, by trying it."""

import torch
from transformers import DynamicCache, PreTrainedModel

from candor.core.errors import CancelledError
from candor.core.progress import ProgressMonitor
from candor.models.local.decoding.text import Ids
from candor.models.local.decoding.tree_decoder import TreeDecoder

# Of the logits' spread. In 16 bits, sums in another order differ by a few percent.
_TOLERANCES = {torch.float32: 1e-3, torch.float16: 0.02, torch.bfloat16: 0.1}


@torch.inference_mode()
def has_fast_path(model: PreTrainedModel, ids: Ids, monitor: ProgressMonitor) -> bool:
    """Whether the tree gives the stock logits on the last twelve of `ids`."""
    # Of unequal lengths, so that a token's place in a pass is never its position.
    prompt, other, path = ids[-12:-7], ids[-7:-4], ids[-4:]
    attention = model.config._attn_implementation
    try:
        # A window shows only in a text that is longer than it.
        if any(DynamicCache(config=model.config).is_sliding):
            return False
        stock = model(torch.tensor([prompt + path], device=model.device), use_cache=False)
        expected = stock.logits[0, len(prompt) :]
        tree = TreeDecoder(model, free_rows=0, pool_bytes=0)
        tree.begin([prompt], monitor)
        # The path lies after another, which it must not see or count in its positions.
        found = tree.logits([other, *(path[: end + 1] for end in range(len(path)))], monitor)[1:]
    except CancelledError:
        raise
    except Exception:  # An architecture that does not fit may fail in any way.
        return False
    finally:
        model.set_attn_implementation(attention)
    error = (found.float() - expected.float()).std() / expected.float().std()
    return bool(error < _TOLERANCES[expected.dtype])
