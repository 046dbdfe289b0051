"""16 candidates on 64 inputs: forks of a warm guest, against a fresh confined one for each."""

import sys
import time
from contextlib import closing
from statistics import median

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Table
from candor.core.target import Candidate, Probe, Source
from candor.languages.python.language import Python
from figures import ratio_of_medians

REPEATS = 15
TEXT = "def kth(xs: list[int], k: int) -> list[int]: ..."


def seconds(groups: list[list[Candidate]], probes: list[Probe]) -> float:
    """Each group gets a guest of its own, whose start and end are timed too."""
    function = Python().open(Source(TEXT), Python().targets(TEXT)[0])
    started = time.perf_counter()
    for group in groups:
        with closing(
            function.open_sandbox(Settings(interpreter=sys.executable), ProgressMonitor())
        ) as sandbox:
            table = Table(sandbox)
            for candidate in group:
                outcomes = table.fill(candidate, probes).values()
                assert [outcome.kind for outcome in outcomes] == ["returned"] * len(probes)
    return time.perf_counter() - started


def main() -> None:
    warm, fresh = [], []
    for repeat in range(REPEATS + 1):
        # New inputs each time, so that no decoded outcome is carried over.
        probes = [Probe(f"kth({[n, repeat, 7 * n % 13, -n, 5]}, {n % 5})") for n in range(128)]
        candidates = [Candidate(f"return [x + {n} for x in sorted(xs)[k:]]") for n in range(16)]
        warm.append(seconds([candidates], probes[:64]))
        fresh.append(seconds([[candidate] for candidate in candidates], probes[64:]))
    print(f"warm {median(warm[1:]):.3f} s, fresh {median(fresh[1:]):.3f} s")
    print(f"times faster: {ratio_of_medians(fresh[1:], warm[1:])}")


if __name__ == "__main__":
    main()
