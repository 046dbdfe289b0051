"""Keeps conversions on disk, and builds a model from one."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from transformers import PreTrainedModel

from candor.core.errors import ModelError
from candor.core.watch import Watch
from candor.models.local.conversion import Conversion
from candor.models.local.kernels import Kernel, Product
from candor.models.local.linears import build_product, linear_groups, replace_linears
from candor.models.local.wording import brief

_FORMAT = 1
_OTHERS = "others"


def conversion_path(folder: Path) -> Path:
    """Named after all that its fidelity and speed were measured on."""
    files = [folder / "config.json", *sorted(folder.glob("*.safetensors"))]
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    features = sorted(name for name, has in torch.cpu.get_capabilities().items() if has is True)
    key = repr((_FORMAT, stamps, features, torch.__version__))
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return user_cache_path("candor") / "converted" / f"{digest}.safetensors"


def is_whole(path: Path) -> bool:
    try:
        with safe_open(path, "pt"):
            return True
    except (OSError, SafetensorError):
        return False


def ensure_conversion(
    path: Path, kernel: Kernel, convert: Callable[[], Conversion], watch: Watch
) -> None:
    """Convert unless another process does so first. The file appears whole or not at all."""
    lock = FileLock(path.with_suffix(".lock"))
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                watch.report("Waiting for another Candor to convert the model")
                watch.check()
    try:
        if not is_whole(path):
            _save(convert(), kernel, path)
    finally:
        lock.release()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"Cannot store the converted model ({brief(error)}). Check that {path.parent} can be "
            "written and has room."
        ) from error


def _save(conversion: Conversion, kernel: Kernel, path: Path) -> None:
    tensors = {
        f"{group}:{name}": tensor
        for group, stored in {**conversion.layers, _OTHERS: conversion.others}.items()
        for name, tensor in stored.items()
    }
    notes = {"kernel": json.dumps(asdict(kernel)), "divergence": str(conversion.divergence)}
    # A folder, since safetensors writes temporary files of its own beside the one asked for.
    workshop = path.with_suffix(".partial")
    try:
        with _writing(path):
            workshop.mkdir(exist_ok=True)
            save_file(tensors, workshop / path.name, notes)
            (workshop / path.name).replace(path)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)


def load_conversion(skeleton: PreTrainedModel, path: Path) -> Kernel:
    """Fill a model that was built on the meta device."""
    with safe_open(path, "pt") as file:
        kernel = Kernel(**json.loads(file.metadata()["kernel"]))
    others = _read(path, _OTHERS)
    skeleton.load_state_dict(others, strict=False, assign=True)
    rotary = skeleton.get_submodule("model.rotary_emb")
    skeleton.set_submodule("model.rotary_emb", type(rotary)(skeleton.config))
    groups = linear_groups(skeleton)

    def pack(group: str) -> Product:
        return build_product(_read(path, group), kernel)

    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        products = dict(zip(groups, pool.map(pack, groups), strict=True))
    replace_linears(skeleton, groups, products)
    return kernel


def _read(path: Path, group: str) -> dict[str, torch.Tensor]:
    """Maps the file anew, so that a layer's pages are let go as soon as it is packed."""
    with safe_open(path, "pt") as file:
        keys = [key for key in file.offset_keys() if key.startswith(f"{group}:")]
        return {key.partition(":")[2]: file.get_tensor(key) for key in keys}
