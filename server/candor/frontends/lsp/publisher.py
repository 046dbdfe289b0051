"""Keeps diagnostics, lenses and the status in the editor up to date with the session."""

import asyncio
from contextlib import suppress

from lsprotocol import types

from candor.core.errors import CandorError
from candor.frontends.lsp.commands import Commands
from candor.frontends.lsp.diagnostics import diagnostics_of
from candor.frontends.lsp.hover import summary_line
from candor.frontends.lsp.session import Session

_AFTER_EDIT_SECONDS = 0.15


class Publisher:
    def __init__(self, session: Session, commands: Commands) -> None:
        self._session, self._commands = session, commands
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._shown: object = None
        self._status: object = None
        self._timer: asyncio.TimerHandle | None = None
        session.on_change = self.publish

    def edited(self) -> None:
        """Typing costs nothing until it pauses, and nothing at all where Candor was not asked."""
        self._session.service.invalidate()
        if self._timer:
            self._timer.cancel()
        if self._session.service.jobs or self._session.service.known_places:
            self._timer = asyncio.get_running_loop().call_later(_AFTER_EDIT_SECONDS, self._settle)

    def _settle(self) -> None:
        session = self._session
        with suppress(CandorError):
            session.service.cancel_outdated()
            for place, result in session.service.results.items():
                # Accepting word by word runs no command.
                if result.awaits_tidying and (view := session.view(place)):
                    session.service.spawn(self._commands.accepted(view, {}))
            self.publish()

    def publish(self) -> None:
        session, client = self._session, self._session.client
        standings = []
        for uri in {place.uri for place in session.service.known_places} | self._published.keys():
            views = list(session.views_with_results(uri))
            standings += [
                (view.place, view.standing, id(view.result and view.result.report), id(view.note))
                for view in views
            ]
            diagnostics = [found for view in views for found in diagnostics_of(view)]
            if diagnostics != self._published.pop(uri, []):
                client.publish(uri, diagnostics)
            if diagnostics:
                self._published[uri] = diagnostics
        shown = (
            set(standings),
            [(place, job.message) for place, job in session.service.jobs.items()],
        )
        if shown != self._shown:
            self._shown = shown
            client.refresh_lenses()
        if (status := self._current_status()) != self._status:
            self._status = status
            client.notify("status", **status)

    def _current_status(self) -> dict[str, str]:
        session = self._session
        status = {
            "model": session.service.model_name,
            "state": "idle",
            "detail": "",
            "guarantee": "none",
        }
        view = (
            session.view(session.service.latest)
            if session.service.latest in session.service.results
            else None
        )
        if job := next(iter(session.service.jobs.values()), None):
            status |= {"state": "working", "detail": job.message}
        elif session.service.failure:
            status |= {"state": "failed", "detail": session.service.failure}
        elif view and view.result and view.standing in ("open", "typing"):
            report = view.result.report
            status |= {"state": report.verdict, "detail": summary_line(report)}
            status["guarantee"] = report.guarantee
        return status
