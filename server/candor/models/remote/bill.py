"""What a request cost, and each reply's part of it."""

from collections.abc import Sequence

from candor.models.remote.reply import Reply
from candor.models.remote.wire import Chunk, Usage

# Every token is at least a byte of text, but for a few that a chat template drops.
_UNSEEN_TOKENS = 16


class Bill:
    def __init__(self) -> None:
        self._running: list[Usage] = []
        self._closing: dict[int, Usage] = {}

    @property
    def prompt_tokens(self) -> int:
        return max((usage.prompt_tokens or 0 for usage in self._usages), default=0)

    def note(self, chunk: Chunk, finished: int) -> None:
        """Most servers close a stream with its usage, and llama.cpp closes each choice so.

        Gemini gives a running total in every chunk.
        """
        if not chunk.usage or not chunk.usage.generated:
            return
        if finished and not chunk.choices:
            self._closing[finished] = chunk.usage
        else:
            self._running = [chunk.usage]

    def share_out(self, replies: Sequence[Reply], passed_on: Sequence[Reply]) -> None:
        """Divide by length what the replies that were passed on earlier have not taken."""
        if not self._usages:
            return
        left = self._generated - sum(reply.spent for reply in passed_on)
        weight = sum(reply.spent for reply in replies)
        for reply in replies:
            seen = reply.spent
            reply.billed = max(1, left * seen // weight)
            left, weight = left - reply.billed, weight - seen

    def has_unseen_reasoning(self, replies: Sequence[Reply], max_tokens: int) -> bool:
        if any(reply.has_reasoning or reply.overran for reply in replies):
            return False
        if any(usage.has_reasoning for usage in self._usages):
            return True
        at_limit = [reply for reply in replies if reply.finish_reason == "length"]
        counted = replies if self._usages else at_limit
        seen = sum(len(reply.text.encode(errors="replace")) + _UNSEEN_TOKENS for reply in counted)
        return (self._generated or max_tokens * len(at_limit)) > seen

    @property
    def _usages(self) -> list[Usage]:
        return list(self._closing.values()) or self._running

    @property
    def _generated(self) -> int:
        return sum(usage.generated for usage in self._usages)
