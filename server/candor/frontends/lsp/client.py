"""What the editor can do, and the ways in which we speak to it."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import platformdirs
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from candor.core.settings import Settings, load_settings
from candor.core.text import Edit, shorten, without_links
from candor.frontends.lsp.documents import Document, path_of
from candor.languages.choose import BY_SUFFIX

_REPLY_SECONDS = 5


def _setting_values(given: object) -> dict[str, object]:
    """Editors nest settings under `settings` or `candor`, or not at all, often in camel case."""
    values: dict[str, object] = {}
    for key, value in given.items() if isinstance(given, dict) else ():
        if key in ("settings", "candor"):
            values |= _setting_values(value)
        elif value not in (None, ""):
            values[re.sub(r"(?<=[a-z])([A-Z])", r"_\1", key).lower()] = value
    return values


class Client:
    def __init__(
        self, server: LanguageServer, params: types.InitializeParams, flags: Mapping[str, object]
    ) -> None:
        self._server, self._capabilities, self._flags = server, params.capabilities, flags
        self._initial = _setting_values(params.initialization_options)
        self._pushed: dict[str, object] = {}
        self.is_trusted = self._initial.get("trusted", True) is True
        keep_in = self._initial.get("keep_in")
        self.keep_in = Path(keep_in) if isinstance(keep_in, str) else None
        # It implements the messages in docs/editors.md, as our VS Code extension does.
        self.is_rich = self._initial.get("extensions") is True

    def can(self, path: str) -> bool:
        found: Any = self._capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def settings_pushed(self, given: object) -> None:
        self._pushed = _setting_values(given)

    async def settings(self, uri: str | None) -> Settings:
        pulled: dict[str, object] = {}
        if self.can("workspace.configuration"):
            params = types.ConfigurationParams([types.ConfigurationItem(uri, "candor")])
            with suppress(JsonRpcException, TimeoutError):
                asking = self._server.workspace_configuration_async(params)
                for answer in await asyncio.wait_for(asking, _REPLY_SECONDS) or ():
                    pulled |= _setting_values(answer)
        chosen = {**self._flags, **self._initial, **self._pushed, **pulled}
        return load_settings(chosen, path_of(uri) if uri and self.is_trusted else None)

    async def watch_files(self) -> bool:
        """Whether the editor agrees to report changes in its folders."""
        if self.can("workspace.did_change_watched_files.dynamic_registration"):
            appearing = types.WatchKind.Create | types.WatchKind.Delete
            watchers = [
                types.FileSystemWatcher(f"**/*.{{{','.join(s[1:] for s in BY_SUFFIX)}}}"),
                types.FileSystemWatcher("**", appearing),
            ]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            wish = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            with suppress(JsonRpcException):
                await self._server.client_register_capability_async(
                    types.RegistrationParams([wish])
                )
                return True
        return False

    def tell(
        self,
        message: str,
        kind: types.MessageType = types.MessageType.Info,
        details: Sequence[str] = (),
    ) -> None:
        plain = without_links("\n".join(shorten(line, 1000) for line in (message, *details)))
        self._server.window_show_message(types.ShowMessageParams(kind, f"Candor: {plain}"))

    async def choice(
        self, message: str, *buttons: str, kind: types.MessageType = types.MessageType.Info
    ) -> str | None:
        """The button that the user pressed, if any."""
        items = list(map(types.MessageActionItem, buttons))
        plain = without_links(shorten(message, 1000))
        params = types.ShowMessageRequestParams(kind, f"Candor: {plain}", items)
        with suppress(JsonRpcException):
            answer = await self._server.window_show_message_request_async(params)
            return answer.title if answer else None
        return None

    async def show_file(self, path: Path) -> None:
        if self.can("window.show_document.support"):
            await self._server.window_show_document_async(types.ShowDocumentParams(path.as_uri()))

    async def show_text(self, name: str, lines: list[str]) -> None:
        if not self.can("window.show_document.support"):
            self.tell(name, details=lines)
            return
        path = platformdirs.user_state_path("candor", ensure_exists=True) / f"{name}.txt"
        path.touch(0o600)
        path.write_text("\n".join(lines) + "\n", "utf-8")
        await self.show_file(path)

    def notify(self, method: str, **params: object) -> None:
        if self.is_rich:
            self._server.protocol.notify(f"candor/{method}", params)

    async def ask(self, method: str, **params: object) -> Any:
        return await self._server.protocol.send_request_async(f"candor/{method}", params)

    def workspace_edit(self, document: Document, edits: Sequence[Edit]) -> types.WorkspaceEdit:
        """Tied to the document's version where the editor can check that."""
        changes = document.text_edits(edits)
        if not self.can("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={document.uri: changes})
        identifier = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(identifier, changes)])

    async def apply(self, document: Document, edits: Sequence[Edit], label: str) -> bool:
        params = types.ApplyWorkspaceEditParams(self.workspace_edit(document, edits), label)
        return (await self._server.workspace_apply_edit_async(params)).applied

    @property
    def checks_versions(self) -> bool:
        """Whether it refuses an edit that was made for an older text. VS Code's actions do not."""
        return self.can("workspace.workspace_edit.document_changes") and not self.is_rich

    def publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics)
        self._server.text_document_publish_diagnostics(params)

    def refresh_lenses(self) -> None:
        if self.can("workspace.code_lens.refresh_support"):
            self._server.workspace_code_lens_refresh(None)


class Progress:
    """One job's progress, under the editor's token or one that we ask it to accept."""

    def __init__(
        self, server: LanguageServer, client: Client, token: types.ProgressToken | None
    ) -> None:
        self._server, self._client, self._token = server, client, token
        self._has_begun = False

    async def begin(self, title: str, on_cancel: Callable[[], None]) -> None:
        progress = self._server.work_done_progress
        if self._token is None:
            if not self._client.can("window.work_done_progress"):
                return
            self._token = str(uuid4())
            try:
                await asyncio.wait_for(progress.create_async(self._token), _REPLY_SECONDS)
            except JsonRpcException, TimeoutError:
                return
        progress.begin(self._token, types.WorkDoneProgressBegin(title, cancellable=True))
        progress.tokens[self._token].add_done_callback(lambda _: on_cancel())
        self._has_begun = True

    def report(self, message: str) -> None:
        if self._token is not None and self._has_begun:
            report = types.WorkDoneProgressReport(cancellable=True, message=message)
            self._server.work_done_progress.report(self._token, report)

    def end(self) -> None:
        if self._token is not None:
            if self._has_begun:
                self._server.work_done_progress.end(self._token, types.WorkDoneProgressEnd())
            self._server.work_done_progress.tokens.pop(self._token, None)
        self._has_begun = False
