"""Put each failing test down to the functions that are likeliest to have caused it.

Those that differ from the last commit come first. Then a function is the more suspicious, the more
of the failing tests and the fewer of the passing ones run it (Ochiai's measure).
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from candor.core.errors import InputError
from candor.core.text import with_lf
from candor.languages.javascript.suite.marks import functions_in
from candor.languages.javascript.suite.records import OUTSIDE, FileResult
from candor.languages.javascript.suite.running import Suite
from candor.languages.javascript.workspace.resolver import DIALECTS
from candor.project.git import repository_of
from candor.project.revision import Revision

# Beside the likeliest, a function is blamed if it comes this close.
_CLOSE = 0.5

# A test file, and the number of a test in it.
type Place = tuple[str, int]


def blamed_in(suite: Suite, files: Mapping[str, FileResult]) -> dict[Place, list[str]]:
    loaded = {name for result in files.values() if result.has_failed for name in result.loaded}
    return blame(files, _changed_functions(suite, loaded)) if loaded else {}


def blame(files: Mapping[str, FileResult], changed: Collection[str]) -> dict[Place, list[str]]:
    """The likeliest first."""
    failures: dict[Place, set[str]] = {}
    passing = Counter[str]()
    for place, has_failed, functions in _runs(files):
        if not has_failed:
            passing.update(functions)
        elif functions:
            failures[place] = functions.intersection(changed) or functions
    found: dict[Place, list[str]] = {}
    while failures:
        failing = Counter(name for functions in failures.values() for name in functions)
        scores = {name: n / math.sqrt(n + passing[name]) for name, n in failing.items()}
        ranked = sorted(scores, key=lambda name: (-scores[name], name))
        explained = [place for place, functions in failures.items() if ranked[0] in functions]
        # One fault would be run by them all, however many passing tests run it too.
        rivals = set.intersection(*map(failures.pop, explained))
        least = _CLOSE * scores[ranked[0]]
        blamed = [name for name in ranked if name in rivals and scores[name] >= least]
        found |= dict.fromkeys(explained, blamed)
    return found


def _runs(files: Mapping[str, FileResult]) -> Iterator[tuple[Place, bool, set[str]]]:
    """What runs outside a file's tests counts for each of them."""
    for file, result in files.items():
        ran: dict[int, set[str]] = {number: set() for number in range(OUTSIDE, len(result.tests))}
        for name, numbers in result.reach.items():
            for number in numbers:
                ran[number].add(name)
        if result.is_finished and result.failure and not result.hindrance:
            yield (file, OUTSIDE), True, set(result.reach)
        for number, test in enumerate(result.tests):
            if not (test.failure and test.hindrance):
                yield (file, number), bool(test.failure), ran[number] | ran[OUTSIDE]


def _changed_functions(suite: Suite, files: Collection[str]) -> set[str]:
    """Since the last commit."""
    changed: set[str] = set()
    if repository := repository_of(suite.root):
        with suppress(InputError):
            revision = Revision(repository, "HEAD")
            for file in suite.files.keys() & files:
                path, source = suite.files[file], suite.workspace.source
                if path in (source.path, *source.unsaved) or not revision.is_same(path):
                    old = with_lf(revision.read(path).decode("utf-8-sig", "replace"))
                    now = _bodies(file, suite.workspace.text(path) or "", path.suffix)
                    changed |= {name for name, _ in now - _bodies(file, old, path.suffix)}
    return changed


def _bodies(file: str, text: str, suffix: str) -> set[tuple[str, str]]:
    _, functions = functions_in(file, text, DIALECTS[suffix])
    return {(one.name, text[one.target.signature.start : one.target.span.end]) for one in functions}
