"""Spell a pattern as code on `re`."""

import re
from collections.abc import Collection
from itertools import accumulate

from candor.formats.base import FormatError
from candor.formats.text.pattern import Pattern
from candor.languages.python.formats.signature import plain, unused

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\{\d*,?\d*\}|\(\?P<\w+>|.")
# For each hint, what a group must always match to be converted, and how it then is.
_CONVERSIONS = {
    "int": {r"[+-]?\d+": "int({})", r"(?:0[xX])?[\da-fA-F]+": "int({}, 16)"},
    "float": {r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?": "float({})"},
}


def _literal(pattern: str) -> str:
    quotes = [quote for quote in "\"'" if quote not in pattern and pattern.isprintable()]
    return f"r{quotes[0]}{pattern}{quotes[0]}" if quotes else repr(pattern)


def _parts(expression: str) -> dict[str, str]:
    """Cut after each outermost piece that holds a named group, so that a failure has a place."""
    parts, depth, text, name = {}, 0, "", ""
    for token in _TOKEN.findall(expression):
        if not depth and (token == "|" or re.match(r"\(\?\w*x", expression)):
            return {}
        if name and not depth and token[0] not in "*+?{":
            parts[name], text, name = text, "", ""
        name = name or (token[4:-1] if token.startswith("(?P<") else "")
        depth += (token[0] == "(") - (token == ")")
        text += token
    parts[name or "ending"] = text
    try:
        for prefix in accumulate(parts.values()):
            re.compile(prefix)
    except re.PatternError:
        return {}
    return parts if "".join(parts.values()) == expression else {}


class TextParser:
    def __init__(
        self, pattern: Pattern, parameter: str, taken: Collection[str], refusal: str
    ) -> None:
        """Without a `refusal`, it raises."""
        self._pattern, self._text, self._refusal = pattern, parameter, refusal
        self._match, self._parts, self._offset, self._field, self._part, self._prefix = (
            unused(name, taken) for name in ("match", "parts", "offset", "field", "part", "prefix")
        )

    def lines(self) -> list[str]:
        return [*self._matching(), *(line for g in self._pattern.ranges for line in self._range(g))]

    def _matching(self) -> list[str]:
        match, text, parts, offset = self._match, self._text, self._parts, self._offset
        expression = self._pattern.expression
        if self._refusal:
            call = f"re.fullmatch({_literal(expression)}, {text}, re.ASCII)"
            return [f"{match} = {call}", f"if not {match}:", f"    {self._refusal}"]
        field, part, prefix = self._field, self._part, self._prefix
        pieces = _parts(expression) or {"text": expression}
        return [
            f"{parts} = {{",
            *(f'    "{name}": {_literal(piece)},' for name, piece in pieces.items()),
            "}",
            f'{match} = re.fullmatch("".join({parts}.values()), {text}, re.ASCII)',
            f"if not {match}:",
            f'    {prefix}, {offset} = "", 0',
            f"    for {field}, {part} in {parts}.items():",
            f"        {prefix} += {part}",
            f"        if not ({match} := re.match({prefix}, {text}, re.ASCII)):",
            f'            raise ValueError(f"bad {{{field}}} at offset {{{offset}}}")',
            f"        {offset} = {match}.end()",
            f'    raise ValueError(f"unexpected text after {{{field}}} at offset {{{offset}}}")',
        ]

    def _range(self, group: str) -> list[str]:
        (least, most), text = self._pattern.ranges[group], f'{self._match}["{group}"]'
        # `int` refuses thousands of digits.
        number = "int" if self._pattern.is_always(group, r"\d{1,100}") else "float"
        present = f"{text} and " * self._pattern.is_optional(group)
        message = f"{group} is out of range at offset {{{self._match}.start('{group}')}}"
        return [
            f"if {present}not {least} <= {number}({text}) <= {most}:",
            "    " + (self._refusal or f'raise ValueError(f"{message}")'),
        ]

    def value(self, group: str, hint: str) -> str:
        """Unless its hint says otherwise, a group with a range is a number."""
        text, wanted = f'{self._match}["{group}"]', plain(hint)
        if wanted == "bool":
            return f"bool({text})"
        if wanted != "str" and wanted not in _CONVERSIONS:
            if not re.fullmatch(r"|(?:\w+\.)?(?:Any|Literal\[.*\])|object|.* \| .*", wanted):
                raise FormatError(f"it cannot make {group} a {wanted}")
            wanted = "int" if group in self._pattern.ranges else "str"
        if wanted == "str":
            return text
        for expression, conversion in _CONVERSIONS[wanted].items():
            if self._pattern.is_always(group, expression):
                absent = f" if {text} else None" * self._pattern.is_optional(group)
                return conversion.format(text) + absent
        raise FormatError(f"it lets {group} be what `{wanted}` cannot read")
