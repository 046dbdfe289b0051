"""Int8 layers that take the place of a model's linear ones."""

import math
from collections.abc import Mapping
from functools import cache

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from candor.models.local.weights.kernels import Kernel, Product, quantize, scale_rows

# A group in int8: its `weight`, `scales` for the outputs and a `balance` for the inputs.
Rounded = dict[str, Tensor]

_BLOCK = 64
_ROWS_IN_CACHE = 64
# Layers that read the same input run as one product, under the first one's name.
_JOINS = {"k_proj": "q_proj", "v_proj": "q_proj", "up_proj": "gate_proj"}


def linear_groups(model: PreTrainedModel) -> dict[str, dict[str, nn.Linear]]:
    groups: dict[str, dict[str, nn.Linear]] = {}
    for name, module in model.named_modules():
        if type(module) is nn.Linear:
            leaf = name.rpartition(".")[2]
            group = name.removesuffix(leaf) + _JOINS.get(leaf, leaf)
            groups.setdefault(group, {})[name] = module
    return groups


def replace_linears(model: PreTrainedModel, products: Mapping[str, Product]) -> None:
    for group, members in linear_groups(model).items():
        joined = _Joined(products[group], [member.out_features for member in members.values()])
        for index, (name, member) in enumerate(members.items()):
            model.set_submodule(name, _Share(joined, index, member.bias))


class _Joined:
    """Computes once for the first member of a group, and hands the others their columns."""

    def __init__(self, product: Product, widths: list[int]) -> None:
        self._product = product
        self._widths = widths
        self._waiting: dict[int, tuple[Tensor, Tensor]] = {}

    def columns(self, member: int, hidden: Tensor) -> Tensor:
        if member not in self._waiting or self._waiting[member][0] is not hidden:
            output = self._product(hidden.reshape(-1, hidden.shape[-1]))
            parts = output.view(*hidden.shape[:-1], -1).split_with_sizes(self._widths, -1)
            self._waiting = {index: (hidden, part) for index, part in enumerate(parts)}
        return self._waiting.pop(member)[1]


class _Share(nn.Module):
    def __init__(self, joined: _Joined, member: int, bias: nn.Parameter | None) -> None:
        super().__init__()
        self.bias = bias
        self._joined = joined
        self._member = member

    def forward(self, hidden: Tensor) -> Tensor:
        output = self._joined.columns(self._member, hidden)
        return output if self.bias is None else output + self.bias


def column_squares(matrix: Tensor) -> Tensor:
    parts = torch.split(matrix, _ROWS_IN_CACHE)
    return torch.stack([part.square().sum(dim=0) for part in parts]).sum(dim=0)


def balance_of(weight_squares: Tensor, inputs: Tensor) -> Tensor:
    """Factors that even out a weight's columns against typical `inputs`."""
    input_squares = column_squares(nn.functional.normalize(inputs))
    return (_column_sizes(weight_squares) / _column_sizes(input_squares)).sqrt()


def to_int8(weight: Tensor, balance: Tensor, rounded: Tensor, scales: Tensor) -> None:
    """Fills `rounded` and `scales`."""
    for first in range(0, len(weight), _ROWS_IN_CACHE):
        part = slice(first, first + _ROWS_IN_CACHE)
        rounded[part], scales[part] = quantize(_rotate(weight[part] / balance))


def build_product(stored: Rounded, kernel: Kernel) -> Product:
    multiply = kernel.pack(stored["weight"], stored["scales"])
    balance = stored["balance"].clone()

    def product(rows: Tensor) -> Tensor:
        stretched, scales = scale_rows(_rotate(rows * balance), kernel.limit)
        return multiply(stretched).mul_(scales)

    return product


def _column_sizes(squares: Tensor) -> Tensor:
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
