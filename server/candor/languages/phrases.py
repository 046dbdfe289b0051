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


_ON_DISK = (
    r"file|folder|director|dir\b|path|disk|cache|log|backup|database|db\b|archive|te?mp\b"
    r"|temporar|config|setting|[\w~]*/\w|\w+\.(?:txt|json|csv|toml|ya?ml|ini)\b"
)
# For each kind of effect, words of every group must be there.
_EFFECTS = {
    "delete": (
        r"delet|remov|unlink|eras|purg|wip|clean|clear|prun|rotat|mov|renam|replac|atomic|rm",
        _ON_DISK,
    ),
    "write": (
        r"writ|sav|stor|creat|mak|mkdir|touch|append|export|dump|persist|record|log|cop|mov|renam"
        r"|extract|updat|cach|back|rotat|replac|ensur|install|download",
        rf"{_ON_DISK}|sav|persist",
    ),
    "process": (
        r"(?:sub)?process(?:es)?\b(?! (?:the|an?|each|all)\b)|command|shell|executable|program\b"
        r"|script|spawn|launch|git\b|browser|editor|kill|fork|daemon",
    ),
    "network": (
        r"network|http|url|socket|server|host|download|upload|fetch|api\b|endpoint|connect|port\b"
        r"|dns|e-?mail|smtp|webhook|remote|online|web\b|ping",
    ),
}
_DENIAL = re.compile(r"\b(?:not?|never|without|nor)\b|n't\b", re.IGNORECASE)


def invalid_input(call: str) -> str:
    return f"{INVALID_MARK} {call}"


def is_descriptive_name(name: str) -> bool:
    return not _SAYS_NOTHING.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def speaks_of_change(text: str) -> bool:
    return bool(_CHANGING.search(_affirmed(text)))


def calls_for(effect: str, words: str) -> bool:
    """Whether a function's name and documentation speak of that kind of effect."""
    affirmed = _affirmed(words)
    return effect in _EFFECTS and all(
        re.search(rf"\b(?:{part})", affirmed, re.IGNORECASE) for part in _EFFECTS[effect]
    )


def _affirmed(words: str) -> str:
    """Without what follows a denial in its clause."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", words)
    clauses = re.split(r"[.;:,\n]|\bbut\b", spaced)
    return " ".join(_DENIAL.split(clause)[0] for clause in clauses)
