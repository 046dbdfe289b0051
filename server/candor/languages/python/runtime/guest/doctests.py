"""Let the interpreter's own `doctest` say whether an example passed."""

from __future__ import annotations

import contextlib
import doctest
import sys
from typing import Any

_PYTESTS_FLAGS = {"ALLOW_BYTES", "ALLOW_UNICODE", "NUMBER"}


class Expectation:
    def __init__(self, want: str, exception: str | None, flags: list[str]) -> None:
        self.want, self._exception = want, exception
        self._checker = doctest.OutputChecker()
        if not _PYTESTS_FLAGS.isdisjoint(flags):
            with contextlib.suppress(ImportError):
                from _pytest import doctest as pytests

                self._checker = pytests._get_checker()
                pytests._get_flag_lookup()
        known = doctest.OPTIONFLAGS_BY_NAME
        self._flags = sum(known.get(name, 0) for name in flags)
        self.unknown_flags = [name for name in flags if name not in known]

    def is_met(self, shown: str, error: BaseException | None = None) -> bool:
        """The step has run already, under observation. Here its output and error are replayed."""

        def replay() -> None:
            sys.stdout.write(shown)
            if error is not None:
                raise error

        example = doctest.Example("replay()", self.want, self._exception)
        test = doctest.DocTest([example], {"replay": replay}, "example", None, None, None)
        runner = doctest.DocTestRunner(self._checker, verbose=False, optionflags=self._flags)
        return not runner.run(test, out=len, clear_globs=False).failed

    def could_be_shown_by(self, value: Any) -> bool:
        """A prompt shows nothing for None."""
        return value is not None and self.is_met(f"{value!r}\n")
