"""The guest that served the last function, kept for the next one of the same module."""

from typing import NamedTuple

from candor.languages.python.runtime.project_files import Loan
from candor.sandbox.process import ConfinedProcess


class Spare(NamedTuple):
    # All that it was started with.
    origin: object
    process: ConfinedProcess
    loan: Loan | None


_kept: list[Spare] = []


def keep_spare(spare: Spare) -> None:
    end_spare()
    _kept.append(spare)


def take_spare(origin: object) -> Spare | None:
    return _kept.pop() if _kept and _kept[-1].origin == origin else None


def end_spare() -> None:
    while _kept:
        _kept.pop().process.close()
