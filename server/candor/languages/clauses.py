"""A function's documentation, cut into the statements that it makes."""

import re
from collections.abc import Iterable

_EXAMPLES = re.compile(r"(?:>>>|@example|```).*?(?:\n\s*\n|\Z)", re.DOTALL)
_NO_PROSE = re.compile(r"[-=~\s]*|\w+:?|(?:pre:|post:|@pre|@post).*")
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.;]\s+|\s*\n\s*\n\s*|\n\s*(?:[-*]|@\w+)\s+")
_FEWEST_WORDS, _LONGEST = 3, 160


def clauses_in(lines: Iterable[str], name: str) -> list[str]:
    """Without examples, headings and contracts. Each is one line."""
    text = _EXAMPLES.sub("\n", "\n".join(lines))
    prose = (
        "" if f"{name}(" in line or _NO_PROSE.fullmatch(line.strip()) else line
        for line in text.split("\n")
    )
    parts = (part.split() for part in _END.split("\n".join(prose)))
    clauses = (" ".join(words).rstrip(".") for words in parts if len(words) >= _FEWEST_WORDS)
    return [clause for clause in dict.fromkeys(clauses) if len(clause) <= _LONGEST]
