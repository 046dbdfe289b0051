"""One choice's text and tokens, gathered from the pieces of a stream."""

import math

from candor.core.sampling import Token, estimate_tokens, is_looping
from candor.models.remote.wire import Choice, ChosenToken, Delta

# Far above any real average, so only a server that ignores the token limit reaches it.
_MOST_CHARACTERS_PER_TOKEN = 16
# OpenAI gives this in place of the log-probability of a token outside its top 20.
_OUTSIDE = -9999
_UNLIKELY = math.log(1e-6)


class Reply:
    def __init__(self, index: int, max_tokens: int) -> None:
        self.index = index
        self.text = ""
        self.reasoning = ""
        self.finish_reason: str | None = None
        # Its part of the usage, where the server reports that.
        self.billed: int | None = None
        self._room = max_tokens * _MOST_CHARACTERS_PER_TOKEN
        self._tokens: list[Token] = []
        self._awaiting_text: list[ChosenToken] = []

    @property
    def cut_off(self) -> bool:
        return (self.finish_reason or "").startswith(("length", "content_filter"))

    @property
    def spent(self) -> int:
        """In tokens, reasoning included."""
        if self.billed is not None:
            return self.billed
        answer = len(self.tokens or ()) or estimate_tokens(self.text)
        return answer + (estimate_tokens(self.reasoning) if self.reasoning else 0)

    @property
    def overran(self) -> bool:
        """Whether we ended it ourselves, while the server went on."""
        return self._room <= 0 or is_looping(self.text)

    @property
    def has_reasoning(self) -> bool:
        # Some chat templates open the block themselves, so only its end shows.
        return bool(self.reasoning) or "<think>" in self.text or "</think>" in self.text

    @property
    def tokens(self) -> tuple[Token, ...] | None:
        covers_text = "".join(token.text for token in self._tokens) == self.text
        return tuple(self._tokens) if self._tokens and covers_text else None

    def add(self, choice: Choice) -> None:
        delta = choice.delta or Delta.model_construct()
        text, reasoning = (delta.content or "")[: self._room], delta.reasoning or ""
        chosen = choice.logprobs.chosen() if choice.logprobs else []
        self.text += text
        self.reasoning += reasoning
        if reasoning and not text:
            self._awaiting_text.clear()
        else:
            self._awaiting_text += chosen
        if text:
            self._share_out(text)
        self._room -= max(1, len(text) + len(reasoning), len(chosen))
        self.finish_reason = "length" if self.overran else choice.finish_reason or None

    def _share_out(self, text: str) -> None:
        """Servers spell part of a character, and held-back text, unlike the text itself."""
        if not self._awaiting_text and self._tokens and text.isspace():
            last = self._tokens.pop()
            self._tokens.append(Token(last.text + text, last.logprob, last.entropy))
        start = 0
        for chosen in self._awaiting_text:
            if chosen is self._awaiting_text[-1]:
                end = len(text)
            else:
                found = text.find(chosen.token, start)
                end = start if found < 0 else found + len(chosen.token)
            self._tokens.append(_measured(text[start:end], chosen))
            start = end
        self._awaiting_text.clear()


def _measured(text: str, chosen: ChosenToken) -> Token:
    listed = [
        min(other.logprob, 0.0)
        for other in chosen.top_logprobs or []
        if other.logprob is not None and other.logprob > _OUTSIDE
    ]
    if chosen.logprob is not None and chosen.logprob > _OUTSIDE:
        logprob = min(chosen.logprob, 0.0)
    else:
        logprob = min(listed, default=_UNLIKELY)
    # With no alternatives, the surprise of the sampled token is the estimate that is left.
    entropy = -sum(math.exp(other) * other for other in listed) if listed else -logprob
    return Token(text, logprob, entropy)
