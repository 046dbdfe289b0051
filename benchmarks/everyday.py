"""Write functions of installed packages with a real model, while the original plays the user.

A candidate is right if it does what the original does wherever the original returns, on inputs
that were found with the original and another seed. Resumes from its recordings.
"""

import argparse
import random
import sys
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from candor.core.report import Question, Report
from candor.core.settings import Settings
from candor.core.table import STRIKES, Outcome, Unloadable
from candor.core.target import Candidate, Probe, Source, Target
from candor.core.text import Edit, apply_edits, indentation, line_start
from candor.core.watch import Watch
from candor.jobs.suggest import suggest
from candor.languages.base import Bench, Function
from candor.languages.python.language import Python
from candor.models.base import Model
from candor.models.choose import open_model
from candor.workflow.loop import Request
from figures import share
from packages import SETS, draw_functions, try_original
from recordings import Archive

MOST_ANSWERS = 2
GRADING = Settings(interpreter=sys.executable, seed=1)


def reopened(source: Source, target: Target, edits: list[Edit]) -> Function:
    text = apply_edits(source.text, edits)
    now = next(other for other in Python().targets(text) if other.key == target.key)
    return Python().open(Source(text, source.path), now)


def hidden(source: Source, target: Target) -> Function:
    indent = indentation(source.text[line_start(source.text, target.docstring.start) :][:200])
    return reopened(source, target, [Edit(target.body, f"\n{indent}raise NotImplementedError")])


class User:
    def __init__(self, bench: Bench, original: Candidate, known: dict[Probe, Outcome]) -> None:
        self._bench, self._original = bench, original
        self._known = {p: o for p, o in known.items() if o.result and not p.in_session}
        self._examples = {p: o for p, o in known.items() if p.in_session}
        # What differs between two runs of the original cannot be asked of anyone.
        for expected in (self._known, self._examples):
            again = self._run(original, list(expected))
            for probe in [
                p for p, o in expected.items() if p not in again or not o.agrees(again[p])
            ]:
                del expected[probe]

    def _run(self, candidate: Candidate, probes: list[Probe]) -> dict[Probe, Outcome]:
        outcomes = self._bench.run(candidate, probes, strikes=STRIKES)
        return {} if isinstance(outcomes, Unloadable) else dict(zip(probes, outcomes, strict=False))

    def answer(self, question: Question, function: Function) -> list[Edit]:
        own = self._run(self._original, [question.probe])[question.probe]
        if own.result or own.deliberate:
            return function.add_outcome(question.probe, own, question.outcomes)
        return function.add_invalid_input(question.probe)

    def approves(self, candidate: object) -> bool:
        if not isinstance(candidate, Candidate) or not (self._known or self._examples):
            return False
        for expected in (self._examples, self._known):
            got = self._run(candidate, list(expected))
            if not all(probe in got and got[probe].agrees(o) for probe, o in expected.items()):
                return False
        return True


def converse(function: Function, user: User, model: Model, settings: Settings) -> list[Report]:
    reports = [suggest(request := Request(function, settings), model, Watch())]
    while (last := reports[-1]).question and len(reports) <= MOST_ANSWERS:
        function = reopened(function.source, function.target, user.answer(last.question, function))
        request = replace(request, function=function, earlier=last.samples, first_round=last.rounds)
        reports.append(suggest(request, model, Watch()))
    return reports


def play(source: Source, target: Target, model: Model, settings: Settings) -> dict | None:
    """None if the original does not run meaningfully, so that nothing could be graded."""
    result = try_original(source, target, GRADING)
    if result.kind != "meaningful":
        return None
    function = hidden(source, target)
    with closing(Python().open(source, target).open_bench(GRADING, Watch())) as bench:
        user = User(bench, result.original, result.row)
        reports = converse(function, user, model, settings)
        drawn = {function.read_candidate(s) for s in reports[-1].samples if s.kind == "code"}
        first, last = reports[0], reports[-1]
        print(source.path.name, target.name, *(r.cause for r in reports), end=" ")
        return {
            "at once": (first.verdict == "suggest", user.approves(first.best)),
            "after answers": (last.verdict == "suggest", user.approves(last.best)),
            "any": any(map(user.approves, drawn)),
        }


def summarise(rows: list[dict]) -> None:
    possible = [row for row in rows if row["any"]]
    print(f"some candidate is right: {share(len(possible), len(rows))}")
    for stage in ("at once", "after answers"):
        offered = [right for suggested, right in (row[stage] for row in rows) if suggested]
        print(f"{stage}: suggested {share(len(offered), len(rows))}")
        print(f"  right: {share(sum(offered), len(offered))}")
        print(f"  of those with a right candidate: {share(sum(offered), len(possible))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=Path, required=True)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--functions", type=int, default=40)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--rounds", type=int, default=Settings().rounds)
    arguments = parser.parse_args()
    settings = Settings(model=arguments.model, interpreter=sys.executable, rounds=arguments.rounds)
    functions = draw_functions(*SETS[arguments.set])
    random.Random(0).shuffle(functions)
    rows = []
    with closing(Archive(open_model(settings), arguments.recordings)) as model:
        played = (play(source, target, model, settings) for source, target in functions)
        for row in islice(filter(None, played), arguments.functions):
            print(row, flush=True)
            rows.append(row)
    summarise(rows)


if __name__ == "__main__":
    main()
