"""One request for replies to a question."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress

import httpx2

from candor.core.errors import ModelError
from candor.models.remote.bill import Bill
from candor.models.remote.connection import Connection
from candor.models.remote.dialect import Dialect, Question
from candor.models.remote.ollama import FINGERPRINT, check_prompt_was_whole
from candor.models.remote.refusal import CHECK_SERVER, RefusalError
from candor.models.remote.reply import Reply
from candor.models.remote.wire import Chunk

_USAGE_WAIT_SECONDS = 2


class Chat:
    def __init__(self, connection: Connection, model: str, dialect: Dialect) -> None:
        self.connection = connection
        self.name, self.monitor = connection.endpoint.base, connection.monitor
        self.dialect = dialect
        self._model = model

    async def ask(self, question: Question, on_reply: Callable[[Reply], None]) -> None:
        """Pass on each reply once its cost is known. There may be fewer than were asked for.

        There is none when the server refused a parameter; the next request goes without it.
        """
        body = self.dialect.body(self._model, question)
        exchange = _Exchange(self.connection, self.dialect, question, on_reply)
        try:
            async with aclosing(self.connection.chat(body)) as chunks:
                await exchange.read(chunks)
        except RefusalError as refusal:
            if self.dialect.learn(refusal, body):
                return
            raise
        if exchange.is_ollama:
            await check_prompt_was_whole(self.connection, self._model, exchange.bill.prompt_tokens)
        exchange.settle()


class _Exchange:
    def __init__(
        self,
        connection: Connection,
        dialect: Dialect,
        question: Question,
        on_reply: Callable[[Reply], None],
    ) -> None:
        self.bill = Bill()
        self.is_ollama = False
        self._connection = connection
        self._dialect = dialect
        self._question = question
        self._on_reply = on_reply
        self._replies: dict[int, Reply] = {}
        self._passed_on: list[Reply] = []
        self._held: list[Reply] = []

    async def read(self, chunks: AsyncIterator[Chunk]) -> None:
        async for chunk in chunks:
            self._take(chunk)
            # The server would go on with a loop, or forever if it ignores the token limit.
            if self._all_finished and any(reply.overran for reply in self._replies.values()):
                return
            if self._finished == self._question.count:
                break
        if not self._all_finished:
            raise self._unfinished()
        # The replies are whole, so a fault from here on loses only their usage.
        with suppress(TimeoutError, RefusalError, ModelError, httpx2.HTTPError):
            async with asyncio.timeout(_USAGE_WAIT_SECONDS):
                async for chunk in chunks:
                    self.bill.note(chunk, self._finished)

    def settle(self) -> None:
        replies = list(self._replies.values())
        if self._question.count > 1 and len(replies) == 1:
            self._dialect.takes_n = False
        if self.bill.has_unseen_reasoning(replies, self._question.max_tokens):
            self._dialect.hides_reasoning = True
        self.bill.share_out(self._held, self._passed_on)
        for reply in self._held:
            self._on_reply(reply)

    @property
    def _finished(self) -> int:
        return len(self._passed_on) + len(self._held)

    @property
    def _all_finished(self) -> bool:
        return 0 < self._finished == len(self._replies)

    def _take(self, chunk: Chunk) -> None:
        self.is_ollama |= chunk.system_fingerprint == FINGERPRINT
        for choice in chunk.choices or []:
            if not 0 <= choice.index < self._question.count:
                continue
            fresh = Reply(choice.index, self._question.max_tokens)
            reply = self._replies.setdefault(choice.index, fresh)
            if reply.finish_reason is None:
                self._connection.note_progress()
                reply.add(choice)
                self._observe(reply)
        self.bill.note(chunk, self._finished)

    def _observe(self, reply: Reply) -> None:
        dialect = self._dialect
        if reply.index > 0 and dialect.takes_n is None:
            dialect.takes_n = True
        if reply.finish_reason in ("error", "abort"):
            raise self._unfinished()
        if not reply.finish_reason:
            return
        dialect.shows_reasoning |= reply.has_reasoning
        # Usage comes last, so only a reply that lists all its tokens need not wait for it.
        is_counted = reply.tokens and not (reply.reasoning or dialect.hides_reasoning)
        if is_counted and dialect.takes_n and self._finished + 1 < self._question.count:
            self._passed_on.append(reply)
            self._on_reply(reply)
        else:
            self._held.append(reply)

    def _unfinished(self) -> ModelError:
        base = self._connection.endpoint.base
        return ModelError(f"{base} stopped before its reply was finished. {CHECK_SERVER}")
