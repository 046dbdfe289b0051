"""Say what a change did to each function that it may reach."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from candor.core.difference import Difference
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.base import Model


def diff(
    paths: Sequence[Path],
    revision: str,
    staged: bool,
    settings: Settings,
    monitor: ProgressMonitor,
    unsaved: Mapping[Path, str] = frozendict(),
    model: Model | None = None,
    skip: Callable[[str], None] = lambda _: None,
) -> Iterator[Difference]:
    """Compare the functions under `paths` with the `revision`, and yield each as it is done.

    The new version is the index if `staged`, or else the work tree with the `unsaved` texts. A
    `model` adds inputs; the one that the settings name is never opened here. `skip` hears why a
    file is left out. Raises `InputError` where there is nothing to compare with.
    """
    raise NotImplementedError
