"""Which model a setting means, and whether it is on this machine. Never uses the network."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from candor.core.settings import Settings
from candor.models.local import auto

WEIGHTS = "model.safetensors"
WEIGHTS_INDEX = "model.safetensors.index.json"
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Source:
    name: str
    folder: Path


def is_hub_name(model: str) -> bool:
    """Decided by spelling alone, so that no folder in a workspace can stand in for a hub model."""
    return bool(_HUB_NAME.fullmatch(model))


def anchored(model: str) -> str:
    """The same model, named so that the working directory does not matter."""
    return model if is_hub_name(model) else os.path.abspath(os.path.expanduser(model))


def find_on_disk(model: str) -> Source | None:
    if not is_hub_name(model):
        folder = Path(anchored(model))
        return Source(model, folder) if _is_complete(folder) else None
    if model == "auto":
        # If none seems to fit, loading will tell: there may be a GPU.
        names = auto.fitting() or [known.name for known in reversed(auto.AUTO)]
        return next(filter(None, map(find_on_disk, names)), None)
    from huggingface_hub import try_to_load_from_cache  # Slow to import; start-up does without.

    try:
        config = try_to_load_from_cache(model, "config.json")
    except ValueError:
        return None
    if isinstance(config, str) and _is_complete(Path(config).parent):
        return Source(model, Path(config).parent)
    return None


def cached_model(settings: Settings) -> str | None:
    """The name of the model that `settings` ask for, if using it needs no download."""
    source = find_on_disk(settings.model)
    return source.name if source else None


def weight_files(folder: Path) -> list[Path]:
    try:
        names = set(json.loads((folder / WEIGHTS_INDEX).read_bytes())["weight_map"].values())
    except OSError, ValueError, KeyError:
        names = {WEIGHTS}
    return [folder / name for name in sorted(names)]


def _is_complete(folder: Path) -> bool:
    has_vocabulary = any(os.path.isfile(folder / name) for name in _VOCABULARIES)
    needed = (folder / "config.json", *weight_files(folder))
    return has_vocabulary and all(map(os.path.isfile, needed))
