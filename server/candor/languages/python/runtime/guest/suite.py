"""A pytest plug-in that runs the chosen tests within their time, and reports each."""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
import io
import os
import re
import signal
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .forks import Report
from .node_ids import WHOLE_SUITE, is_within, without_parameters
from .project import describe

_MOST_SLOW_TESTS = 2
# A test may wait this many times as long as it may compute.
_WAITING = 3
_NOISE = re.compile(r"Use -v|\+ +(?:where|and) ")


class TooSlow(BaseException):
    pass


class Suite:
    """Reports `{"begun": test}`, `{"test": test, ...outcome}` and at last `{"trouble": why}`.

    A file that cannot be collected is reported as a test, and so is a suite that cannot start.
    """

    def __init__(
        self, request: dict[str, Any], explain: Callable[[BaseException], str], report: Report
    ) -> None:
        self._request, self._explain, self._report = request, explain, report
        # Tests, or whole files and folders, with the seconds of processor time for each test.
        self._tests: dict[str, float] = request["tests"]
        self._parts = [test for test in self._tests if "::" not in test]
        self._done = set(request.get("done", ()))
        self._root = Path.cwd()
        self._chosen = {self._root / test.partition("::")[0] for test in self._tests}
        self._above = {folder for path in self._chosen for folder in path.parents}
        self._deadline = time.monotonic() + request.get("total_seconds", float("inf"))
        self._outcome: dict[str, Any] = {}
        self._slow_tests, self._trouble = 0, ""
        # With each set of parameters counted.
        self.passed = 0

    def run(self) -> None:
        try:
            import pytest
        except ImportError:
            self._report({"trouble": "pytest is not installed for this interpreter"})
            return
        wrappers = "load_initial_conftests make_collect_report runtest_protocol runtest_makereport"
        for name in [*wrappers.split(), "fixture_setup"]:
            if hook := getattr(type(self), f"pytest_{name}", None):
                pytest.hookimpl(hookwrapper=True)(hook)
        pytest.hookimpl(trylast=True)(Suite.pytest_collection_modifyitems)
        options = [f"--basetemp={os.environ['TMPDIR']}/.pytest", f"--rootdir={self._root}"]
        options += [
            "--tb=no",
            "--maxfail=0",
            "--continue-on-collection-errors",
            "-p",
            "no:randomly",
        ]
        options += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
        # pytest would change the mode of a folder that it makes, which the sandbox refuses.
        options += ["-o", f"cache_dir={tempfile.mkdtemp(prefix='.pytest')}"]
        sys.argv = ["pytest"]
        with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.redirect_stdout(said):
            try:
                status = pytest.main([*options, *self._request["options"]], plugins=[self])
            except BaseException as error:
                status, self._trouble = None, self._explain(error) or describe(error)
        errors = re.findall(
            r"^(?:E +|(?:INTERNAL)?ERROR[:>] |.*: error: )(.+)", said.getvalue(), re.MULTILINE
        )
        trouble = "pytest was stopped" if status == pytest.ExitCode.INTERRUPTED else ""
        if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            # An exception's notes are printed after it.
            named = [line for line in errors if re.match(r"[\w.]*Error\b", line)]
            trouble = (named or errors or ["pytest did not start"])[-1]
        self._report({"trouble": self._trouble or trouble})

    @contextlib.contextmanager
    def _timed(self, test: str, seconds: float) -> Iterator[None]:
        def too_slow(number: int, _: object) -> None:
            spent = seconds * (_WAITING if number == signal.SIGALRM else 1)
            raise TooSlow(f"it ran for more than {spent:.0f} seconds")

        self._report({"begun": test})
        for number in (signal.SIGVTALRM, signal.SIGALRM):
            signal.signal(number, too_slow)
        _set_timers(seconds)
        try:
            yield
        finally:
            _set_timers(0)

    def pytest_load_initial_conftests(self) -> Iterator[None]:
        with self._timed(WHOLE_SUITE, self._request["loading_seconds"]):
            result: Any = yield
        if result.excinfo:
            self._finish(WHOLE_SUITE, self._failure(_cause_of(result.excinfo[1])))

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """None leaves it to the project's own settings. A link stands for what is not copied."""
        path = collection_path
        is_chosen = path in self._above or not self._chosen.isdisjoint([path, *path.parents])
        is_done = os.path.relpath(path, self._root) in self._done
        is_needed = (is_chosen or path.name == "__init__.py") and not is_done
        return None if is_needed and not path.is_symlink() else True

    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        part = without_parameters(collector.nodeid)
        with self._timed(part, self._request["loading_seconds"]):
            result: Any = yield
        if result.excinfo:
            self._finish(part, self._failure(result.excinfo[1]))
        elif (report := result.get_result()).failed:
            self._finish(part, self._failure(_cause_of(report.call.excinfo.value)))

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """A test that failed is run again after those above it, on which it may rely."""
        chosen = [at for at, item in enumerate(items) if self._seconds_for(item)]
        if self._request.get("with_earlier"):
            last = {items[at].path: at for at in chosen}
            chosen = [at for at, item in enumerate(items) if at <= last.get(item.path, -1)]
        items[:] = [items[at] for at in chosen if self._test_of(items[at]) not in self._done]

    def _test_of(self, item: Any) -> str:
        """An inherited test also goes by the class that defines it."""
        own = without_parameters(item.nodeid)
        defined = getattr(getattr(item, "function", None), "__qualname__", "").replace(".", "::")
        alias = f"{own.partition('::')[0]}::{defined}"
        return alias if own not in self._tests and alias in self._tests else own

    def _seconds_for(self, item: Any) -> float:
        """0 if it is not chosen."""
        test = self._test_of(item)
        return self._tests.get(next((p for p in self._parts if is_within(test, p)), test), 0)

    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self._outcome, started = {}, time.process_time()
        self._begin()
        with self._timed(self._test_of(item), self._seconds_for(item) or self._request["seconds"]):
            yield
        self._outcome = {"kind": "skipped", **self._outcome}
        self._outcome.update(item=item.nodeid, seconds=time.process_time() - started)
        self._finish(self._test_of(item), self._outcome, item)
        if self._slow_tests >= self._request.get("most_slow", _MOST_SLOW_TESTS):
            self._trouble = f"{self._slow_tests} tests ran out of time, {item.nodeid} last"
        elif time.monotonic() > self._deadline:
            self._trouble = "it takes too long"
        item.session.shouldstop = self._trouble or item.session.shouldstop

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Iterator[None]:
        error = call.excinfo and call.excinfo.value
        # Before pytest reads source files to show the failure.
        failure = self._failure(error, item) if error else {}
        if error:
            _set_timers(0)
        made: Any = yield
        result = made.get_result()
        # The error of a `unittest` case is filled in only now.
        if not error and call.excinfo:
            failure = self._failure(error := call.excinfo.value, item)
        self.passed += result.passed and call.when == "call"
        self._slow_tests += isinstance(error, TooSlow)
        if result.failed and self._outcome.get("kind", "returned") == "returned":
            self._outcome = failure or {"kind": "raised", "message": str(result.longrepr)[:300]}
        elif result.passed and call.when == "call" and not self._outcome:
            self._outcome = {"kind": "returned"}

    def _begin(self) -> None:
        """A test is about to be set up."""

    def _finish(self, test: str, outcome: dict[str, Any], item: Any = None) -> None:
        self._report({"test": test, **outcome})

    def _failure(self, error: BaseException, item: Any = None) -> dict[str, Any]:
        if type(error).__name__ == "FixtureLookupError":
            return {"kind": "blocked", "message": f"there is no fixture {error.args[0]!r}"}
        blame = self._explain(error) or describe(error) * isinstance(error, ModuleNotFoundError)
        # Below its first line, pytest says where two long values differ.
        lines = (line.strip() for line in (blame or describe(error, 1000)).split("\n"))
        return {
            "kind": "blocked" if blame else "raised",
            "exception": [kind.__name__ for kind in type(error).__mro__],
            "message": "; ".join([line for line in lines if line and not _NOISE.match(line)][:5]),
            "unrelated": isinstance(error, TooSlow) or _fails_regardless(error, item),
        }


def _set_timers(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.5 * bool(seconds))
    signal.setitimer(signal.ITIMER_REAL, _WAITING * seconds, 0.5 * bool(seconds))


def _cause_of(error: BaseException) -> BaseException:
    """pytest wraps what goes wrong in an import."""
    is_wrapper = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return (error.__cause__ if is_wrapper else None) or error


def _fails_regardless(error: BaseException, item: Any) -> bool:
    """At an assertion about constants alone, in a test that has no way around it."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    code = getattr(getattr(item, "function", None), "__code__", None)
    if not (trace and trace.tb_frame.f_code is code and isinstance(error, AssertionError)):
        return False
    with contextlib.suppress(OSError, SyntaxError):
        test: Any = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
        line = trace.tb_lineno - code.co_firstlineno + 1
        failed = [s for s in test.body if s.lineno <= line <= s.end_lineno]
        names = {n.id for s in failed for n in ast.walk(s) if isinstance(n, ast.Name)}
        may_leave = any(isinstance(node, ast.Return) for node in ast.walk(test))
        is_builtin = names.isdisjoint([*code.co_varnames, *trace.tb_frame.f_globals])
        return is_builtin and names <= vars(builtins).keys() and not may_leave
    return False
