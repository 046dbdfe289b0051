"""One request for replies to a question."""

from collections.abc import Callable
from contextlib import aclosing

from candor.core.errors import ModelError
from candor.models.remote.connection import Connection
from candor.models.remote.dialect import Dialect, Question
from candor.models.remote.refusal import CHECK_SERVER, RefusalError
from candor.models.remote.reply import Reply


class Chat:
    def __init__(self, connection: Connection, model: str, dialect: Dialect) -> None:
        self.connection = connection
        self.dialect = dialect
        self._model = model

    async def ask(self, question: Question, on_reply: Callable[[Reply], None]) -> None:
        """Pass on each reply as it finishes. There may be fewer than were asked for.

        There is none when the server refused a parameter; the next request goes without it.
        """
        body = self.dialect.body(self._model, question)
        replies: dict[int, Reply] = {}
        try:
            async with aclosing(self.connection.chat(body)) as chunks:
                async for chunk in chunks:
                    for choice in chunk.choices or []:
                        if not 0 <= choice.index < question.count:
                            continue
                        fresh = Reply(choice.index, question.max_tokens)
                        reply = replies.setdefault(choice.index, fresh)
                        if reply.finish_reason is None:
                            self.connection.note_progress()
                            reply.add(choice)
                            self._observe(reply, on_reply)
                    # A server that ignores the token limit would never close the stream.
                    if _all_finished(replies) and (
                        len(replies) == question.count or any(r.overran for r in replies.values())
                    ):
                        break
        except RefusalError as refusal:
            if self.dialect.learn(refusal, body):
                return
            raise
        if not _all_finished(replies):
            raise self._unfinished()
        if question.count > 1 and len(replies) == 1:
            self.dialect.takes_n = False

    def _observe(self, reply: Reply, on_reply: Callable[[Reply], None]) -> None:
        if reply.index > 0 and self.dialect.takes_n is None:
            self.dialect.takes_n = True
        if reply.finish_reason in ("error", "abort"):
            raise self._unfinished()
        if reply.finish_reason:
            self.dialect.shows_reasoning |= reply.has_reasoning
            on_reply(reply)

    def _unfinished(self) -> ModelError:
        base = self.connection.endpoint.base
        return ModelError(f"{base} stopped before its reply was finished. {CHECK_SERVER}")


def _all_finished(replies: dict[int, Reply]) -> bool:
    return bool(replies) and all(reply.finish_reason for reply in replies.values())
