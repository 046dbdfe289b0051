"""Call the function from inside a test, with that test's objects and other plain values."""

from __future__ import annotations

import ast
import contextlib
import inspect
import io
import sys
from collections.abc import Callable, Coroutine
from types import CellType, FrameType, FunctionType
from typing import Any

from .conditions import Call, Uncheckable
from .effects import Effects
from .forks import Report
from .observed_suite import ObservedSuite
from .probes import is_deliberate
from .project import Unavailable, describe, not_allowed
from .suite import TooSlow
from .values import Drained, encode, is_lazy


class Replays(ObservedSuite):
    """Each replay has a run of its test to itself, and is reported as `{"replay": its index}`.

    The test then goes on to its end, so that its fixtures are torn down, but decides nothing.
    """

    def __init__(
        self, request: dict[str, Any], explain: Callable[[BaseException], str], report: Report
    ) -> None:
        super().__init__(request, explain, report)
        self._replay: dict[str, Any] = {}

    def pytest_runtestloop(self, session: Any) -> bool:
        items = {item.nodeid: item for item in session.items}
        replays = [replay for replay in self._request["replays"] if replay["item"] in items]
        chosen = [items[replay["item"]] for replay in replays]
        for at, item in enumerate(chosen):
            if session.shouldstop:
                break
            self._replay, following = replays[at], next(iter(chosen[at + 1 :]), None)
            # pytest tears down what the next does not share, and a test shares all with itself.
            is_repeated = following is item
            item.ihook.pytest_runtest_protocol(
                item=item, nextitem=item.parent if is_repeated else following
            )
        return True

    def _finish(self, test: str, outcome: dict[str, Any], item: Any = None) -> None:
        pass

    def _called(self, frame: FrameType, arguments: dict[str, object]) -> None:
        self._calls.append({})
        if len(self._calls) == self._replay.get("number"):
            replay, self._replay = self._replay, {}
            self._refusals.clear()
            run = self._traced if "traced_from" in self._own else self._outcome_of
            outcome = run(replay["call"], frame, arguments)
            if effects := self._refusals.effects:
                outcome = {"kind": "blocked", "message": not_allowed(f"to {effects[0][1]}")}
            self._report({**outcome, "effects": effects, "replay": replay["index"]})

    def _traced(self, call: str, frame: FrameType, given: dict[str, object]) -> dict[str, Any]:
        """With the lines of the body that ran, from zero."""
        code, first, lines = frame.f_code, self._own["traced_from"], set()

        def note(inner: FrameType, event: str, _: object) -> Any:
            if event == "line":
                lines.add(inner.f_lineno - first)
            return note if inner.f_code.co_filename == code.co_filename else None

        def run() -> dict[str, Any]:
            before = sys.gettrace()
            sys.settrace(note)
            try:
                return self._outcome_of(call, frame, given)
            finally:
                sys.settrace(before)

        # We are inside a hook of the interpreter's, where no other would be called.
        return {**sys.call_tracing(run, ()), "lines": sorted(lines)}

    def _outcome_of(self, call: str, frame: FrameType, given: dict[str, object]) -> dict[str, Any]:
        code, names = frame.f_code, {**frame.f_globals, **given}
        cells = tuple(CellType(frame.f_locals[name]) for name in code.co_freevars)
        # Without its decorators, which the test has been through already.
        function = FunctionType(code, frame.f_globals, closure=cells)
        before, after = self._request["contracts"]
        try:
            bound = _bound(function, call, names)
            conditions = Call(names, dict(bound.arguments), "old" in "".join(after))
            is_valid = all(map(conditions.holds, before))
        except (Exception, Uncheckable):
            is_valid = False
        if not is_valid:
            return {"kind": "raised", "message": "the call is not valid", "reached": False}
        effects = Effects()
        effects.enter(bound.arguments)
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                value = _awaited(function(*bound.args, **bound.kwargs))
                result = Drained(value) if is_lazy(value) else value
            outcome = {
                "value": encode(result, consume=is_lazy(value)),
                "changed": effects.changes(),
            }
        except TooSlow:
            return {"kind": "timeout"}
        except BaseException as error:
            blame = self._explain(error)
            return {
                "kind": "blocked" if blame else "raised",
                "exception": [kind.__name__ for kind in type(error).__mro__],
                "message": blame or describe(error),
                "deliberate": is_deliberate(error, code.co_filename),
            }
        with contextlib.suppress(Uncheckable):
            broken = [text for text in after if not conditions.holds(text, result)]
            outcome.update(checked=after, breach="".join(f"post: {text}" for text in broken[:1]))
        return {"kind": "returned", "printed": printed.getvalue()[:1000], **outcome}


def _bound(function: FunctionType, call: str, names: dict[str, Any]) -> Any:
    """What a method is called on becomes its first argument."""
    tree: Any = ast.parse(call, mode="eval")
    if isinstance(tree.body.func, ast.Attribute):
        tree.body.args.insert(0, tree.body.func.value)
    tree.body.func = ast.copy_location(ast.Name("__candor_bind__", ast.Load()), tree.body)
    bind = {"__candor_bind__": inspect.signature(function).bind}
    return eval(compile(tree, "<replay>", "eval"), {**names, **bind})


def _awaited(value: object) -> object:
    """The test's event loop is under way already, and cannot be waited on from here."""
    if not isinstance(value, Coroutine):
        return value
    try:
        value.send(None)
    except StopIteration as stop:
        return stop.value
    value.close()
    raise Unavailable("it waits for the test's event loop")
