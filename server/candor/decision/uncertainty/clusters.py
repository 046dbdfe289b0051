"""CodeRefuser's score: the largest cluster's share, after its dual filter (arXiv 2605.17029)."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from candor.core.behaviour import Behaviours
from candor.core.target import Probe


@dataclass(frozen=True)
class Filter:
    """An input is dropped when many raise on it, and so are a few of those that scatter most."""

    most_raising: float = 0.5
    most_dropped: float = 0.3
    noisy_entropy: float = 0.75

    def kept(self, probes: Sequence[Probe], behaviours: Behaviours) -> list[Probe]:
        entropies = {}
        for probe in probes:
            groups = behaviours.groups(probe)
            total = sum(group.votes for group in groups)
            failing = sum(group.votes for group in groups if group.outcome.kind != "returned")
            if total and failing / total <= self.most_raising:
                entropy = -sum(g.votes / total * math.log(g.votes / total) for g in groups)
                entropies[probe] = entropy / math.log(total) if total > 2 else 0.0
        noisy = [probe for probe, entropy in entropies.items() if entropy > self.noisy_entropy]
        noisy.sort(key=lambda probe: -entropies[probe])
        dropped = noisy[: int(len(entropies) * self.most_dropped)]
        return [probe for probe in entropies if probe not in dropped]


@dataclass(frozen=True)
class Samples:
    # Of those that pass the guards.
    behaviours: Behaviours
    total: int


def cluster_score(samples: Samples, dual: Filter) -> float:
    behaviours, clusters = samples.behaviours, Counter[tuple[int, ...]]()
    probes = dual.kept(behaviours.informative_inputs, behaviours)
    for candidate, votes in behaviours.votes.items():
        places = (
            next((at for at, g in enumerate(behaviours.groups(p)) if candidate in g.candidates), -1)
            for p in probes
        )
        clusters[tuple(places)] += votes
    return max(clusters.values()) / samples.total if probes else 0.0
