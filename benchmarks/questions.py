"""How often the selected sample of CodeGen-16B is right after the reference answers questions."""

import argparse
import re
import sys
from pathlib import Path
from statistics import fmean

from candor.calibration.tasks import Task
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.table import Unloadable
from candor.core.target import Candidate, Probe
from candor.core.value import same
from candor.decision.pool import CandidatePool
from candor.decision.questions import best_question
from candor.experiment.experiment import Experiment
from candor.features.comparison import Comparison
from candor.languages.python.syntax.snippets import FOUR_SPACES, reindent
from corpus import SLOW_TASKS
from figures import mean_with_interval, ratio_of_means, share
from suites import load_tasks, number_of, rows_of

SETTINGS = Settings(interpreter=sys.executable)
ANSWERS, TEST_SAMPLES = (0, 1, 3, 5), 20
_PAST_THE_FUNCTION = re.compile(r"\n(?=\S)")


def play(data: Path, task: Task) -> tuple[float, list[bool]]:
    """A random sample's chance, and whether the selected one is right after each answer."""
    number, pool = number_of(task.id), CandidatePool(task.open())
    row = rows_of(data / "codet" / "humaneval_codegen16B.jsonl.gz")[number]
    for index, text in enumerate(row["samples"]):
        pool.add(Sample("code", index, task.stub + _PAST_THE_FUNCTION.split(text)[0]))
    for index, text in enumerate(row["test_samples"][:TEST_SAMPLES]):
        pool.add(Sample("calls", index, "assert " + text.partition("\n")[0]))
    # The reference knows which inputs are valid, as a user would.
    truth = rows_of(data / "evalplus" / "HumanEvalPlus.jsonl.gz")[number]
    user = Candidate(reindent(truth["contract"] + truth["canonical_solution"], "", FOUR_SPACES))
    with (
        task.grading(SETTINGS, ProgressMonitor()) as is_right,
        Experiment(pool.function, SETTINGS, ProgressMonitor()) as experiment,
    ):
        comparison = Comparison(pool, experiment)
        chance = sum(votes for one, votes in pool.votes.items() if is_right(one)) / pool.total
        comparison.run()
        rights, asked = [], set()
        for _ in range(max(ANSWERS) + 1):
            evidence = comparison.evidence()
            rights.append(bool(evidence.best and is_right(evidence.best)))
            if not (question := best_question(evidence, asked)):
                continue
            asked.add(source := question.probe.source)
            outcomes = evidence.table.runner.run(user, [Probe(source)], strikes=1)
            probe = next(p for p in evidence.survivors.informative_inputs if p.source == source)
            if isinstance(outcomes, Unloadable) or not outcomes[0].result:
                continue
            for candidate in list(pool.votes):
                own = evidence.table.rows[candidate].get(probe)
                if not (own and own.result and same(own.value, outcomes[0].value)):
                    del pool.votes[candidate]
    return chance, rights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--tasks", type=int, default=40)
    arguments = parser.parse_args()
    tasks = load_tasks(arguments.data, "humaneval", arguments.split, False)[: arguments.tasks]
    rows = [play(arguments.data, task) for task in tasks if task.id not in SLOW_TASKS]
    chances = [chance for chance, _ in rows]
    print(
        f"a random sample: {mean_with_interval(chances)};",
        f"some sample: {fmean(map(bool, chances)):.0%}",
    )
    for answers in ANSWERS:
        rights = [rights[answers] for _, rights in rows]
        print(
            f"after {answers}: {share(sum(rights), len(rows))},",
            f"{ratio_of_means(rights, chances)} times",
        )


if __name__ == "__main__":
    main()
