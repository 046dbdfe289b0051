"""What we ask a model and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["code", "calls", "result", "conditions", "format"]
BYTES_A_TOKEN = 3
# Code repeats itself a little, and a reasoning model writes its answer twice.
_LOOP_CHARACTERS, _LOOP_TURNS = 600, 4
_TAIL_CHARACTERS = 200


def estimate_tokens(text: str) -> int:
    return len(text) // BYTES_A_TOKEN + 1


def is_looping(text: str) -> bool:
    """Whether it ends in one passage, over and over."""
    earlier = text.rfind(text[-_TAIL_CHARACTERS:], 0, -1)
    period = len(text) - _TAIL_CHARACTERS - earlier
    length = max(_LOOP_CHARACTERS, _LOOP_TURNS * period)
    return earlier >= 0 and len(text) >= length and text.endswith(text[-length:-period])


@dataclass(frozen=True)
class Branch:
    """One question in a batch, sampled `count` times."""

    kind: Kind
    count: int
    # A row is cut off here, at the context's end, or when it loops.
    max_tokens: int
    temperature: float
    # Follows the batch's opening; the model goes on from its last character.
    prefill: str
    # Given the text sampled so far, where it ends, or None to go on. Must be picklable.
    find_end: Callable[[str], int | None]
    # The whole question, for a model that answers messages and cannot continue a text.
    chat: str
    # Written for a local model after the lead, and part of its sample.
    begun: str = ""
    # Its own first token, spaces aside, is not how any of these begins.
    unlike: tuple[str, ...] = ()
    # A local model writes exactly this, and its tokens say how likely it finds that.
    forced: str = ""
    # A local model writes only what matches this regular expression.
    grammar: str = ""


@dataclass(frozen=True)
class Batch:
    """Branches that share one prompt: the user's `message`, then a reply that has begun."""

    subject: str
    round: int
    seed: int
    message: str
    opening: str
    branches: tuple[Branch, ...]
    # Which part of its round, where that is drawn in parts.
    wave: int = 0


@dataclass(frozen=True)
class Token:
    text: str
    logprob: float
    # In nats, before temperature. A remote model's covers only the alternatives that it lists.
    entropy: float


@dataclass(frozen=True)
class Sample:
    kind: Kind
    index: int
    text: str
    # True when `text` continues the branch's lead, False when it is a whole chat reply.
    continues: bool = False
    cut_off: bool = False
    # Their texts join to `text`. None when the model gives no probabilities.
    tokens: tuple[Token, ...] | None = None
    # All that a server generated for it, with reasoning and any reply that had to be drawn again.
    spent: int | None = None

    @property
    def cost(self) -> int:
        """In tokens, estimated where the model neither reports nor lists them."""
        if self.spent is not None:
            return self.spent
        return len(self.tokens) if self.tokens else estimate_tokens(self.text)

    @property
    def whole_lines(self) -> str:
        return self.text.rpartition("\n")[0] if self.cut_off else self.text
