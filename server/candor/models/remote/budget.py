"""How many tokens a reply may take."""

from candor.core.errors import ModelError
from candor.core.sampling import Branch
from candor.models.remote.dialect import Dialect

REASONING_TOKENS = 16_384

_BYTES_PER_TOKEN = 3
_TEMPLATE_TOKENS = 48
_SMALLEST_REPLY_TOKENS = 128
_PROSE_TOKENS = 128
_MOST_REPEATED_TOKENS = 1024


def reply_tokens(branch: Branch, context_tokens: int, dialect: Dialect) -> int:
    """Raises when the prompt leaves no room, since some servers would cut it silently."""
    prompt = len(branch.chat.encode(errors="replace")) // _BYTES_PER_TOKEN + _TEMPLATE_TOKENS
    room = context_tokens - prompt
    if room < min(branch.max_tokens, _SMALLEST_REPLY_TOKENS):
        raise ModelError(
            f"The prompt takes about {prompt} tokens, which leaves no room for a reply in a "
            f"context of {context_tokens}. Raise context_tokens, and the server's context size "
            "with it, or shorten the docstring."
        )
    # A chat reply repeats the signature and docstring, which are part of the prompt.
    answer = branch.max_tokens + min(prompt, _MOST_REPEATED_TOKENS) + _PROSE_TOKENS
    if dialect.hides_reasoning:
        # These models have far larger contexts than the setting's default.
        return min(answer, room) + REASONING_TOKENS
    return min(answer + (REASONING_TOKENS if dialect.shows_reasoning else 0), room)
