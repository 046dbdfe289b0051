"""Fills every row of a batch, with as few requests as the server allows."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable

from candor.core.progress import POLL_SECONDS
from candor.core.sampling import Batch, Sample
from candor.models.remote.budget import reply_tokens
from candor.models.remote.channel import Channel
from candor.models.remote.dialect import Question
from candor.models.remote.reply import Reply
from candor.models.remote.variety import Variety

MOST_REQUESTS_AT_ONCE = 4


class Drawing:
    def __init__(
        self,
        batch: Batch,
        chat: Channel,
        variety: Variety,
        context_tokens: int,
        emit: Callable[[Sample], None],
    ) -> None:
        self._batch = batch
        self._branches = sorted(batch.branches, key=lambda branch: branch.kind != "code")
        self._waiting_rows = [list(range(branch.count)) for branch in self._branches]
        # By position and row, since a reply that is drawn again was paid for too.
        self._spent: Counter[tuple[int, int]] = Counter()
        self._chat = chat
        self._variety = variety
        self._context_tokens = context_tokens
        self._emit = emit
        self._checking_variety = asyncio.Lock()
        self._trying_n: asyncio.Task[None] | None = None

    async def run(self) -> None:
        running: set[asyncio.Task[None]] = set()
        try:
            while running or any(self._waiting_rows):
                self._start_requests(running)
                done, running = await asyncio.wait(
                    running, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                await asyncio.gather(*done)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _start_requests(self, running: set[asyncio.Task[None]]) -> None:
        takes_n = self._chat.dialect.takes_n
        for position, waiting in enumerate(self._waiting_rows):
            while waiting and len(running) < MOST_REQUESTS_AT_ONCE:
                if takes_n is None and self._trying_n in running:
                    # Its rows may come back unfilled, and must not queue behind later branches.
                    return
                rows = waiting[: 1 if takes_n is False else None]
                del waiting[: len(rows)]
                task = asyncio.create_task(self._fill(position, rows))
                running.add(task)
                if len(rows) > 1:
                    self._trying_n = task

    async def _fill(self, position: int, rows: list[int]) -> None:
        branch = self._branches[position]
        question = Question(
            message=branch.chat,
            count=len(rows),
            max_tokens=self._limit(position),
            temperature=branch.temperature,
            seed=self._seed(position, rows[0]),
            wants_logprobs=branch.kind == "code",
        )
        unfilled = set(rows)
        repeats: list[Reply] = []

        def accept(reply: Reply) -> None:
            row = rows[reply.index]
            unfilled.remove(row)
            spent = self._spent[position, row]
            self._emit(
                Sample(branch.kind, row, reply.text, False, reply.cut_off, reply.tokens, spent)
            )

        def consider(reply: Reply) -> None:
            self._spent[position, rows[reply.index]] += reply.spent
            if reply.cut_off and self._limit(position) > question.max_tokens:
                return  # Drawn again, with room to reason.
            if reply.cut_off and reply.has_reasoning:
                self._chat.monitor.report(
                    "The model ran out of room to reason; raise context_tokens"
                )
            if branch.temperature > 0 and self._variety.doubts(branch.chat, reply):
                repeats.append(reply)
            else:
                accept(reply)

        await self._chat.ask(question, consider)
        if repeats:
            async with self._checking_variety:
                await self._variety.check(self._chat)
            if len(rows) == 1 or not self._variety.copies_choices:
                for reply in repeats:
                    accept(reply)
        self._waiting_rows[position] += sorted(unfilled)

    def _limit(self, position: int) -> int:
        return reply_tokens(self._branches[position], self._context_tokens, self._chat.dialect)

    def _seed(self, position: int, row: int) -> int:
        batch = self._batch
        # A row that was a copy must not be drawn again with the seed that made it one.
        place = (batch.seed, batch.subject, batch.round, batch.wave, position, row)
        return random.Random(ascii((place, self._variety.copies_choices))).getrandbits(30)
