"""Keep secrets out of prompts, by the rules of detect-secrets and by ours for what they miss."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from candor.core.text import Span, line_start

REDACTED = "REDACTED"

_SECRET_WORD = (
    r"(?=[_acdelpst])(?:secret|passw(?:or)?d|passphrase|pwd|credentials?|token|dsn|salt|authorization"
    r"|(?:api|access|private|auth|signing|license|encryption)[_-]?key|(?-i:_KEY))"
)
# Also a verdict, and a round of an algorithm.
_ROUNDS = "first second third last next one two single multi render low high band by all must"
_PASS = "(?=p[aw])" + (
    "".join(rf"(?<!{word})(?<!{word}_)" for word in _ROUNDS.split())
    + r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=P)))(?:pass|pw|passcode)\b"
)
_ASSIGNED = (
    r"[\"']?\]?\s*(?::[\w \[\]|.]{1,40})?(?:[:=]=?)\s*\(?\s*"
    r"(?:[\w.]+\((?:[\"']\w+[\"'],\s*)?)?(?![\"']\w+[\"']\))[rbuf]{0,2}"
)
_QUOTE = r"(?P<quote>\"\"\"|'''|[\"'`])"
# The detector misses these words, and any word before an annotation, a call or a prefixed string.
_BY_NAME = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_SECRET_WORD}(?:_\w{{1,30}})?{_ASSIGNED}(?!``|`\w+`\W*\s\w){_QUOTE}"
        r"(?P<secret>(?:\\.|(?!(?P=quote))[^\\]){6,4000})",
        rf"{_PASS}{_ASSIGNED}{_QUOTE}(?!pass(?:ed)?(?P=quote))"
        r"(?P<secret>(?:\\.|(?!(?P=quote))[^\\\s]){4,4000})(?=(?P=quote))",
        rf"(?:getenv|environ\.(?:get|setdefault))\([\"']\w{{0,40}}?(?:{_SECRET_WORD}|{_PASS})[\"'],"
        rf"\s*(?:default=)?{_QUOTE}(?P<secret>(?:(?!(?P=quote)).){{4,4000}})",
        rf"(?:{_SECRET_WORD}|{_PASS})[\"']?\]?\)?\s*(?:\|\||\?\?|\bor\b)\s*{_QUOTE}"
        r"(?P<secret>(?:(?!(?P=quote))\S){4,4000})(?=(?P=quote))",
    )
]
# It finds only the first line of a key, only plain passwords in URLs, and none of these tokens.
_BY_FORM = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?"
        r"(?:-----END [A-Z ]*-----|\Z))",
        r"://[^/\s:@]*:(?P<secret>[^/\s@]+)@",
        r"\bBearer (?P<secret>[\w.~+/=-]{12,})",
        r"\b(?P<secret>(?-i:(?:sk|pk|rk|gh[opusr]|hf|xox\w|github_pat)[-_][\w-]{16,}"
        r"|npm_[A-Za-z0-9]{36}|AIza[\w-]{30,}))",
        # Its own test, by entropy, takes alphabets and digests for keys.
        r"(?<![\w+/-])(?P<secret>(?-i:(?=[\w+/-]*[a-z]\d)(?=[\w+/-]*\d[A-Z]))[\w+/-]{24,}=*)",
    )
]
_STRING = re.compile(
    r"(\"\"\"|'''|`)(?:\\.|(?!\1)[^\\])*+(?:\1|\Z)|([\"'])(?:\\.|(?!\2)[^\\\n])*+\2?", re.DOTALL
)
# As in a connection string, a query or a command line.
_SETTING = re.compile(
    rf"(?:{_SECRET_WORD}|{_PASS})(?P<gap> ?)=(?P=gap)"
    r"(?!(?:None|True|False|null|undefined)\b|[=>{$%<?:@*.(\[\\])"
    r"(?P<secret>[^\s;&\"'`\\]{3,})",
    re.IGNORECASE,
)
_OPEN_CALL = re.compile(r"\w\((?:[^()]|\([^()]*\))*$|>>>")
# Some vendors' rules match a word such as APACHELICENSE, and all are slow.
_MAY_BE_A_TOKEN = re.compile(r"(?<![\w+/-])(?:[\w+/-]{32}|(?=[\w+/-]{12})[\w+/-]*?\d)|eyJ")
_LONGEST_LINE = 500
_SHORTEST_IN_A_HEAD = 6


def redact(text: str, spare_examples: bool = False) -> str:
    """`spare_examples` keeps values that only their name makes suspect, as in `token='abc def'`."""
    named = list(_by_name(text))
    if spare_examples:
        named = [
            span
            for span in named
            if span.end - span.start >= _SHORTEST_IN_A_HEAD
            and ">>>" not in text[line_start(text, span.start) : span.start]
        ]
    parts, done = [], 0
    for start, end in sorted([*named, *_by_form(text)]):
        parts += [text[done:start], REDACTED] if start >= done else []
        done = max(done, end)
    return "".join(parts) + text[done:]


def without_secrets_of(sources: Iterable[str], text: str) -> str:
    """In a result or an error, a secret no longer has the name that gave it away."""
    for secret in sorted(set().union(*map(_secrets_in, sources)), key=len, reverse=True):
        # Its beginning will do, since a long value is shown cut short.
        pattern = re.escape(secret[:12]) + r"""[^'"\n]*"""
        if len(secret) < _SHORTEST_IN_A_HEAD:
            pattern = rf"\b{re.escape(secret)}(?!\w)"
        text = re.sub(pattern, REDACTED, text, flags=re.IGNORECASE)
    return text


@lru_cache(maxsize=4096)
def _secrets_in(text: str) -> frozenset[str]:
    return frozenset(span.of(text) for span in (*_by_name(text), *_by_form(text)))


def _by_name(text: str) -> Iterator[Span]:
    from detect_secrets.plugins import keyword

    # The detector's words may go on, as `secretary` does; and its rules are slow on long lines.
    words = re.compile(rf"(?:{'|'.join(keyword.DENYLIST)})s?(?-i:(?![a-z]))", re.IGNORECASE)
    for word in words.finditer(text):
        before = text[max(0, word.start() - _LONGEST_LINE) : word.start()].rpartition("\n")[2]
        line = before + text[word.start() : word.end() + _LONGEST_LINE].partition("\n")[0]
        for rule, group in keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP.items():
            is_after = rule is keyword.PRECEDED_BY_EQUAL_COMPARISON_SIGNS_QUOTES_REQUIRED_REGEX
            found = rule.search(line) if is_after else rule.match(line, len(before))
            # This rule takes any statement that ends in a string, and a string's end for its start.
            is_loose = rule is keyword.FOLLOWED_BY_QUOTES_AND_SEMICOLON_REGEX
            if found and not is_loose and re.fullmatch(r"\S{4,}", found[group]):
                yield Span(*(word.start() - len(before) + at for at in found.span(group)))
    yield from (Span(*found.span("secret")) for rule in _BY_NAME for found in rule.finditer(text))
    for string in _STRING.finditer(text):
        for found in _SETTING.finditer(text, *string.span()):
            start = max(string.start(), found.start() - _LONGEST_LINE)
            is_code = _OPEN_CALL.search(text[start : found.start()].rpartition("\n")[2])
            is_prose = string[1] and (found["gap"] or found["secret"][-1] in ",)")
            if not is_code and not is_prose:
                yield Span(*found.span("secret"))


def _by_form(text: str) -> Iterator[Span]:
    for line in re.finditer(r".+", text):
        for rule in _vendors_rules() if _MAY_BE_A_TOKEN.search(line[0]) else ():
            for found in rule.finditer(line[0]):
                # Some groups hold the secret, and some only its prefix.
                groups = (group for group in found.groups() if group and len(group) >= 12)
                secret = max(groups, key=len, default=found[0]).strip("\"'=:, \t")
                if _MAY_BE_A_TOKEN.search(secret):
                    start = line.start() + line[0].index(secret, found.start())
                    yield Span(start, start + len(secret))
    yield from (Span(*found.span("secret")) for rule in _BY_FORM for found in rule.finditer(text))


@cache
def _vendors_rules() -> list[re.Pattern[str]]:
    """Only their patterns are used, so no secret is ever sent to its vendor to be verified."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    left_out = ("Public IP (ipv4)", "Basic Auth Credentials", "Private Key")
    detectors: dict[str, object] = dict(get_mapping_from_secret_type_to_class())
    kept = (detector for kind, detector in detectors.items() if kind not in left_out)
    return [rule for detector in kept for rule in getattr(detector, "denylist", ())]
