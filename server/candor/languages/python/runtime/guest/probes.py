"""Evaluate probes and observe what the function does."""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import io
import os
import re
import sys
import traceback
from enum import Enum
from types import CodeType
from typing import TYPE_CHECKING, Any

from .conditions import Call, InvalidInput, Uncheckable, is_from_contract_library
from .effects import Effects
from .project import Project, describe, not_allowed
from .refusals import Refusals
from .values import Drained, encode, finish, is_lazy

if TYPE_CHECKING:
    from .doctests import Expectation

_MOST_PRINTED = 1 << 20
_MOST_REPORTED = 10_000
_LONGEST_ECHO = 400
_PLAIN = (type(None), bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict)


class _Flood(BaseException):
    pass


class _Output(io.StringIO):
    @property
    def text(self) -> str:
        return "" if self.closed else self.getvalue()

    def write(self, text: str) -> int:
        if self.tell() + len(text) > _MOST_PRINTED:
            raise _Flood
        return super().write(text)


def _compile(source: Any, mode: str) -> CodeType:
    code: CodeType = compile(source, "<example>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
    return code


def is_deliberate(error: BaseException, file: str | None) -> bool:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None or trace.tb_frame.f_code.co_filename != file:
        return False
    return trace.tb_frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]


def _callee(node: ast.AST) -> str:
    def name(part: ast.AST) -> str:
        return str(getattr(part, "id", "") or getattr(part, "attr", ""))

    called = node.value if isinstance(node, ast.Await) else node
    own = name(called.func if isinstance(called, ast.Call) else called)
    return own if [name(part) for part in ast.walk(node)].count(own) == 1 else ""


def _is_building() -> bool:
    """Whether a constructor calls the function, on the way to the probe's own call."""
    callers = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe(2).f_back))
    return any(code.co_name in ("__init__", "__post_init__") for code in callers)


