"""Put failing tests down to the few functions that are likeliest to have caused them.

A line is the more suspicious, the more of the failing tests and the fewer of the passing ones
execute it (Ochiai's measure). One fault explains every failure that executes it.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from candor.languages.python.runtime.suite.functions import file_of, name_of
from candor.languages.python.runtime.suite.results import Case, Results
from candor.languages.python.runtime.suite.snapshot import is_test_support

_MOST_BLAMED = 3
# Beside the likeliest, a function is blamed if it comes this close.
_CLOSE = 0.8
# What it is worth to be where the error arose, and to be named by the test.
_RAISED, _NAMED = 0.3, 0.2


class Blame(NamedTuple):
    # The likeliest first.
    functions: list[str]
    # A git revision at which the test passes.
    passes_at: str


def blame(results: Results) -> dict[str, Blame]:
    failures = [(t, case, keys) for t, case in results.cases() if (keys := _suspects(case))]
    keys = {key for *_, suspects in failures for key in suspects}
    passed = [case for _, case in results.cases() if case.kind == "returned"]
    passing = _lines(passed, keys)
    for key in keys & results.early:
        passing[key, 0] = len(passed)
    found: dict[str, Blame] = {}
    while failures:
        scores = _scores(failures, passing)
        ranked = sorted(scores, key=lambda key: (-scores[key], key))
        explained = [failure for failure in failures if ranked[0] in failure[2]]
        # A rival must explain as much, or it is no alternative.
        rivals = [key for key in ranked if all(key in suspects for *_, suspects in explained)]
        blamed = [key for key in rivals if scores[key] >= _CLOSE * scores[ranked[0]]]
        for test, case, _ in explained:
            found.setdefault(test, Blame(blamed[:_MOST_BLAMED], case.passes_at))
        failures = [failure for failure in failures if ranked[0] not in failure[2]]
    return found


def _suspects(case: Case) -> set[str]:
    """Empty unless it failed, and through no fault of the sandbox or of a missing body."""
    if case.stubs or not case.has_failed:
        return set()
    if case.kind == "raised" and case.changed:
        return set(case.changed)
    if case.kind != "raised" or case.hindrance or case.unrelated:
        return set()
    executed = {*case.ran, *case.raised_in}
    return {key for key in executed if not is_test_support(file_of(key))} or executed


def _lines(cases: Iterable[Case], keys: set[str]) -> Counter[tuple[str, int]]:
    """How many of them execute each line. Line 0 is the call itself."""
    masks = Counter((k, m) for case in cases for k, m in case.ran.items() if k in keys)
    counts = Counter[tuple[str, int]]()
    for (key, mask), number in masks.items():
        counts.update({(key, line): number for line in _bits(mask)})
    return counts


def _bits(mask: int) -> Iterator[int]:
    return (line for line in range(mask.bit_length()) if mask >> line & 1)


def _scores(
    failures: list[tuple[str, Case, set[str]]], passing: Counter[tuple[str, int]]
) -> dict[str, float]:
    failing, hints = Counter[tuple[str, int]](), defaultdict[str, float](float)
    for test, case, suspects in failures:
        words = set(_words(test.partition("::")[2]))
        for key in suspects:
            failing.update((key, line) for line in _bits(case.ran.get(key, 1)))
            is_named = words.issuperset(_words(name_of(key).rpartition(".")[2]))
            hints[key] += _RAISED * (key in case.raised_in[-1:]) + _NAMED * is_named
    scores: dict[str, float] = {}
    for (key, line), failed in failing.items():
        ochiai = failed / math.sqrt(len(failures) * (failed + passing[key, line]))
        scores[key] = max(scores.get(key, 0), ochiai * (1 + hints[key] / len(failures)))
    return scores


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", name)]
