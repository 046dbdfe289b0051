"""Choose the few dozen of a search's calls that say all that it found."""

from collections import Counter
from collections.abc import Sequence

from candor.core.table import STRIKES
from candor.core.target import Candidate
from candor.experiment.search import Trial
from candor.languages.inputs.values import PROBABLE

_FIRST, _LATER, _MOST = 48, 8, 72
_MOST_SPLITS = 14
_MOST_UNLIKELY, _MOST_OF_A_KIND = 12, 2


def telling(
    tried: Sequence[Trial], kept: Sequence[Trial], bodies: Sequence[Candidate], is_first: bool
) -> list[Trial]:
    """Those to add to what is `kept`. Faults and new differences come in however many there are."""
    reached = [t for t in tried if any(outcome.reached for outcome in t.outcomes.values())]
    # If none gets as far as the function, one still shows why.
    trials = sorted(reached or tried[:1], key=lambda trial: trial.cost)
    chosen = dict.fromkeys([*kept, *_faults(trials, bodies)])
    chosen |= dict.fromkeys(_splitting(trials, list(chosen), bodies))
    room = min(_FIRST if is_first else len(kept) + _LATER, _MOST) - len(chosen)
    chosen |= dict.fromkeys(_covering(trials, list(chosen), bodies, room, is_first))
    return list(chosen)[len(dict.fromkeys(kept)) :]


def _faults(trials: Sequence[Trial], bodies: Sequence[Candidate]) -> list[Trial]:
    found, counts = [], Counter[object]()
    for trial in trials:
        for at, body in enumerate(bodies):
            if outcome := trial.outcomes.get(body):
                kinds = sorted({effect.kind for effect in outcome.effects})
                fault = (at, outcome.strikes, outcome.breach[:40], *kinds)
                if any(fault[1:]) and counts[fault] < (STRIKES if outcome.strikes else 1):
                    counts[fault] += 1
                    found.append(trial)
    return found


def _splitting(
    trials: Sequence[Trial], kept: Sequence[Trial], bodies: Sequence[Candidate]
) -> list[Trial]:
    """The simplest for each way in which the bodies split."""
    known = {trial.camps(bodies) for trial in kept}
    parted = {pair for camps in known for pair in _parted(camps)}
    found: list[Trial] = []
    # A difference in results says more than one body's failure does.
    for trial in sorted(trials, key=lambda t: not all(o.result for o in t.outcomes.values())):
        if (camps := trial.camps(bodies)) not in known and trial.has_result:
            known.add(camps)
            pairs = _parted(camps)
            if pairs and (len(found) < _MOST_SPLITS * (len(kept) < _MOST) or not pairs <= parted):
                parted |= pairs
                found.append(trial)
    return found


def _parted(camps: Sequence[int]) -> set[tuple[int, int]]:
    placed = [(at, camp) for at, camp in enumerate(camps) if camp >= 0]
    return {(a, b) for a, one in placed for b, other in placed if a < b and one != other}


def _covering(
    trials: Sequence[Trial],
    kept: Sequence[Trial],
    bodies: Sequence[Candidate],
    room: int,
    fills: bool,
) -> list[Trial]:
    """Each shows the most that is new of the bodies, and of the kinds of input."""

    def shown(trial: Trial) -> set[object]:
        return trial.features(bodies) | (trial.traits if trial.has_result else set())

    if room <= 0:
        return []
    unshown = {trial: shown(trial) for trial in trials if trial not in kept}
    known = {feature for trial in kept for feature in shown(trial)}
    found: list[Trial] = []
    while unshown and len(found) < room:
        for features in unshown.values():
            features -= known
        best = max(
            unshown, key=lambda trial: len(unshown[trial]) * trial.validity**3 / (trial.cost + 20)
        )
        if not unshown[best]:
            break
        known = unshown.pop(best)
        found.append(best)
    working = [trial for trial in unshown if trial.has_result] or list(unshown)
    rest = [trial for trial in working if trial.validity >= PROBABLE] or working
    # A body that is not here may fail only where many things meet.
    rest.sort(key=lambda trial: -len(shown(trial)))
    spare = (room - len(found)) * fills
    return found + rest[: 2 * spare : 2]


def doubtful(trials: Sequence[Trial], kept: Sequence[Trial]) -> list[Trial]:
    """The simplest of each kind, to add to what is `kept`."""
    counts = Counter(trial.doubts[0].kind for trial in kept)
    ranked = []
    for trial in sorted(trials, key=lambda trial: trial.cost):
        if trial not in kept and counts[kind := trial.doubts[0].kind] < _MOST_OF_A_KIND:
            ranked.append((counts[kind], trial))
            counts[kind] += 1
    ranked.sort(key=lambda pair: pair[0])
    return [trial for _, trial in ranked[: max(0, _MOST_UNLIKELY - len(kept))]]
