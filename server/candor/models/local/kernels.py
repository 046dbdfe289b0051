"""PyTorch's prepacked int8 matrix products, and the measurements that choose among them."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

# Multiplies rows whose values lie within the kernel's `limit` by packed weights.
Product = Callable[[Tensor], Tensor]

WEIGHT_LIMIT = 127
# Without VNNI, pairs of products are added in 16 bits and saturate; 63 never does. Rotated values
# are seldom large together, so a wider range usually loses less than it gains.
_ACTIVATION_LIMITS = (127, 111, 95, 79, 63)
_TOLERATED_ERROR = 0.05
# oneDNN's output: no scale, no zero point, and no operation fused after the product.
_PLAIN_FLOAT: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")
# A step of this many rows costs about as much as a step of one, which waits on memory.
_FREE_ROWS = {"fbgemm": 4, "onednn": 16}


def _pack_fbgemm(weight: Tensor, scales: Tensor, limit: int) -> Product:
    torch.backends.quantized.engine = "fbgemm"
    zeros = torch.zeros(len(scales), dtype=torch.int64)
    quantized = torch._make_per_channel_quantized_tensor(weight, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(quantized, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda rows: multiply(rows, 1.0, limit, packed)


def _pack_onednn(weight: Tensor, scales: Tensor, limit: int) -> Product:
    zeros = torch.zeros(len(scales), dtype=torch.int64)
    packed = torch.ops.onednn.qlinear_prepack(weight, [16, weight.shape[1]])
    multiply = torch.ops.onednn.qlinear_pointwise.default
    operands = (1.0, limit, packed, scales.clone(), zeros, None)
    return lambda rows: multiply((rows + (limit + 0.5)).to(torch.uint8), *operands, *_PLAIN_FLOAT)


_PACKERS = {"fbgemm": _pack_fbgemm, "onednn": _pack_onednn}


@dataclass(frozen=True)
class Kernel:
    name: str
    # Activations are rounded to whole numbers from -limit to limit.
    limit: int

    @property
    def free_rows(self) -> int:
        return _FREE_ROWS[self.name]

    def pack(self, weight: Tensor, scales: Tensor) -> Product:
        return _PACKERS[self.name](weight, scales, self.limit)


def pack_precise(weight: Tensor) -> Product:
    """A floating-point product, for the layers that int8 would harm."""
    if "fbgemm" not in torch.backends.quantized.supported_engines:
        full = weight.float()
        return lambda rows: torch.nn.functional.linear(rows, full)
    torch.backends.quantized.engine = "fbgemm"
    packed = torch.ops.quantized.linear_prepack_fp16(weight.float(), None)
    return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, packed)


def scale_rows(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Stretch each row in place to reach `limit`; also return the factors that undo it."""
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_min_(1e-20).div_(limit)
    return rows.div_(scales), scales


def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers and a scale for each output. Overwrites `weight`."""
    stretched, scales = scale_rows(weight, WEIGHT_LIMIT)
    return stretched.round_().to(torch.int8), scales.flatten()


def usable_kernels() -> list[Kernel]:
    """Those that give right answers on this processor, each at its most accurate range."""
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
