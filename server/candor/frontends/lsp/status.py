"""The status bar's words: for each document that has news, and for the server as a whole."""

from typing import Any

from candor.frontends.lsp.documents import name_of
from candor.frontends.lsp.session import Session, View, command
from candor.frontends.wording import likelihood

_NEWS = {
    "suggest": "{} is ready to accept",
    "ask": "a question on {}",
    "abstain": "no suggestion for {}",
    "unverified": "{} could not be run",
}


def status_of(session: Session) -> dict[str, Any]:
    service, documents = session.service, dict[str, dict[str, str]]()
    overall = {"state": "idle", "text": "ready", "detail": ""}
    for place in service.results:
        if (view := session.view(place)) and view.standing in ("open", "typing"):
            documents[place.uri] = _of_result(view)
    if failure := service.failure:
        documents[failure.uri] = {"state": "failed", "text": "failed", "detail": failure.message}
    for place, job in reversed(service.jobs.items()):
        working = {"state": "working", "detail": job.activity.summary}
        documents[place.uri] = working | {"text": f"{place.name}: {job.activity.summary}"}
        overall = working | {"text": f"working on {place.name} in {name_of(place.uri)}"}
    stalled = (
        {"text": f"{place.name}: {job.activity.summary}", "cancel": command("", "cancel", place)}
        for place, job in service.jobs.items()
        if job.activity.is_stalled
    )
    model = service.model_name
    return overall | {"model": model, "documents": documents, "stalled": next(stalled, None)}


def _of_result(view: View) -> dict[str, str]:
    report = view.require_result("typing").report
    chance = likelihood(report) * (report.verdict == "suggest")
    return {
        "state": report.verdict,
        "text": " · ".join(filter(None, [_NEWS[report.verdict].format(view.place.name), chance])),
        "detail": report.reason,
        "guarantee": report.guarantee,
    }
