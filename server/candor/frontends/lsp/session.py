"""The editor as the service's front end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from candor.core.settings import Settings
from candor.frontends.lsp.client import Client, Progress
from candor.frontends.lsp.consent import agreed_settings
from candor.frontends.lsp.documents import Document, Documents
from candor.frontends.lsp.relay import EditorRelay
from candor.languages.base import Function
from candor.service.results import Place, Subject
from candor.service.service import Service, State


@dataclass(frozen=True)
class View(State):
    """A function's state, with the document that gives it positions."""

    document: Document


class Session:
    def __init__(self, server: LanguageServer, documents: Documents, client: Client) -> None:
        self._server, self.documents, self.client = server, documents, client
        self.on_change: Callable[[], None] = lambda: None
        self.relay = EditorRelay(server)
        self.service = Service(self, self.relay if client.is_rich else None)

    def view(self, place: Place) -> View | None:
        document, state = self.documents.snapshot(place.uri), self.service.state(place)
        return View(**vars(state), document=document) if document and state else None

    def views_with_results(self, uri: str) -> Iterator[View]:
        views = (self.view(place) for place in self.service.known_places if place.uri == uri)
        return (view for view in views if view and (view.result or view.note))

    def forget(self, uri: str) -> None:
        self.documents.forget(uri)
        self.service.forget(uri)

    @property
    def is_trusted(self) -> bool:
        return self.client.is_trusted

    def function_at(self, place: Place, subject: Subject | None) -> Function | None:
        document = self.documents.snapshot(place.uri)
        target = document and document.targets.get((place.name, place.ordinal))
        if not document or not target:
            return None
        cursor = subject.cursor_in(document.text, target) if subject else None
        return document.language.open(self.documents.source_of(document), target, cursor)

    async def settings(self, place: Place, needs_model: bool) -> Settings:
        return await (agreed_settings if needs_model else Client.settings)(self.client, place.uri)

    def progress(self, token: types.ProgressToken | None = None) -> Progress:
        return Progress(self._server, self.client, token)

    async def agrees(self, question: str) -> bool:
        return await self.client.agrees(question)

    def warn(self, message: str, is_failure: bool = False) -> None:
        kinds = types.MessageType
        self.client.tell(message, kinds.Error if is_failure else kinds.Warning)

    def refresh(self) -> None:
        self.on_change()
