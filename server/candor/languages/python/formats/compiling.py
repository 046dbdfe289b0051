"""Turn a format into a plain function body that needs only the standard library."""

import re
from collections.abc import Collection
from textwrap import indent

from candor.formats.reading import Format
from candor.formats.text.pattern import Pattern
from candor.languages.python.formats.binary_parser import BinaryParser
from candor.languages.python.formats.signature import Returned
from candor.languages.python.formats.text_parser import TextParser
from candor.languages.python.syntax.snippets import FOUR_SPACES


def compiled(
    specification: Format, parameter: str, returned: Returned, taken: Collection[str], raises: bool
) -> str:
    """It uses none of the `taken` names. Unless it `raises`, it returns False or None instead."""
    refusal = "" if raises else "return False" if returned.kind == "bool" else "return None"
    hints = returned.hints(specification.fields)
    if isinstance(specification, Pattern):
        text = TextParser(specification, parameter, taken, refusal)
        lines, values = text.lines(), {name: text.value(name, hints[name]) for name in hints}
    else:
        binary = BinaryParser(specification, parameter, taken)
        lines, values = binary.lines(hints), {n: binary.value(n, hints[n]) for n in hints}
        if refusal:
            lines = ["try:", indent("\n".join(lines), FOUR_SPACES), "except ValueError:"]
            lines.append(FOUR_SPACES + refusal)
        lines = [*binary.helpers(), *lines]
    body = "\n".join([*lines, returned.spelled(values)]).rstrip()
    modules = [name for name in ("re", "struct") if re.search(rf"\b{name}\.\w+\(", body)]
    return "".join(f"import {name}\n" for name in modules) + body
