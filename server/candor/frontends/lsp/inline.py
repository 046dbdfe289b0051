"""`textDocument/inlineCompletion`, and the work that begins when the cursor rests."""

import asyncio
from contextlib import suppress

from lsprotocol import types

from candor.core.errors import CandorError, InputError
from candor.frontends.lsp.commands import draft_cursor
from candor.frontends.lsp.ghost import TIDYING, ghost_edit
from candor.frontends.lsp.presenting import finish, focus
from candor.frontends.lsp.session import Session, View, command
from candor.service.jobs import Job
from candor.service.results import Subject, dismissal

PAUSE_SECONDS = 0.75
_REST_SECONDS = 0.4
# An editor sends the edit that made it cancel a request within this time.
_GRACE_SECONDS = 0.3


class Inline:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._resting: asyncio.Task[None] | None = None
        self._begun: tuple[object, ...] = ()

    def cursor_moved(self, uri: str, position: types.Position) -> None:
        if self._resting:
            self._resting.cancel()
        self._resting = self._session.service.spawn(self._start_early(uri, position))

    async def _start_early(self, uri: str, position: types.Position) -> None:
        session, service = self._session, self._session.service
        document = session.documents.snapshot(uri)
        await asyncio.sleep(_REST_SECONDS)
        if session.documents.snapshot(uri) is not document:
            return
        with suppress(CandorError):
            view, _ = session.locate(uri, position) or (None, 0)
            if not view or view.target.state != "stub" or not view.target.docstring or view.result:
                return
            settings, begun = await session.client.settings(uri), (document, view.place)
            is_quiet = session.documents.snapshot(uri) is document and not service.jobs
            if is_quiet and not (begun == self._begun and service.early.is_under_way):
                self._begun = begun
                service.spawn(service.early.begin(view.function, settings, session.is_trusted))

    async def complete(
        self, params: types.InlineCompletionParams
    ) -> list[types.InlineCompletionItem]:
        session = self._session
        found = session.locate(params.text_document.uri, params.position)
        if found is None:
            return []
        view, cursor = found
        if self._is_answered(view, cursor):
            return self._items(view, cursor)
        if params.context.trigger_kind != types.InlineCompletionTriggerKind.Invoked:
            self.cursor_moved(view.place.uri, params.position)
            session.service.spawn(self._start_after_pause(view, cursor))
            return []
        if view.standing == "accepted":
            return []
        try:
            start = draft_cursor(view, cursor)
            progress = session.progress(params.work_done_token)
            job = session.service.start(view, start, progress=progress)
        except InputError:
            return []
        if session.client.is_rich:
            focus(session, view, start)
            # VS Code holds back every provider's answer until the slowest has spoken.
            session.service.spawn(finish(session, view.place, job))
            return []
        try:
            await asyncio.shield(job.task)
        except asyncio.CancelledError:
            session.service.spawn(self._cancel_unless_edited(view, job))
            raise
        # Positions are only good for the text that the request was about.
        now = session.view(view.place)
        return self._items(now, cursor) if now and now.document.raw == view.document.raw else []

    @staticmethod
    def _is_answered(view: View, cursor: int) -> bool:
        if view.result and view.standing == "open" and view.function.is_draft:
            asked = view.result.subject.cursor_in(view.document.text, view.target)
            return view.function.bodies.draft_start(cursor) == asked
        return view.standing in ("open", "typing")

    def _items(self, view: View, cursor: int) -> list[types.InlineCompletionItem]:
        shown = ghost_edit(view, cursor, insert_only=self._session.client.is_rich)
        if shown is None:
            return []
        edit, ghost = shown
        if ghost and view.result:
            view.result.ghost, view.result.tidying = ghost, TIDYING
            self._session.service.save()
        item = types.InlineCompletionItem(
            insert_text=view.document.with_own_line_ends(edit.text),
            range=view.document.range(edit.span),
            command=command("Finish the suggestion", "accepted", view.place),
        )
        return [item]

    async def _start_after_pause(self, view: View, cursor: int) -> None:
        session, target = self._session, view.target
        is_empty = not view.document.text[target.body.start : max(cursor, target.body.end)].strip()
        if not (
            is_empty and target.state == "stub" and target.docstring and cursor >= target.body.start
        ):
            return
        await asyncio.sleep(PAUSE_SECONDS)
        if session.documents.snapshot(view.place.uri) is not view.document:
            return
        try:
            settings = await session.client.settings(view.place.uri)
            is_dismissed = dismissal(view.place, Subject.of(view.function, None)).exists()
            now = session.view(view.place)
            is_new = now and not now.open_result and view.place not in session.service.jobs
            if settings.automatic and is_new and not is_dismissed and not session.service.failure:
                job = session.service.start(view)
                job.is_asked = False
                await finish(session, view.place, job)
        except CandorError:
            pass  # Nobody asked, so a request that the user does make will report it.

    async def _cancel_unless_edited(self, view: View, job: Job) -> None:
        """Editors cancel on any edit, and an edit elsewhere is no reason to lose the work."""
        await asyncio.sleep(_GRACE_SECONDS)
        if self._session.documents.snapshot(view.place.uri) is view.document:
            job.monitor.cancel()
