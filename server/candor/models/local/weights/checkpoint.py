"""A model's weights on disk, read one layer at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, PreTrainedConfig, PreTrainedModel

from candor.models.local.source import weight_files
from candor.models.local.weights.kernels import Product
from candor.models.local.weights.linears import linear_groups, replace_linears

_PLAIN_TYPES = ("F32", "F16", "BF16")
# Few enough that the allocator reuses one slab's memory for the next.
_NUMBERS_A_SLAB = 4_000_000


@dataclass(frozen=True)
class _Entry:
    file: Path
    key: str
    shape: tuple[int, ...]

    def read(self) -> Tensor:
        """Maps the file anew, so that its pages are let go with the tensor."""
        with safe_open(self.file, "pt") as opened:
            tensor: Tensor = opened.get_tensor(self.key)
            return tensor


class Weight:
    """The matrices of a group of linear layers, one above the other."""

    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = entries
        self.shape = (sum(entry.shape[0] for entry in entries), entries[0].shape[1])

    def slabs(self) -> Iterator[tuple[slice, Tensor]]:
        """Some rows at a time, in float32, with their place in the whole."""
        first = 0
        for entry in self._entries:
            for slab in torch.split(entry.read(), max(1, _NUMBERS_A_SLAB // self.shape[1])):
                yield slice(first, first + len(slab)), slab.float()
                first += len(slab)

    def whole(self) -> Tensor:
        return torch.cat([slab for _, slab in self.slabs()])

    def __call__(self, rows: Tensor) -> Tensor:
        output = rows.new_empty(len(rows), self.shape[0])
        for place, slab in self.slabs():
            output[:, place] = rows @ slab.T
        return output


class Checkpoint:
    def __init__(self, folder: Path, skeleton: PreTrainedModel) -> None:
        """The `skeleton` is the model on the meta device."""
        stored = _entries(folder)
        tied = dict(skeleton.all_tied_weights_keys)
        tied |= {source: target for target, source in tied.items()}
        shapes = {name: tuple(tensor.shape) for name, tensor in skeleton.state_dict().items()}
        self._config = skeleton.config
        self._entries = {
            name: stored[key]
            for name, shape in shapes.items()
            for key in (tied.get(name), name)
            if key in stored and stored[key].shape == shape
        }
        self._groups = linear_groups(skeleton)
        members = [member for group in self._groups.values() for member in group.values()]
        self.linear_size = sum(member.weight.numel() for member in members)
        # Weights that transformers would rename, fuse or unpack are left for it to load.
        self.is_convertible = (
            len(self._entries) == len(shapes)
            and not getattr(self._config, "quantization_config", None)
            and self.linear_size > skeleton.num_parameters(exclude_embeddings=True) / 2
        )

    def weights(self) -> dict[str, Weight]:
        return {
            group: Weight([self._entries[f"{name}.weight"] for name in members])
            for group, members in self._groups.items()
        }

    def model(self, products: Mapping[str, Product]) -> PreTrainedModel:
        """The model in float32, with each group of linear layers computed by its product."""
        model = _without_weights(self._config)
        embedding = model.get_input_embeddings()
        replace_linears(model, products)
        names = model.state_dict(keep_vars=True)
        # The embedding is large and only looked up, so it stays mapped as it was stored.
        tensors = {
            name: self._entries[name].read().to(None if own is embedding.weight else torch.float32)
            for name, own in names.items()
        }
        model.load_state_dict(tensors, assign=True)
        embedding.register_forward_hook(lambda _module, _ids, output: output.float())
        model.requires_grad_(False).eval()
        return model


def _entries(folder: Path) -> dict[str, _Entry]:
    entries = {}
    for file in weight_files(folder):
        with safe_open(file, "pt") as opened:
            for key in opened.offset_keys():
                if (part := opened.get_slice(key)).get_dtype() in _PLAIN_TYPES:
                    entries[key] = _Entry(file, key, tuple(part.get_shape()))
    return entries


def _without_weights(config: PreTrainedConfig) -> PreTrainedModel:
    """Unlike the meta device, this keeps the tables that a model computes for itself."""

    def to_meta(_module: nn.Module, _name: str, parameter: nn.Parameter) -> Any:
        return nn.Parameter(parameter.to("meta"))

    with nn.modules.module.register_module_parameter_registration_hook(to_meta):
        model: PreTrainedModel = AutoModelForCausalLM.from_config(
            config, dtype=torch.float32, trust_remote_code=False
        )
    return model
