"""Which differences count: those on a call that the old code is meant for."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from candor.core.table import Outcome
from candor.core.value import Node
from candor.experiment.search import Trial
from candor.languages.inputs.values import LIKELY, RULED_OUT, UNUSUAL, is_number, parts_of, within
from candor.languages.sessions import ENOUGH_RESULTS

_TYPE_ERRORS = {"TypeError", "AttributeError"}
# A limit of the machine's, which a faster version may lift.
_EXHAUSTION = {"RecursionError", "MemoryError", "OverflowError"}
_NOT_A_NUMBER = Node("text", "NaN", ())

# Each with its argument's position, and whether it is that argument or lies inside it.
type Types = frozenset[tuple[int, bool, object]]


class Case(NamedTuple):
    """A call that both versions took."""

    trial: Trial
    old: Outcome
    new: Outcome
    # The chance that it is valid, which is 1 if the user wrote it.
    validity: float

    @property
    def branches(self) -> set[tuple[bool, int]]:
        return {(False, b) for b in self.old.branches} | {(True, b) for b in self.new.branches}


def is_meant(outcome: Outcome) -> bool:
    return outcome.kind == "returned" or outcome.deliberate


class Validity:
    """What the two versions' other runs say of a call."""

    def __init__(self, cases: Sequence[Case], is_typed: bool) -> None:
        self._likely = [case for case in cases if case.validity >= LIKELY]
        self._is_typed = is_typed

    def admits(self, case: Case) -> bool:
        old, new = case.old, case.new
        if old.kind not in ("returned", "raised") or (old.hindrance and old.kind == "raised"):
            return False
        if not new.effects and (new.kind == "blocked" or (new.hindrance and new.kind == "raised")):
            return False
        if old.kind == "raised" and not old.deliberate and _is_exhausted(old):
            return False
        if case.validity == 1:
            return True
        if case.validity < LIKELY and not self._is_singled_out(case):
            return False
        if not is_meant(old):
            is_guess = _is_type_error(old) and not self._is_typed
            return is_meant(new) and not is_guess and self._fits(case, self._old_results)
        if self._is_typed:
            return True
        if _is_type_error(new):
            works = any(len(some) >= ENOUGH_RESULTS for some in self._new_results.values())
            return self._fits(case, self._new_results if works else self._old_results)
        return old.value != _NOT_A_NUMBER

    def _is_singled_out(self, case: Case) -> bool:
        """Names and examples may make a call unlikely, and yet the code has a branch for it."""
        if case.old.deliberate:
            return case.validity >= RULED_OUT
        is_handled = is_meant(case.old) and is_meant(case.new)
        return case.validity >= UNUSUAL and is_handled and not case.branches <= self._usual_branches

    @cached_property
    def _usual_branches(self) -> set[tuple[bool, int]]:
        return {branch for case in self._likely for branch in case.branches}

    def _fits(self, case: Case, results: dict[Types, set[object]]) -> bool:
        """Whether arguments of such types give results of more than one kind."""
        own = _types_of(case.trial.call)
        found = set().union(*(some for types, some in results.items() if own <= types))
        return len(found) >= ENOUGH_RESULTS or self._is_typed or not own

    @cached_property
    def _old_results(self) -> dict[Types, set[object]]:
        return _results(self._likely, lambda case: case.old)

    @cached_property
    def _new_results(self) -> dict[Types, set[object]]:
        return _results(self._likely, lambda case: case.new)


def _results(cases: Iterable[Case], side: Callable[[Case], Outcome]) -> dict[Types, set[object]]:
    found: dict[Types, set[object]] = {}
    for case in cases:
        if result := side(case).result:
            found.setdefault(_types_of(case.trial.call), set()).add(result)
    return found


def _types_of(call: Any) -> Types:
    return frozenset(
        (at, part is argument, float if is_number(part) else getattr(part, "label", type(part)))
        for at, argument in enumerate(parts_of(call))
        for part in within(argument)
    )


def _is_type_error(outcome: Outcome) -> bool:
    return not outcome.deliberate and not _TYPE_ERRORS.isdisjoint(outcome.exception)


def _is_exhausted(outcome: Outcome) -> bool:
    return not _EXHAUSTION.isdisjoint(outcome.exception) or "call stack" in outcome.message
