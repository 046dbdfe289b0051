"""Threads wait for each other, so one that has no core of its own slows all of them."""

import time

import psutil
import torch

_SECONDS = 0.5
# A core counts as ours if others take less than this share of it.
_TOLERANCE = 0.35


class Threads:
    """Uses no more of PyTorch's threads than other programs leave cores for."""

    def __init__(self) -> None:
        self._most = torch.get_num_threads()
        self._last = _clocks()

    def fit(self) -> None:
        if time.monotonic() - self._last[0] >= _SECONDS:
            (then, before), (now, available) = self._last, _clocks()
            self._last, cores = (now, available), (available - before) / (now - then)
            torch.set_num_threads(max(1, min(self._most, int(cores + _TOLERANCE))))

    def close(self) -> None:
        torch.set_num_threads(self._most)


def _clocks() -> tuple[float, float]:
    """The time, and the processor time that we took or nobody did."""
    return time.monotonic(), time.process_time() + psutil.cpu_times().idle
