"""What drawing needs of a model that answers messages."""

from collections.abc import Callable
from typing import Protocol

from candor.core.progress import ProgressMonitor
from candor.models.remote.dialect import Dialect, Question
from candor.models.remote.reply import Reply


class Channel(Protocol):
    # What messages call it.
    name: str
    monitor: ProgressMonitor
    dialect: Dialect

    async def ask(self, question: Question, on_reply: Callable[[Reply], None]) -> None:
        """There may be fewer replies than were asked for, or none; the rest are asked again."""
