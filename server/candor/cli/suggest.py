"""`candor suggest`."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from candor.cli.asking import ask, ask_for_sentence, can_ask
from candor.cli.display import print_report, progress
from candor.core.errors import InputError
from candor.core.report import Report
from candor.core.settings import Settings
from candor.core.target import Example, Source, Target
from candor.core.text import Edit
from candor.jobs.files import SourceFile
from candor.jobs.suggest import choose_targets, read_candidates, suggest
from candor.languages.base import Function
from candor.languages.python.language import Python
from candor.models.base import Model
from candor.models.choose import open_model
from candor.models.replay import ReplayModel
from candor.workflow.loop import Request


class SuggestCommand:
    def __init__(self, arguments: argparse.Namespace, settings: Settings) -> None:
        self._arguments, self._settings = arguments, settings
        self._language = Python()
        self._saved = SourceFile.read(arguments.file, self._language)
        # Holds each suggestion so far, saved or not, since later stubs may call it.
        self._working = self._saved
        self._given = read_candidates(arguments.candidates) if arguments.candidates else None

    def run(self) -> int:
        arguments = self._arguments
        if arguments.force and not arguments.function:
            raise InputError("--force replaces one function. Name it with --function.")
        targets = choose_targets(
            self._language, self._saved.text, arguments.function, arguments.force
        )
        with closing(open_model(self._settings)) as model:
            source = ReplayModel.of_code(self._given, model) if self._given else model
            verdicts = [self._write(target.key, source).verdict for target in targets]
        return 0 if set(verdicts) == {"suggest"} else 1

    def _write(self, key: tuple[str, int], model: Model) -> Report:
        """The user's answers are kept only together with the suggestion that they lead to."""
        file, arguments = self._working, self._arguments
        request = Request(self._open(file, key), self._settings, given=bool(self._given))
        report = self._report(request, model)
        while (edits := self._answer(report, request.function)) is not None:
            file = file.edited(edits)
            skipped = {report.question.probe.source} if report.question and not edits else set()
            request = replace(
                request,
                function=self._open(file, key),
                skipped=request.skipped | skipped,
                earlier=report.samples,
                first_round=report.rounds,
            )
            report = self._report(request, model)
        if arguments.json:
            print(json.dumps(report.as_json()), flush=True)
        else:
            print_report(report, str(arguments.file))
        if report.verdict == "suggest" and report.best:
            self._working = file.edited(request.function.edits(report.best))
            if arguments.write:
                self._saved.replace_with(self._working)
                self._saved = self._working
                print(f"Wrote {report.function} to {arguments.file}.", file=sys.stderr)
        return report

    def _report(self, request: Request, model: Model) -> Report:
        arguments, target = self._arguments, request.function.target
        with progress(target.name, quiet=arguments.json) as watch:
            report = suggest(request, model, watch)
        return replace(report, unusable=tuple(self._on_saved_lines(report, target.key)))

    def _answer(self, report: Report, function: Function) -> Sequence[Edit] | None:
        if self._arguments.json or self._arguments.no_input or not can_ask():
            return None
        if report.cause == "no-intent":
            return ask_for_sentence(function)
        return ask(report, function)

    def _open(self, file: SourceFile, key: tuple[str, int]) -> Function:
        source = Source(file.text, self._arguments.file.resolve())
        return self._language.open(source, self._target(file, key))

    def _on_saved_lines(self, report: Report, key: tuple[str, int]) -> list[tuple[Example, str]]:
        """Earlier suggestions that were not saved have moved the examples down."""
        now, saved = (
            file.text.count("\n", 0, self._target(file, key).span.start)
            for file in (self._working, self._saved)
        )
        return [
            (replace(e, line=e.line and e.line - now + saved), why) for e, why in report.unusable
        ]

    def _target(self, file: SourceFile, key: tuple[str, int]) -> Target:
        return next(target for target in self._language.targets(file.text) if target.key == key)
