"""Hold a row to a regular expression, token by token."""

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from candor.core.errors import ModelError


class Grammar:
    def __init__(self, tokenizer: LLTokenizer, owed: str, expression: str) -> None:
        """The row first writes what its prompt left `owed`."""
        start = "".join(rf"\x{{{ord(character):x}}}" for character in owed)
        grammar = LLMatcher.grammar_from_regex(f"{start}(?:{expression})")
        self._matcher, self._read = LLMatcher(tokenizer, grammar, log_level=0), 0

    def allowed(self, written: tuple[int, ...]) -> list[int]:
        self._matcher.consume_tokens(list(written[self._read :]))
        self._read = len(written)
        mask = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)
        if self._matcher.is_error():
            raise ModelError(f"The model cannot be held to a grammar: {self._matcher.get_error()}")
        tokens: list[int] = np.flatnonzero(mask).tolist()
        return tokens
