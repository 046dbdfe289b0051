"""Write several stubs, callees first. A caller that fails its examples can send a callee back."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from candor.core.attempt import Attempt
from candor.core.errors import CandorError
from candor.core.report import Report
from candor.core.target import Candidate, Source, Target
from candor.core.text import apply_edits
from candor.features.request import Request
from candor.languages.base import Function
from candor.languages.choose import open_function
from candor.service.dialogue import Changes

Key = tuple[str, int]
# The request as the user's answers left it, its report, and the edits that hold those answers.
Attempted = tuple[Request, Report, Changes]


@dataclass(frozen=True)
class Written:
    key: Key
    report: Report
    # The text that the report was made for.
    function: Function
    # The user's answers, then the body if it is suggested. They follow those of the one before.
    changes: Changes
    has_answers: bool

    @property
    def is_suggested(self) -> bool:
        return self.report.verdict == "suggest"


class Stubs:
    def __init__(
        self,
        source: Source,
        targets: Sequence[Target],
        request_for: Callable[[Function], Request],
        attempt: Callable[[Request, bool], Attempted],
    ) -> None:
        """`attempt` decides one request, and may put questions to the user if its flag is set."""
        self._source, self._request_for, self._attempt = source, request_for, attempt
        self._by_name = {target.short_name: target.key for target in targets}
        self._needs = {t.key: self._named_in(t.span.of(source.text)) - {t.key} for t in targets}
        self._order, self._pending = _callees_first(self._needs), set(self._needs)
        # Each goes back only once, so the work ends.
        self._sent_back: set[Key] = set()
        self._earlier: dict[Key, Report] = {}
        # Decided, but not yet given out, since a caller may still send them back.
        self._held: list[Written] = []

    def write(self) -> Iterator[Written]:
        while self._pending:
            try:
                self._write(next(key for key in self._order if key in self._pending))
            except CandorError, KeyboardInterrupt:
                # No caller will send these back now, and they took minutes to find.
                yield from self._held
                raise
            needed = {callee for key in self._pending for callee in self._needs[key]}
            while self._held and self._held[0].key not in needed:
                yield (done := self._held.pop(0))
                self._source = _changed(self._source, done.changes)

    def _write(self, key: Key) -> None:
        written = self._decide(key, self._held, may_ask=True)
        report = written.report
        callees = self._named_in(report.best.body if report.best else "") - {key}
        unforeseen = (callees & self._pending) - self._needs[key]
        self._needs[key] |= callees
        if report.verdict == "unverified" and unforeseen:
            self._order = _callees_first(self._needs)
            return
        self._pending.remove(key)
        if report.cause == "example-failed" and report.best:
            for at, callee in reversed(list(enumerate(self._held))):
                is_open = callee.key in callees - self._sent_back
                if is_open and callee.is_suggested and self._send_back(at, written, report.best):
                    return
        self._held.append(written)

    def _send_back(self, at: int, caller: Written, attempt: Candidate) -> bool:
        """The callee is decided again under the caller's examples, and kept if all then pass."""
        callee, later = self._held[at], [*self._held[at + 1 :], caller]
        # Deciding them again would lose what the user has answered.
        if any(other.has_answers for other in later):
            return False
        self._sent_back.add(callee.key)
        # It is tried with the caller's best attempt in place, and whatever else that calls.
        source = callee.function.source
        for other in later:
            if body := (attempt if other is caller else other.is_suggested and other.report.best):
                source = _changed(source, [open_function(source, other.key).bodies.edits(body)])
        function = open_function(source, callee.key, caller.function.spec.stated_examples)
        note = f"Its caller {caller.report.function} fails: {caller.report.reason}"
        sent = Attempt(callee.report.rounds, "code", "sent back", note)
        before = replace(callee.report, attempts=(*callee.report.attempts, sent))
        _, report, _ = self._attempt(self._request_for(function).after(before), False)
        held = self._held[:at]
        if report.verdict == "suggest" and report.best and report.best != callee.report.best:
            changes = [*callee.changes[:-1], callee.function.bodies.edits(report.best)]
            report = replace(
                report,
                code=callee.function.bodies.render(report.best),
                unusable=callee.report.unusable,
            )
            held.append(replace(callee, report=report, changes=changes))
            for other in later:
                held.append(self._decide(other.key, held, may_ask=False))
        wanted = {one.key for one in self._held if one.is_suggested} | {caller.key}
        if is_mended := wanted <= {one.key for one in held if one.is_suggested}:
            self._held = held
        return is_mended

    def _decide(self, key: Key, before: Sequence[Written], may_ask: bool) -> Written:
        source = _changed(self._source, [edits for one in before for edits in one.changes])
        request = self._request_for(open_function(source, key))
        request = request.after(self._earlier[key]) if key in self._earlier else request
        request, report, answers = self._attempt(request, may_ask)
        self._earlier[key], function = report, request.function
        best = report.best if report.verdict == "suggest" else None
        changes = [*answers, function.bodies.edits(best)] if best else answers
        return Written(key, report, function, changes, bool(answers))

    def _named_in(self, code: str) -> set[Key]:
        return {self._by_name[word] for word in re.findall(r"\w+", code) if word in self._by_name}


def _callees_first(needs: dict[Key, set[Key]]) -> list[Key]:
    """Otherwise in the file's order. Of stubs that name each other, the first is written first."""
    graph, place = {key: set(callees) for key, callees in needs.items()}, list(needs).index
    while True:
        try:
            TopologicalSorter(graph).prepare()
            break
        except CycleError as error:
            cycle = error.args[1][1:]
            graph[min(cycle, key=place)] -= set(cycle)
    ordered: dict[Key, None] = {}
    pending = list(reversed(graph))
    while pending:
        if missing := sorted(graph[pending[-1]] - ordered.keys(), key=place, reverse=True):
            pending += missing
        else:
            ordered[pending.pop()] = None
    return list(ordered)


def _changed(source: Source, changes: Changes) -> Source:
    for edits in changes:
        source = replace(source, text=apply_edits(source.text, edits))
    return source
