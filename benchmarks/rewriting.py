"""Write functions of installed packages with a real model, while the original plays the user.

A candidate is right if it does what the original does wherever the original returns, on inputs
that were found with the original and another seed.
"""

import argparse
from contextlib import closing
from dataclasses import replace

from candor.calibration.repository import Original, OwnFunction
from candor.core.progress import ProgressMonitor
from candor.core.report import Question
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.core.text import Edit
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.languages.base import Function
from candor.languages.choose import reopened
from corpus import package_functions
from figures import share
from recordings import Archive, add_arguments, settings_of

MOST_ANSWERS = 2


def answer(question: Question, function: Function, original: Original) -> list[Edit]:
    own = original.run(original.body, [question.probe])[question.probe]
    if own.result or own.deliberate:
        return function.answers.add_outcome(question.probe, own, question.outcomes)
    return function.answers.add_sentence(function.answers.exclusion(question.probe))


def play(case: OwnFunction, model: Archive, settings: Settings) -> dict | None:
    """None if the original does not run meaningfully, so that nothing could be graded."""
    with case.original(settings, ProgressMonitor()) as original:
        if original is None:
            return None
        request = Request(case.open(), settings)
        first = last = suggest(request, model, ProgressMonitor())
        for _ in range(MOST_ANSWERS):
            if last.verdict != "suggest" and last.question:
                edits = answer(last.question, request.function, original)
                request = replace(request.after(last), function=reopened(request.function, edits))
                last = suggest(request, model, ProgressMonitor())

        def is_right(candidate: object) -> bool:
            return isinstance(candidate, Candidate) and original.is_matched_by(candidate)

        drawn = {
            request.function.prompting.read_candidate(s) for s in last.samples if s.kind == "code"
        }
        return {
            "at once": (first.verdict == "suggest", is_right(first.best)),
            "after answers": (last.verdict == "suggest", is_right(last.best)),
            "any": any(map(is_right, drawn)),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--functions", type=int, default=52)
    add_arguments(parser)
    arguments = parser.parse_args()
    settings = settings_of(arguments, rounds=1)
    with closing(Archive(settings, arguments.record)) as model:
        cases = package_functions()[: arguments.functions]
        rows = list(filter(None, (play(case, model, settings) for case in cases)))
        print(f"{model.misses} batches were not in the recordings")
    possible = [row for row in rows if row["any"]]
    print(f"some candidate is right: {share(len(possible), len(rows))}")
    for stage in ("at once", "after answers"):
        offered = [right for suggested, right in (row[stage] for row in rows) if suggested]
        print(f"{stage}: suggested {share(len(offered), len(rows))}")
        print(f"  right: {share(sum(offered), len(offered))}")
        print(f"  of those with a right candidate: {share(sum(offered), len(possible))}")


if __name__ == "__main__":
    main()
