"""Which of the server's models to use."""

import re
from collections.abc import Sequence, Set

from candor.core.errors import ModelError
from candor.models.remote.endpoint import Endpoint
from candor.models.remote.wire import ListedModel

AUTO = "auto"

# A longer list is a provider's, where the first model could be any size at any price.
_MOST_TO_PICK_FROM = 8
_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|minilm|\bbge\b|whisper|\btts\b|dall-e|moderation|transcribe", re.I
)


def choose_model(
    wanted: str, listed: Sequence[ListedModel], in_cloud: Set[str], endpoint: Endpoint
) -> ListedModel:
    listed = [model for model in listed if model.id not in in_cloud]
    suitable = [model for model in listed if not _NOT_FOR_CHAT.search(model.id)]
    # Ollama adds a tag, Gemini a prefix, and Anthropic lists a date in place of an alias.
    name, stem = re.escape(wanted), re.escape(wanted.removesuffix("-latest"))
    for spelling in (name, rf"{name}:latest|models/{name}|{stem}-\d{{8}}"):
        for model in listed:
            if re.fullmatch(spelling, model.id):
                return model
    if in_cloud and not suitable:
        raise ModelError(
            f"{endpoint.base} has only chat models that run in Ollama's cloud: "
            f"{endpoint.quote(', '.join(sorted(in_cloud)))}. Pull one that runs on the server, or "
            "set model to one of these if your code may be sent there."
        )
    if not suitable:
        raise ModelError(f"{endpoint.base} lists no chat model. Load or pull one on the server.")
    if wanted == AUTO and len(suitable) <= _MOST_TO_PICK_FROM:
        return suitable[0]
    # With one model loaded, llama.cpp answers to any name.
    if len(listed) == 1 and listed[0].owned_by == "llamacpp":
        return listed[0]
    cause = f"has {len(suitable)} models" if wanted == AUTO else f"does not list {wanted}"
    names = endpoint.quote(", ".join(model.id for model in suitable))
    raise ModelError(f"{endpoint.base} {cause}. Set model to one of: {names}.")
