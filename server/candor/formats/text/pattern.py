"""Read the notation for text, and compare two formats in it."""

import re
import warnings
from contextlib import suppress
from functools import cached_property

from automata.fa.dfa import DFA

from candor.formats.base import Coverage, Difference, FormatError, View, is_returned
from candor.formats.text import automata, covering
from candor.formats.text.automata import TooManyStatesError
from candor.formats.text.positions import Positions, alphabet, can_backtrack_exponentially

_RANGE = re.compile(r"(\d{1,15}) *<= *(\w+) *<= *(\d{1,15})", re.ASCII)
_MALFORMED = re.PatternError, ValueError, OverflowError
_TOO_LARGE = "its automaton is too large"


def is_unsafe(text: str) -> bool:
    """Whether it is a regular expression that can backtrack exponentially."""
    with (
        suppress(*_MALFORMED, FormatError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return can_backtrack_exponentially(text)
    return False


class Pattern:
    def __init__(self, text: str) -> None:
        """Raises `FormatError`, also if it accepts nothing or is unsafe to run."""
        self.expression, *lines = (line.strip() for line in text.split("\n"))
        try:
            with warnings.catch_warnings(action="ignore"):
                self._compiled = re.compile(self.expression, re.ASCII)
                self._marked = Positions(self.expression, marked=True)
        except _MALFORMED as error:
            raise FormatError(f"it is not a regular expression ({error})") from error
        if can_backtrack_exponentially(self.expression):
            raise FormatError(
                "it can backtrack exponentially, since a repeat can match in two ways"
            )
        self.groups = sorted(self._compiled.groupindex, key=self._compiled.groupindex.__getitem__)
        self.fields = list(filter(is_returned, self.groups))
        self.ranges: dict[str, tuple[int, int]] = {}
        for number, line in enumerate(lines, 1):
            self._add_range(line, number)
        with suppress(TooManyStatesError):
            if not self._automaton(self._alphabet()).final_states:
                raise FormatError("it accepts nothing")

    def _add_range(self, line: str, number: int) -> None:
        if not (found := _RANGE.fullmatch(line)):
            raise FormatError("it needs a range there, such as `1 <= month <= 12`", number)
        least, group, most = int(found[1]), found[2], int(found[3])
        if group not in self.groups:
            raise FormatError(f"it has no group named {group}", number)
        if group in self.ranges or group in self._marked.repeated:
            raise FormatError(f"it repeats {group}, so one range cannot hold it", number)
        if not self.is_always(group, r"\d+"):
            raise FormatError(f"it lets {group} be other than digits", number)
        if least > most:
            raise FormatError(f"it accepts no {group}", number)
        self.ranges[group] = least, most

    def is_always(self, group: str, expression: str) -> bool:
        """Whether all that the group can hold is known to match that expression."""
        both = Positions(self.expression, only=group), Positions(expression)
        characters = alphabet(both, False)
        with suppress(TooManyStatesError):
            own, other = (automata.automaton_of(positions, characters) for positions in both)
            return own <= other
        return False

    def is_optional(self, group: str) -> bool:
        return group in self._marked.optional

    def parse(self, text: str) -> dict[str, str | None] | None:
        """Its fields, or None if it is malformed."""
        match = self._compiled.fullmatch(text)
        if not match or any(
            match[group] and not least <= int(match[group]) <= most
            for group, (least, most) in self.ranges.items()
        ):
            return None
        return {field: match[field] for field in self.fields}

    def _alphabet(self, *others: Pattern) -> dict[str, list[str]]:
        patterns = self, *others
        return alphabet([p._marked for p in patterns], any(p.ranges for p in patterns))

    def _automaton(self, characters: dict[str, list[str]], **ranges: tuple[int, int]) -> DFA:
        automaton = automata.automaton_of(self._marked, characters)
        for group, (least, most) in (self.ranges | ranges).items():
            automaton = automata.with_range(automaton, group, least, most)
        return automaton

    @cached_property
    def _is_ambiguous(self) -> bool:
        return bool(self.groups) and Positions(self.expression).is_ambiguous()

    def _doubt(self, view: View) -> str:
        if (self.ranges or view != "acceptance") and self._is_ambiguous:
            return self._marked.inexact or "it can divide a text among its groups in two ways"
        if view != "acceptance" and self._marked.repeated:
            return self._marked.inexact or "it repeats a named group"
        return self._marked.inexact

    def difference(self, other: Pattern, view: View) -> Difference:
        """The shortest input on which they differ."""

        def seen(pattern: Pattern, text: str) -> object:
            if (fields := pattern.parse(text)) is None or view == "acceptance":
                return fields is not None
            return fields if view == "names" else list(fields.values())

        doubt, tried = self._doubt(view) or other._doubt(view), []
        try:
            if (text := self._shortest_difference(other, view)) is None and not doubt:
                return Difference()
            tried = [] if text is None else [text]
        except TooManyStatesError:
            doubt = doubt or _TOO_LARGE
        if doubt or seen(self, tried[0]) == seen(other, tried[0]):
            doubt = doubt or "it divides a text otherwise, to the same effect"
            tried += map(str, self.coverage.inputs + other.coverage.inputs)
        differing = (text for text in tried if seen(self, text) != seen(other, text))
        return Difference(min(differing, key=len, default=None), doubt)

    def _shortest_difference(self, other: Pattern, view: View) -> str | None:
        characters = self._alphabet(other)
        names = [
            {
                field: str(at) if view == "order" else field
                for at, field in enumerate(pattern.fields if view != "acceptance" else ())
            }
            for pattern in (self, other)
        ]
        # With other fields, every accepted input tells them apart.
        is_alike = set(names[0].values()) == set(names[1].values())
        a, b = (
            automata.relabelled(pattern._automaton(characters), own if is_alike else {})
            for pattern, own in zip((self, other), names, strict=True)
        )
        return automata.shortest(a ^ b if is_alike else a | b, characters)

    @cached_property
    def coverage(self) -> Coverage:
        characters = self._alphabet()
        try:
            plain = automata.relabelled(self._automaton(characters), {})
            bounds = [
                automata.shortest(self._automaton(characters, **{group: (n, n)}), characters)
                for group, (least, most) in self.ranges.items()
                for n in (most, most + 1, least, least - 1)
                if n >= 0
            ]
        except TooManyStatesError:
            return Coverage(covering.walks(self._marked), _TOO_LARGE)
        inputs = covering.texts(plain, characters, [text for text in bounds if text is not None])
        return Coverage(inputs, self._doubt("acceptance"))
