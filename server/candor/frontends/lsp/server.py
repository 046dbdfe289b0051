"""Wire the protocol's methods to the session."""

import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from candor import __version__
from candor.core.errors import CandorError
from candor.frontends.lsp.actions import Actions
from candor.frontends.lsp.changes import saved
from candor.frontends.lsp.client import Client
from candor.frontends.lsp.commands import NAMES, execute
from candor.frontends.lsp.documents import Documents, path_of
from candor.frontends.lsp.hover import hover_text, note_text
from candor.frontends.lsp.inline import Inline
from candor.frontends.lsp.lenses import code_lenses
from candor.frontends.lsp.publisher import Publisher
from candor.frontends.lsp.session import Session

_CLIENT_POLL_SECONDS = 1


class _Protocol(LanguageServerProtocol):
    _server: Server
    _documents: Documents | None = None

    @property
    def workspace(self) -> Documents:
        if self._documents is None:
            self._documents = Documents(None, position_encoding=super().workspace.position_encoding)
        return self._documents

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> None:  # type: ignore[override]
        """Unlike pygls's own, this one hears `$/cancelRequest`."""
        name, arguments = params.command.removeprefix("candor."), (params.arguments or [{}])[0]
        if name not in NAMES or not isinstance(arguments, dict):
            raise JsonRpcInvalidParams(f"{params.command} is not a command that takes one object")
        try:
            await execute(self._server.session, name, arguments)
        except CandorError as error:
            self._server.session.client.tell(str(error), types.MessageType.Warning)


