"""The editor's own model. It gives one reply to a request, with no seed or probabilities."""

from collections.abc import Callable, Generator

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings
from candor.core.text import shorten
from candor.models.base import Relay, RelayError
from candor.models.remote.background import in_background
from candor.models.remote.dialect import Dialect, Question
from candor.models.remote.drawing import Drawing
from candor.models.remote.reply import Reply
from candor.models.remote.variety import Variety
from candor.models.remote.wire import Choice, Delta

_CHOOSE = "choose another model with Candor: Set Up."
_OVER_LIMIT = ("is over its quota or rate limit", f"Wait and ask again, or {_CHOOSE}")
# By the codes of VS Code's LanguageModelError, and the names that Copilot gives its own errors.
_FAULTS = {
    "NoPermissions": ("needs your consent", f"Ask again and allow it, or {_CHOOSE}"),
    "NotFound": ("is not available", f"Enable and sign in to its extension, or {_CHOOSE}"),
    "Blocked": _OVER_LIMIT,
    "ChatQuotaExceeded": _OVER_LIMIT,
    "ChatRateLimited": _OVER_LIMIT,
}
_OTHER_FAULT = ("failed", f"Ask again, or {_CHOOSE}")
_LONGEST_QUOTE = 300


class EditorModel:
    def __init__(self, settings: Settings, relay: Relay | None) -> None:
        self._settings, self._relay = settings, relay
        self._dialect, self._variety = Dialect(), Variety()
        self._dialect.takes_n = False

    @property
    def name(self) -> str:
        return self._settings.model

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        chat = _Chat(self._present_relay(), self._settings.editor_model, self._dialect, monitor)

        async def work(emit: Callable[[Sample], None]) -> None:
            await Drawing(batch, chat, self._variety, self._settings.context_tokens, emit).run()

        return in_background(work, lambda: monitor.cancelled)

    def describe(self, monitor: ProgressMonitor) -> str:
        self._present_relay()
        return f"{self._settings.editor_model}, through the editor"

    def close(self) -> None:
        """It holds nothing between draws."""

    def _present_relay(self) -> Relay:
        if self._relay is None:
            raise ModelError(
                f"{self.name} can be used only in VS Code. Here, set model to auto, or to a model "
                "of your endpoint."
            )
        return self._relay


class _Chat:
    def __init__(
        self, relay: Relay, model: str, dialect: Dialect, monitor: ProgressMonitor
    ) -> None:
        self.name, self.dialect, self.monitor = f"The editor's model {model}", dialect, monitor
        self._relay, self._model = relay, model
        self._takes_temperature = True

    async def ask(self, question: Question, on_reply: Callable[[Reply], None]) -> None:
        """The limit is ours to hold: the editor would not say that it had cut a reply short."""
        reply = Reply(0, question.max_tokens)

        def take(text: str) -> bool:
            reply.add(Choice.model_construct(delta=Delta.model_construct(content=text)))
            return not reply.overran

        temperature = question.temperature if self._takes_temperature else None
        try:
            await self._relay.ask(self._model, question.message, temperature, take)
        except RelayError as error:
            if temperature is not None and "temperature" in str(error).lower():
                self._takes_temperature = False
                return
            cause, remedy = _FAULTS.get(error.code, _OTHER_FAULT)
            said = shorten(" ".join(str(error).split()).rstrip("."), _LONGEST_QUOTE)
            detail = f" ({said})" if said else ""
            raise ModelError(f"{self.name} {cause}{detail}. {remedy}") from error
        self.dialect.shows_reasoning |= reply.has_reasoning
        on_reply(reply)
