"""Run the project's pytest tests on a candidate, and tell whose fault a failure is."""

from __future__ import annotations

import ast
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from .project import Project, describe

_TEST_SECONDS = 2
_MOST_CALLS = 12
# For a test that pytest itself would pass over.
_SILENT = {"kind": "returned", "reached": False}


class TooSlow(BaseException):
    pass


def warm_up() -> None:
    """Spares every fork the import of pytest and its plug-ins."""
    from importlib import metadata

    import pytest  # noqa: F401

    for distribution in metadata.distributions():
        for entry in distribution.entry_points:
            if entry.group == "pytest11":
                entry.load()


class Suite:
    """A pytest plug-in. `arm` starts watching for the function, whose calls arrive at `entered`."""

    def __init__(self, project: Project, arm: Callable[[], None]) -> None:
        self._project, self._arm = project, arm
        self._tests: list[str] = project.request["tests"]
        self._reports: dict[str, dict[str, Any]] = {}
        self._calls: list[dict[str, str]] = []
        self._entries = 0
        self._trouble = ""
        self._has_run = False
        # With each set of parameters counted.
        self.passed = 0

    def report(self, test: str) -> dict[str, Any]:
        if not self._has_run:
            self._has_run = True
            self._run()
        return self._reports.get(test) or (_not_run(self._trouble) if self._trouble else _SILENT)

    def entered(self, arguments: dict[str, object]) -> None:
        self._entries += 1
        if len(self._calls) < _MOST_CALLS:
            self._calls.append({name: repr(value)[:400] for name, value in arguments.items()})
            self._arm()

    def _run(self) -> None:
        try:
            import pytest
        except ImportError:
            self._trouble = "pytest is not installed for this interpreter"
            return
        for name in ("pytest_runtest_protocol", "pytest_runtest_makereport"):
            pytest.hookimpl(hookwrapper=True)(getattr(Suite, name))
        root = os.getcwd()
        sys.path.insert(0, root)
        self._project.mirror(root)
        files = sorted({test.partition("::")[0] for test in self._tests})
        # The project's own options may ask for workers, coverage or reports, which cannot be had.
        options = ["-o", "addopts=", "--capture=sys", "--tb=line", f"--basetemp={root}/.tmp"]
        options += ["-p", "no:cacheprovider", "-p", "no:faulthandler", f"--rootdir={root}"]
        options += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
        options += ["--continue-on-collection-errors", *self._project.request["test_options"]]
        status = pytest.main([*options, *files], plugins=[self])
        errors = re.findall(r"^(?:E +|ERROR: )(.+)", getattr(sys.stderr, "getvalue", str)(), re.M)
        if errors or status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            self._trouble = errors[-1] if errors else "pytest did not start"

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            cause = str(report.longrepr).strip().splitlines()[-1].removeprefix("E").strip()
            for test in self._tests:
                if test.startswith(report.nodeid):
                    self._reports[test] = _not_run(cause)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self._test_of(item) in self._tests]

    def _test_of(self, item: Any) -> str:
        """An inherited test goes by the class that defines it."""
        own = str(item.nodeid).partition("[")[0]
        defined = getattr(getattr(item, "function", None), "__qualname__", "").replace(".", "::")
        return own if own in self._tests else f"{own.partition('::')[0]}::{defined}"

    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        def too_slow(*_: object) -> None:
            raise TooSlow(f"it ran for more than {_TEST_SECONDS} seconds")

        self._calls, self._entries = [], 0
        self._arm()
        signal.signal(signal.SIGVTALRM, too_slow)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TEST_SECONDS)
        yield
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        result = (yield).get_result()
        test = self._test_of(item)
        self.passed += result.passed and call.when == "call"
        earlier = self._reports.get(test, {})
        if earlier.get("kind") in ("raised", "blocked") and earlier["reached"]:
            return
        if result.failed and call.excinfo and call.when != "teardown":
            self._reports[test] = self._failure(call.excinfo.value, item)
            if isinstance(call.excinfo.value, TooSlow):
                item.session.shouldstop = self._entries and "a candidate is too slow"
        elif result.passed and call.when == "call" and (self._entries or not earlier):
            calls = [*earlier.get("calls", ()), *self._calls][:_MOST_CALLS]
            self._reports[test] = {"kind": "returned", "reached": bool(calls), "calls": calls}

    def _failure(self, error: BaseException, item: Any) -> dict[str, Any]:
        blame = self._project.explain(error)
        if type(error).__name__ == "FixtureLookupError":
            return _not_run(f"there is no fixture {error.args[0]!r}")
        return {
            "kind": "blocked" if blame else "raised",
            "exception": [kind.__name__ for kind in type(error).__mro__],
            "message": (blame or describe(error)).partition("\n")[0],
            "reached": self._entries > 0,
            "unrelated": not self._concerns_function(error, str(item.path)),
        }

    def _concerns_function(self, error: BaseException, test_file: str) -> bool:
        """It came from inside the function, or from a statement that uses what that gave."""
        if self._project.raised_inside(error):
            return True
        frames = traceback.walk_tb(error.__traceback__)
        line = next((at for frame, at in frames if frame.f_code.co_filename == test_file), 0)
        with open(test_file, "rb") as file:
            tree = ast.parse(file.read())
        return _is_tainted(tree, line, self._project.request["spelled"])


def _not_run(why: str) -> dict[str, Any]:
    return {"kind": "blocked", "message": why, "reached": False}


def _is_tainted(tree: ast.AST, line: int, name: str) -> bool:
    def words(node: ast.AST) -> set[str]:
        return {getattr(n, "id", None) or getattr(n, "attr", "") for n in ast.walk(node)} - {""}

    def variables(node: ast.AST) -> set[str]:
        called = {id(n.func) for n in ast.walk(node) if isinstance(n, ast.Call)}
        return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and id(n) not in called}

    holders = (n for n in ast.walk(tree) if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef)))
    test = next((n for n in holders if n.lineno <= line <= (n.end_lineno or 0)), None)
    tainted = {name}
    for statement in test.body if test else ():
        is_touched = not tainted.isdisjoint(words(statement))
        if line <= (statement.end_lineno or 0):
            return is_touched
        if is_touched:
            tainted |= variables(statement)
    return False
