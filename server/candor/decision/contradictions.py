"""Find where the user's own words leave no right answer."""

import re
from collections.abc import Collection, Iterator

from candor.core.target import Example
from candor.core.text import shorten
from candor.experiment.guards import ExampleResults
from candor.languages.base import Function


def contradictions(
    function: Function, results: Collection[ExampleResults]
) -> Iterator[tuple[str, Example]]:
    """Each is a reason, with the example to look at. `results` are those of all candidates."""
    for found in results:
        for example in found.passed:
            if found.breach and found.breach[0] == example.probe:
                clash = (
                    f"{_says(example)} {_wanted(example)}, but {shorten(found.breach[1].breach)}"
                )
                yield f"Your example and your contract contradict each other: {clash}.", example
    for earlier, later in _repeated_calls(function):
        is_possible = any({earlier, later} <= set(found.passed) for found in results)
        if not is_possible and _squeezed(earlier.want) != _squeezed(later.want):
            clash = f"{_says(later)} both {_wanted(earlier)} and {_wanted(later)}"
            yield f"Your examples contradict each other: {clash}.", later


def _repeated_calls(function: Function) -> Iterator[tuple[Example, Example]]:
    """Not those that state may set apart: with no arguments, or with another step between."""
    seen: dict[str, Example] = {}
    for example in function.spec.stated_examples:
        call = "".join(example.probe.source.split())
        if example.form in ("runs", "broken"):
            seen.clear()
        elif function.spec.stands_alone(example.probe) and not call.endswith("()"):
            if call in seen:
                yield seen[call], example
            seen[call] = example


def _says(example: Example) -> str:
    return f"{shorten(example.probe.source)} should give"


def _wanted(example: Example) -> str:
    return shorten(example.want or "None")


def _squeezed(value: str) -> str:
    return re.sub(r"""[\s'"]|\.0\b""", "", value)
