"""Keeps diagnostics, lenses, the status and the panel in the editor up to date with the session."""

import asyncio
from contextlib import suppress

from lsprotocol import types

from candor.core.errors import CandorError
from candor.frontends.lsp.diagnostics import diagnostics_of
from candor.frontends.lsp.editing import follow_format, tidy
from candor.frontends.lsp.panel import evidence
from candor.frontends.lsp.session import Session, View
from candor.frontends.lsp.status import status_of
from candor.service.results import Place

_AFTER_EDIT_SECONDS = 0.15


class Publisher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._sent: dict[str, object] = {}
        self._timer: asyncio.TimerHandle | None = None
        session.on_change = self.publish

    def edited(self) -> None:
        """Typing costs nothing until it pauses, and nothing at all where Candor was not asked."""
        service = self._session.service
        service.invalidate()
        service.early.stop()
        if self._timer:
            self._timer.cancel()
        if service.jobs or service.known_places:
            self._timer = asyncio.get_running_loop().call_later(_AFTER_EDIT_SECONDS, self._settle)

    def _settle(self) -> None:
        service = self._session.service
        with suppress(CandorError):
            service.cancel_outdated()
            for place, result in service.results.items():
                follow_format(self._session, place)
                # Accepting word by word runs no command.
                if result.tidying:
                    service.spawn(self._tidy(place))
            self.publish()
            service.save()

    async def _tidy(self, place: Place) -> None:
        with suppress(CandorError):  # It is tried again after the next edit.
            await tidy(self._session, place)

    def publish(self) -> None:
        session, client = self._session, self._session.client
        standings = set()
        for uri in {place.uri for place in session.service.known_places} | self._published.keys():
            views = list(session.views_with_results(uri))
            standings |= set(map(_stamp, views))
            diagnostics = [found for view in views for found in diagnostics_of(view)]
            if diagnostics != self._published.pop(uri, []):
                client.publish(uri, diagnostics)
            if diagnostics:
                self._published[uri] = diagnostics
        stages = [(place, job.activity.stage) for place, job in session.service.jobs.items()]
        if self._is_new("lenses", (standings, stages, len(session.service.differences.notes))):
            client.refresh_lenses()
        if client.is_rich and self._is_new("status", status := status_of(session)):
            client.notify("status", **status)
        is_settled = session.in_panel not in session.service.jobs
        view = session.view(session.in_panel) if session.in_panel and is_settled else None
        if view and self._is_new("panel", _stamp(view)):
            client.notify("evidence", **evidence(view))

    def _is_new(self, topic: str, content: object) -> bool:
        before, self._sent[topic] = self._sent.get(topic), content
        return content != before


def _stamp(view: View) -> tuple[object, ...]:
    report = view.result and view.result.report
    return view.place, view.standing, id(report), id(view.note), view.is_note_stale
