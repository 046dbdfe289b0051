"""Explore a candidate's paths with CrossHair: for proofs, counterexamples and differences."""

from __future__ import annotations

import contextlib
import copy
import importlib.util
import inspect
import io
import sys
import typing
from collections.abc import Callable, Iterator
from itertools import islice
from types import CodeType
from typing import Any

from .conditions import Call
from .install import install
from .project import Project

_MOST_FINDS = 3
_MOST_DULL_PATHS = 60
_MOST_PATHS = 500
# Where loops bar a whole proof, arguments are held to these lengths in turn.
_SIZES = (2, 4)
_NOUNS = {str: "strings", bytes: "byte strings", list: "lists", dict: "dicts", set: "sets"}
Arguments = dict[str, Any]
# Whether the arguments show a fault. None where they say nothing, as when the call raises.
Check = Callable[[Arguments], typing.Optional[bool]]


class _Lender:
    """Candor's own copies, for an interpreter that has none and can load them."""

    def __init__(self, places: dict[str, str]) -> None:
        self._places = places

    def find_spec(self, name: str, *_: object) -> Any:
        place = self._places.get(name)
        return importlib.util.spec_from_file_location(name, place) if place else None


def search(
    project: Project, names: dict[str, Any], request: dict[str, Any], allow: Callable[[float], None]
) -> Iterator[Any]:
    """Yields `{"proved": condition, "bound": words}` and `{"arguments": spelled}`.

    Raises if it cannot start.
    """
    sys.meta_path.append(_Lender(request["lent"]))
    importlib.import_module("crosshair.core_and_libs")
    prover, own = _Prover(project, names, request["preconditions"]), project.function.__code__
    checks = [(text, prover.breaks(own, text)) for text in request["conditions"]]
    for rival in request["rivals"]:
        install(project, rival)
        differs = prover.behaves_otherwise if request["strict"] else prover.differs
        checks.append(("", differs(own, project.function.__code__)))
    seconds = request["seconds"] / len(checks)
    for text, check in checks:
        sizes = _SIZES if text and prover.sized else ()
        for size in (None, *sizes):
            allow(2 * seconds + 1)
            finds, is_proved = prover.explore(check, seconds / (1 + len(sizes)), size)
            yield from ({"arguments": arguments} for arguments in finds)
            if is_proved and (text or request["strict"]):
                yield {"proved": text, "bound": prover.bound(size)}
            if finds or is_proved == (size is None):
                break


class _Prover:
    def __init__(self, project: Project, names: dict[str, Any], preconditions: list[str]) -> None:
        self._function, self._preconditions = project.function, preconditions
        self._names = {**names, **vars(project.module)}
        self._is_doubtful = False
        hints, signature = typing.get_type_hints(self._function), inspect.signature(self._function)
        typed = [p.replace(annotation=hints[p.name]) for p in signature.parameters.values()]
        self._signature = signature.replace(parameters=typed)
        kinds = {p.name: typing.get_origin(p.annotation) or p.annotation for p in typed}
        self.sized = {name: _NOUNS[kind] for name, kind in kinds.items() if kind in _NOUNS}

    def bound(self, size: int | None) -> str:
        nouns = sorted(set(self.sized.values()))
        unit = "characters" if nouns == ["strings"] else "items"
        return f"{' and '.join(nouns)} of up to {size} {unit}" if size else ""

    def _call(
        self, code: CodeType, arguments: Arguments, keep_old: bool = False
    ) -> tuple[Call, Any] | None:
        call = Call(self._names, arguments, keep_old)
        try:
            if not all(call.value_of(text) for text in self._preconditions):
                return None
        except Exception:
            # It may have failed only on a symbolic value, and so hide real inputs.
            self._is_doubtful = True
            raise
        self._function.__code__ = code
        bound = inspect.BoundArguments(self._signature, arguments)
        result = self._function(*bound.args, **bound.kwargs)
        return call, list(result) if inspect.isgenerator(result) else result

    def breaks(self, code: CodeType, condition: str) -> Check:
        def check(arguments: Arguments) -> bool | None:
            made = self._call(code, arguments, "old" in condition)
            return None if made is None else not made[0].holds(condition, made[1])

        return check

    def differs(self, own: CodeType, rival: CodeType) -> Check:
        def check(arguments: Arguments) -> bool | None:
            ours, theirs = self._call(own, copy.deepcopy(arguments)), self._call(rival, arguments)
            return None if ours is None or theirs is None else bool(ours[1] != theirs[1])

        return check

    def behaves_otherwise(self, own: CodeType, rival: CodeType) -> Check:
        def behaviour(code: CodeType, arguments: Arguments) -> tuple[object, ...]:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                try:
                    made = self._call(code, arguments)
                except RecursionError:
                    raise
                except Exception as error:
                    return "raised", type(error)
            return (made[1], arguments, output.getvalue()) if made else ()

        def check(arguments: Arguments) -> bool | None:
            ours = behaviour(own, copy.deepcopy(arguments))
            return bool(ours != behaviour(rival, arguments)) if ours else None

        return check

    def explore(
        self, check: Check, seconds: float, size: int | None
    ) -> tuple[list[dict[str, str]], bool]:
        from crosshair.core import deep_realize, explore_paths
        from crosshair.options import DEFAULT_OPTIONS
        from crosshair.statespace import RootNode, VerificationStatus

        verdicts: set[object] = set()

        def finished(space: Any, given: Any, _: Any, verdict: Any, error: Any, __: Any) -> Any:
            verdicts.add(verdict)
            # Such a path may have ended in the solver's own stack, short of the real result.
            if isinstance(error, (RecursionError, MemoryError)):
                verdicts.add(True)
            if verdict:
                space.detach_path()
                return deep_realize(dict(given.arguments))
            return None

        def within(arguments: Arguments) -> bool | None:
            if size and any(len(arguments[name]) > size for name in self.sized):
                return None
            return check(arguments)

        options = DEFAULT_OPTIONS.overlay(
            analysis_kind=(),
            per_condition_timeout=seconds,
            per_path_timeout=seconds / 2,
            max_iterations=_MOST_PATHS,
            max_uninteresting_iterations=_MOST_DULL_PATHS,
        )
        root = RootNode()
        paths = explore_paths(
            lambda bound: within(dict(bound.arguments)),
            self._signature,
            options,
            root,
            finished,
            on_nondeterminism=lambda: verdicts.add(True),
        )
        finds = [
            {name: repr(value) for name, value in arguments.items()}
            for arguments in islice(paths, _MOST_FINDS)
        ]
        is_whole = root.child.get_status() == VerificationStatus.CONFIRMED
        return finds, paths.exhausted and is_whole and not self._is_doubtful and verdicts - {
            None
        } == {False}
