"""Move the clock, so that a second run shows code that depends on it."""

from __future__ import annotations

import datetime
import gc
import sys
import time
from collections.abc import Callable
from typing import Any

# Another year, month, day, weekday, hour, minute and second.
_SECONDS_AHEAD = ((400 * 24 + 13) * 60 + 17) * 60 + 29


def move_clock() -> None:
    """Call it before any other module takes names from `time`."""
    seconds, nanoseconds, strftime = time.time, time.time_ns, time.strftime

    def now() -> float:
        return seconds() + _SECONDS_AHEAD

    def of_now(convert: Callable[[Any], Any], present: Callable[[], Any]) -> Callable[..., Any]:
        return _Function(lambda when=None: convert(present() if when is None else when))

    local = of_now(time.localtime, now)
    vars(time).update(
        time=_Function(now),
        time_ns=_Function(lambda: nanoseconds() + _SECONDS_AHEAD * 10**9),
        gmtime=of_now(time.gmtime, now),
        localtime=local,
        ctime=of_now(time.ctime, now),
        asctime=of_now(time.asctime, local),
        strftime=_Function(lambda form, when=None: strftime(form, when or local())),
    )
    _replace(datetime.date, "today", lambda kind: kind.fromtimestamp(now()))
    _replace(datetime.datetime, "now", lambda kind, tz=None: kind.fromtimestamp(now(), tz))
    _replace(datetime.datetime, "utcnow", lambda kind: kind.utcfromtimestamp(now()))


class _Function:
    """Like a built-in one, it does not become a method when a class holds it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


def _replace(kind: type, name: str, method: Callable[..., Any]) -> None:
    """In the class itself, since a subclass would change types, reprs and pickles."""
    gc.get_referents(vars(kind))[0][name] = classmethod(method)
    sys._clear_type_cache()
