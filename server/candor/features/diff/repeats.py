"""Whether a difference comes again in fresh processes, at another time, place and seed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from candor.core.table import Outcome
from candor.core.target import Probe
from candor.features.diff.gaps import Gap, Lens, Route
from candor.features.diff.sides import Side

_THROWS = 8


@dataclass
class Repeats:
    old: Side
    new: Side
    lens: Lens
    # Where the old version's outcomes vary by themselves, by the branches that it takes.
    _noise: dict[frozenset[int], set[Route]] = field(default_factory=dict)

    @property
    def is_noisy(self) -> bool:
        return any(self._noise.values())

    def steady(self, old: Outcome, new: Outcome) -> list[Gap]:
        """The gaps that no noise, of what has been seen so far, explains."""
        noise = self._noise.get(old.branches, ())
        return [gap for gap in self.lens.gaps(old, new) if not _is_under(gap.pattern, noise)]

    def drowns(self, old: Outcome, route: Route) -> bool:
        return _is_under(route, self._noise.get(old.branches, ()))

    def confirmed(
        self, probe: Probe, others: Sequence[Probe] = ()
    ) -> tuple[Outcome, Outcome, Gap] | None:
        """The `others` only help to show what varies."""
        throws = [probe] * _THROWS
        olds = [self.old.outcomes([*throws, *others], again) for again in (False, True)]
        for one, other in zip(*olds, strict=False):
            noise = {gap.pattern for gap in self.lens.gaps(one, other)}
            self._noise.setdefault(one.branches, set()).update(noise)
        news = [self.new.outcomes(throws)]
        if olds[0][0].strikes or not (gaps := self.steady(olds[0][0], news[0][0])):
            return None
        news.append(self.new.outcomes(throws, again=True))
        # State makes repeats differ too, but in the same way each time.
        is_chance = any(map(self.lens.gaps, *news, strict=False))
        for old, new in zip(olds, news, strict=True):
            for pair in list(zip(old, new, strict=False))[: _THROWS if is_chance else 1]:
                if not self.steady(*pair):
                    return None
        return olds[0][0], news[0][0], gaps[0]

    def hangs(self, probe: Probe) -> tuple[Outcome, Outcome, Gap] | None:
        """The old version must be done many times over in less time than the new one gets."""
        many = Probe("\n".join([probe.source] * _THROWS))
        old, *rest = self.old.outcomes([probe, many])
        if not rest or rest[0].strikes:
            return None
        # An example gets more time than an input.
        (new,) = self.new.outcomes([probe._replace(step=0)])
        return (old, new, self.lens.gaps(old, new)[0]) if new.strikes else None


def _is_under(route: Route, noise: Iterable[Route]) -> bool:
    return any(route[: len(start)] == start for start in noise)
