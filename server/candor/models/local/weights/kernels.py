"""oneDNN's prepacked int8 matrix products, and the measurements that choose among them."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

# Multiplies rows by packed weights.
Product = Callable[[Tensor], Tensor]

WEIGHT_LIMIT = 127
# Without VNNI, pairs of products are added in 16 bits and saturate; 63 never does. Rotated values
# are seldom large together, so a wider range usually loses less than it gains.
_ACTIVATION_LIMITS = (127, 111, 95, 79, 63)
_TOLERATED_ERROR = 0.05
# oneDNN's output: no scale, no zero point, and no operation fused after the product.
_PLAIN_FLOAT: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")
# A convolution's stride, padding, dilation and groups.
_POINTWISE: tuple[object, ...] = ([1, 1], [0, 0], [1, 1], 1)
# A step of this many rows costs about as much as a step of one, which waits on memory.
_FREE_ROWS_WITHOUT_VNNI, _FREE_ROWS = 4, 16


def _unsigned(rows: Tensor, limit: int) -> Tensor:
    # NumPy does this four times as fast as PyTorch.
    return torch.from_numpy((rows.numpy() + (limit + 0.5)).astype("uint8"))


def _pack_convolution(weight: Tensor, scales: Tensor, limit: int) -> Product:
    """Rows as a line of pixels. Without VNNI, oneDNN keeps only a convolution's weights packed."""
    outputs, inputs = weight.shape
    scales, zeros = scales.clone(), torch.zeros(outputs, dtype=torch.int64)
    # Takes back what made the rows unsigned.
    sums = [part.sum(1, dtype=torch.int32) for part in torch.split(weight, 64)]
    bias = -limit * scales * torch.cat(sums)
    packed = torch.ops.onednn.qconv_prepack(
        weight[:, :, None, None], scales, 1.0, 0, *_POINTWISE, [1, inputs, 1, 16]
    )
    convolve = torch.ops.onednn.qconv_pointwise.default
    operands = (1.0, 0, packed, scales, zeros, bias, *_POINTWISE, *_PLAIN_FLOAT)

    def multiply(rows: Tensor) -> Tensor:
        pixels = _unsigned(rows, limit).view(1, 1, -1, inputs).permute(0, 3, 1, 2)
        output: Tensor = convolve(pixels, *operands)
        return output.permute(0, 2, 3, 1).reshape(-1, outputs)

    return multiply


def _pack_linear(weight: Tensor, scales: Tensor, limit: int) -> Product:
    zeros = torch.zeros(len(scales), dtype=torch.int64)
    packed = torch.ops.onednn.qlinear_prepack(weight, [16, weight.shape[1]])
    multiply = torch.ops.onednn.qlinear_pointwise.default
    operands = (1.0, limit, packed, scales.clone(), zeros, None, *_PLAIN_FLOAT)
    return lambda rows: multiply(_unsigned(rows, limit), *operands)


_PACKERS = {"convolution": _pack_convolution, "linear": _pack_linear}


@dataclass(frozen=True)
class Kernel:
    name: str
    # Activations are rounded to whole numbers from -limit to limit.
    limit: int

    @property
    def free_rows(self) -> int:
        # Only processors with VNNI are accurate over the whole range.
        return _FREE_ROWS if self.limit == _ACTIVATION_LIMITS[0] else _FREE_ROWS_WITHOUT_VNNI

    def pack(self, weight: Tensor, scales: Tensor) -> Product:
        """The product takes rows whose values lie within `limit`."""
        return _PACKERS[self.name](weight, scales, self.limit)


def pack_precise(weight: Tensor) -> Product:
    """A floating-point product, for the layers that int8 would harm. Half precision is faster."""
    if "fbgemm" in torch.backends.quantized.supported_engines:
        with suppress(AttributeError):
            torch.backends.quantized.engine = "fbgemm"
            packed = torch.ops.quantized.linear_prepack_fp16(weight, None)
            return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, packed)
    return lambda rows: torch.nn.functional.linear(rows, weight)


def scale_rows(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Stretch each row in place to reach `limit`; also return the factors that undo it."""
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_min_(1e-20).div_(limit)
    return rows.div_(scales), scales


def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers and a scale for each output. Overwrites `weight`."""
    stretched, scales = scale_rows(weight, WEIGHT_LIMIT)
    return stretched.round_().to(torch.int8), scales.flatten()


def usable_kernels() -> list[Kernel]:
    """Kernels that give right answers on this processor, each at its most accurate range."""
    generator = torch.Generator().manual_seed(0)
    weight = torch.randn(256, 2048, generator=generator)
    rows = torch.randn(64, 2048, generator=generator)
    exact = rows @ weight.T
    quantized = quantize(weight)

    def error(kernel: Kernel) -> float:
        stretched, scales = scale_rows(rows.clone(), kernel.limit)
        return float((kernel.pack(*quantized)(stretched) * scales - exact).std() / exact.std())

    usable = []
    for name in _PACKERS:
        # A build or a processor may lack the operator, and only trying it tells.
        with suppress(RuntimeError, AttributeError):
            best = min((Kernel(name, limit) for limit in _ACTIVATION_LIMITS), key=error)
            if error(best) < _TOLERATED_ERROR:
                usable.append(best)
    return usable


def fastest_kernel() -> Kernel | None:
    return min(usable_kernels(), key=_seconds, default=None)


def _seconds(kernel: Kernel) -> float:
    """Time a step of one row and one of twelve, over more weights than a cache holds."""
    weight = torch.ones(8192, 2048, dtype=torch.int8)
    products = [kernel.pack(weight, torch.ones(len(weight))) for _ in range(4)]

    def once(rows: Tensor) -> float:
        start = time.perf_counter()
        for product in products:
            product(rows)
        return time.perf_counter() - start

    return sum(min(once(torch.ones(count, 2048)) for _ in range(8)) for count in (1, 12))