class Probe:
    """Compiled once, in the warm process."""

    def __init__(
        self,
        source: str,
        expected: str | None,
        step: int | None,
        _is_test: bool,
        conditions: list[str],
        doctest: list[Any] | None,
    ) -> None:
        self.doctest: Expectation | None = None
        if doctest:
            from . import doctests  # Slow to import.

            self.doctest = doctests.Expectation(*doctest)
            self.doctest.is_met("")  # Its first use imports more.
        self.conditions = conditions
        # What the last expression calls or reads, unless it does so more than once.
        self.callee = ""
        # The call that a doctest compares with something, to show if that fails.
        self.compared = ""
        self.in_session = step is not None
        self.error: Exception | None = None
        self.setup = self.expression = self.expected = None
        self.names: set[str] = set(re.findall(r"\w+", " ".join(conditions)))
        try:
            tree = ast.parse(source)
            last = tree.body[-1] if tree.body else None
            test = getattr(last, "test" if isinstance(last, ast.Assert) else "value", None)
            is_claim = doctest and (doctest[0] == "True\n" or isinstance(last, ast.Assert))
            if is_claim and isinstance(test, ast.Compare) and isinstance(test.left, ast.Call):
                self.compared = ast.unparse(test.left)
            if isinstance(last, ast.Expr):
                self.expression = _compile(ast.Expression(last.value), "eval")
                self.callee = _callee(last.value)
                tree.body.pop()
            if tree.body:
                # As at the prompt, expressions inside an example's loop are echoed.
                echoing = ast.Interactive(tree.body) if self.in_session else None
                self.setup = _compile(echoing or tree, "single" if echoing else "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.error = error
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            self.expected = _compile(expected, "eval") if expected else None
        for code in (self.setup, self.expression, self.expected):
            self.names.update(code.co_names if code else ())


class Observer:
    """Lives in the process of one candidate."""

    def __init__(self, project: Project, names: dict[str, Any]) -> None:
        self._project = project
        self._names = names
        self._session: dict[str, Any] = {}
        self._armed: list[bool] = []
        self._probe = Probe("", None, None, False, [], None)
        self._scope: dict[str, Any] = {}
        self._call: Call | None = None
        self._breach = ""
        self._effects = Effects()
        vars(builtins).update(
            __candor_armed__=self._armed, __candor_enter__=self._enter, __candor_locals__=locals
        )

    def listen(self) -> None:
        """Call it in the candidate's process, before any of its code runs."""
        request, is_own = self._project.request, self._project.own_codes.__contains__
        self._refusals = Refusals(is_own, request["folders"], request["variables"])
        # For the user, what is written there would not be scratch.
        os.environ["HOME"] = "/nonexistent"

    def _arm(self) -> None:
        self._armed[:] = [True]

    def _enter(self, arguments: dict[str, object]) -> None:
        self._armed.clear()
        request = self._project.request
        is_method = request["classes"] and request["callee"] != request["classes"][-1]
        if is_method and self._probe.callee == request["callee"] and _is_building():
            # An example that fails in there has still reached the function.
            if not self._probe.in_session:
                self._arm()
            return
        self._effects.enter(arguments)
        before, after = request["contracts"]
        if before or after or self._probe.conditions:
            keep_old = "old" in "".join(after + self._probe.conditions)
            call = Call(self._scope, arguments, keep_old)
            # Unless the input is known to be valid, no postcondition applies.
            with contextlib.suppress(Uncheckable):
                self._breach = next((f"pre: {text}" for text in before if not call.holds(text)), "")
                self._call = call
            # The user's own example goes on: it may be about what happens then.
            if self._breach and not self._probe.in_session:
                raise InvalidInput

    def observe(self, probe: Probe, extra_names: dict[str, Any], seed: int) -> dict[str, Any]:
        names = self._session if probe.in_session else {}
        if not names:
            # Once for all examples, since one of them may choose the seed.
            if "random" in sys.modules:
                sys.modules["random"].seed(seed)
            names.update(self._names)
            names.update(vars(self._project.module))
            names.update(extra_names)
        self._arm()
        self._probe, self._scope, self._call, self._breach = probe, names, None, ""
        self._effects.begin(is_alone=not probe.in_session)
        output = sys.stdout = _Output()
        sys.stderr = _Output()
        try:
            report = self._evaluate(probe, names, output)
        except _Flood:
            report = {"kind": "crashed", "message": "printed without end"}
        except InvalidInput:
            report = {"kind": "raised", "message": f"it breaks {self._breach}", "reached": False}
        except MemoryError:
            report = {"kind": "crashed", "message": "ran out of memory"}
        except BaseException as error:
            blame = self._project.explain(error)
            report = {
                "kind": "blocked" if blame else "raised",
                "exception": [kind.__name__ for kind in type(error).__mro__],
                "message": blame or describe(error),
                "deliberate": is_deliberate(error, self._project.module.__file__),
                "unrelated": isinstance(error, ImportError)
                and not self._project.raised_inside(error),
                "reached": not self._armed,
            }
            if not self._armed and is_from_contract_library(error):
                report["breach"] = " ".join(re.sub(r"File .*:\n", "", str(error)).split())[:300]
            if probe.doctest and probe.doctest.is_met(output.text, error):
                report.update(kind="raised", message=describe(error), doctest="passed")
            elif probe.doctest:
                report["echo"] = traceback.format_exception_only(type(error), error)[-1][:1000]
        has_failed = report.get("doctest") == "failed" or report.get("message") == "AssertionError"
        if probe.compared and has_failed and report.get("doctest") != "passed":
            with contextlib.suppress(Exception, _Flood):
                shown = repr(eval(probe.compared, names))[:_LONGEST_ECHO]
                report["message"] = f"{probe.compared} is {shown}"
        effects, hindrance = self._refusals.effects, self._refusals.hindrance
        self._refusals.clear()
        if effects:
            # Code that swallows the refusal has still not been tested.
            message = not_allowed(f"to {effects[0][1]}")
            reached = not self._armed
            return {"kind": "blocked", "message": message, "reached": reached, "effects": effects}
        if probe.doctest and probe.doctest.unknown_flags:
            hindrance = f"doctest has no flag {probe.doctest.unknown_flags[0]} here"
        return {**report, "hindrance": hindrance} if hindrance else report

    def _evaluate(self, probe: Probe, names: dict[str, Any], output: _Output) -> dict[str, Any]:
        if probe.error:
            raise probe.error
        if probe.setup:
            finish(eval(probe.setup, names))
        is_direct = bool(self._armed) and probe.callee == self._project.request["callee"]
        value = eval(probe.expression, names) if probe.expression else None
        if not (probe.doctest and probe.doctest.want.startswith("<coroutine")):
            value = finish(value)
        printed = output.text
        if probe.doctest:
            sys.__displayhook__(value)
        shown = output.text
        # A doctest's later steps may still draw from it.
        result = Drained(value) if is_lazy(value) and not probe.doctest else value
        report: dict[str, Any] = {"kind": "returned", "value": encode(result, not probe.doctest)}
        # A generator's body waits for its first item to be drawn.
        if self._armed and not (is_direct and is_lazy(value)):
            report["reached"] = False
        if printed := printed if probe.doctest else output.text:
            report["printed"] = printed[:_MOST_REPORTED]
        if not self._armed and (changes := self._effects.changes()):
            report["changed"] = changes
        if self._call and is_direct and not self._breach and not is_lazy(result):
            self._check_conditions(self._call, probe, result, report)
        if self._breach:
            report["breach"] = self._breach
        if probe.doctest:
            report["echo"] = shown[len(printed) :].removesuffix("\n")[:_MOST_REPORTED]
            report["doctest"] = "passed" if probe.doctest.is_met(shown) else "failed"
        elif result is value and (probe.in_session or not _is_literal(value)):
            with contextlib.suppress(Exception):
                report["echo"] = repr(value)[:_LONGEST_ECHO]
        if probe.expected and report.get("doctest") != "passed":
            with contextlib.suppress(Exception):
                self._compare(probe, finish(eval(probe.expected, names)), value, report)
        return report

    def _check_conditions(
        self, call: Call, probe: Probe, result: object, report: dict[str, Any]
    ) -> None:
        report["checked"] = checked = []
        for text in self._project.request["contracts"][1]:
            with contextlib.suppress(Uncheckable):
                if not call.holds(text, result):
                    self._breach = self._breach or f"post: {text}"
                checked.append(text)
        with contextlib.suppress(Uncheckable):
            report.update(call.study(probe.conditions, result) if probe.conditions else {})

    @staticmethod
    def _compare(probe: Probe, expected: Any, value: object, report: dict[str, Any]) -> None:
        if probe.doctest:
            if "printed" in report or probe.doctest.could_be_shown_by(expected):
                return
            report.update(doctest="unprintable", value=encode(value))
        report["expected"] = [encode(expected)]
        if not isinstance(expected, _PLAIN):
            report["accepted"] = expected.__eq__(value) is True


def _is_literal(value: Any, depth: int = 4) -> bool:
    """Whether the host can spell it as a prompt would, or has no use for how a prompt does."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset, dict):
        parts = [*value, *value.values()] if kind is dict else list(value)
        return depth > 0 and all(
            type(part) in _PLAIN and _is_literal(part, depth - 1) for part in parts[:_LONGEST_ECHO]
        )
    return kind in _PLAIN or not (isinstance(value, (*_PLAIN, Enum)) or kind.__module__ == "numpy")
