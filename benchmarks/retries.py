"""The ways to draw a second round, on everyday development tasks with only near misses."""

import argparse
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace

from candor.core.progress import ProgressMonitor
from candor.core.target import Candidate
from candor.decision.pool import CandidatePool
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.prompts.batches import Feedback, Prompt
from candor.features.prompts.repairs import as_repairs
from figures import share
from recordings import Archive, add_arguments, settings_of
from suites import load_everyday

ROWS = 4


def judged(task, batch, model, settings):
    pool = CandidatePool(task.open())
    for sample in model.draw(batch, ProgressMonitor()):
        pool.add(sample)
    with Experiment(pool.function, settings, ProgressMonitor()) as experiment:
        comparison = Comparison(pool, experiment)
        comparison.run_examples()
        return comparison.evidence()


def ways(prompt, evidence):
    prompting, fresh = evidence.pool.function.prompting, prompt.batch(1, ROWS, ["code"])
    told = Feedback((evidence.guards.fault_of(evidence.best),), evidence.best)
    rules = (prompting.clauses * ROWS)[-ROWS:]
    begun = (prompting.body_prefill().gap + prompting.commented(rule) for rule in rules)
    restating = tuple(replace(fresh.branches[0], count=1, begun=text) for text in begun)
    return {
        "in steps": prompt.in_steps(fresh),
        "feedback": prompt.batch(1, ROWS, ["code"], told),
        "a clause restated": replace(fresh, branches=restating),
        "fresh": fresh,
        "repair": as_repairs(fresh, evidence.near_misses, ROWS),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=24, help="how many to look through")
    add_arguments(parser)
    arguments = parser.parse_args()
    settings, counts = settings_of(arguments, body_tokens=256), defaultdict(Counter)
    with closing(Archive(settings, arguments.record)) as model:
        for task in load_everyday("development")[: arguments.tasks]:
            prompt = Prompt(task.open(), settings)
            first = judged(task, prompt.batch(0, settings.samples, ["code"]), model, settings)
            if first.survivors.total or not first.near_misses:
                continue
            batches = {way: batch for way, batch in ways(prompt, first).items() if batch.branches}
            model.fetch(list(batches.values()))
            with task.grading(settings, ProgressMonitor()) as is_right:
                for way, batch in batches.items():
                    evidence = judged(task, batch, model, settings)
                    drawn = [evidence.pool.readings[sample] for sample in evidence.pool.samples]
                    counts[way].update(
                        drawn=len(drawn),
                        passing=evidence.survivors.total,
                        right=sum(isinstance(one, Candidate) and is_right(one) for one in drawn),
                        tokens=sum(sample.cost for sample in evidence.pool.samples),
                    )
    for way, count in counts.items():
        passing, right = (share(count[key], count["drawn"]) for key in ("passing", "right"))
        print(f"{way}: pass {passing}, right {right}, {count['tokens'] // count['drawn']} tokens")


if __name__ == "__main__":
    main()
