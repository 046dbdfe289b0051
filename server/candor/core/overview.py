"""The table of outcomes, cut down and spelled for a person to look through."""

from dataclasses import dataclass

from candor.core.target import Candidate


@dataclass(frozen=True)
class Cell:
    text: str
    # From the best candidate's.
    differs: bool


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    votes: int
    # Why it fails the guards, or empty.
    fault: str
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class Overview:
    calls: tuple[str, ...]
    # The best first.
    entries: tuple[Entry, ...]
    # The lines of the best body that some input ran, counted from zero.
    reached: frozenset[int]
