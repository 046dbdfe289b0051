"""Fit a model's completion between the halves of a partly written function."""

import re
from collections.abc import Iterator

from candor.core.errors import InputError
from candor.core.sampling import Kind, Sample
from candor.core.target import Candidate, Rejected, Source, Target
from candor.core.text import Edit, Span, indentation, line_end, line_start
from candor.languages.base import Lead
from candor.languages.fences import CUT_OFF
from candor.languages.python import replies
from candor.languages.python.function import PythonFunction
from candor.languages.python.snippets import (
    FOUR_SPACES,
    convert_indentation,
    free_names,
    parse_indented,
    reindent,
)


def continuation_of(written: str, whole: str) -> str | None:
    """What `whole` says after `written`, however it spaces the part that they share."""
    shared = re.match(r"\s*" + r"\s*".join(map(re.escape, "".join(written.split()))), whole)
    if shared is None:
        return None
    rest, typed_space = whole[shared.end() :], written[len(written.rstrip()) :]
    if "\n" in typed_space:
        # The cursor is on a line of its own, with the indentation typed so far.
        return rest.lstrip("\n").removeprefix(typed_space.rpartition("\n")[2])
    return rest.lstrip(" ") if typed_space else rest


def fit(before: str, completion: str, after: str) -> str | None:
    """The text for the rest of the cursor's line, with no closer or later line doubled."""
    closers, newline, below = after.partition("\n")
    lines = completion.rstrip().split("\n")
    if next_line := next(filter(str.strip, below.split("\n")), None):
        lines = _until_repeat(lines, next_line)
    text = "\n".join(lines).rstrip()
    options = [text + closers, lines[0] + closers]
    if _is_subsequence(closers.strip(), lines[0]):
        options.insert(0, text)
    fitting = (option for option in options if parse_indented(before + option + newline + below))
    return next((option for option in fitting if option.strip() != closers.strip()), None)


def _until_repeat(lines: list[str], next_line: str) -> list[str]:
    """Stop before the user's next line, and before a return that would make it dead code."""
    for at, line in enumerate(lines[1:], 1):
        level = len(indentation(line)) - len(indentation(next_line))
        ends = line.strip() == next_line.strip() or re.match(r"\s*return\b", line)
        if line.strip() and (level < 0 or (level == 0 and ends)):
            return lines[:at]
    return lines


def _is_subsequence(part: str, whole: str) -> bool:
    remaining = iter(whole)
    return all(character in remaining for character in part)


class DraftFunction(PythonFunction):
    """The user's lines stay as typed; a candidate is the text for the rest of the cursor's line."""

    is_draft = True

    def __init__(self, source: Source, target: Target, cursor: int) -> None:
        super().__init__(source, target)
        text = source.text
        self._rest_of_line = Span(cursor, line_end(text, cursor))
        self._before = text[target.span.start : cursor]
        self._after = text[cursor : max(target.span.end, self._rest_of_line.end)]
        self._written = self._usual(text[target.body.start : cursor])
        last = self._definition.statements[-1]
        has_result = last.type == "return_statement" and last.named_child_count
        if has_result and cursor >= last.end_byte:
            raise InputError(f"{target.name} is complete already. Empty it to have it rewritten.")

    @property
    def head(self) -> str:
        stated = super().head
        return stated[: len(stated) - len(self._usual(self._splicer.kept))]

    def lead(self, kind: Kind, row: int = 0) -> Lead:
        lead = super().lead(kind, row)
        return Lead(self._written, lead.find_end) if kind == "code" else lead

    def _read_candidate(self, sample: Sample) -> Candidate | Rejected:
        for completion in self._readings(sample):
            own_indent = self._before[line_start(self._before, len(self._before)) :]
            # The cursor's indentation is converted with what continues it.
            lead_in = self._usual(own_indent) if not own_indent.strip() else "_"
            converted = convert_indentation(lead_in + completion, FOUR_SPACES, self._splicer.unit)
            converted = converted[len(own_indent) if lead_in != "_" else 1 :]
            if text := fit(self._before, converted, self._after):
                tree = parse_indented(self._before + text + "\n" + self._after.partition("\n")[2])
                needed = free_names(tree) if tree else set()
                return Candidate(text, self._scope.imports_for(needed, {})[0])
        return CUT_OFF if sample.cut_off else Rejected("does not continue the written code")

    def _readings(self, sample: Sample) -> Iterator[str]:
        if sample.cut_off:
            return
        if sample.continues:
            yield sample.text
            return
        reply = replies.read_reply(sample.text, self._header, cut_off=False)
        if isinstance(reply, replies.Reply):
            body = reindent(reply.body, self._usual(self._splicer.body_indent), FOUR_SPACES)
            written = re.sub(r"^[ \t]*#.*\n", "", self._written, flags=re.MULTILINE)
            for start in (self._written, written):
                if (rest := continuation_of(start, "\n" + body)) is not None:
                    yield rest
        code = replies.code_blocks(sample.text)[0][0]
        if not re.search(rf"\bdef {re.escape(self._header.name)}\b", code):
            yield code.strip()

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        return [Edit(self._rest_of_line, candidate.body)]

    def self_contained(self, candidate: Candidate) -> Candidate:
        return Candidate(candidate.body)
