"""Int8 layers that take the place of a Llama or Qwen model's linear ones."""

import math
from collections.abc import Mapping
from functools import cache

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from candor.models.local.kernels import Kernel, Product, pack_precise, quantize, scale_rows

# A layer's tensors as they are stored: `weight` alone, or int8 with `scales` and `balance`.
Stored = dict[str, Tensor]

_BLOCK = 64
_ROWS_IN_CACHE = 128
# Layers that read the same input run as one product, under the first one's name.
_JOINS = {"k_proj": "q_proj", "v_proj": "q_proj", "up_proj": "gate_proj"}


def linear_groups(model: PreTrainedModel) -> dict[str, dict[str, nn.Linear]]:
    groups: dict[str, dict[str, nn.Linear]] = {}
    for name, module in model.named_modules():
        if isinstance(module, nn.Linear):
            leaf = name.rpartition(".")[2]
            group = name.removesuffix(leaf) + _JOINS.get(leaf, leaf)
            groups.setdefault(group, {})[name] = module
    return groups


def replace_linears(
    model: PreTrainedModel,
    groups: Mapping[str, Mapping[str, nn.Linear]],
    products: Mapping[str, Product],
) -> None:
    """Have each group computed by its product, and the rest of the model in float32."""
    for group, members in groups.items():
        joined = _Joined(products[group], [member.out_features for member in members.values()])
        for name, member in members.items():
            model.set_submodule(name, _Share(joined, member.bias))
    # The embedding is large and only looked up, so it stays as it was stored.
    embedding = model.get_input_embeddings()
    for module in model.modules():
        if module is not embedding:
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.float()
    embedding.register_forward_hook(lambda _module, _ids, output: output.float())


class _Joined:
    """Computes once for the first member of a group, and hands the others their columns."""

    def __init__(self, product: Product, widths: list[int]) -> None:
        self._product = product
        self._widths = widths
        self._waiting: list[Tensor] = []
        self.members = 0

    def columns(self, member: int, hidden: Tensor) -> Tensor:
        if member == 0:
            output = self._product(hidden.reshape(-1, hidden.shape[-1]))
            self._waiting = list(torch.split(output.view(*hidden.shape[:-1], -1), self._widths, -1))
        return self._waiting.pop(0)


class _Share(nn.Module):
    def __init__(self, joined: _Joined, bias: nn.Parameter | None) -> None:
        super().__init__()
        self.bias = bias
        self._joined = joined
        self._member = joined.members
        joined.members += 1

    def forward(self, hidden: Tensor) -> Tensor:
        output = self._joined.columns(self._member, hidden)
        return output if self.bias is None else output + self.bias


def to_int8(weight: Tensor, inputs: Tensor) -> Stored:
    """Round `weight`, after evening out its columns against typical `inputs`."""
    balance = (_column_sizes(weight) / _column_sizes(nn.functional.normalize(inputs))).sqrt()
    rounded, scales = torch.empty_like(weight, dtype=torch.int8), torch.empty(len(weight))
    for first in range(0, len(weight), _ROWS_IN_CACHE):
        part = slice(first, first + _ROWS_IN_CACHE)
        rounded[part], scales[part] = quantize(_rotate(weight[part] / balance))
    return {"weight": rounded, "scales": scales, "balance": balance}


def build_product(stored: Stored, kernel: Kernel) -> Product:
    if "scales" not in stored:
        return pack_precise(stored["weight"])
    multiply = kernel.pack(stored["weight"], stored["scales"])
    balance = stored["balance"].clone()

    def product(rows: Tensor) -> Tensor:
        stretched, scales = scale_rows(_rotate(rows * balance), kernel.limit)
        return multiply(stretched).mul_(scales)

    return product


def _column_sizes(matrix: Tensor) -> Tensor:
    parts = torch.split(matrix, _ROWS_IN_CACHE)
    squares = torch.stack([part.square().sum(dim=0) for part in parts]).sum(dim=0) / len(matrix)
    # A column that was quiet in a short text may not be in the next, so none counts as tiny.
    return (squares + 0.25 * squares.median() + 1e-20).sqrt()


def _rotate(rows: Tensor) -> Tensor:
    """Spread each outlier over its block. Rotating both factors leaves their product the same."""
    block = math.gcd(rows.shape[1], _BLOCK)
    return (rows.reshape(-1, block) @ _hadamard(block)).view(rows.shape)


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(size // 2))
