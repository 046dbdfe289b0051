"""Teach a model a notation by one example, and read the specification in its reply."""

import re
from textwrap import dedent

from candor.core.sampling import Sample
from candor.formats.grammar import binary_grammar, text_grammar
from candor.languages.fences import fenced_blocks
from candor.languages.formats import FormatPrompt
from candor.languages.python.formats.finding import HEADING
from candor.languages.python.formats.signature import Returned

_END = '"""'
_TEXT_LESSON = r'''
# A format is a regular expression for the whole text, then the range of each number in it.
# A seat such as 12C or 7A/w: a row from 1 to 40 without a leading zero, a letter from A to F,
# and optionally a slash and w or a.
SEAT_FORMAT = r"""
(?P<row>[1-9][0-9]?)(?P<letter>[A-F])(?:/(?P<side>w|a))?
1 <= row <= 40
"""
'''
_BINARY_LESSON = '''
# A format lists each field in order, with its width in bits, and asserts each rule.
# A record: the magic bytes RC; a 3-bit version, which is 1; a 5-bit size in 2-byte words, at
# least 4; a 32-bit little-endian id; a body that fills the size; and then the payload.
RECORD_FORMAT = r"""
_magic: bytes[2] = b"RC"
version: u3 = 1
size: u5
assert size >= 4
id: u32le
body: bytes[size * 2 - 7]
payload: bytes
"""
'''
_MORE_BINARY = (
    " Numbers are big-endian unless they end in `le`; `i16` is signed, and `u16[count]` an array."
    " Optional parts and alternatives go under Python's `if` and `match`."
)
_MOST_TOKENS = {False: 128, True: 256}


def prompt_for(
    name: str, parameter: str, is_binary: bool, returned: Returned, gap: str
) -> FormatPrompt:
    """The `gap` ends the stub."""
    fields = list(returned.fields)
    lesson = _BINARY_LESSON if is_binary else _TEXT_LESSON
    parts = "fields" if is_binary else "named groups"
    wanted = f"that `{name}` accepts, with every rule in its docstring"
    if fields or returned.items:
        wanted += f", and the {parts} {', '.join(fields)}" if fields else ""
        wanted += f", and {len(returned.items)} {parts}" if returned.items else ""
    grammar = binary_grammar(fields, parameter) if is_binary else text_grammar(fields)
    return FormatPrompt(
        prefill=f'{gap}{lesson}\n# The format {wanted}.\n{name.upper()}_FORMAT = r"""\n',
        grammar=rf"{grammar}{_END}\n*",
        end=_END,
        request=f"Write the format {wanted}. Reply with one code block that holds only the format,"
        f" in this notation.{_MORE_BINARY * is_binary}\n\n```python{lesson}```",
        max_tokens=_MOST_TOKENS[is_binary],
    )


def specification_in(sample: Sample) -> str:
    """A chat reply may wrap it as the lesson does, or as a docstring would."""
    text = sample.text if sample.continues else fenced_blocks(sample.text)[0][0]
    if quoted := re.findall(r'"""(.*?)"""', text, re.DOTALL):
        text = quoted[-1]
    lines = [line.rstrip() for line in text.strip("\n").removeprefix(HEADING).split("\n")]
    return dedent("\n".join(filter(None, lines)))
