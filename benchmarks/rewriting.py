"""Write functions of the projects in `applications.py` with a real model, their bodies hidden.

They are documented ones that the suite reaches, from each project in turn. The original plays the
user, whose answers choose among the first round. A candidate is right if the suite passes with it
and it does what the original does, wherever that returns. Resumes from `--out`.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from applications import SETS, Project, copied, read, saved
from candor.calibration.repository import Original, OwnFunction
from candor.core.progress import ProgressMonitor
from candor.core.report import Question, Report
from candor.core.target import Candidate
from candor.core.text import Edit, apply_edits
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.languages.base import Function
from candor.languages.choose import reopened
from candor.models.base import Model
from figures import share
from recordings import Resumed, add_arguments, settings_of
from verdicts import Silent

MOST_ANSWERS, _MOST_LINES, _BODY_TOKENS = 2, 20, 200
STAGES = ("at once", "after answers")


def cases(project: Project) -> Iterator[OwnFunction]:
    for source, target in random.Random(0).sample(project.functions, len(project.functions)):
        is_short = target.body.of(source.text).strip().count("\n") < _MOST_LINES
        if target.docstring and is_short and project.survey(source).is_reached(target):
            yield OwnFunction(source, target)


def in_turn(projects: dict[str, Project]) -> Iterator[tuple[str, OwnFunction]]:
    streams = {name: cases(project) for name, project in projects.items()}
    while turn := [(name, case) for name in streams if (case := next(streams[name], None))]:
        yield from turn


def answer(question: Question, function: Function, original: Original | None) -> list[Edit]:
    own = original and original.run(original.body, [question.probe]).get(question.probe)
    if own and (own.result or own.deliberate):
        return function.answers.add_outcome(question.probe, own, question.outcomes)
    return function.answers.add_sentence(function.answers.exclusion(question.probe))


def play(project: Project, case: OwnFunction, model: Model) -> dict:
    def run(request: Request, model: Model) -> Report:
        with saved(case.source, request.function.source.text):
            return suggest(request, model, ProgressMonitor(), defers_proof=True)

    def graded(report: Report) -> dict:
        row = {"cause": report.cause, "reason": report.reason, "chance": report.p_correct}
        if isinstance(best := report.best, Candidate):
            row["code"] = best.body
            with saved(case.source, apply_edits(stub.source.text, stub.bodies.body_edits(best))):
                row["passes"] = project.passes()
            row["right"] = row["passes"] and (not original or original.is_matched_by(best))
        return row

    request, started = Request(stub := case.open(), project.settings), time.perf_counter()
    first = last = run(request, model)
    row = {"seconds": time.perf_counter() - started, "calls": []}
    with case.original(project.settings, ProgressMonitor()) as original:
        for _ in range(MOST_ANSWERS):
            if last.verdict != "suggest" and last.question:
                row["calls"].append(last.question.call)
                edits = answer(last.question, request.function, original)
                request = replace(request.after(last), function=reopened(request.function, edits))
                last = run(request, Silent(model.name))
        row["at once"] = graded(first)
        return row | {"after answers": row["at once"] if last is first else graded(last)}


def summarise(rows: list[dict]) -> None:
    for stage in STAGES:
        ends = [row[stage] for row in rows]
        offered = [end for end in ends if end["cause"] == "suggested"]
        print(f"  {stage}: suggested {share(len(offered), len(rows))}")
        print(f"    right: {share(sum(end['right'] for end in offered), len(offered))}")
        print(f"    fail the suite: {sum(not end['passes'] for end in offered)}")
        print(f"    the best is right: {sum(bool(end.get('right')) for end in ends)}")
        print("   ", dict(Counter(end["cause"] for end in ends)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=Path, required=True)
    parser.add_argument("--interpreter", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--functions", type=int, default=60)
    add_arguments(parser)
    arguments = parser.parse_args()
    settings = settings_of(arguments, rounds=1, body_tokens=_BODY_TOKENS)
    settings = replace(settings, interpreter=arguments.interpreter)
    done = {row["id"] for row in read(arguments.out)}
    with ExitStack() as stack:
        model = stack.enter_context(closing(Resumed(settings, arguments.record)))
        projects = {
            package: stack.enter_context(copied(arguments.sources, package, settings))
            for packages in SETS.values()
            for package in packages
        }
        for name, case in islice(in_turn(projects), arguments.functions):
            if (key := projects[name].name_of(case.source, case.target)) not in done:
                row = {"id": key, "project": name, **play(projects[name], case, model)}
                with arguments.out.open("a") as file:
                    print(json.dumps(row), file=file)
    for split, packages in SETS.items():
        print(split)
        summarise([row for row in read(arguments.out) if row["project"] in packages])


if __name__ == "__main__":
    main()
