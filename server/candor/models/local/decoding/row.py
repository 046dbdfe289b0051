"""One sample while it is being written."""

import random
from dataclasses import replace

from candor.core.sampling import Batch, Branch, Sample, Token, is_looping
from candor.models.local.decoding.distribution import Distribution
from candor.models.local.decoding.grammar import Grammar
from candor.models.local.decoding.text import UNFINISHED_CHARACTER, Ids, Start, Text


class Row:
    def __init__(
        self, batch: Batch, branch: Branch, index: int, text: Text, start: Start, shared: int
    ) -> None:
        self._branch = branch
        self._index = index
        self._text = text
        self._start = start
        self._random = random.Random(f"{batch.seed} {batch.round} {branch.kind} {index}")
        self._written: Ids = ()
        self._tokens: list[Token] = []
        self._so_far = ""
        self._owes = bool(start.owed)
        # The row's tokens after the `shared` ones of the prompt.
        self.path = start.ids[shared:]
        self.sample: Sample | None = None
        self._grammar = Grammar(text.guide, start.owed, branch.grammar) if branch.grammar else None

    def allowed(self) -> list[int] | None:
        if self._grammar:
            return self._grammar.allowed(self._written)
        return self._text.allowed(self._start, self._written) if self._owes else None

    def advance(self, distribution: Distribution) -> None:
        token, logprob = distribution.choose(self._branch.temperature, self._random.random())
        while self._begins_alike(token):
            distribution = distribution.without(token)
            token, logprob = distribution.choose(self._branch.temperature, self._random.random())
        if token in self._text.end_ids:
            self._finish(len(self._so_far))
            return
        self._written += (token,)
        self.path += (token,)
        whole = self._text.decode(self._written)
        if self._owes and len(whole) <= len(self._start.owed):
            self._owes = len(whole) < len(self._start.owed)
            return
        self._owes = False
        added = whole.rstrip(UNFINISHED_CHARACTER)[len(self._start.owed) + len(self._so_far) :]
        self._tokens.append(Token(added, logprob, distribution.entropy))
        self._so_far += added
        if (end := self._branch.find_end(self._branch.begun + self._so_far)) is not None:
            self._finish(max(0, end - len(self._branch.begun)))
        elif len(self._tokens) >= self._branch.max_tokens or is_looping(self._so_far):
            self._finish(len(self._so_far), cut_off=True)

    def _begins_alike(self, token: int) -> bool:
        if not self._branch.unlike or self._so_far.strip(" "):
            return False
        text = self._text.decode((*self._written, token))[len(self._start.owed) :].lstrip(" ")
        others = (other.lstrip(" ") for other in self._branch.unlike)
        return bool(text) and any(o.startswith(text) or text.startswith(o) for o in others)

    def _finish(self, end: int, cut_off: bool = False) -> None:
        begun, length = self._branch.begun, 0
        kept = [Token(begun, 0.0, 0.0)] if begun else []
        for token in self._tokens:
            if length < end:
                kept.append(replace(token, text=token.text[: end - length]))
                length += len(token.text)
        text = begun + self._so_far[:end]
        self.sample = Sample(self._branch.kind, self._index, text, True, cut_off, tuple(kept))


class ForcedRow:
    """A given text while it is being scored."""

    def __init__(self, branch: Branch, index: int, text: Text, start: Start, shared: int) -> None:
        self._branch, self._index, self._text, self._ids = branch, index, text, start.forced
        self._tokens: list[Token] = []
        self.path = start.ids[shared:]
        self.sample: Sample | None = None

    def allowed(self) -> None:
        return None

    def ahead(self) -> list[Ids]:
        """The paths whose logits it will need later."""
        left = self._ids[len(self._tokens) :]
        return [self.path + left[:length] for length in range(1, len(left))]

    def advance(self, distribution: Distribution) -> None:
        token = self._ids[len(self._tokens)]
        piece = self._text.decode([token])
        self._tokens.append(Token(piece, distribution.logprob(token), distribution.entropy))
        self.path += (token,)
        if len(self._tokens) == len(self._ids):
            text = "".join(token.text for token in self._tokens)
            self.sample = Sample(
                self._branch.kind, self._index, text, True, False, (*self._tokens,)
            )
