"""A pytest plug-in that runs the chosen tests, and tells whose fault a failure is."""

from __future__ import annotations

import ast
import contextlib
import io
import os
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from .forks import Report
from .project import describe
from .refusals import Refusals
from .values import quiet_repr

_MOST_CALLS = 12
_MOST_SLOW_TESTS = 2
_NOISE = re.compile(r"Use -v|\+ +(?:where|and) ")


class TooSlow(BaseException):
    pass


class Suite:
    """Reports `{"begun": test}`, `{"test": test, ...outcome}` and at last `{"trouble": why}`."""

    def __init__(
        self,
        request: dict[str, Any],
        is_own: Callable[[CodeType], bool],
        explain: Callable[[BaseException], str],
        refusals: Refusals | None,
        report: Report,
    ) -> None:
        self._request, self._is_own, self._explain = request, is_own, explain
        self._refusals, self._report = refusals, report
        # The seconds of processor time that each may take.
        self._tests: dict[str, float] = request["tests"]
        self._root = Path.cwd()
        files = {self._root / test.partition("::")[0] for test in self._tests}
        self._paths = files.union(*(file.parents for file in files))
        self._failed: set[str] = set()
        self._calls: list[dict[str, str]] = []
        self._is_reached, self._slow_tests, self._started = False, 0, 0.0
        # While it is not empty, calls of the function arrive at `entered`.
        self.armed = [True]
        # With each set of parameters counted.
        self.passed = 0

    def entered(self, arguments: dict[str, object]) -> None:
        self._is_reached = True
        self.armed.clear()
        if len(self._calls) < _MOST_CALLS:
            self._calls.append({name: quiet_repr(value) for name, value in arguments.items()})
            self.armed.append(True)

    def run(self) -> None:
        try:
            import pytest
        except ImportError:
            self._report({"trouble": "pytest is not installed for this interpreter"})
            return
        for name in ("pytest_runtest_protocol", "pytest_runtest_makereport"):
            pytest.hookimpl(hookwrapper=True)(getattr(Suite, name))
        pytest.hookimpl(trylast=True)(Suite.pytest_collection_modifyitems)
        options = [f"--basetemp={os.environ['TMPDIR']}/.pytest", f"--rootdir={self._root}"]
        options += ["--tb=line", "--maxfail=0", "--continue-on-collection-errors"]
        options += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
        # pytest would change the mode of a folder that it makes, which the sandbox refuses.
        options += ["-o", f"cache_dir={tempfile.mkdtemp(prefix='.pytest')}"]
        sys.argv = ["pytest"]
        with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.redirect_stdout(said):
            status = pytest.main([*options, *self._request["options"]], plugins=[self])
        errors = re.findall(
            r"^(?:E +|(?:INTERNAL)?ERROR[:>] |.*: error: )(.+)", said.getvalue(), re.MULTILINE
        )
        trouble = "pytest stopped before it" if status == pytest.ExitCode.INTERRUPTED else ""
        if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            trouble = errors[-1] if errors else "pytest did not start"
        self._report({"trouble": trouble})

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """None leaves it to the project's own settings."""
        is_needed = collection_path in self._paths or collection_path.name == "__init__.py"
        return None if is_needed else True

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            cause = str(report.longrepr).strip().splitlines()[-1].removeprefix("E").strip()
            for test in self._tests:
                if test.startswith(report.nodeid.removeprefix(".")):
                    self._report({"test": test, **_not_run(cause)})

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Unobserved, a test also gets those before it in its file, on which it may rely."""
        chosen = [at for at, item in enumerate(items) if self._test_of(item) in self._tests]
        if not self._request["is_observed"]:
            last = {items[at].path: at for at in chosen}
            chosen = [at for at, item in enumerate(items) if at <= last.get(item.path, -1)]
        items[:] = [items[at] for at in chosen]

    def _test_of(self, item: Any) -> str:
        """An inherited test goes by the class that defines it."""
        own = str(item.nodeid).partition("[")[0]
        defined = getattr(getattr(item, "function", None), "__qualname__", "").replace(".", "::")
        return own if own in self._tests else f"{own.partition('::')[0]}::{defined}"

    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        seconds = self._tests.get(test := self._test_of(item), self._request["seconds"])

        def too_slow(*_: object) -> None:
            raise TooSlow(f"it ran for more than {seconds:.0f} seconds")

        self._report({"begun": test})
        self._calls, self._is_reached, self.armed[:] = [], False, [True]
        if self._refusals:
            self._refusals.clear()
        self._started = time.process_time()
        signal.signal(signal.SIGVTALRM, too_slow)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.5)
        yield
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        # Before pytest reads source files to show the failure.
        hindrance = self._refusals.hindrance if self._refusals else ""
        if call.excinfo or call.when != "setup":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        result = (yield).get_result()
        test, error = self._test_of(item), call.excinfo and call.excinfo.value
        self.passed += result.passed and call.when == "call"
        if test not in self._tests or test in self._failed:
            return
        effects = self._refusals.effects if self._refusals else []
        seen = {"test": test, "reached": self._is_reached, "effects": effects}
        if result.failed:
            failure = self._failure(error, item) if error else _not_run(str(result.longrepr))
            if self._is_reached:
                self._failed.add(test)
            self._report({**seen, "hindrance": hindrance, **failure})
        elif result.passed and call.when == "call":
            seconds = time.process_time() - self._started
            self._report({**seen, "kind": "returned", "calls": self._calls, "seconds": seconds})
        if isinstance(error, TooSlow) and self._is_reached:
            self._slow_tests += 1
            item.session.shouldstop = self._slow_tests >= _MOST_SLOW_TESTS

    def _failure(self, error: BaseException, item: Any) -> dict[str, Any]:
        if type(error).__name__ == "FixtureLookupError":
            return _not_run(f"there is no fixture {error.args[0]!r}")
        blame = self._explain(error)
        # Below its first line, pytest says where two long values differ.
        lines = (line.strip() for line in (blame or describe(error, 1000)).split("\n"))
        is_slow = isinstance(error, TooSlow)
        return {
            "kind": "blocked" if blame else "raised",
            "exception": [kind.__name__ for kind in type(error).__mro__],
            "message": "; ".join([line for line in lines if line and not _NOISE.match(line)][:5]),
            "unrelated": is_slow or not self._concerns_function(error, str(item.path)),
        }

    def _concerns_function(self, error: BaseException, test_file: str) -> bool:
        """It came from inside the function, or from a statement that uses what that gave."""
        frames = list(traceback.walk_tb(error.__traceback__))
        if any(self._is_own(frame.f_code) for frame, _ in frames):
            return True
        line = next((at for frame, at in frames if frame.f_code.co_filename == test_file), 0)
        with open(test_file, "rb") as file:
            tree = ast.parse(file.read())
        return _is_tainted(tree, line, self._request["names"])


def _not_run(why: str) -> dict[str, Any]:
    return {"kind": "blocked", "message": why, "reached": False}


def _is_tainted(tree: ast.AST, line: int, names: list[str]) -> bool:
    def words(node: ast.AST) -> set[str]:
        return {getattr(n, "id", None) or getattr(n, "attr", "") for n in ast.walk(node)} - {""}

    def variables(node: ast.AST) -> set[str]:
        called = {id(n.func) for n in ast.walk(node) if isinstance(n, ast.Call)}
        return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and id(n) not in called}

    holders = (n for n in ast.walk(tree) if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef)))
    test = next((n for n in holders if n.lineno <= line <= (n.end_lineno or 0)), None)
    tainted = set(names)
    for statement in test.body if test else ():
        is_touched = not tainted.isdisjoint(words(statement))
        if line <= (statement.end_lineno or 0):
            return is_touched
        if is_touched:
            tainted |= variables(statement)
    return False
