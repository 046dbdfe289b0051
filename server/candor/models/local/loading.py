"""From a model's folder to an engine on the best device here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import psutil
import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from candor.core.errors import CancelledError, ModelError
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.models.local.conversion import convert
from candor.models.local.converted import (
    conversion_path,
    ensure_conversion,
    is_whole,
    load_conversion,
)
from candor.models.local.engine import Engine
from candor.models.local.kernels import fastest_kernel
from candor.models.local.stock_decoder import StockDecoder
from candor.models.local.text import Text
from candor.models.local.tree_decoder import TreeDecoder, has_fast_path
from candor.models.local.wording import brief, gigabytes

_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# Memory for each parameter, with its share of the cache and of working space.
_BYTES_AS_INT8 = 1.5
_BYTES_TO_CONVERT = 3.5
_BYTES_BESIDE_WEIGHTS = 0.5
_FREE_ROWS_ON_GPU = 32


def load_engine(
    folder: Path, settings: Settings, watch: Watch, on_converted: Callable[[], None] = lambda: None
) -> Engine:
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(settings.threads or default_threads())
    try:
        return _load(folder, settings, watch, on_converted)
    except (CancelledError, ModelError):
        raise
    except Exception as error:  # A bad folder surfaces as nearly any kind of error.
        raise ModelError(
            f"Cannot load the model in {folder}: {brief(error)}. Candor needs an undamaged causal "
            "language model that transformers can run without the model's own code."
        ) from error


def default_threads() -> int:
    """One for each core that we may use, less one for the editor where there are many."""
    process = psutil.Process()
    cores = psutil.cpu_count(logical=False) or 1
    if hasattr(process, "cpu_affinity"):
        cores = min(cores, len(process.cpu_affinity()))
    return cores - 1 if cores > 4 else cores


def _load(
    folder: Path, settings: Settings, watch: Watch, on_converted: Callable[[], None]
) -> Engine:
    config = AutoConfig.from_pretrained(folder, **_SAFELY)
    with torch.device("meta"):
        skeleton = AutoModelForCausalLM.from_config(config, trust_remote_code=False)
    limits = config.get_text_config()
    longest = getattr(limits, "max_position_embeddings", None) or settings.context_tokens
    context = min(settings.context_tokens, longest)
    ends = getattr(limits, "eos_token_id", None) or []
    tokenizer = AutoTokenizer.from_pretrained(folder, **_SAFELY)
    text = Text(tokenizer, [ends] if isinstance(ends, int) else ends)
    device = _choose_device(settings.device)
    fast = has_fast_path(config)
    as_int8 = fast and device.type == "cpu"
    path = conversion_path(folder)

    if as_int8 and not is_whole(path) and (best := fastest_kernel()):
        _check_memory(skeleton, _BYTES_TO_CONVERT, device)
        ensure_conversion(
            path, best, lambda: convert(_pretrained(folder, "auto"), text, best, watch), watch
        )
        on_converted()
    if as_int8 and is_whole(path):
        _check_memory(skeleton, _BYTES_AS_INT8, device)
        kernel = load_conversion(skeleton, path)
        return Engine(TreeDecoder(skeleton.eval(), context, kernel.free_rows), text, context)

    dtype = _float_type(device)
    _check_memory(skeleton, dtype.itemsize + _BYTES_BESIDE_WEIGHTS, device)
    model = _pretrained(folder, dtype)
    torch.nn.Module.to(model, device)
    free_rows = 0 if device.type == "cpu" else _FREE_ROWS_ON_GPU
    decoder = TreeDecoder(model, context, free_rows) if fast else StockDecoder(model)
    return Engine(decoder, text, context)


def _pretrained(folder: Path, dtype: torch.dtype | str) -> PreTrainedModel:
    loaded = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **_SAFELY
    )
    model, report = cast(tuple[PreTrainedModel, dict[str, set[str]]], loaded)
    # transformers would fill these with random numbers.
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return model


def _choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name in present if present[name]))
    if not present[wanted]:
        raise ModelError(f"PyTorch finds no {wanted} device here. Set device to auto or cpu.")
    return torch.device(wanted)


def _float_type(device: torch.device) -> torch.dtype:
    if device.type == "cpu":
        return torch.float32
    native_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
    return torch.bfloat16 if native_bfloat16 else torch.float16


def _check_memory(skeleton: PreTrainedModel, bytes_each: float, device: torch.device) -> None:
    needed = skeleton.num_parameters() * bytes_each
    on_gpu = device.type == "cuda"
    free = torch.cuda.mem_get_info()[0] if on_gpu else psutil.virtual_memory().available
    if needed > free:
        other = "set device to cpu" if on_gpu else "set an endpoint"
        raise ModelError(
            f"The model needs about {gigabytes(needed)} of {'GPU ' * on_gpu}memory, and "
            f"{gigabytes(free)} is free. Close other programs, choose a smaller model, or {other}."
        )
