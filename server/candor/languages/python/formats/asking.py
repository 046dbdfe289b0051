"""Teach a model a notation by one example, and read the specification in its reply."""

import re
from textwrap import dedent

from candor.core.sampling import Sample
from candor.formats.grammar import binary_grammar, pattern_grammar, text_grammar
from candor.languages.fences import fenced_blocks
from candor.languages.formats import FormatPrompt
from candor.languages.python.formats.finding import HEADING
from candor.languages.python.formats.signature import Returned

_TEXT_LESSON = r'''
# Parse a seat: a row from 1 to 40 without a leading zero, a slash, and a letter from A to F.
# Its regular expression, with 2 named groups, and then the range of each number:
PARSE_SEAT = r"""
(?P<row>[1-9][0-9]*)/(?P<letter>[A-F])
1 <= row <= 40
"""
'''
_PATTERN_LESSON = r"""
# A seat: a row, which is digits without a leading zero or just 0; a slash; a letter from A to F;
# and optionally a plus and two digits from 01 to 16.
# Its regular expression, with every rule and nothing more:
IS_SEAT = r"^(?:0|[1-9][0-9]*)/[A-F](?:\+(?:0[1-9]|1[0-6]))?$"
"""
_BINARY_LESSON = '''
# Parse a record, big-endian: the magic RC; a 3-bit version, which is 1; a 5-bit size in 2-byte
# words, at least 4; a 16-bit id; 2 ignored bytes; a body to the end of that size; and the rest.
# Its fields in order, with every rule, for size, id, body, rest:
PARSE_RECORD = r"""
_magic: bytes[2] = b"RC"
_version: u3 = 1
size: u5
assert size >= 4
id: u16be
_ignored: bytes[2]
body: bytes[size * 2 - 7]
rest: bytes
"""
'''
_MORE_BINARY = (
    " `u32le` is little-endian, `i16be` is signed, and `u8[count]` is an array. Optional parts and"
    " alternatives go under Python's `if` and `match`."
)
_ONLY_BIG = re.compile(r"(?i)big.endian|network (?:byte )?order")
_TEXT_TOKENS, _BINARY_TOKENS = 128, 256
_LONGEST_WORDS = 600


def prompt_for(
    name: str, words: str, parameter: str, is_binary: bool, returned: Returned
) -> FormatPrompt:
    """A small model heeds the docstring's `words` only when they stand just before its reply."""
    fields, groups = list(returned.fields), len(returned.fields or returned.items)
    opening, end = 'r"""\n', '"""'
    if is_binary:
        # A small model writes `le` out of habit.
        may_be_little = not _ONLY_BIG.search(words) or "little" in words.lower()
        lesson, grammar = _BINARY_LESSON, binary_grammar(fields, parameter, may_be_little)
        wanted = "fields in order, with every rule" + f", for {', '.join(fields)}" * bool(fields)
    elif returned.kind == "bool":
        # Models know a bare pattern, and would copy an example's ranges where none belongs.
        lesson, grammar, wanted = (
            _PATTERN_LESSON,
            pattern_grammar([]),
            "regular expression, with every rule and nothing more",
        )
        opening, end = 'r"^', '"'
    else:
        lesson, grammar = _TEXT_LESSON, text_grammar(fields, len(returned.items))
        named = f"{groups or 'its'} named groups {', '.join(fields)}".rstrip()
        wanted = f"regular expression, with {named}, and then the range of each number"
    said = " ".join(words.split())[:_LONGEST_WORDS]
    example = f" Use this notation.{_MORE_BINARY * is_binary}\n\n```python{lesson}```"
    return FormatPrompt(
        prefill=f"{lesson}\n# {said}\n# Its {wanted}:\n{name.upper()} = {opening}",
        grammar=rf"{grammar}{end}\n*",
        end=end,
        request=f"Write the format that `{name}`, the last function below, accepts: its {wanted}. "
        f"Reply with one code block that holds nothing else.{example * bool(lesson)}",
        max_tokens=_BINARY_TOKENS if is_binary else _TEXT_TOKENS,
    )


def specification_in(sample: Sample) -> str:
    """A chat reply may wrap it in a string, or head it as a docstring would."""
    text = sample.text if sample.continues else fenced_blocks(sample.text)[0][0]
    quoted = re.findall(r"""(?s)\br("{3}|'{3}|["'])(.*?)\1""", "" if sample.continues else text)
    text = quoted[-1][1] if quoted else text
    lines = [line.rstrip() for line in text.strip("\n").removeprefix(HEADING).split("\n")]
    text = dedent("\n".join(filter(None, lines)))
    # The whole text must match anyway.
    return re.sub(r"\A\^?(.*?)(?:(?<!\\)\$)?$", r"\1", text, count=1, flags=re.MULTILINE)
