"""Fit a model's completion between the halves of a partly written function."""

import re
from collections.abc import Iterator
from functools import partial

from candor.core.errors import InputError
from candor.core.sampling import Sample
from candor.core.target import Candidate, Rejected
from candor.core.text import (
    HIDDEN,
    Edit,
    Span,
    escape_hidden,
    indentation,
    line_end,
    line_start,
    with_lf,
    words_in,
)
from candor.languages.base import Prefill, Specification
from candor.languages.edits import Bodies
from candor.languages.fences import CUT_OFF, hidden_character
from candor.languages.python.editing.bodies import PythonBodies
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies import reading
from candor.languages.python.replies.ends import function_end
from candor.languages.python.replies.prompting import PythonPrompting
from candor.languages.python.syntax.escapes import spelled_out, string_spans
from candor.languages.python.syntax.imports import is_standard
from candor.languages.python.syntax.snippets import (
    FOUR_SPACES,
    convert_indentation,
    free_names,
    is_same_code,
    parse_indented,
    reindent,
)
from candor.languages.python.syntax.stubs import PLACEHOLDER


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


class DraftBodies(PythonBodies):
    """The user's lines stay as typed; a candidate is the text for the rest of the cursor's line."""

    def __init__(self, parsed: ParsedFunction, cursor: int) -> None:
        super().__init__(parsed)
        self._rest_of_line = Span(cursor, line_end(parsed.source.text, cursor))

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        return [Edit(self._rest_of_line, candidate.body)]

    def self_contained(self, candidate: Candidate) -> Candidate:
        return Candidate(candidate.body)


class DraftPrompting(PythonPrompting):
    def __init__(
        self, parsed: ParsedFunction, spec: Specification, bodies: Bodies, cursor: int
    ) -> None:
        super().__init__(parsed, spec, bodies)
        text, target = parsed.source.text, parsed.target
        self._before = text[target.span.start : cursor]
        self._after = text[cursor : max(target.span.end, line_end(text, cursor))]
        # A `pass` that keeps a block from being empty makes way.
        rest, newline, below = self._after.partition("\n")
        if (
            PLACEHOLDER.fullmatch(rest.rstrip())
            and not text[line_start(text, cursor) : cursor].strip()
        ):
            self._after = newline + below
        self._written = self._parsed.usual(text[target.body.start : cursor])
        last = self._parsed.definition.statements[-1]
        has_result = last.type == "return_statement" and last.named_child_count
        if has_result and cursor >= last.end_byte:
            raise InputError(f"{target.name} is complete already. Empty it to have it rewritten.")

    def body_prefill(self) -> Prefill:
        return Prefill(self._written, partial(function_end, len(self._margin)))

    def _read_candidate(self, sample: Sample) -> Candidate | Rejected:
        imports: tuple[str, ...] = ()
        reply = (
            None
            if sample.continues
            else reading.read_reply(sample.text, self._parsed.header, False)
        )
        if isinstance(reply, reading.Reply) and (reply.others or reply.decorators):
            whole = self._parsed.scope.complete(reply)
            if isinstance(whole, Rejected):
                return whole
            if whole.helpers or not reply.body.endswith(whole.body):
                return Rejected("needs code above the lines that are already written")
            imports = whole.imports
        for completion in self._readings(sample, reply):
            if text := fit(self._before, self._in_own_style(completion), self._after):
                text = self._spelled_out(text)
                return hidden_character(text) or self._with_imports(text, imports)
        return CUT_OFF if sample.cut_off else Rejected("does not continue the written code")

    def _whole(self, text: str) -> str:
        return self._before + text + "\n" + self._after.partition("\n")[2]

    def _in_own_style(self, completion: str) -> str:
        """With the file's indentation, except inside strings."""
        own_indent = self._before[line_start(self._before, len(self._before)) :]
        strings = string_spans(self._before + completion)
        lines, at = [], len(self._before)
        for row, line in enumerate(completion.split("\n")):
            if any(start < at < end for start, end in strings) or (not row and own_indent.strip()):
                lines.append(line)
            else:
                # The cursor's indentation is converted with what continues it.
                typed = "" if row else own_indent
                usual = self._parsed.usual(typed) + line
                lines.append(
                    convert_indentation(usual, FOUR_SPACES, self._parsed.splicer.unit)[len(typed) :]
                )
            at += len(line) + 1
        return "\n".join(lines)

    def _spelled_out(self, text: str) -> str:
        """The cursor may be inside a string, whose opening is the user's."""
        options = (spelled_out(text), escape_hidden(text)) if HIDDEN.search(text) else ()
        visible = (option for option in options if not HIDDEN.search(option))
        return next((o for o in visible if is_same_code(self._whole(o), self._whole(text))), text)

    def _with_imports(self, text: str, imports: tuple[str, ...]) -> Candidate | Rejected:
        tree = parse_indented(self._whole(text))
        needed = free_names(tree) if tree else set()
        needed -= words_in(" ".join(line.split()[-1] for line in imports))
        top = self._parsed.scope.imports_for(needed, {})[0]
        # The written lines leave no place for an import inside.
        inside = self._parsed.scope.imports_for(needed & words_in(text), {})[1]
        if local := next((line for line in inside if not is_standard(line)), None):
            return Rejected(f"needs `{local}`, which the file does not always run")
        return Candidate(text, tuple(dict.fromkeys([*top, *imports, *inside])))

    def _readings(self, sample: Sample, reply: reading.Reply | Rejected | None) -> Iterator[str]:
        if sample.cut_off:
            return
        if sample.continues:
            yield with_lf(sample.text)
            return
        if isinstance(reply, reading.Reply):
            body = reindent(
                reply.body, self._parsed.usual(self._parsed.splicer.body_indent), FOUR_SPACES
            )
            written = re.sub(r"^[ \t]*#.*\n", "", self._written, flags=re.MULTILINE)
            for start in (self._written, written):
                if (rest := continuation_of(start, "\n" + body)) is not None:
                    yield rest
        code = reading.code_blocks(sample.text)[0][0]
        if not re.search(rf"\bdef {re.escape(self._parsed.header.name)}\b", code):
            yield code.strip()
