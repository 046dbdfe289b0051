"""Keeps conversions on disk, and builds a model from one."""

import hashlib
import json
import math
import shutil
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
import transformers
from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import PreTrainedModel

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.models.local.source import weight_files
from candor.models.local.weights.checkpoint import Checkpoint
from candor.models.local.weights.conversion import Store
from candor.models.local.weights.kernels import Kernel, Product, pack_precise
from candor.models.local.weights.linears import Rounded, build_product
from candor.models.local.wording import brief, gigabytes

_FORMAT = 2
_NOTES = "notes.json"


class DamagedError(Exception):
    """A conversion is not as it was written."""


def conversion_path(folder: Path) -> Path:
    """A folder, named after all that its fidelity and speed were measured on."""
    files = [folder / "config.json", *weight_files(folder)]
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    features = sorted(name for name, has in torch.cpu.get_capabilities().items() if has is True)
    key = repr((_FORMAT, stamps, features, torch.__version__, transformers.__version__))
    return user_cache_path("candor") / "converted" / hashlib.sha256(key.encode()).hexdigest()[:12]


class _Files:
    """A file for each group, known by its checksum."""

    def __init__(self, folder: Path, checksums: dict[str, int]) -> None:
        self._folder = folder
        self.checksums = checksums

    def write(self, group: str, rounded: Rounded) -> None:
        save_file(rounded, self._path(group))
        self.checksums[group] = _checksum(rounded)

    def read(self, group: str) -> Rounded:
        rounded = load_file(self._path(group))
        if _checksum(rounded) != self.checksums[group]:
            raise SafetensorError(f"{group} has changed on disk")
        return rounded

    def discard(self, group: str) -> None:
        self._path(group).unlink()
        del self.checksums[group]

    def _path(self, group: str) -> Path:
        return self._folder / f"{group}.safetensors"


def _checksum(rounded: Rounded) -> int:
    checksum = 0
    for name in sorted(rounded):
        checksum = zlib.crc32(rounded[name].numpy().data, checksum)
    return checksum


def ensure_conversion(
    path: Path,
    size: int,
    kernel: Kernel,
    convert: Callable[[Store], float],
    monitor: ProgressMonitor,
) -> None:
    """Convert unless another process does so first. The folder appears whole or not at all."""
    workshop = path.with_suffix(".partial")
    with _writing(path), _locked(path, monitor):
        if path.exists():
            return
        shutil.rmtree(workshop, ignore_errors=True)
        if size > (free := shutil.disk_usage(path.parent).free):
            raise OSError(f"it takes {gigabytes(size)}, and {gigabytes(free)} is free")
        try:
            workshop.mkdir()
            files = _Files(workshop, {})
            notes = {"divergence": convert(files), "kernel": asdict(kernel)}
            (workshop / _NOTES).write_text(json.dumps(notes | {"checksums": files.checksums}))
            workshop.replace(path)
        finally:
            shutil.rmtree(workshop, ignore_errors=True)


def remove_conversion(path: Path, monitor: ProgressMonitor) -> None:
    with _writing(path), _locked(path, monitor):
        shutil.rmtree(path)


@contextmanager
def _locked(path: Path, monitor: ProgressMonitor) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            monitor.report("Waiting for another Candor to convert the model")
            monitor.check()
    try:
        yield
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


def load_conversion(
    checkpoint: Checkpoint, path: Path, monitor: ProgressMonitor
) -> tuple[PreTrainedModel, Kernel]:
    with _reading():
        notes = json.loads((path / _NOTES).read_bytes())
        kernel, files = Kernel(**notes["kernel"]), _Files(path, notes["checksums"])
    weights = checkpoint.weights()

    def pack(group: str) -> Product:
        monitor.check()
        if group not in files.checksums:
            return pack_precise(weights[group].whole())
        with _reading():
            return build_product(files.read(group), kernel)

    # Packing holds a layer twice, so the largest go while most memory is still free.
    groups = sorted(weights, key=lambda group: -math.prod(weights[group].shape))
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        products = dict(zip(groups, pool.map(pack, groups), strict=True))
    return checkpoint.model(products), kernel


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DamagedError from error
