"""Judge many functions: from the cache where nothing has changed, and the rest on every core."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

from candor.core.errors import CannotRunError, InputError
from candor.core.finding import Finding
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.check.cache import FindingCache
from candor.features.check.selection import Review, check
from candor.features.spread import spread
from candor.languages.base import Function
from candor.languages.grounds import whole_project
from candor.languages.python.runtime.spare import end_spare
from candor.sandbox.selftest import choose_confinement

# A busy machine may be the cause, or it names a line that may move.
_PASSING = re.compile(r"in time|too long|than \d+ seconds|\bhangs|timed out|not finish|\bline \d")


class _Keys(NamedTuple):
    # For a verdict that examples and tests gave, with no inputs of ours.
    by_guards: object
    otherwise: object


def check_all(
    items: Sequence[tuple[Review, Function]],
    settings: Settings,
    monitor: ProgressMonitor,
    *,
    cluster: str = "",
    jobs: int = 1,
    uses_cache: bool = True,
) -> Iterator[tuple[Finding, bool]]:
    """In their order, each with whether it came from the cache."""
    cache = FindingCache()
    # A cluster has interpreters of its own, of which we know nothing.
    keys = [
        None if cluster or item.candidates else _keys(item, function, settings, monitor)
        for item, function in items
    ]
    known = [
        next(filter(None, (cache.get(item.source.path, key) for key in own)), None)
        if own and uses_cache and item.source.path
        else None
        for (item, _), own in zip(items, keys, strict=True)
    ]
    missing = [item for (item, _), finding in zip(items, known, strict=True) if not finding]
    # A model has the cores to itself, and an endpoint has limits.
    jobs = jobs if settings.model == "none" else 1
    if settings.model == "none" and not cluster:
        missing = [
            replace(item, source=replace(item.source, runs_as_written=not item.candidates))
            for item in missing
        ]
    with ExitStack() as stack:
        stack.callback(end_spare)
        fresh = spread(check, missing, settings, cluster, monitor, jobs)
        stack.callback(fresh.close)
        for (item, _), own, earlier in zip(items, keys, known, strict=True):
            finding = earlier or next(fresh)
            if own and item.source.path and not earlier and not _PASSING.search(finding.reason):
                key = (
                    own.otherwise if finding.verdict in ("unverified", "suspect") else own.by_guards
                )
                cache.put(item.source.path, key, finding)
            yield finding, bool(earlier)
    cache.trim()


def _keys(
    item: Review, function: Function, settings: Settings, monitor: ProgressMonitor
) -> _Keys | None:
    settings, spec = replace(settings, **item.project), function.spec
    with suppress(CannotRunError, InputError, RecursionError):
        confinement = choose_confinement(settings, monitor, function.language == "Python")
        grounds = (
            function.grounds(settings, monitor)
            if function.grounds
            else whole_project(function.source, function.prompting.loaded_texts())
        )
        whole = settings, confinement, item.target.key, grounds
        if settings.model != "none" or spec.contracts:
            return _Keys(whole, whole)
        of_runs = grounds.of_runs if spec.stated_examples else None
        return _Keys((*whole[:-1], grounds.of_tests, of_runs), whole)
    return None
