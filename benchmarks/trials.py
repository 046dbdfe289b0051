"""Two ideas that Candor does not use, on the recorded everyday development tasks.

One weighs each distinct program by its probability, in place of votes. The other holds candidates
to properties that the prose states.
"""

import argparse
import math
import re
from collections import Counter
from contextlib import closing

from candor.core.progress import ProgressMonitor
from candor.decision.pool import CandidatePool
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.features.prompts.batches import Prompt
from figures import share
from recordings import Archive, add_arguments, settings_of
from suites import load_everyday

# The words, and what they promise of the first argument `x`.
PROPERTIES = {
    r"(?:in|keeping) (?:their|the original|their \w+) order|order is kept": (
        "not (isinstance({x}, list) and isinstance(result, list) and all(r in {x} for r in result))"
        " or (lambda rest: all(r in rest for r in result))(iter({x}))"
    ),
    r"(?<!from )\bsorted\b(?! copy)|soonest first": "list(result) == sorted(result)",
    r"\bnew (?:list|dict)|\ba copy": "{x} == old.{x} and result is not {x}",
}


def breaks_a_property(task, experiment, candidate) -> bool:
    first = re.search(r"\((?:self, )?(\w+)", task.stub.rpartition("def ")[2])[1]
    stated = tuple(
        text.format(x=first) for words, text in PROPERTIES.items() if re.search(words, task.stub)
    )
    row = experiment.table.rows[candidate].items()
    probes = [p._replace(conditions=stated) for p, o in row if o.result and not p.in_session]
    outcomes = experiment.table.runner.run(candidate, probes, strikes=1)
    return any(score < 0 for outcome in outcomes for score in outcome.scores)


def likeliest(evidence):
    """The survivor whose behaviour has most probability, each program counted once."""
    chances = {
        read: math.exp(sum(token.logprob for token in sample.tokens))
        for sample, read in evidence.pool.readings.items()
        if read in evidence.survivors.votes
    }
    differ = evidence.survivors.distinguishing_inputs
    return max(
        chances, key=lambda c: sum(p for other, p in chances.items() if not differ(c, other))
    )


def tried(task, model, settings) -> Counter:
    pool, prompt = CandidatePool(task.open()), Prompt(task.open(), settings)
    for sample in model.draw(
        prompt.batch(0, settings.samples, ["code", "calls"]), ProgressMonitor()
    ):
        pool.add(prompt.whole(sample))
    counts = Counter(drawn=pool.total, repeats=pool.votes.total() - len(pool.votes))
    with Experiment(pool.function, settings, ProgressMonitor()) as experiment:
        (comparison := Comparison(pool, experiment)).run()
        evidence, is_right = comparison.evidence(), task.grader(experiment.table.runner)
        if evidence.survivors.total:
            counts.update(
                tasks=1, votes=is_right(evidence.best), chance=is_right(likeliest(evidence))
            )
        is_stated = task.language == "python" and any(re.search(w, task.stub) for w in PROPERTIES)
        for candidate in evidence.survivors.votes:
            kind = "right" if is_right(candidate) else "wrong"
            counts[kind] += 1
            counts[f"{kind} broke"] += is_stated and breaks_a_property(task, experiment, candidate)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=54)
    add_arguments(parser)
    arguments = parser.parse_args()
    settings, tasks = settings_of(arguments), load_everyday("development")[-arguments.tasks :]
    with closing(Archive(settings, arguments.record)) as model:
        counts = sum((tried(task, model, settings) for task in tasks), Counter())
    print("repeats:", share(counts["repeats"], counts["drawn"]))
    for way in ("votes", "chance"):
        print(f"right when chosen by {way}:", share(counts[way], counts["tasks"]))
    for kind in ("wrong", "right"):
        print(f"{kind} survivors that break one:", share(counts[f"{kind} broke"], counts[kind]))


if __name__ == "__main__":
    main()
