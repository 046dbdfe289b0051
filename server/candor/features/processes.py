"""Do work in several processes of this machine, which end with the one that started them."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from unittest.mock import patch

from candor.core.errors import CandorError
from candor.core.progress import POLL_SECONDS, ProgressMonitor


def in_processes[Result](
    calls: Sequence[Callable[[], Result]], jobs: int, monitor: ProgressMonitor
) -> Iterator[Result]:
    """Results come in the order of the calls, which are pickled."""
    # A new Python would import the modules of the working folder, which are the project's.
    with patch.dict(os.environ, PYTHONSAFEPATH="1"):
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _begin)
        futures = [pool.submit(call) for call in calls]
    try:
        for future in futures:
            while not wait([future], POLL_SECONDS).done:
                monitor.check()
            yield future.result()
    except BrokenExecutor as error:
        raise CandorError("A worker ended unexpectedly. Try again with --jobs 1.") from error
    finally:
        if not all(future.done() for future in futures):
            pool.kill_workers()
        pool.shutdown()


def _begin() -> None:
    logging.basicConfig(format="candor: %(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
