"""Finds a model on the Hugging Face hub and downloads it."""

import logging
import shutil
import warnings
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import (
    HfApi,
    HfFileMetadata,
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.file_download import repo_folder_name
from tqdm import tqdm

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.models.local import auto
from candor.models.local.download import fetch, received
from candor.models.local.memory import ShortOfMemoryError
from candor.models.local.source import (
    WEIGHTS,
    WEIGHTS_INDEX,
    Source,
    find_on_disk,
    is_hub_name,
)
from candor.models.local.wording import brief, gigabytes

_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "chat_template.jinja",
)
_REFUSALS = (401, 403, 404)
_PATIENCE_SECONDS = 10

constants.HF_HUB_DISABLE_TELEMETRY = True
# Its threads could not be cancelled.
constants.HF_HUB_DISABLE_XET = True
# Some mirrors' users set this to years, which overflows when the HTTP client connects.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 3600)
logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", module="huggingface_hub")


class _Silent(tqdm):  # type: ignore[type-arg]
    def __init__(self, **_: Any) -> None:
        super().__init__(disable=True)


@dataclass(frozen=True)
class _Listing:
    name: str
    # Weights come last, so a model whose weights are whole has all its files.
    files: dict[str, HfFileMetadata]

    def has(self, file: str) -> bool:
        return isinstance(try_to_load_from_cache(self.name, file), str)

    def blob(self, file: str) -> Path:
        folder = repo_folder_name(repo_id=self.name, repo_type="model")
        return Path(constants.HF_HUB_CACHE, folder, "blobs", Path(self.files[file].etag or "").name)

    def received(self, file: str) -> int:
        return (self.files[file].size or 0) if self.has(file) else received(self.blob(file))

    @property
    def missing_bytes(self) -> int:
        return sum((file.size or 0) - self.received(name) for name, file in self.files.items())


def describe(model: str) -> tuple[str, str]:
    """The model's name, and a line that says whether it is ready."""
    if source := find_on_disk(model):
        name, state = source.name, "is on this machine and needs no download"
    else:
        listing = _look_up(model)
        size = gigabytes(listing.missing_bytes)
        name, state = listing.name, f"is not downloaded yet; the first use fetches {size}"
    why = f". auto takes it because {auto.reason(name, bool(source))}" if model == "auto" else ""
    return name, f"{name} {state}{why}"


def obtain(model: str, monitor: ProgressMonitor) -> Source:
    if source := find_on_disk(model):
        return source
    monitor.report("Looking for the model")
    listing = _look_up(model)
    if model == "auto":
        size, why = gigabytes(listing.missing_bytes), auto.reason(listing.name, False)
        logging.getLogger(__name__).warning("Fetching %s, %s: %s.", listing.name, size, why)
    try:
        _download(listing, monitor)
    except CancelledError:
        raise
    except Exception as error:  # The hub lets its HTTP client's errors through.
        raise ModelError(
            f"The download of {listing.name} failed ({brief(error)}). Check the network and "
            f"the free space in {constants.HF_HUB_CACHE}, then try again."
        ) from error
    if source := find_on_disk(listing.name):
        return source
    raise ModelError(f"{listing.name} lacks a configuration or tokenizer. Choose another model.")


def _look_up(model: str) -> _Listing:
    if not is_hub_name(model):
        raise ModelError(
            f"There is no model in {model}. Give a folder with config.json, a tokenizer and "
            "safetensors weights, or a hub name."
        )
    names = auto.fitting() if model == "auto" else [model]
    if not names:
        smallest = auto.SMALLEST
        raise ShortOfMemoryError(smallest.name, smallest.memory, auto.memory_for_a_model())
    for name in names:
        try:
            return _listing(name)
        except ModelError:
            raise
        except HFValidationError:
            continue
        except Exception as error:
            if isinstance(error, HfHubHTTPError) and error.response.status_code in _REFUSALS:
                continue
            raise ModelError(
                f"{name} is not on this machine, and the hub cannot be reached ({brief(error)}). "
                "Check the network, or set model to a folder."
            ) from error
    raise ModelError(
        f"The hub does not have or will not serve {' or '.join(names)}. Check the name, "
        "set HF_TOKEN if the model is gated, or give a folder as ./folder."
    )


def _listing(name: str) -> _Listing:
    info = HfApi().model_info(name, timeout=_PATIENCE_SECONDS)
    files = [file.rfilename for file in info.siblings or ()]
    weights = (WEIGHTS,) if WEIGHTS in files else (WEIGHTS_INDEX, "model*-of-*.safetensors")
    wanted = {
        # Mirrors leave sizes out of the listing, so each file is asked for its own.
        file: get_hf_file_metadata(hf_hub_url(name, file), timeout=_PATIENCE_SECONDS)
        for pattern in (*_SMALL_FILES, *weights)
        for file in files
        if "/" not in file and fnmatch(file, pattern)
    }
    if not any(file.endswith(".safetensors") for file in wanted):
        raise ModelError(
            f"{name} has no safetensors weights, the only kind that Candor loads. "
            "Choose another model, or serve this one and set an endpoint."
        )
    return _Listing(name, wanted)


def _download(listing: _Listing, monitor: ProgressMonitor) -> None:
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    if listing.missing_bytes > (free := shutil.disk_usage(cache).free):
        raise OSError(f"it takes {gigabytes(listing.missing_bytes)}, and {gigabytes(free)} is free")
    total, finished = sum(file.size or 0 for file in listing.files.values()), 0
    shown = ""

    def report(received: int) -> None:
        nonlocal shown
        monitor.check()
        percent = min(100, 100 * (finished + received) // max(1, total))
        if (line := f"Downloading {listing.name} ({gigabytes(total)}): {percent}%") != shown:
            monitor.report(shown := line)

    for name, file in listing.files.items():
        report(listing.received(name))
        if name.endswith(".safetensors") and not listing.has(name):
            fetch(hf_hub_url(listing.name, name), file, listing.blob(name), report, monitor)
        # For weights, this only links the blob into the cache.
        hf_hub_download(listing.name, name, tqdm_class=_Silent)
        finished += file.size or 0
