"""The editor as the service's front end."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from candor.core.errors import InputError
from candor.core.settings import API_KEY_VARIABLE, Settings
from candor.frontends.lsp.client import Client, Progress
from candor.frontends.lsp.consent import agreed_settings
from candor.frontends.lsp.documents import Document, Documents, name_of
from candor.frontends.lsp.relay import EditorRelay
from candor.languages.base import Function
from candor.service.results import Place, Subject
from candor.service.service import Service
from candor.service.state import State

type Arguments = dict[str, Any]
type Handler = Callable[[Session, View, Arguments], Awaitable[None]]


@dataclass(frozen=True)
class View(State):
    """A function's state, with the document that gives it positions."""

    document: Document


def command(title: str, name: str, place: Place, **details: object) -> types.Command:
    argument = {"uri": place.uri, "function": place.name, "ordinal": place.ordinal, **details}
    return types.Command(title=title, command=f"candor.{name}", arguments=[argument])


class Session:
    def __init__(self, server: LanguageServer, documents: Documents, client: Client) -> None:
        self._server, self.documents, self.client = server, documents, client
        self.on_change: Callable[[], None] = lambda: None
        self.relay = EditorRelay(server)
        self.service = Service(self, self.relay if client.is_rich else None, client.keep_in)
        # Held while one of our edits is on its way to the editor and back.
        self.editing = asyncio.Lock()
        # The function that the evidence panel shows.
        self.in_panel: Place | None = None

    def view(self, place: Place) -> View | None:
        document, state = self.documents.snapshot(place.uri), self.service.state(place)
        return View(**vars(state), document=document) if document and state else None

    def require(self, place: Place) -> View:
        if view := self.view(place):
            return view
        raise InputError(
            f"{place.name} cannot be found in {name_of(place.uri)}. The file may be closed, or "
            "unfinished code may hide the function."
        )

    def locate(self, uri: str, position: types.Position) -> tuple[View, int] | None:
        document = self.documents.snapshot(uri)
        if document is None:
            return None
        offset = document.offset(position)
        target = document.target_at(offset)
        view = self.view(Place(uri, *target.key)) if target else None
        return (view, offset) if view else None

    def views_with_results(self, uri: str) -> Iterator[View]:
        views = (self.view(place) for place in self.service.known_places if place.uri == uri)
        return (view for view in views if view and (view.result or view.note))

    def closed(self, uri: str) -> None:
        self.documents.forget(uri)
        self.service.closed(uri, is_for_good=uri.startswith("untitled:"))

    @property
    def is_trusted(self) -> bool:
        return self.client.is_trusted

    def text_of(self, uri: str) -> str | None:
        document = self.documents.snapshot(uri)
        return document.text if document else None

    def function_at(self, place: Place, subject: Subject | None) -> Function | None:
        document = self.documents.snapshot(place.uri)
        target = document and document.targets.get((place.name, place.ordinal))
        if not document or not target:
            return None
        cursor = subject.cursor_in(document.text, target) if subject else None
        return document.language.open(self.documents.source_of(document), target, cursor)

    async def settings(self, place: Place, needs_model: bool) -> Settings:
        # Nobody is asked to download a model for a stub that is written without one.
        if (view := self.view(place)) and view.target.state == "stub" and view.function.formats:
            needs_model &= not view.function.formats.decides
        return await (agreed_settings if needs_model else Client.settings)(self.client, place.uri)

    def progress(self, token: types.ProgressToken | None = None) -> Progress:
        return Progress(self._server, self.client, token)

    async def agrees(self, question: str) -> bool | None:
        answer = await self.client.choice(question, "Yes", "No")
        return None if answer is None else answer == "Yes"

    def warn(self, message: str, is_failure: bool = False) -> None:
        kinds = types.MessageType
        if self.client.is_rich and API_KEY_VARIABLE in message:
            self.service.spawn(self._offer_to_set_key(message))
        else:
            self.client.tell(message, kinds.Error if is_failure else kinds.Warning)

    async def _offer_to_set_key(self, message: str) -> None:
        """The editor keeps the key, and gives it to the server as that variable."""
        message = message.replace(API_KEY_VARIABLE, "the API key")
        if await self.client.choice(message, "Set API Key", kind=types.MessageType.Error):
            self.client.notify("setApiKey")

    def refresh(self) -> None:
        self.on_change()
