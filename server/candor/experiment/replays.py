"""Inputs that are made from inside the project's tests, with the objects that those built."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from candor.core.table import STRIKES, Outcome, Runner, Unloadable
from candor.core.target import Candidate, Probe
from candor.languages.inputs.values import interleaved
from candor.languages.sessions import CallInTest

if TYPE_CHECKING:
    from candor.experiment.inputs import Inputs

_MOST_REAL, _MOST_VARIED = 8, 16


def replays(
    calls: Sequence[CallInTest], inputs: Inputs, runner: Runner, body: Candidate
) -> list[Probe]:
    """A call of literals alone needs its test only if the function gives nothing outside one."""
    is_alone = inputs.has_results
    chosen = [call for call in calls if call.has_objects or not is_alone][:_MOST_REAL]
    real = [call.probe(call.call) for call in chosen]
    varied = interleaved([list(map(call.probe, inputs.variants(call.call))) for call in chosen])
    first = _outcomes(runner, body, [*real, *varied[:_MOST_VARIED]])
    # We cannot tell which values suit a test's objects, but by what the function makes of them.
    usable = [p for p, o in first.items() if o.result or o.deliberate or (p in real and o.reached)]
    # What holds a time, a random key or a count of earlier runs would tell equal bodies apart.
    second = _outcomes(runner, body, usable[::-1], again=True)
    return [probe for probe in usable if probe in second and second[probe].agrees(first[probe])]


def _outcomes(
    runner: Runner, body: Candidate, probes: list[Probe], again: bool = False
) -> dict[Probe, Outcome]:
    outcomes = runner.run(body, probes, strikes=STRIKES, again=again) if probes else []
    return {} if isinstance(outcomes, Unloadable) else dict(zip(probes, outcomes, strict=False))
