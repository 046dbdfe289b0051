"""What both notations have in common."""

from typing import Literal, NamedTuple

LONGEST_FORMAT = 4000

type Input = str | bytes
# What two formats must share to be equal: the inputs that they accept, and then their fields too.
type View = Literal["acceptance", "order", "names"]


class FormatError(Exception):
    """Why a specification cannot be used. Its message begins with "it"."""

    def __init__(self, why: str, line: int = 0) -> None:
        super().__init__(why)
        # Of the specification's text, from zero.
        self.line = line


class Difference(NamedTuple):
    """With neither an input nor a doubt, the two formats are equal."""

    input: Input | None = None
    # Why the comparison is not exact. A clause that begins with "it" or "the".
    doubt: str = ""


class Coverage(NamedTuple):
    """Inputs that reach each alternative and break each constraint, the most telling first."""

    inputs: tuple[Input, ...]
    doubt: str = ""


def is_returned(field: str) -> bool:
    return not field.startswith("_")
