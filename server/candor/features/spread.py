"""Do the same work on many items: here, on several cores, or on the workers of a Dask cluster."""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from candor.core.errors import CandorError, InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings, load_settings
from candor.features.processes import in_processes
from candor.models.base import Model
from candor.models.choose import open_model

_CONNECT_SECONDS = 10
# A process takes about as long to start as a few items do.
_FEWEST_A_JOB = 3
_SECONDS_WITHOUT_WORKERS = 60
_models: dict[Settings, Model] = {}
_unwatched = ProgressMonitor()
_opening = threading.Lock()


def spread[Item, Result](
    work: Callable[[Item, Settings, Model, ProgressMonitor], Result],
    items: Sequence[Item],
    settings: Settings,
    cluster: str,
    monitor: ProgressMonitor,
    jobs: int = 1,
) -> Generator[Result]:
    """Results come in the items' order. For other processes, `work` and they are pickled."""
    if cluster and items:
        yield from _on_cluster(work, items, settings, cluster, monitor)
        return
    if (jobs := min(jobs, len(items) // _FEWEST_A_JOB)) > 1:
        yield from in_processes([_Call(work, item, settings) for item in items], jobs, monitor)
        return
    with closing(open_model(settings)) as model:
        for item in items:
            yield work(item, settings, model, monitor)


def _on_cluster[Result](
    work: Callable[..., Result],
    items: Sequence[Any],
    settings: Settings,
    address: str,
    monitor: ProgressMonitor,
) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--cluster needs Dask. Install candor-lsp[cluster].") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    keyless = replace(settings, api_key="")
    with client:
        # Wrapped, so that Dask does not look inside them for other tasks.
        futures = [client.submit(_Call(work, item, keyless), pure=False) for item in items]
        for future in futures:
            last_worker = time.monotonic()
            while not future.done():
                monitor.sleep(0.1)
                if client.nthreads():
                    last_worker = time.monotonic()
                elif time.monotonic() - last_worker > _SECONDS_WITHOUT_WORKERS:
                    raise CandorError(f"The cluster at {address} has no workers. Start one.")
            try:
                yield future.result()
            except (KilledWorker, OSError) as error:
                raise CandorError(f"The cluster failed: {error}") from error


class _Call:
    def __init__(self, work: Callable[..., Any], item: object, settings: Settings) -> None:
        self._work, self._item, self._settings = work, item, settings

    def __call__(self) -> Any:
        """A worker keeps its model between items, and reads the key from its own environment."""
        settings = replace(self._settings, api_key=load_settings({}).api_key)
        with _opening:
            if settings not in _models:
                _models[settings] = open_model(settings)
        return self._work(self._item, settings, _models[settings], _unwatched)
