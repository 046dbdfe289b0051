"""Which model a setting means, and whether it is on this machine. Never uses the network."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from candor.core.settings import Settings

# The better coder first; the other is for where the hub will not serve it.
AUTO = ("Qwen/Qwen2.5-Coder-1.5B-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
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


def hub_names(model: str) -> tuple[str, ...]:
    return AUTO if model == "auto" else (model,)


def find_on_disk(model: str) -> Source | None:
    if not is_hub_name(model):
        folder = Path(anchored(model))
        return Source(model, folder) if _is_complete(folder) else None
    from huggingface_hub import try_to_load_from_cache  # Slow to import; start-up does without.

    for name in hub_names(model):
        try:
            config = try_to_load_from_cache(name, "config.json")
        except ValueError:
            return None
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Source(name, Path(config).parent)
    return None


def cached_model(settings: Settings) -> str | None:
    """The name of the model that `settings` ask for, if using it needs no download."""
    source = find_on_disk(settings.model)
    return source.name if source else None


def _is_complete(folder: Path) -> bool:
    try:
        weights = set(json.loads((folder / WEIGHTS_INDEX).read_bytes())["weight_map"].values())
    except (OSError, ValueError, KeyError):
        weights = {WEIGHTS}
    has_vocabulary = any(os.path.isfile(folder / name) for name in _VOCABULARIES)
    return has_vocabulary and all(os.path.isfile(folder / n) for n in ("config.json", *weights))
