"""What a function's name and documentation say, in any language."""

import re

# A line of documentation that takes an input out of consideration.
INVALID_MARK = "Not a valid input:"

_SAYS_NOTHING = re.compile(
    r"_*(?:\w|foo|bar|fn|func|helper|handler?|process|run|main|do|calc|compute|transform)"
    r"(?:_(?:it|data|stuff|things?|items?|values?))?\d*"
)
_CHANGING = re.compile(
    r"in.place|mutat|modif|remov|delet|pop|push|append|insert|updat|consum|clear|swap", re.I
)


def is_telling_name(name: str) -> bool:
    return not _SAYS_NOTHING.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def speaks_of_change(text: str) -> bool:
    return bool(_CHANGING.search(text))