class Server(LanguageServer):
    protocol: _Protocol

    def __init__(self, flags: Mapping[str, object]) -> None:
        cells = types.NotebookDocumentFilterWithCells(cells=[types.NotebookCellLanguage("python")])
        super().__init__(
            "candor",
            __version__,
            protocol_cls=_Protocol,
            notebook_document_sync=types.NotebookDocumentSyncOptions([cells]),
        )
        self._flags = flags
        self._is_initialised = False
        self._register()

    def _register(self) -> None:
        edited = (
            types.TEXT_DOCUMENT_DID_CHANGE,
            types.NOTEBOOK_DOCUMENT_DID_OPEN,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE,
        )
        handlers: dict[str, Callable[[Any], Any]] = {
            types.INITIALIZE: self._initialise,
            # Before pygls closes the pipe that jobs still report to.
            types.EXIT: lambda _: self.shutdown(),
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._configured,
            types.TEXT_DOCUMENT_DID_OPEN: self._opened,
            **dict.fromkeys(edited, lambda _: self.publisher.edited()),
            types.TEXT_DOCUMENT_DID_SAVE: self._saved,
            types.TEXT_DOCUMENT_DID_CLOSE: lambda p: self.session.closed(p.text_document.uri),
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: self._notebook_closed,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._files_changed,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._folders_changed,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_CODE_LENS: self._lenses,
            types.TEXT_DOCUMENT_CODE_ACTION: self._actions,
            "candor/cursor": self._cursor_moved,
            "candor/modelText": lambda piece: self.session.relay.heard(piece.reply, piece.text),
        }
        for method, handler in handlers.items():
            self.feature(method)(_quiet(handler))

        @self.feature(types.TEXT_DOCUMENT_INLINE_COMPLETION, types.InlineCompletionOptions())
        async def complete(params: types.InlineCompletionParams) -> types.InlineCompletionList:
            try:
                return types.InlineCompletionList(await self.inline.complete(params))
            except CandorError as error:
                if params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked:
                    self.session.client.tell(str(error), types.MessageType.Warning)
                return types.InlineCompletionList([])

        @self.feature(types.INITIALIZED)
        async def monitor(_: types.InitializedParams) -> None:
            if await self.session.client.watch_files():
                self.session.documents.watched = self._first_folders

        # Registered only to be announced; `_Protocol` runs them.
        for name in NAMES:
            self.command(f"candor.{name}")(lambda: None)

    def _initialise(self, params: types.InitializeParams) -> None:
        self.session = Session(self, self.protocol.workspace, Client(self, params, self._flags))
        self.inline, self.publisher = Inline(self.session), Publisher(self.session)
        folders = (path_of(folder.uri) for folder in params.workspace_folders or ())
        self._first_folders = tuple(filter(None, folders))
        self._is_initialised = True
        if params.process_id:
            threading.Thread(target=self._follow, args=[params.process_id], daemon=True).start()

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        self.session.documents.opened(params.text_document.uri)
        self.publisher.edited()

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        self.session.service.spawn(saved(self.session, params.text_document.uri))

    def _configured(self, params: types.DidChangeConfigurationParams) -> None:
        self.session.client.settings_pushed(params.settings)
        self.session.service.failure, self.session.service.model_name = None, ""
        self.publisher.publish()

    def _files_changed(self, _: types.DidChangeWatchedFilesParams) -> None:
        self.session.documents.files_changed()
        self.publisher.edited()

    def _cursor_moved(self, params: Any) -> None:
        position = types.Position(params.position.line, params.position.character)
        self.inline.cursor_moved(params.uri, position)

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        gone, documents = {path_of(f.uri) for f in params.event.removed}, self.session.documents
        documents.watched = tuple(folder for folder in documents.watched if folder not in gone)

    def _notebook_closed(self, params: types.DidCloseNotebookDocumentParams) -> None:
        for cell in params.cell_text_documents:
            self.session.closed(cell.uri)

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        uri = params.text_document.uri
        if not any(place.uri == uri for place in self.session.service.known_places):
            return None
        view, offset = self.session.locate(uri, params.position) or (None, 0)
        if view and view.note and not view.open_result and offset <= view.target.signature.end:
            return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, note_text(view)))
        if view is None or view.result is None or view.standing is None:
            return None
        # In real code, the body's hovers are other servers' to give.
        if view.standing != "open" and offset > view.target.signature.end:
            return None
        # VS Code puts the diagnostic, which has the reason, in the same box.
        is_marked = view.target.name_span.holds(offset) and view.result.report.verdict != "suggest"
        is_rich = self.session.client.is_rich
        beside_diagnostic = is_rich and is_marked and view.standing == "open"
        text = hover_text(view, view.result.report, is_rich, beside_diagnostic)
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))

    def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        document = self.session.documents.snapshot(params.text_document.uri)
        return list(code_lenses(self.session, document)) if document else []

    def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, ends = params.text_document.uri, (params.range.start, params.range.end)
        # A selection may start in the comment above the function.
        found = next(filter(None, (self.session.locate(uri, at) for at in ends)), None)
        if found is None:
            return []
        view, offset = found
        is_asked = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic
        return list(
            Actions(self.session, view).offered(is_asked or offset <= view.target.signature.end)
        )

    def _follow(self, client: int) -> None:
        """An editor that is killed may leave our pipes open in its other children."""
        time.sleep(_CLIENT_POLL_SECONDS / 10)
        import psutil

        try:
            process = psutil.Process(client)
        except psutil.NoSuchProcess:
            return  # It runs on another machine, or outside our container.
        with suppress(psutil.NoSuchProcess):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_CLIENT_POLL_SECONDS)
        self.leave(1)

    def shutdown(self) -> None:
        """pygls's own would wait for a thread that is blocked on stdin."""
        self.leave(0 if self.protocol._shutdown else 1)

    def leave(self, status: int) -> None:
        if self._is_initialised:
            self.session.service.close()
        sys.stderr.flush()
        os._exit(status)


def _quiet(handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A file past our limits gets its message when the user asks, not on every keystroke."""

    def handle(params: Any) -> Any:
        try:
            return handler(params)
        except CandorError:
            return None

    return handle


def serve(flags: Mapping[str, object]) -> int:
    Server(flags).start_io()
    return 0
