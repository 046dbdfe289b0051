"""What Ollama tells only through its own protocol."""

import re
from collections.abc import Sequence

from candor.core.errors import ModelError
from candor.models.remote.connection import Connection
from candor.models.remote.wire import ListedModel, OllamaListing

FINGERPRINT = "fp_ollama"

_CLOUD_TAG = re.compile(r":([^:/]*-)?cloud$", re.I)


async def cloud_models(connection: Connection, listed: Sequence[ListedModel]) -> set[str]:
    """The models whose prompts Ollama would pass on to another host."""
    # Ollama lists every name with its tag.
    if not any(":" in model.id for model in listed):
        return set()
    tagged = {model.id for model in listed if _CLOUD_TAG.search(model.id)}
    # A copy of a cloud model, or one made from it, can have any name.
    if native := await connection.ask_ollama("tags", OllamaListing):
        models = native.models or []
        return tagged | {model.name for model in models if model.remote_host or model.remote_model}
    if any(model.owned_by == "library" and model.id not in tagged for model in listed):
        raise ModelError(
            f"{connection.endpoint.base} is Ollama, but its /api/tags does not say which models "
            "run in its cloud, so none is picked for you. Set model to the one that you want."
        )
    return tagged


async def loaded_context(connection: Connection, name: str) -> int | None:
    """The model's context size, which Ollama settles only when it loads the model."""
    loaded = await connection.ask_ollama("ps", OllamaListing)
    for model in (loaded and loaded.models) or []:
        if model.name.lower() in (name.lower(), f"{name.lower()}:latest"):
            return model.context_length
    return None


async def check_prompt_was_whole(connection: Connection, name: str, prompt_tokens: int) -> None:
    """Ollama cuts a prompt to its context size, and answers as if nothing had happened."""
    context = await loaded_context(connection, name)
    if context and prompt_tokens >= context:
        raise ModelError(
            f"{connection.endpoint.base} cut the prompt to its context size, {context} tokens. "
            "Lower context_tokens to that, or raise OLLAMA_CONTEXT_LENGTH or the model's num_ctx."
        )
