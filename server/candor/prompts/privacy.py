"""Keep secrets out of prompts."""

import re
from collections.abc import Iterable

REDACTED = "REDACTED"

_SECRET_WORD = (
    r"(?:secret|passw(?:or)?d|passphrase|pwd|credentials?|token|dsn|salt|authorization"
    r"|(?:api|access|private|auth|signing|license|encryption)[_-]?key|(?-i:_KEY))"
)
_LITERAL = r"[rbuf]{0,2}(?P<quote>\"\"\"|'''|[\"'])(?P<secret>(?:\\.|(?!(?P=quote))[^\\]){6,4000})"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A name, key or variable that says what it holds, then a string.
        rf"{_SECRET_WORD}(?:_\w{{1,30}})?[\"']?\]?\s*(?::[\w \[\]|.]{{1,40}})?(?:[:=]=?)\s*\(?\s*"
        rf"(?:[\w.]+\((?:[\"']\w+[\"'],\s*)?)?(?![\"']\w+[\"']\))({_LITERAL})",
        r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z))",
        r"://[^/\s:@]*:(?P<secret>[^/\s@]+)@",
        r"\bBearer (?P<secret>[\w.~+/=-]{12,})",
        r"\b(?P<secret>(?-i:(?:sk|pk|rk|gh[opusr]|glpat|hf|xox\w|github_pat)[-_][\w-]{16,}"
        r"|AKIA\w{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w.-]{16,}))",
        # A long run of mixed case and digits is a key, whatever it is called.
        r"(?<![\w+/-])(?P<secret>(?-i:(?=[\w+/-]*[a-z]\d)(?=[\w+/-]*\d[A-Z]))[\w+/-]{24,}=*)",
    )
]


def redact(text: str, spare_examples: bool = False) -> str:
    """`spare_examples` keeps values that only their name makes suspect, as in `token='abc def'`."""
    for pattern in _PATTERNS:
        text = pattern.sub(lambda found: _blank(found, spare_examples), text)
    return text


def without_secrets_of(sources: Iterable[str], text: str) -> str:
    """In a result or an error, a secret no longer has the name that gave it away."""
    found = (m["secret"] for source in sources for p in _PATTERNS for m in p.finditer(source))
    for secret in sorted(set(found), key=len, reverse=True):
        # Its beginning will do, since a long value is shown cut short.
        text = re.sub(re.escape(secret[:12]) + r"""[^'"\n]*""", REDACTED, text)
    return text


def _blank(found: re.Match[str], spare_examples: bool) -> str:
    line = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]
    if spare_examples and found.re is _PATTERNS[0] and ">>>" in line:
        return found[0]
    start, end = (at - found.start() for at in found.span("secret"))
    return found[0][:start] + REDACTED + found[0][end:]
