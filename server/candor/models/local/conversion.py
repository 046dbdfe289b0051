"""Turns a model's linear layers to int8, keeping precision where measurement says it matters."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from candor.core.watch import Watch
from candor.models.local.conversion_texts import CHECKING, FITTING
from candor.models.local.kernels import Kernel, Product
from candor.models.local.linears import (
    Stored,
    build_product,
    linear_groups,
    replace_linears,
    to_int8,
)
from candor.models.local.text import Text

# Mean KL in nats. We promise 0.02 on other code, and the checking text is short.
TOLERATED_DIVERGENCE = 0.012


@dataclass(frozen=True)
class Conversion:
    layers: dict[str, Stored]
    # Embeddings, norms and biases, by their names in the model.
    others: dict[str, Tensor]
    divergence: float


def mean_divergence(reference: Tensor, logits: Tensor) -> float:
    """KL of `logits` from `reference`, averaged over positions."""
    approximate, exact = logits.log_softmax(-1), reference.log_softmax(-1)
    return float(
        torch.nn.functional.kl_div(approximate, exact, reduction="batchmean", log_target=True)
    )


def convert(model: PreTrainedModel, text: Text, kernel: Kernel, watch: Watch) -> Conversion:
    """Uses up `model`."""
    groups = linear_groups(model)
    progress = _Progress(watch, len(groups))
    layers = {
        group: _Layer([member.weight for member in members.values()], kernel, progress)
        for group, members in groups.items()
    }
    replace_linears(model.requires_grad_(False), groups, layers)

    def logits(exchange: tuple[str, str]) -> Tensor:
        ids = text.encode(*exchange)[: model.config.max_position_embeddings]
        embedded = model.get_input_embeddings()(torch.tensor([ids])).requires_grad_()
        output: Tensor = model(inputs_embeds=embedded, use_cache=False).logits[0]
        return output

    with torch.no_grad():
        reference = logits(CHECKING)
    with torch.enable_grad():
        _backpropagate(logits(FITTING))
    with torch.no_grad():
        while (divergence := mean_divergence(reference, logits(CHECKING))) > TOLERATED_DIVERGENCE:
            rounded = [layer for layer in layers.values() if layer.int8]
            if not rounded:
                break
            _restore_most_harmful(rounded, share=1 - 0.9 * TOLERATED_DIVERGENCE / divergence)
    stored = {group: layer.stored() for group, layer in layers.items()}
    return Conversion(stored, dict(model.state_dict()), divergence)


def _backpropagate(logits: Tensor) -> None:
    """With tokens drawn from the model itself, squared gradients give the KL of a small error."""
    generator = torch.Generator().manual_seed(0)
    drawn = torch.multinomial(logits.detach().softmax(-1), 1, generator=generator).flatten()
    torch.autograd.backward(torch.nn.functional.cross_entropy(logits, drawn, reduction="sum"))


def _restore_most_harmful(layers: list["_Layer"], share: float) -> None:
    """Undo `share` of the harm, at the least cost in weights."""
    remaining = share * sum(layer.harm for layer in layers)
    for layer in sorted(layers, key=lambda layer: -layer.harm / layer.size):
        layer.restore()
        remaining -= layer.harm
        if remaining <= 0:
            return


class _Progress:
    def __init__(self, watch: Watch, layers: int) -> None:
        self._watch = watch
        self._layers = layers
        self._done = 0
        self._shown = -1

    def advance(self) -> None:
        self._watch.check()
        # Four passes over the layers are certain; the last fifth is left for further checks.
        percent = min(99, 20 * self._done // self._layers)
        self._done += 1
        if percent > self._shown:
            self._shown = percent
            self._watch.report(f"Converting the model, once only: {percent}%")


class _Layer:
    """A group of linear layers: exact at first, rounded once a gradient has passed through it."""

    def __init__(self, weights: list[Tensor], kernel: Kernel, progress: _Progress) -> None:
        self._weights = weights
        self._kernel = kernel
        self._progress = progress
        self._fitted = False
        self._product: Product | None = None
        self._scales = self._squared_errors = torch.empty(0)
        self.int8: Stored | None = None
        self.size = sum(weight.numel() for weight in weights)
        self.harm = 0.0

    def __call__(self, rows: Tensor) -> Tensor:
        self._progress.advance()
        if torch.is_grad_enabled():
            output: Tensor = _Measured.apply(rows, self)  # type: ignore[no-untyped-call]
            return output
        if not self._fitted:
            return rows @ self._exact().T
        self._product = self._product or build_product(self.stored(), self._kernel)
        return self._product(rows)

    def fit(self, rows: Tensor) -> Tensor:
        weight = self._exact()
        self.int8 = to_int8(weight, rows)
        self._fitted = True
        output = rows @ weight.T
        # Each token's error, in units of an output's scale, is much the same in every output.
        some = slice(None, None, 16)
        self._scales = self.int8["scales"]
        part = {
            "weight": self.int8["weight"][some].contiguous(),
            "scales": self._scales[some].contiguous(),
        }
        errors = build_product(self.int8 | part, self._kernel)(rows) - output[:, some]
        self._squared_errors = (errors / part["scales"]).square().mean(dim=1)
        return output

    def weigh(self, gradient: Tensor) -> Tensor:
        self._progress.advance()
        self.harm = float((gradient * self._scales).square().sum(dim=1) @ self._squared_errors)
        return gradient @ self._exact()

    def restore(self) -> None:
        self.int8 = self._product = None

    def stored(self) -> Stored:
        return self.int8 or {"weight": torch.cat(self._weights)}

    def _exact(self) -> Tensor:
        return torch.cat(self._weights).float()


class _Measured(torch.autograd.Function):
    """Autograd's own product would hold every layer's float32 weights at once."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: _Layer) -> Tensor:
        ctx.layer = layer
        return layer.fit(rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.weigh(gradients[0]), None
