"""`improve` beside other searches, at 30 evaluations each. Resumes from `--results`."""

import argparse
import json
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source
from candor.features.improve.improving import open_search
from candor.features.improve.search import Scored, Search
from candor.features.prompts.batches import Feedback
from candor.features.suggest.targets import choose_targets
from candor.languages.fences import first_line_end
from candor.languages.python.language import Python
from candor.models.base import Model
from candor.models.choose import open_model
from evolve import evolve
from suites import MODEL

FOLDER = Path(__file__).parent.parent.resolve() / "examples" / "improve"
EXAMPLES = {
    "maze": ("appeal", "escapes"),
    "schedulers": ("urgency", "patients"),
    "circles": ("centre", "total_radius"),
}
# The tokens that a body may take, for every method.
ROOM = 80
COMPARED, EVALUATIONS = "schedulers", 30


class WithoutFeedback(Search):
    def diagnose(self):
        return "", Feedback((self.score_note,), self.incumbent.candidate)


class WithoutAnnealing(Search):
    def accepts(self, proposal: Scored) -> bool:
        return proposal.rank > self.incumbent.rank


class BestOfN(Search):
    def run(self, model, evaluations, describe):
        samples = model.draw(self.batch(evaluations), self._monitor)
        for sample in sorted(samples, key=lambda sample: sample.index):
            self.attempt(sample)


class Reflection(Search):
    """The model says in a line what to change, and writes one version, which is always taken."""

    reflection = ""

    def diagnose(self):
        notes = filter(None, [self.score_note, self.reflection])
        return "", Feedback(tuple(notes), self.incumbent.candidate)

    def run(self, model, evaluations, describe):
        for self.round in range(evaluations):
            self.reflection, prefill = "", "To score higher, it should"
            batch = self.batch(1, *self.diagnose())
            branch = replace(
                batch.branches[0], prefill=prefill, max_tokens=32, find_end=first_line_end
            )
            opening = batch.opening.rpartition("A better version:")[0]
            (thought,) = model.draw(
                replace(batch, opening=opening, branches=(branch,)), self._monitor
            )
            self.reflection = prefill + thought.text
            (sample,) = model.draw(self.batch(1, *self.diagnose()), self._monitor)
            self.incumbent = self.attempt(sample) or self.incumbent


METHODS = {
    "improve": Search,
    "best-of-n": BestOfN,
    "without-feedback": WithoutFeedback,
    "without-annealing": WithoutAnnealing,
    "reflection": Reflection,
    "openevolve": Search,
}


def run(example: str, method: str, model: Model, settings: Settings, openevolve: str) -> list:
    path, (name, scorer) = FOLDER / f"{example}.py", EXAMPLES[example]
    (target,) = choose_targets(Python(), text := path.read_text(), name, force=True)
    function = Python().open(Source(text, path), target)
    objective = Objective(FOLDER / "scores.py", scorer)
    with open_search(function, objective, settings, ProgressMonitor(), METHODS[method]) as search:
        search.least_room = ROOM
        if method == "openevolve":
            evolve(openevolve, search, function, model, settings.seed, EVALUATIONS)
        else:
            search.run(model, EVALUATIONS, lambda _: "")
    print(example, method, settings.seed, search.best.candidate.body, file=sys.stderr)
    return [search.start.score, *search.curve]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--openevolve", default="openevolve-run", help="its command")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    settings = Settings(model=MODEL, interpreter=sys.executable, threads=arguments.threads)
    arguments.results.mkdir(parents=True, exist_ok=True)
    with closing(open_model(settings)) as model:
        for method in arguments.methods:
            for example in EXAMPLES if method in ("improve", "best-of-n") else [COMPARED]:
                curves = []
                for seed in range(arguments.seeds):
                    kept = arguments.results / f"{example}-{method}-{seed}.json"
                    if not kept.exists():
                        seeded = replace(settings, seed=seed)
                        curve = run(example, method, model, seeded, arguments.openevolve)
                        kept.write_text(json.dumps(curve))
                    curves.append(json.loads(kept.read_text()))
                ends_at = [curve[-1] for curve in curves]
                spread = f"{fmean(ends_at):.5g} ({min(ends_at):.5g} to {max(ends_at):.5g})"
                print(f"{example}, from {curves[0][0]:.5g}; {method}: {spread}", flush=True)


if __name__ == "__main__":
    main()
