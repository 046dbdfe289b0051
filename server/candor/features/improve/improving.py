"""Search for a better body of one function, against a score or tests."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from candor.core.errors import CancelledError, InputError, ModelError
from candor.core.improvement import Improvement, sparkline, spelled_score
from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.core.text import apply_edits
from candor.experiment.experiment import Experiment
from candor.features.improve.search import Search
from candor.languages.base import Function
from candor.languages.choose import only_python
from candor.models.base import Model


def read_objective(text: str, folder: Path, minimize: bool = False) -> Objective:
    file, _, name = text.strip().rpartition("::")
    if not file or not name.isidentifier():
        raise InputError(f"{text!r} names no objective. Give one as FILE::FUNCTION.")
    return Objective((folder / file).resolve(), name, minimize)


def improve(
    function: Function,
    objective: Objective,
    evaluations: int,
    settings: Settings,
    model: Model,
    monitor: ProgressMonitor,
) -> Improvement:
    if settings.model == "none":
        raise InputError("The setting model is none, so nothing can be proposed. Choose a model.")
    sign, interruption = -1 if objective.minimize else 1, None

    def curve(search: Search) -> list[float | None]:
        return [sign * s if math.isfinite(s) else None for s in (search.start.score, *search.curve)]

    def describe(search: Search) -> str:
        scores = curve(search)
        best = spelled_score(scores[-1])
        return f"{len(search.curve)}/{evaluations} evaluations, best {best} {sparkline(scores)}"

    monitor.report("running the objective")
    with open_search(function, objective, settings, monitor) as search:
        try:
            search.run(model, evaluations, describe)
        except (KeyboardInterrupt, CancelledError, ModelError) as error:
            if isinstance(error, ModelError) and search.best is search.start:
                raise
            interruption = error
    best = None if search.best is search.start else search.best.candidate
    # A helper of its own must not be taken for one that was hidden from it.
    if best and any(
        helper not in "".join(e.text for e in function.bodies.top_edits(best))
        for helper in best.helpers
    ):
        best = function.bodies.self_contained(best)
    code = function.bodies.render(best) if best else None
    text = apply_edits(function.source.text, function.bodies.edits(best) if best else [])
    name = function.target.name
    return Improvement(name, best, code, text, curve(search), search.attempts, interruption)


@contextmanager
def open_search(
    function: Function,
    objective: Objective,
    settings: Settings,
    monitor: ProgressMonitor,
    kind: type[Search] = Search,
) -> Iterator[Search]:
    if function.open_scorer is None:
        raise only_python(function)
    scorer = function.open_scorer(objective, settings, monitor)
    is_written = function.target.state == "written"
    start = function.bodies.as_written() if is_written else Candidate(function.bodies.placeholder)
    if start is None:
        raise InputError(f"{function.target.name} has a syntax error. Correct it first.")
    with _guard(scorer.function, start, settings, monitor) as guard:
        yield kind(scorer, start, guard, settings, monitor)


@contextmanager
def _guard(
    function: Function, start: Candidate, settings: Settings, monitor: ProgressMonitor
) -> Iterator[Callable[[Candidate], str]]:
    """The user's examples, contracts and other tests outrank any score."""
    with Experiment(function, settings, monitor.muted()) as experiment:

        def fault(candidate: Candidate) -> str:
            experiment.bodies = [start, candidate]
            (experiment.run if function.spec.contracts else experiment.run_examples)()
            if experiment.obstacle:
                return ""
            experiment.holds_up(candidate)
            guards = experiment.guards()
            before, now = guards.results.get(start), guards.results.get(candidate)
            # What the start fails already is no reason to refuse a step forward.
            is_no_worse = (
                before
                and now
                and set(before.passed) <= set(now.passed)
                and (before.breach or not now.breach)
                and (before.unwanted_effect or not now.unwanted_effect)
            )
            return "" if is_no_worse else guards.fault_of(candidate)

        yield fault
