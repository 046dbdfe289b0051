"""Evaluate probes and observe what the function does."""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import io
import re
import sys
import traceback
from collections.abc import Iterator
from itertools import islice
from types import CodeType
from typing import Any

from .conditions import Call, InvalidInput, is_from_contract_library
from .effects import Effects
from .project import Project, describe, not_allowed
from .suite import Suite
from .values import MOST_YIELDED, encode, finish

_MOST_PRINTED = 1 << 20
_MOST_REPORTED = 10_000
_PLAIN = (type(None), bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict)


class _Flood(BaseException):
    pass


class _Output(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > _MOST_PRINTED:
            raise _Flood
        return super().write(text)


def _compile(source: Any, mode: str) -> CodeType:
    code: CodeType = compile(source, "<example>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
    return code


def _is_deliberate(error: BaseException, file: str | None) -> bool:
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
        is_test: bool,
        conditions: list[str],
    ) -> None:
        self.conditions = conditions
        # What the last expression calls or reads, unless it does so more than once.
        self.callee = ""
        self.test = source if is_test else ""
        self.in_session = step is not None
        self.error: Exception | None = None
        self.setup = self.expression = self.expected = None
        self.names: set[str] = set(re.findall(r"\w+", " ".join(conditions)))
        try:
            tree = ast.parse(source)
            last = tree.body[-1] if tree.body else None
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
        self._suite = Suite(project, self._arm)
        self._probe = Probe("", None, None, False, [])
        self._scope: dict[str, Any] = {}
        self._call: Call | None = None
        self._breach = ""
        self._effects = Effects()
        vars(builtins).update(
            __candor_armed__=self._armed, __candor_enter__=self._enter, __candor_locals__=locals
        )

    def _arm(self) -> None:
        self._armed[:] = [True]

    def _enter(self, arguments: dict[str, object]) -> None:
        self._armed.clear()
        if self._probe.test:
            self._suite.entered(arguments)
            return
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
            self._call = call = Call(self._scope, arguments, keep_old)
            self._breach = next((f"pre: {text}" for text in before if not call.holds(text)), "")
            # The user's own example goes on: it may be about what happens then.
            if self._breach and not self._probe.in_session:
                raise InvalidInput

    def observe(self, probe: Probe, extra_names: dict[str, Any], seed: int) -> dict[str, Any]:
        if "random" in sys.modules:
            sys.modules["random"].seed(seed)
        names = self._session if probe.in_session else {}
        if not names:
            names.update(self._names)
            names.update(vars(self._project.module))
            names.update(extra_names)
        self._arm()
        self._probe, self._scope, self._call, self._breach = probe, names, None, ""
        self._effects.begin(is_alone=not (probe.in_session or probe.test))
        output = sys.stdout = _Output()
        sys.stderr = _Output()
        try:
            report = self._evaluate(probe, names, output)
        except _Flood:
            return {"kind": "crashed", "message": "printed without end"}
        except InvalidInput:
            return {"kind": "raised", "message": f"it breaks {self._breach}", "reached": False}
        except MemoryError:
            return {"kind": "crashed", "message": "ran out of memory"}
        except BaseException as error:
            blame = self._project.explain(error)
            report = {
                "kind": "blocked" if blame else "raised",
                "exception": [kind.__name__ for kind in type(error).__mro__],
                "message": blame or describe(error),
                "deliberate": _is_deliberate(error, self._project.module.__file__),
                "unrelated": isinstance(error, ImportError)
                and not self._project.raised_inside(error),
                "reached": not self._armed,
            }
            if not self._armed and is_from_contract_library(error):
                report["breach"] = " ".join(re.sub(r"File .*:\n", "", str(error)).split())[:300]
        # A test may have put a mock in the way, and says itself whether it passed.
        if self._effects.refused and not probe.test:
            message = not_allowed(self._effects.refused)
            return {"kind": "blocked", "message": message, "reached": not self._armed}
        return report

    def _evaluate(self, probe: Probe, names: dict[str, Any], output: _Output) -> dict[str, Any]:
        if probe.test:
            return self._suite.report(probe.test)
        if probe.error:
            raise probe.error
        if probe.setup:
            finish(eval(probe.setup, names))
        is_direct = bool(self._armed) and probe.callee == self._project.request["callee"]
        value = result = finish(eval(probe.expression, names)) if probe.expression else None
        call = self._call if is_direct and not self._breach else None
        if call and isinstance(value, Iterator):
            value = iter(result := list(islice(value, MOST_YIELDED)))
        report: dict[str, Any] = {"kind": "returned", "value": encode(value)}
        if self._armed:
            report["reached"] = False
        if not output.closed and output.tell():
            report["printed"] = output.getvalue()[:_MOST_REPORTED]
        if not self._armed and (changes := self._effects.changes()):
            report["changed"] = changes
        if call:
            report["checked"] = True
            after = self._project.request["contracts"][1]
            self._breach = next((f"post: {t}" for t in after if not call.holds(t, result)), "")
            report.update(call.study(probe.conditions, result) if probe.conditions else {})
        if self._breach:
            report["breach"] = self._breach
        if probe.in_session and value is not None:
            names["_"] = value
            with contextlib.suppress(Exception):
                report["echo"] = repr(value)[:_MOST_REPORTED]
        if probe.expected:
            with contextlib.suppress(Exception):
                expected = finish(eval(probe.expected, names))
                report["expected"] = [encode(expected)]
                if not isinstance(expected, _PLAIN):
                    report["accepted"] = expected.__eq__(value) is True
        return report
