"""Run a task's hidden test on one module after another, each in a fork.

The first line of input is the test; each later one is a module and its seconds of processor time.
The answer to each is the seconds that it took, or null if it failed.
"""

import contextlib
import json
import os
import signal
import time
import warnings
from types import CodeType

from .forks import host_streams


def _attempt(module: str, test: CodeType, seconds: float, pipe: int) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 5 * seconds)
    names = {"__name__": "graded"}
    exec(compile(module, "<module>", "exec"), names)
    exec(test, names)
    os.write(pipe, b"%f" % time.process_time())


def main() -> None:
    requests, replies = host_streams()
    warnings.simplefilter("ignore")
    text = json.loads(requests.readline())
    test = compile(text, "<test>", "exec")
    if "numpy" in text:
        with contextlib.suppress(ImportError):
            __import__("numpy")
    for line in requests:
        module, seconds = json.loads(line)
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                requests.close()
                replies.close()
                _attempt(module, test, seconds, writing)
            finally:
                os._exit(0)
        os.close(writing)
        os.waitpid(child, 0)
        with open(reading, "rb") as answer:
            replies.write(
                json.dumps(answer.read(20).decode(errors="replace") or None).encode() + b"\n"
            )
        replies.flush()
