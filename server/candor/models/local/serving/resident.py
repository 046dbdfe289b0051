"""The one model in memory, which moves to the CPU if a GPU that `auto` chose lets it down."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.models.local.decoding.engine import Engine, NotANumberError
from candor.models.local.loading import Device, GpuError, choose_device, load_engine, set_threads
from candor.models.local.memory import release_memory
from candor.models.local.serving.messages import Request
from candor.models.local.weights.converted import conversion_path
from candor.models.local.wording import brief


class Resident:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        # Its weights as they were on disk, and its device.
        self._loaded: tuple[Path, str] | None = None
        self._failed_on_gpu: set[Path] = set()

    @property
    def is_loaded(self) -> bool:
        return self._engine is not None

    def holds(self, request: Request) -> bool:
        return self._loaded == self._wanted(request)

    def _wanted(self, request: Request) -> tuple[Path, Device]:
        device = request.settings.device
        has_failed = device == "auto" and request.folder in self._failed_on_gpu
        return conversion_path(request.folder), "cpu" if has_failed else choose_device(device)

    def unload(self) -> None:
        self._engine = self._loaded = None
        release_memory()
        torch.cuda.empty_cache()

    def load(self, request: Request, monitor: ProgressMonitor) -> Engine:
        settings, wanted = request.settings, self._wanted(request)
        if self._engine and self._loaded == wanted:
            return self._engine
        self.unload()
        monitor.report(f"Loading {request.name}")
        try:
            self._engine = load_engine(request.folder, replace(settings, device=wanted[1]), monitor)
        except GpuError as error:
            self._leave_gpu(request, error.cause)
        else:
            self._loaded = wanted
            return self._engine
        return self.load(request, monitor)

    def draw(
        self, request: Request, monitor: ProgressMonitor, loading: ProgressMonitor
    ) -> Iterator[Sample]:
        delivered = set()
        while True:
            try:
                for sample in self._draw(request, monitor, loading):
                    if (sample.kind, sample.index) not in delivered:
                        delivered.add((sample.kind, sample.index))
                        yield sample
                return
            except (RuntimeError, NotANumberError) as error:
                if not self._loaded or self._loaded[1] == "cpu":
                    raise
                self._leave_gpu(request, brief(error))

    def _draw(
        self, request: Request, monitor: ProgressMonitor, loading: ProgressMonitor
    ) -> Iterator[Sample]:
        engine = self.load(request, loading)
        engine.context = request.settings.context_tokens
        set_threads(request.settings)
        return engine.draw(request.batch, monitor)

    def _leave_gpu(self, request: Request, cause: str) -> None:
        self._engine = self._loaded = None
        if request.settings.device != "auto":
            raise GpuError(cause)
        self._failed_on_gpu.add(request.folder)
        logging.getLogger(__name__).warning(
            "Using the CPU. The GPU cannot run the model: %s.", cause
        )
