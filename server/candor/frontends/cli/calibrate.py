"""`candor calibrate`."""

import argparse
import logging
import random
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from candor.calibration.calibrate import calibrated, gather, require_enough, split
from candor.calibration.everyday import everyday_tasks
from candor.calibration.grading import Case
from candor.calibration.repository import OwnFunction
from candor.calibration.summary import summary_lines, summary_page
from candor.calibration.tasks import read_tasks
from candor.core.errors import InputError
from candor.core.settings import Settings
from candor.core.text import shorten
from candor.decision.profile import PIPELINE, own_path, sampling_of, shipped_profile
from candor.features.check.selection import choose_functions, source_files
from candor.frontends.cli.display import progress
from candor.models.choose import open_model
from candor.sandbox.selftest import choose_confinement, native_confinement


def calibrate(arguments: argparse.Namespace, settings: Settings) -> int:
    if settings.model == "none":
        raise InputError("The setting model is none, so there is nothing to calibrate.")
    with progress("calibrate", quiet=True, may_ask=True) as monitor:
        cases, what = _cases(arguments)
        cases = random.Random(0).sample(cases, len(cases))[: arguments.limit]
        require_enough(len(cases), "to calibrate on")
        # A file's hidden tests are run in forks, which the portable sandbox lacks.
        if arguments.tasks:
            native_confinement(monitor)
        else:
            choose_confinement(settings, monitor)
        with closing(open_model(settings)) as model:
            model.describe(monitor)
            settings = replace(settings, model=model.name)
        try:
            records = gather(cases, settings, arguments.cluster, monitor)
        except KeyboardInterrupt:
            print("Interrupted. The same command goes on from here.", file=sys.stderr)
            raise
    require_enough(len(records), f"among the {len(cases)} that can be run and graded")
    language = cases[0].open().language
    base = replace(
        shipped_profile(settings.model),
        pipeline=PIPELINE,
        model=settings.model,
        language=language,
        sampling=sampling_of(settings),
        repository=str(arguments.repo.resolve()) if arguments.repo else "",
        basis=f"your calibration of this model on {len(records)} {what}",
    )
    learning, testing = split(records, cases)
    profile = calibrated(base, learning, testing)
    path = own_path(profile.model, profile.language, profile.repository)
    page = arguments.report or path.with_suffix(".html")
    _save(path, profile.to_json())
    _save(page, summary_page(profile, testing, settings).encode(errors="replace"))
    if skipped := len(cases) - len(records):
        print(f"Left out {skipped} that could not be run or graded.")
    print(*summary_lines(profile, testing, settings), sep="\n")
    print(f"Profile: {path}\nReport: {page}")
    level = profile.level(settings.criterion, settings.risk)
    return 0 if level and level.certified else 1


def _cases(arguments: argparse.Namespace) -> tuple[Sequence[Case], str]:
    if arguments.repo:
        if not arguments.repo.is_dir():
            raise InputError(f"{arguments.repo} is not a folder. Give the project's root.")
        skip = logging.getLogger(__name__).warning
        functions = (f for _, f in choose_functions(source_files([arguments.repo], skip), skip))
        own = (f for f in functions if f.target.docstring and f.language == "Python")
        cases = [OwnFunction(function.source, function.target) for function in own]
        return cases, f"functions of {shorten(arguments.repo.resolve().name)}"
    if arguments.tasks:
        return read_tasks(arguments.tasks), f"tasks of {shorten(arguments.tasks.name)}"
    # A profile is for one language.
    return [task for task in everyday_tasks() if task.language == "python"], "everyday tasks"


def _save(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (fresh := path.with_name(f"{path.name}.new")).write_bytes(data)
        fresh.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. The records are kept.") from error
