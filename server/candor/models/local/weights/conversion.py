"""Turns a model's linear layers to int8, keeping precision where measurement says it matters.

Only one layer's weights are in memory at a time.
"""

from typing import Any, Protocol

import torch
from torch import Tensor

from candor.core.progress import ProgressMonitor
from candor.models.local.decoding.text import Text
from candor.models.local.weights.checkpoint import Checkpoint, Weight
from candor.models.local.weights.conversion_texts import CHECKING, FITTING
from candor.models.local.weights.kernels import Kernel
from candor.models.local.weights.linears import (
    Rounded,
    balance_of,
    build_product,
    column_squares,
    to_int8,
)

# Mean KL in nats. We promise 0.02 on other code, and the checking text is short.
TOLERATED_DIVERGENCE = 0.012
# Compared at a time, since each has a number for the whole vocabulary.
_POSITIONS = 16


class Store(Protocol):
    def write(self, group: str, rounded: Rounded) -> None: ...

    def read(self, group: str) -> Rounded: ...

    def discard(self, group: str) -> None:
        """That group stays in floating point."""


def mean_divergence(reference: Tensor, logits: Tensor) -> float:
    """KL of `logits` from `reference`, averaged over positions."""
    pairs = zip(*(torch.split(each, _POSITIONS) for each in (reference, logits)), strict=True)
    total = sum(
        torch.nn.functional.kl_div(
            approximate.log_softmax(-1), exact.log_softmax(-1), reduction="sum", log_target=True
        )
        for exact, approximate in pairs
    )
    return float(total) / len(reference)


def convert(
    checkpoint: Checkpoint, text: Text, kernel: Kernel, store: Store, monitor: ProgressMonitor
) -> float:
    """Fills `store`, and returns the divergence that is left."""
    weights = checkpoint.weights()
    progress = _Progress(monitor, len(weights))
    layers = {
        group: _Layer(group, weight, kernel, store, progress) for group, weight in weights.items()
    }
    model = checkpoint.model(layers)

    def logits(exchange: tuple[str, str]) -> Tensor:
        ids = text.encode(*exchange)[: getattr(model.config, "max_position_embeddings", None)]
        embedded = model.get_input_embeddings()(torch.tensor([ids])).requires_grad_()
        output: Tensor = model(inputs_embeds=embedded, use_cache=False).logits[0]
        return output

    with torch.no_grad():
        reference = logits(CHECKING)
    halved = torch.autograd.graph.saved_tensors_hooks(Tensor.bfloat16, Tensor.float)
    with torch.enable_grad(), halved:
        fitted: Tensor | None = logits(FITTING)
    with torch.no_grad():
        while (divergence := mean_divergence(reference, logits(CHECKING))) > TOLERATED_DIVERGENCE:
            rounded = [layer for layer in layers.values() if layer.is_rounded]
            if not rounded:
                break
            if fitted is not None:
                _backpropagate(fitted)
                fitted = None
            _restore_most_harmful(rounded, share=1 - 0.9 * TOLERATED_DIVERGENCE / divergence)
    return divergence


def _backpropagate(logits: Tensor) -> None:
    """With tokens drawn from the model itself, squared gradients give the KL of a small error."""
    gradient = logits.softmax(-1)
    drawn = torch.multinomial(gradient, 1, generator=torch.Generator().manual_seed(0))
    torch.autograd.backward(logits, gradient.scatter_add_(1, drawn, -torch.ones(drawn.shape)))


def _restore_most_harmful(layers: list[_Layer], share: float) -> None:
    """Undo `share` of the harm, at the least cost in weights."""
    remaining = share * sum(layer.harm for layer in layers)
    for layer in sorted(layers, key=lambda layer: -layer.harm / layer.size):
        layer.restore()
        remaining -= layer.harm
        if remaining <= 0:
            return


class _Progress:
    def __init__(self, monitor: ProgressMonitor, layers: int) -> None:
        self._monitor = monitor
        self._layers = layers
        self._done = 0
        self._shown = -1

    def advance(self) -> None:
        self._monitor.check()
        # Three passes over the layers are certain; the last tenth is left for further checks.
        percent = min(99, 30 * self._done // self._layers)
        self._done += 1
        if percent > self._shown:
            self._shown = percent
            self._monitor.report(f"Converting the model, once only: {percent}%")


class _Layer:
    """A group of linear layers: exact at first, and rounded by the pass that keeps gradients."""

    def __init__(
        self, group: str, weight: Weight, kernel: Kernel, store: Store, progress: _Progress
    ) -> None:
        self._group = group
        self._weight = weight
        self._kernel = kernel
        self._store = store
        self._progress = progress
        self._scales = self._squared_errors = torch.empty(0)
        self.is_rounded = False
        self.size = weight.shape[0] * weight.shape[1]
        self.harm = 0.0

    def __call__(self, rows: Tensor) -> Tensor:
        self._progress.advance()
        if torch.is_grad_enabled():
            output: Tensor = _Measured.apply(rows, self)
            return output
        if self.is_rounded:
            return build_product(self._store.read(self._group), self._kernel)(rows)
        return self._weight(rows)

    def fit(self, rows: Tensor) -> Tensor:
        outputs, inputs = self._weight.shape
        output, squares = rows.new_empty(len(rows), outputs), torch.zeros(inputs)
        for place, slab in self._weight.slabs():
            output[:, place] = rows @ slab.T
            squares += column_squares(slab)
        balance = balance_of(squares, rows)
        weight, self._scales = torch.empty(outputs, inputs, dtype=torch.int8), torch.empty(outputs)
        for place, slab in self._weight.slabs():
            to_int8(slab, balance, weight[place], self._scales[place])
        whole = {"weight": weight, "scales": self._scales}
        self._store.write(self._group, whole | {"balance": balance})
        self.is_rounded = True
        # Each token's error, in units of an output's scale, is much the same in every output.
        some = slice(None, None, 16)
        part = {name: tensor[some].contiguous() for name, tensor in whole.items()}
        errors = build_product(part | {"balance": balance}, self._kernel)(rows) - output[:, some]
        self._squared_errors = (errors / part["scales"]).square().mean(dim=1)
        return output

    def weigh(self, gradient: Tensor) -> Tensor:
        self._progress.advance()
        self.harm = float((gradient * self._scales).square_().sum(dim=1) @ self._squared_errors)
        passed = gradient.new_zeros(len(gradient), self._weight.shape[1])
        for place, slab in self._weight.slabs():
            passed.addmm_(gradient[:, place], slab)
        return passed

    def restore(self) -> None:
        self._store.discard(self._group)
        self.is_rounded = False


class _Measured(torch.autograd.Function):
    """Autograd's own product would hold every layer's float32 weights at once."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: _Layer) -> Tensor:
        ctx.layer = layer
        return layer.fit(rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.weigh(gradients[0]), None
