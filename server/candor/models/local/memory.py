"""How much memory a model needs, and how much this machine or container has left."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from candor.core.errors import ModelError
from candor.models.local.wording import gigabytes

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
# By controller, which version 2 leaves empty: files of the limit and the use, and a prefix of
# the statistics that count subgroups too.
_CGROUP_NAMES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_LIBRARY_BYTES = 500_000_000
# Each parameter's share of the cache and of working space.
_BYTES_BESIDE_WEIGHTS = 0.5


class ShortOfMemoryError(ModelError):
    def __init__(self, model: str, needed: float, free: float) -> None:
        super().__init__(
            f"{model} needs about {gigabytes(needed)} of memory, and {gigabytes(free)} is free. "
            "Close other programs, choose a smaller model, or set an endpoint."
        )


def needed_memory(parameters: float, bytes_each: float) -> float:
    return _LIBRARY_BYTES + parameters * (bytes_each + _BYTES_BESIDE_WEIGHTS)


def usual_bytes_each() -> int:
    """A weight's size here, as far as can be told without PyTorch: int8, MPS or float32."""
    if platform.machine().lower() in ("x86_64", "amd64"):
        return 1
    return 2 if sys.platform == "darwin" else 4


def free_memory() -> int:
    return max(0, min([psutil.virtual_memory().available, *_room_in_cgroups()]))


def held_memory(process: psutil.Process) -> int:
    """What is not a mapped file, since those count as free already."""
    usage = process.memory_info()
    return int(usage.rss - getattr(usage, "shared", 0))


def release_memory() -> None:
    """glibc keeps what was freed between live blocks, and other threads cannot reuse it."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _room_in_cgroups() -> Iterator[int]:
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _CGROUP_NAMES:
            # Any ancestor may set the limit, and a container sees its own group as the root.
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError, KeyError):  # No such group, or no limit.
                    yield _room(_CGROUPS / controller / group, *_CGROUP_NAMES[controller])


def _room(group: Path, limit: str, usage: str, prefix: str) -> int:
    statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    cached = sum(int(statistics[f"{prefix}{state}_file"]) for state in ("active", "inactive"))
    return int((group / limit).read_text()) - int((group / usage).read_text()) + cached
