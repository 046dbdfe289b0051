"""Each notation as a regular expression, to a fixed depth, that a model's reply can be held to."""

import re
from collections.abc import Sequence

_DEPTH = 3
_NAME = r"[a-z_][a-z0-9_]{0,30}"


def _names(fields: Sequence[str]) -> str:
    """Where the fields are known, any other name is that of a part that is not returned."""
    return f"(?:{'|'.join([*map(re.escape, fields), f'_{_NAME}'])})" if fields else _NAME


def pattern_grammar(fields: Sequence[str], has_names: bool = True) -> str:
    """A bare quote would end it, and a bare `#` after its start would begin a model's comment."""
    escape = r"\\(?:[dDwWsStnr1-9!#-/:-@\[-`{-~]|x[0-9a-fA-F]{2})"
    character = rf'[^\n"#\\()\[\]{{}}|*+?]|{escape}|\[(?:[^\n"\\\[\]]|{escape})+\]'
    repeat = r"(?:(?:[*+?]|\{[0-9]{1,3}(?:,[0-9]{0,3})?\})\??)?"
    opening = rf"\((?:\?(?::|=|!{f'|P<{_names(fields)}>' * has_names}))?"
    pattern = rf"(?:(?:{character}){repeat}|\|)+"
    for _ in range(_DEPTH):
        pattern = rf"(?:(?:{character}|{opening}{pattern}\)){repeat}|\|)+"
    return f"(?:#\\??)?{pattern}"


def text_grammar(fields: Sequence[str], groups: int = 0) -> str:
    """With a number of `groups`, it has that many named ones, each of which may be optional."""
    name, pattern = _names(fields), pattern_grammar(fields)
    if groups:
        plain = pattern_grammar([], has_names=False)
        named = rf"(?:{plain})?\(\?P<{name}>{plain}\)\??"
        pattern = rf"(?:{named}|(?:{plain})?\(\?:{named}(?:{plain})?\)\?){{{groups}}}(?:{plain})?"
    return rf"{pattern}\n(?:[0-9]{{1,15}} <= {name} <= [0-9]{{1,15}}\n)*"


def binary_grammar(fields: Sequence[str], parameter: str, may_be_little: bool) -> str:
    name = _names(fields)
    literal = r'(?:-?[0-9]{1,20}|0x[0-9a-fA-F]{1,32}|b"[ !#-~]{1,40}")'
    atom = rf"{literal}|{name}|len\((?:{name}|{re.escape(parameter)})\)"
    operator = r"(?: (?:[-+*%&|^<>]|//|<<|>>|[<>=!]=|and|or|in|not in) |, )"
    expression = rf"(?:{atom})(?:{operator}(?:{atom}))*"
    for _ in range(_DEPTH - 1):
        term = rf"(?:not )?(?:{atom}|\({expression}\))"
        expression = rf"{term}(?:{operator}{term})*"
    order = "(?:le|be)" if may_be_little else "be"
    kind = rf"(?:[ui](?:[1-9][0-9]{{0,2}}|(?:16|24|32|40|48|56|64|128){order})|bytes)"
    line = rf"(?:{name}: {kind}(?:\[{expression}\])?(?: = {literal})?|assert {expression})\n"
    inner, innermost = rf"(?:    {line})+", rf"(?:        {line})+"
    choice = rf"if {expression}:\n{inner}(?:elif {expression}:\n{inner})*(?:else:\n{inner})?"
    tagged = rf"match {name}:\n(?:    case (?:_|{literal}(?: \| {literal})*):\n{innermost})+"
    return rf"(?:{line}|{choice}|{tagged})+"
