"""`candor suggest`."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace

from candor.core.attempt import trace_lines
from candor.core.errors import CandorError, InputError
from candor.core.report import Report
from candor.core.settings import Settings
from candor.core.target import Example, Source, Target
from candor.features.request import Request
from candor.features.suggest.targets import choose_targets, read_candidates
from candor.features.suggest.workflow import suggest
from candor.frontends.cli.asking import ask, can_ask, review
from candor.frontends.cli.display import print_report, progress
from candor.languages.base import Function
from candor.languages.choose import language_of
from candor.models.choose import open_model
from candor.models.replay import ReplayModel
from candor.project.files import SourceFile
from candor.service.dialogue import converse
from candor.service.stubs import Attempted, Stubs, Written


class SuggestCommand:
    def __init__(self, arguments: argparse.Namespace, settings: Settings) -> None:
        self._arguments, self._settings = arguments, settings
        self._language = language_of(arguments.file)
        self._saved = SourceFile.read(arguments.file, self._language)
        self._given = read_candidates(arguments.candidates) if arguments.candidates else None
        self._model = open_model(settings)
        self._failure: BaseException | None = None
        self._source = ReplayModel.of_code(self._given, self._model) if self._given else self._model

    def run(self) -> int:
        arguments, file, verdicts = self._arguments, self._saved, set()
        if arguments.force and not arguments.function:
            raise InputError("--force replaces one function. Name it with --function.")
        targets = choose_targets(self._language, file.text, arguments.function, arguments.force)
        source = Source(file.text, arguments.file.resolve())
        with closing(self._model):
            for written in Stubs(source, targets, self._request_for, self._attempt).write():
                self._show(written)
                verdicts.add(written.report.verdict)
                for edits in written.changes:
                    file = file.edited(edits)
                if arguments.write and written.changes:
                    self._saved.replace_with(file)
                    self._saved = file
                    what = "your answers on " * (not written.is_suggested) + written.report.function
                    print(f"Wrote {what} to {arguments.file}.", file=sys.stderr)
        if self._failure:
            raise self._failure
        return 0 if verdicts == {"suggest"} else 1

    def _request_for(self, function: Function) -> Request:
        return Request(function, self._settings, "given" if self._given else "write")

    def _attempt(self, request: Request, may_ask: bool) -> Attempted:
        if self._failure:
            raise self._failure
        is_silent = self._arguments.json or self._arguments.no_input
        reports: list[Report] = []

        def run(request: Request) -> Report:
            name = request.function.target.name
            try:
                with progress(name, self._arguments.json, not is_silent, self._settings) as monitor:
                    reports.append(suggest(request, self._source, monitor))
            except (CandorError, KeyboardInterrupt) as error:
                if not reports:
                    raise
                # The answer that led here is saved first.
                self._failure, reason = error, "Deciding again was cut short."
                return Report(name, "unverified", "not-run", reason, model=reports[-1].model)
            return reports[-1]

        is_asking = may_ask and not is_silent and can_ask()
        asking = review if self._arguments.review else ask
        return converse(request, run, asking if is_asking else lambda _: None)

    def _show(self, written: Written) -> None:
        arguments, report = self._arguments, self._on_saved_lines(written)
        if arguments.json:
            attempts = {"attempts": list(map(asdict, report.attempts))} if arguments.trace else {}
            print(json.dumps(report.as_json() | attempts), flush=True)
            return
        for line in trace_lines(report.attempts if arguments.trace else ()):
            print(line)
        print_report(report, str(arguments.file))

    def _on_saved_lines(self, written: Written) -> Report:
        """Earlier suggestions that were not saved have moved the examples down."""

        def line_of(text: str, target: Target) -> int:
            return text.count("\n", 0, target.span.start)

        saved, function = self._saved.text, written.function
        target = next(t for t in self._language.targets(saved) if t.key == written.key)
        moved = line_of(function.source.text, function.target) - line_of(saved, target)

        def back(notes: Sequence[tuple[Example, str]]) -> tuple[tuple[Example, str], ...]:
            return tuple((replace(e, line=e.line and e.line - moved), note) for e, note in notes)

        report = written.report
        return replace(report, unusable=back(report.unusable), misspelled=back(report.misspelled))
