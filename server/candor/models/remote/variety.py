"""Tells real agreement from the repeats of a cache or a fixed seed."""

from candor.core.errors import ModelError
from candor.models.remote.budget import REASONING_TOKENS
from candor.models.remote.channel import Channel
from candor.models.remote.dialect import Dialect, Question
from candor.models.remote.reply import Reply

# No model that samples answers this alike several times over.
PROBE = "Invent ten strange words that do not exist. Reply with the words only."

_PROBE_REQUESTS = 4


class Variety:
    def __init__(self) -> None:
        # True when the choices of one request share a seed, and so are copies.
        self.copies_choices = False
        self._checked = False
        self._seen: set[int] = set()

    def doubts(self, message: str, reply: Reply) -> bool:
        """Whether this is a repeat from a server that may not be sampling."""
        if self._checked and not self.copies_choices:
            return False
        fingerprint = hash((message, reply.text))
        is_repeat = fingerprint in self._seen
        self._seen.add(fingerprint)
        return is_repeat

    async def check(self, chat: Channel) -> None:
        """Find out, once, whether the server samples. Raises when it does not."""
        if self._checked:
            return
        answers: set[str] = set()
        for seed in range(_PROBE_REQUESTS):
            # Far apart, since servers seed a request's later choices by counting on.
            first, *others = await _probe(chat, seed * 1000 + 1)
            if first and first in others:
                self.copies_choices = True
                chat.dialect.takes_n = False
            answers.add(first)
            if len(answers) > 1:
                self._checked = True
                return
        raise ModelError(
            f"{chat.name} gives the same reply whatever the seed, so agreement between samples "
            "would mean nothing. Switch off its response cache, fixed seed or fixed temperature, "
            "or choose another model."
        )


async def _probe(chat: Channel, seed: int) -> list[str]:
    replies: list[Reply] = []
    while not replies:
        count = 1 if chat.dialect.takes_n is False else 2
        question = Question(PROBE, count, _probe_tokens(chat.dialect), temperature=1.0, seed=seed)
        await chat.ask(question, replies.append)
        is_cut_off = any(reply.cut_off for reply in replies)
        if is_cut_off and _probe_tokens(chat.dialect) > question.max_tokens:
            replies.clear()  # Reasoning took the room, so the text says nothing of the sampling.
    replies.sort(key=lambda reply: reply.index)
    return [reply.reasoning + reply.text for reply in replies]


def _probe_tokens(dialect: Dialect) -> int:
    if dialect.hides_reasoning:
        return REASONING_TOKENS
    # Reasoning opens with stock phrases, so it takes longer to differ.
    return 256 if dialect.shows_reasoning else 32
