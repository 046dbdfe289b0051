"""Read a specification in either notation, and compare two."""

from functools import lru_cache

from candor.formats.base import LONGEST_FORMAT, Difference, FormatError, View
from candor.formats.binary.solving import BinaryFormat
from candor.formats.text.pattern import Pattern

type Format = Pattern | BinaryFormat


@lru_cache(maxsize=128)
def read_format(text: str, is_binary: bool, parameter: str) -> Format:
    """Raises `FormatError`. An answered question brings the same texts back, so they are kept."""
    if len(text) > LONGEST_FORMAT:
        raise FormatError(f"it is longer than {LONGEST_FORMAT:,} characters")
    try:
        return BinaryFormat(text, parameter) if is_binary else Pattern(text)
    except RecursionError, MemoryError:
        raise FormatError("it nests too deeply") from None


@lru_cache(maxsize=512)
def difference(a: Format, b: Format, view: View) -> Difference:
    if isinstance(a, Pattern) and isinstance(b, Pattern):
        return a.difference(b, view)
    assert isinstance(a, BinaryFormat) and isinstance(b, BinaryFormat)
    return a.difference(b, view)
