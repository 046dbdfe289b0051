"""From a model's folder to an engine on the best device here."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

import psutil
import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.local.decoding.decoder import Decoder
from candor.models.local.decoding.engine import Engine
from candor.models.local.decoding.fast_path import has_fast_path
from candor.models.local.decoding.stock_decoder import StockDecoder
from candor.models.local.decoding.text import Text
from candor.models.local.decoding.tree_decoder import TreeDecoder
from candor.models.local.memory import (
    ShortOfMemoryError,
    free_memory,
    held_memory,
    needed_memory,
    release_memory,
)
from candor.models.local.weights.checkpoint import Checkpoint
from candor.models.local.weights.conversion import convert
from candor.models.local.weights.conversion_texts import CHECKING
from candor.models.local.weights.converted import (
    DamagedError,
    conversion_path,
    ensure_conversion,
    load_conversion,
    remove_conversion,
)
from candor.models.local.weights.kernels import fastest_kernel
from candor.models.local.wording import brief, gigabytes

Device = Literal["cuda", "mps", "cpu"]

_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_FREE_ROWS_ON_GPU = 32


class GpuError(ModelError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The GPU cannot run the model: {cause}. Set device to auto or cpu.")
        self.cause = cause


def load_engine(folder: Path, settings: Settings, monitor: ProgressMonitor) -> Engine:
    transformers.logging.disable_progress_bar()
    set_threads(settings)
    try:
        return _load(folder, settings, monitor)
    except CancelledError, ModelError:
        raise
    except Exception as error:  # A bad folder surfaces as nearly any kind of error.
        raise ModelError(
            f"Cannot load the model in {folder}: {brief(error)}. Candor needs an undamaged causal "
            "language model that transformers can run without the model's own code."
        ) from error


def set_threads(settings: Settings) -> None:
    torch.set_num_threads(settings.threads or _default_threads())


def _default_threads() -> int:
    """One for each core that we may use, less one for the editor where there are many."""
    process = psutil.Process()
    cores = psutil.cpu_count(logical=False) or 1
    if hasattr(process, "cpu_affinity"):
        cores = min(cores, len(process.cpu_affinity()))
    return cores - 1 if cores > 4 else cores


def _load(folder: Path, settings: Settings, monitor: ProgressMonitor) -> Engine:
    config = AutoConfig.from_pretrained(folder, **_SAFELY)
    with torch.device("meta"):
        skeleton = AutoModelForCausalLM.from_config(config, trust_remote_code=False)
    limits = config.get_text_config()
    ends = getattr(limits, "eos_token_id", None) or []
    tokenizer = AutoTokenizer.from_pretrained(folder, **_SAFELY)
    text = Text(tokenizer, [ends] if isinstance(ends, int) else ends)
    device = torch.device(choose_device(settings.device))
    decoder = (
        _in_int8(folder, skeleton, text, monitor) or _in_float32(folder, skeleton, text, monitor)
        if device.type == "cpu"
        else _on_gpu(folder, skeleton, text, device, monitor)
    )
    longest = getattr(limits, "max_position_embeddings", None)
    return Engine(decoder, text, settings.context_tokens, longest)


def _in_int8(
    folder: Path, skeleton: PreTrainedModel, text: Text, monitor: ProgressMonitor
) -> Decoder | None:
    """None where the processor or the model does not allow it."""
    checkpoint, path = Checkpoint(folder, skeleton), conversion_path(folder)
    if not checkpoint.is_convertible:
        return None
    _check_memory(needed_memory(skeleton.num_parameters(), 1))
    if path.exists():
        try:
            return _converted(checkpoint, path, monitor)
        except DamagedError:
            logging.getLogger(__name__).warning("The converted model is damaged; converting anew.")
            remove_conversion(path, monitor)
    # Rounding would hide a small difference, so the check reads the exact weights.
    unrounded = checkpoint.model(checkpoint.weights())
    kernel = fastest_kernel()
    if not (kernel and has_fast_path(unrounded, text.encode(*CHECKING), monitor)):
        return None
    fill = partial(convert, checkpoint, text, kernel, monitor=monitor)
    ensure_conversion(path, checkpoint.linear_size, kernel, fill, monitor)
    release_memory()
    monitor.report("Loading the converted model")
    return _converted(checkpoint, path, monitor)


def _converted(checkpoint: Checkpoint, path: Path, monitor: ProgressMonitor) -> Decoder:
    model, kernel = load_conversion(checkpoint, path, monitor)
    return TreeDecoder(model, kernel.free_rows)


def _in_float32(
    folder: Path, skeleton: PreTrainedModel, text: Text, monitor: ProgressMonitor
) -> Decoder:
    _check_memory(needed_memory(skeleton.num_parameters(), torch.float32.itemsize))
    return _decoder(_pretrained(folder, torch.float32), text, 0, monitor)


def _on_gpu(
    folder: Path,
    skeleton: PreTrainedModel,
    text: Text,
    device: torch.device,
    monitor: ProgressMonitor,
) -> Decoder:
    is_cuda = device.type == "cuda"
    with _blaming_gpu():
        dtype = torch.bfloat16 if is_cuda and torch.cuda.is_bf16_supported(False) else torch.float16
        # MPS shares the machine's memory.
        free = torch.cuda.mem_get_info()[0] if is_cuda else _free_here()
    if (needed := needed_memory(skeleton.num_parameters(), dtype.itemsize)) > free:
        raise GpuError(f"it needs about {gigabytes(needed)}, and {gigabytes(free)} is free")
    model = _pretrained(folder, dtype)
    with _blaming_gpu():
        torch.nn.Module.to(model, device)
        return _decoder(model, text, _FREE_ROWS_ON_GPU, monitor)


@contextmanager
def _blaming_gpu() -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise
    except Exception as error:  # Drivers and back ends fail with errors of many kinds.
        raise GpuError(brief(error)) from error


def _decoder(
    model: PreTrainedModel, text: Text, free_rows: int, monitor: ProgressMonitor
) -> Decoder:
    is_fast = has_fast_path(model, text.encode(*CHECKING), monitor)
    return TreeDecoder(model, free_rows) if is_fast else StockDecoder(model)


def _pretrained(folder: Path, dtype: torch.dtype) -> PreTrainedModel:
    loaded = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **_SAFELY
    )
    model, report = cast(tuple[PreTrainedModel, dict[str, set[str]]], loaded)
    # transformers would fill these with random numbers.
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return model


def choose_device(wanted: Device | Literal["auto"]) -> Device:
    present: dict[Device, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.mps.is_available,
        "cpu": lambda: True,
    }
    if wanted == "auto":
        return next(name for name in present if present[name]())
    if not present[wanted]():
        raise ModelError(f"PyTorch finds no {wanted} device here. Set device to auto or cpu.")
    return wanted


def _free_here() -> int:
    """What this process holds is part of the need, or left by an earlier model for reuse."""
    return free_memory() + held_memory(psutil.Process())


def _check_memory(needed: float) -> None:
    if needed > (free := _free_here()):
        raise ShortOfMemoryError("The model", needed, free)
