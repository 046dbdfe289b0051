"""Positions and edits. Inside Candor a text has LF line ends and offsets count characters."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# Controls, bidirectional marks and what else cannot be seen. The joiners are part of some scripts.
HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    r"\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
LARGEST_FILE = 5_000_000
_LINE_END = re.compile(r"\r\n|\r|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset <= self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True)
class Edit:
    span: Span
    text: str


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_end_of(text: str) -> str:
    first = _LINE_END.search(text)
    return first[0] if first else "\n"


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one place keep their order."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        pieces += [text[done : edit.span.start], edit.text]
        done = edit.span.end
    return "".join(pieces) + text[done:]


def edited_part(text: str, part: Span, edits: Sequence[Edit]) -> str:
    """What `part` becomes. An edit may reach past its end, and takes the part along."""
    end = max([part.end, *(edit.span.end for edit in edits)])
    moved = (Edit(Span(e.span.start - part.start, e.span.end - part.start), e.text) for e in edits)
    return apply_edits(text[part.start : end], moved)


def apply_keeping_line_ends(original: str, edits: Iterable[Edit]) -> str:
    """Apply edits made for `with_lf(original)`; new lines end as the first line does."""
    plain, lines, line_end = Lines(with_lf(original)), Lines(original), line_end_of(original)

    def moved(edit: Edit) -> Edit:
        start, end = (lines.offset(*plain.position(offset)) for offset in edit.span)
        return Edit(Span(start, end), edit.text.replace("\n", line_end))

    return apply_edits(original, map(moved, edits))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def shared_length(*sequences: str | tuple[int, ...]) -> int:
    """The length of the common beginning, which is that of the first and the last in order."""
    a, b = min(sequences), max(sequences)
    return next((at for at in range(len(a)) if a[at] != b[at]), len(a))


def shorten(text: str, limit: int = 120) -> str:
    """One printable line, so that foreign text cannot steer a terminal or break a layout."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[: limit + 1])
    return line if len(line) <= limit else line[: limit - 1] + "…"


def contrasted(a: str, b: str, limit: int = 120) -> tuple[str, str]:
    """Shorten two texts so that their first difference can be seen."""
    start = shared_length(a, b)
    if a != b and len(shorten(a[:start], 10 * limit)) > limit - 20:
        a, b = (f"…{text[max(0, start - limit // 6) :]}" for text in (a, b))
    return shorten(a, limit), shorten(b, limit)


def escape_hidden(text: str) -> str:
    return HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def diff_lines(before: str, after: str, name: str = "") -> list[str]:
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    return list(difflib.unified_diff(old, new, name, name, lineterm=""))


def without_links(text: str) -> str:
    """Editors and viewers take `[text](target)` for a link even in plain messages."""
    return text.replace("](", "] (")


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class Lines:
    """Converts between offsets and zero-based positions. Lines end only at LF, CRLF and CR."""

    def __init__(self, text: str, encoding: str = "utf-32") -> None:
        self._text = text
        self._codec, self._width = _CODECS[encoding]
        ends = list(_LINE_END.finditer(text))
        self._starts = [0, *(end.end() for end in ends)]
        self._ends = [*(end.start() for end in ends), len(text)]

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        return line, self._units(self._text[self._starts[line] : offset])

    def offset(self, line: int, column: int) -> int:
        """A position past the end of its line, or of the text, means that end."""
        if line >= len(self._starts):
            return len(self._text)
        start, end = self._starts[line], self._ends[line]
        offsets = range(start, end + 1)
        found = bisect_right(offsets, column, key=lambda at: self._units(self._text[start:at]))
        return offsets[max(0, found - 1)]

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._width
