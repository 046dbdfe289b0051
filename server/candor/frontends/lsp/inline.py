"""`textDocument/inlineCompletion`."""

import asyncio

from lsprotocol import types

from candor.core.errors import CandorError, InputError
from candor.frontends.lsp.actions import command
from candor.frontends.lsp.commands import Commands, draft_cursor, locate
from candor.frontends.lsp.ghost import ghost_edit
from candor.frontends.lsp.session import Session, View
from candor.service.results import Place, Subject, dismissal
from candor.service.service import Job

PAUSE_SECONDS = 0.75
# An editor sends the edit that made it cancel a request within this time.
_GRACE_SECONDS = 0.3


class Inline:
    def __init__(self, session: Session, commands: Commands) -> None:
        self._session, self._commands = session, commands

    async def complete(
        self, params: types.InlineCompletionParams
    ) -> list[types.InlineCompletionItem]:
        session = self._session
        found = locate(session, params.text_document.uri, params.position)
        if found is None:
            return []
        view, cursor = found
        if self._is_answered(view, cursor):
            return self._items(view, cursor)
        if params.context.trigger_kind != types.InlineCompletionTriggerKind.Invoked:
            session.service.spawn(self._start_after_pause(view, cursor))
            return []
        if view.standing == "accepted":
            return []
        try:
            job = session.service.start(
                view, draft_cursor(view, cursor), progress=session.progress(params.work_done_token)
            )
        except InputError:
            return []
        if session.client.is_rich:
            # VS Code holds back every provider's answer until the slowest has spoken.
            session.service.spawn(self._present(view.place, job, asked=True))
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
            return cursor == view.result.subject.cursor_in(view.document.text, view.target)
        return view.standing in ("open", "typing")

    def _items(self, view: View, cursor: int) -> list[types.InlineCompletionItem]:
        edit = ghost_edit(view, cursor, insert_only=self._session.client.is_rich)
        if edit is None:
            return []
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
                await self._present(view.place, session.service.start(view), asked=False)
        except CandorError:
            pass  # Nobody asked, so a request that the user does make will report it.

    async def _present(self, place: Place, job: Job, asked: bool) -> None:
        await job.task
        if not job.monitor.cancelled:
            self._commands.present(place, asked)

    async def _cancel_unless_edited(self, view: View, job: Job) -> None:
        """Editors cancel on any edit, and an edit elsewhere is no reason to lose the work."""
        await asyncio.sleep(_GRACE_SECONDS)
        if self._session.documents.snapshot(view.place.uri) is view.document:
            job.monitor.cancel()
