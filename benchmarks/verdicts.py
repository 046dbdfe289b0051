"""Verdicts on the everyday tasks, with the reference as the user. Resumes from `--results`.

With `--live`, nothing is replayed and each request is timed. To measure an earlier commit, put its
`server` on PYTHONPATH with a copy of `calibration/everyday`.
"""

import argparse
import json
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.features.prompts.batches import Prompt
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.languages.choose import reopened
from candor.models.choose import open_model
from figures import ratio_of_means, ratio_of_medians, share
from recordings import Archive, Live, add_arguments, settings_of
from suites import load_everyday


class Without:
    """A model that draws nothing of some kinds."""

    def __init__(self, model, kinds):
        self._model, self._kinds, self.name = model, kinds, model.name

    def draw(self, batch, monitor):
        left_out = [branch for branch in batch.branches if branch.kind in self._kinds]
        yield from (Sample(b.kind, at, "", spent=0) for at, b in enumerate(left_out))
        if kept := tuple(branch for branch in batch.branches if branch not in left_out):
            yield from self._model.draw(replace(batch, branches=kept), monitor)


class Silent:
    """So that an answer is judged on the samples that were drawn before it."""

    def __init__(self, name):
        self.name = name

    def draw(self, batch, monitor):
        yield from ()


def answered(task, sandbox, request, report):
    """The request that follows the reference's answer to the report's question."""
    probe, answers = report.question.probe, request.function.answers
    (truth,) = sandbox.run(task.reference_body(), [probe], strikes=1)
    if task.are_valid(sandbox, [probe])[0] and truth.kind in ("returned", "raised"):
        edits = answers.add_outcome(probe, truth, report.question.outcomes)
    else:
        edits = answers.add_sentence(answers.exclusion(probe))
    return replace(request.after(report), function=reopened(request.function, edits))


def play(task, model, settings):
    request, started = Request(task.open(), settings), time.perf_counter()
    first = report = suggest(request, model, ProgressMonitor(), defers_proof=True)
    row = {"task": task.id, "seconds": time.perf_counter() - started}
    if first.verdict == "suggest":
        report = suggest(replace(request.after(first), kind="prove"), model, ProgressMonitor())
    row["whole seconds"] = time.perf_counter() - started
    row["tokens"] = Counter()
    for sample in report.samples:
        row["tokens"][sample.kind] += sample.cost
    with closing(request.function.open_sandbox(settings, ProgressMonitor())) as sandbox:
        grader, read = task.grader(sandbox), request.function.prompting.read_candidate

        def is_right(candidate):
            return isinstance(candidate, Candidate) and grader(candidate)

        row |= {"verdict": report.verdict, "cause": report.cause, "chance": report.p_correct}
        row |= {"right": is_right(report.best), "rounds": report.rounds}
        row["any"] = any(is_right(read(s)) for s in report.samples if s.kind == "code")
        row["postconditions"] = [(c.origin, c.status) for c in report.postconditions]
        row["has choice"], later = bool(task.open_choice), report
        if shown := getattr(report, "behaviour", ()):
            probes = [one.probe for one in shown]
            truths = sandbox.run(task.reference_body(), probes, strikes=len(probes))
            rows = zip(shown, truths, task.are_valid(sandbox, probes), strict=True)
            row["wrong row"] = any(valid and not r.outcome.agrees(t) for r, t, valid in rows)
        if report.verdict != "suggest" and report.question:
            row["call"], probes = report.question.call, [report.question.probe]
            (row["valid"],), (row["open"],) = (
                task.are_valid(sandbox, probes),
                task.are_open(sandbox, probes),
            )
            after = answered(task, sandbox, request, report)
            later = suggest(after, Silent(model.name), ProgressMonitor(), defers_proof=True)
        return row | {"later verdict": later.verdict, "later right": is_right(later.best)}


def summarise(rows):
    possible = sum(row["any"] for row in rows)
    print(f"some sample is right: {share(possible, len(rows))}", Counter(r["cause"] for r in rows))
    print("the best is right:", share(sum(row["right"] for row in rows), len(rows)))
    for when in ("", "later "):
        offered = [row[f"{when}right"] for row in rows if row[f"{when}verdict"] == "suggest"]
        print(f"{when}wrong: {share(offered.count(False), len(offered))};", end=" ")
        print(f"right, where some sample is: {share(sum(offered), possible)}")
    asked = [row for row in rows if row["verdict"] == "ask"]
    print("questions on valid input:", share(sum(row["valid"] for row in asked), len(asked)))
    choices = sum(row["has choice"] for row in rows)
    print("open choices asked about:", share(sum(row["open"] for row in asked), choices))
    tables = [row["wrong row"] for row in rows if "wrong row" in row and not row["right"]]
    print("wrong candidates with a wrong row:", share(sum(tables), len(tables)))
    held = [row["postconditions"] for row in rows if row["verdict"] == "suggest" and row["right"]]
    drawn = [[s for origin, s in one if origin == "drawn" and s != "refuted"] for one in held]
    print("right suggestions with a drawn postcondition:", share(sum(map(bool, drawn)), len(held)))
    print("with a proved one:", sum(any(s == "proved" for _, s in one) for one in held))
    tokens = sum((Counter(row["tokens"]) for row in rows), Counter())
    print("tokens a task:", {kind: number // len(rows) for kind, number in tokens.items()})
    for clock in ("seconds", "whole seconds"):
        spent = [row[clock] for row in rows]
        print(f"{clock}: median {median(spent):.1f}, mean {fmean(spent):.1f}")


def compare(rows, earlier):
    pairs = list(zip(rows, earlier, strict=False))
    print(f"-- the first {len(pairs)} tasks")
    summarise(rows[: len(pairs)])
    for clock in ("seconds", "whole seconds"):
        ours, theirs = ([pair[side][clock] for pair in pairs] for side in (0, 1))
        print(f"{clock}, ratio of medians {ratio_of_medians(ours, theirs)},", end=" ")
        print(f"of means {ratio_of_means(ours, theirs)}")


def read_rows(path):
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--tasks", type=int, default=40)
    parser.add_argument("--open", action="store_true", help="only tasks that leave a choice open")
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--without", nargs="*", default=[], help="kinds of row to leave out")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--risk", type=float, default=0.2)
    parser.add_argument("--beside", type=Path, help="the results of an earlier commit")
    add_arguments(parser)
    arguments = parser.parse_args()
    settings = settings_of(arguments, rounds=arguments.rounds, risk=arguments.risk)
    tasks = [t for t in load_everyday(arguments.split) if t.open_choice or not arguments.open]
    tasks = tasks[len(read_rows(arguments.results)) : arguments.tasks]
    with closing((Live if arguments.live else Archive)(settings, arguments.record)) as model:
        if not arguments.live:
            prompts = (Prompt(task.open(), settings) for task in tasks)
            model.fetch([one.batch(0, settings.samples, ["code", "calls"]) for one in prompts])
        elif tasks:
            settings = replace(settings, budget_seconds=Settings().budget_seconds)
            warm_up = Prompt(tasks[-1].open(), replace(settings, body_tokens=1))
            list(open_model(settings).draw(warm_up.batch(0, 1, ["code"]), ProgressMonitor()))
        for task in tasks:
            row = play(task, Without(model, arguments.without), settings)
            with arguments.results.open("a") as file:
                print(json.dumps(row), file=file)
    summarise(rows := read_rows(arguments.results))
    if arguments.beside:
        compare(rows, read_rows(arguments.beside))


if __name__ == "__main__":
    main()
