"""The `Model` that a server provides."""

import threading
from collections.abc import Callable, Generator

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings
from candor.models.remote.background import in_background
from candor.models.remote.budget import reply_tokens
from candor.models.remote.catalog import AUTO, choose_model
from candor.models.remote.chat import Chat
from candor.models.remote.connection import Connection, connect
from candor.models.remote.dialect import Dialect, Question
from candor.models.remote.drawing import Drawing
from candor.models.remote.endpoint import Endpoint
from candor.models.remote.ollama import cloud_models, loaded_context
from candor.models.remote.reply import Reply
from candor.models.remote.variety import Variety
from candor.models.remote.wire import ListedModel

# A server on a CPU may have to load its model and read the prompt before the first token.
_PATIENCE_SECONDS = 300.0
_LISTING_PATIENCE_SECONDS = 15.0
_GREETING = Question("Reply with OK.", count=1, max_tokens=16, temperature=1.0, seed=0)


class RemoteModel:
    def __init__(self, settings: Settings, *, patience: float = _PATIENCE_SECONDS) -> None:
        """`patience` is how many seconds the server may send nothing on any connection."""
        self._settings = settings
        self._patience = patience
        self._name = settings.model
        self._dialect = Dialect()
        self._variety = Variety()
        self._closed = threading.Event()

    @property
    def name(self) -> str:
        return self._name

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        context_tokens = self._settings.context_tokens

        async def work(emit: Callable[[Sample], None]) -> None:
            for branch in batch.branches:  # Refuse before anything is sent.
                reply_tokens(branch, context_tokens, self._dialect)
            async with connect(Endpoint(self._settings), monitor, self._patience) as connection:
                if self._name == AUTO:
                    await self._look_up(connection)
                chat = Chat(connection, self._name, self._dialect)
                await Drawing(batch, chat, self._variety, context_tokens, emit).run()

        return in_background(work, self._cancellation(monitor))

    def describe(self, monitor: ProgressMonitor) -> str:
        endpoint = Endpoint(self._settings)
        patience = min(self._patience, _LISTING_PATIENCE_SECONDS)

        async def work(emit: Callable[[ListedModel], None]) -> None:
            async with connect(endpoint, monitor, patience) as connection:
                emit(await self._examine(connection))

        (model,) = in_background(work, self._cancellation(monitor))
        line = f"{endpoint.quote(model.id)} at {endpoint.base}"
        if model.context_tokens and model.context_tokens < self._settings.context_tokens:
            return f"{line}; lower context_tokens to its context size, {model.context_tokens}"
        return line

    def close(self) -> None:
        closed, self._closed = self._closed, threading.Event()
        closed.set()

    def _cancellation(self, monitor: ProgressMonitor) -> Callable[[], bool]:
        closed = self._closed
        return lambda: monitor.cancelled or closed.is_set()

    async def _examine(self, connection: Connection) -> ListedModel:
        model = await self._look_up(connection)
        if self._is_deployment(connection.endpoint):
            replies: list[Reply] = []
            while not replies:
                await Chat(connection, self._name, self._dialect).ask(_GREETING, replies.append)
        elif ":" in model.id and not model.context_tokens:
            model.context_tokens = await loaded_context(connection, model.id)
        return model

    def _is_deployment(self, endpoint: Endpoint) -> bool:
        """Azure does not list deployments, so only a request shows that one exists."""
        return bool(endpoint.deployment) or (endpoint.is_azure and self._name != AUTO)

    async def _look_up(self, connection: Connection) -> ListedModel:
        if self._is_deployment(connection.endpoint):
            if self._name == AUTO:
                self._name = connection.endpoint.deployment
            return ListedModel.model_construct(id=self._name)
        listed = await connection.models()
        in_cloud = await cloud_models(connection, listed) if self._name == AUTO else set()
        model = choose_model(self._name, listed, in_cloud, connection.endpoint)
        if self._name == AUTO:
            self._name = model.id
        return model
