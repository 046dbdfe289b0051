"""`candor improve`."""

import argparse
import json
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from candor.core.attempt import trace_lines
from candor.core.errors import InputError
from candor.core.objective import Objective
from candor.core.settings import Settings
from candor.core.target import Source
from candor.core.text import diff_lines
from candor.features.improve.improving import improve as search
from candor.features.improve.improving import read_objective
from candor.features.suggest.targets import choose_targets
from candor.frontends.cli.display import print_diff, progress
from candor.languages.choose import language_of
from candor.models.choose import open_model
from candor.project.files import SourceFile


def improve(arguments: argparse.Namespace, settings: Settings) -> int:
    path: Path = arguments.file
    file = SourceFile.read(path, language := language_of(path))
    (target,) = choose_targets(language, file.text, arguments.function, force=True)
    function = language.open(Source(file.text, path.resolve()), target)
    if arguments.objective is not None:
        objective = read_objective(arguments.objective, Path(), arguments.minimize)
    elif arguments.minimize:
        raise InputError("--minimize goes with --objective: with --tests, more passes are better.")
    else:
        objective = Objective(arguments.tests.resolve())
    with (
        closing(open_model(settings)) as model,
        progress(target.name, quiet=True, may_ask=not arguments.json) as monitor,
    ):
        result = search(function, objective, arguments.evaluations, settings, model, monitor)
    if arguments.json:
        attempts = {"attempts": list(map(asdict, result.attempts))} if arguments.trace else {}
        print(json.dumps(result.as_json() | attempts), flush=True)
    else:
        for line in trace_lines(result.attempts if arguments.trace else ()):
            print(line)
        print(f"{target.name}: {result.summary}", flush=True)
        print_diff(diff_lines(file.text, result.new_text, str(path)))
    if result.best and arguments.write:
        file.replace_with(file.edited(function.bodies.edits(result.best)))
        print(f"Wrote {target.name} to {path}.", file=sys.stderr)
    if result.interruption:
        raise result.interruption
    return 0 if result.best else 1
