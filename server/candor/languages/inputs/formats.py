"""Well-known formats of text, and formats that are learned from a few values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|[\s\S]")


class Format(NamedTuple):
    # Finds it in a parameter's name, and in documentation.
    named: str
    told: str
    pattern: str
    samples: str

    def matches(self, text: str) -> bool:
        found = re.fullmatch(self.pattern, text, re.ASCII)
        try:
            return bool(
                found and ("day" not in found.groupdict() or date.fromisoformat(found["day"]))
            )
        except ValueError:
            return False

    def is_most_of(self, text: str) -> bool:
        """As in `*.example.com`. A format of a fixed length takes no additions."""
        found = (
            re.search(self.pattern, text, re.ASCII)
            if re.search(r"[])w][+*]", self.pattern)
            else None
        )
        return self.matches(text) or bool(
            found and 2 * len(found[0]) > len(text) > 3 and " " not in text
        )


_DAY = r"(?P<day>(?:19|20)\d\d-\d\d-\d\d)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IP = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_HOST = r"[A-Za-z][A-Za-z\d]*(?:[.-][A-Za-z\d]+)*\.[A-Za-z]{2,}"
_PAST_SIXTY = re.compile(r"\d:[6-9]\d(?!\d)")
_HEX = r"[\da-fA-F]"
_NAME = r"\.?[\w-]+(?:\.\w+)*"
_RELATIVE = rf"(?:(?:{_NAME}|\.\.?)/)*{_NAME}/?"
_PLACE = "path|dir|directory|folder|home|cwd"
# The more particular come first.
FORMATS = (
    Format(
        "timestamp|datetime",
        r"YYYY-MM-DD[T ]HH|ISO.{0,6} (?:timestamp|datetime)",
        rf"{_DAY}[T ]{_CLOCK}(?::[0-5]\d)?(?:Z|[+-]{_CLOCK})?",
        "2024-01-15T09:30:00 2024-02-29T00:00:00 2023-12-31T23:59:59 2024-01-15T12:00:00",
    ),
    Format(
        "date|day|birthday|dob|deadline|today|due",
        r"YYYY-MM-DD|ISO.{0,6} da(?:te|y)",
        _DAY,
        "2024-01-15 2024-02-29 2023-12-31 2024-01-01 2024-03-31 2024-06-08 2024-06-09 2023-02-28",
    ),
    Format("$^", r"YYYY-MM\b", r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])", "2024-01 2024-02 2023-12"),
    Format("$^", r"HH:MM:SS", rf"{_CLOCK}:[0-5]\d", "09:30:00 00:00:00 23:59:59 12:05:07"),
    Format("time|clock|hhmm", r"HH:MM", _CLOCK, "09:30 00:00 23:59 12:00 13:05 00:45 17:00"),
    Format(
        "mac",
        r"\bMAC\b",
        rf"{_HEX}{{2}}([:-])(?:{_HEX}{{2}}\1){{4}}{_HEX}{{2}}",
        "00:1a:2b:3c:4d:5e AA:BB:CC:00:11:22 ff:ff:ff:ff:ff:ff 01:00:5e:00:00:fb 02:00:00:00:00:01",
    ),
    Format(
        "cidr|subnet",
        r"CIDR",
        rf"{_IP}/(?:3[0-2]|[12]?\d)",
        "192.168.1.0/24 10.0.0.0/8 192.0.2.1/32 172.16.0.0/12",
    ),
    Format(
        "ip",
        r"\bIP(?:v4)?\b|dotted.quad",
        _IP,
        "192.168.1.10 10.0.0.1 127.0.0.1 172.16.0.5 192.0.2.255 0.0.0.0 172.32.0.1",
    ),
    Format(
        "uuid|guid",
        r"\b[UG]UID",
        rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
        "123e4567-e89b-42d3-a456-426614174000 00000000-0000-0000-0000-000000000000",
    ),
    Format(
        "hex|colou?r",
        r"#rrggbb|hex colou?r",
        rf"#(?:{_HEX}{{6}}|{_HEX}{{3}})",
        "#ff8800 #000000 #FFFFFF #1a2b3c #0A0B0C #808080",
    ),
    Format(
        "email",
        r"e-?mail",
        rf"\w+(?:[.+-]\w+)*@{_HOST}",
        "ann@example.com Bob.Lee@Example.org a@example.com ann+news@mail.example.com",
    ),
    Format(
        "url|uri|link|href|origin",
        r"\bURL",
        rf"(?i:https?)://(?:\w+(?::\w+)?@)?{_HOST}(?::[1-9]\d{{1,3}})?(?:/[\w.%~-]+)*/?"
        r"(?:\?\w+=[\w%+-]*(?:&\w+=[\w%+-]*)*)?(?:#[\w-]+)?",
        "https://example.com http://www.example.com/ https://example.com/a/b?x=1&y=2 "
        "https://Example.org:8080/docs/ https://example.com/a.html#top https://example.com/?q=a "
        "http://example.com:80/a https://ann@example.com:443",
    ),
    Format(
        "version|semver",
        r"semver|major\.minor|\bversion",
        r"v?(?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2}",
        "1.2.3 0.1.0 2.0.0 1.10.0 1.9.9 10.0.1",
    ),
    Format(
        "host|hostname|domain",
        r"host ?name|domain name",
        _HOST,
        "example.com www.example.com a.b.example.org Example.COM",
    ),
    Format(
        "filename|file",
        r"file ?name",
        _NAME,
        "notes.txt photo.JPG archive.tar.gz README .env a.py report_2.pdf",
    ),
    Format(
        _PLACE,
        r"\bpaths?\b",
        _RELATIVE,
        "docs/notes.txt a/b/c.py notes.txt src/app docs/ a/b.tar.gz src/.env",
    ),
    Format(
        _PLACE,
        r"absolute(?! value|.*relative)",
        f"/(?:{_RELATIVE})?",
        "/srv/www /srv/www/a.txt /srv/www2 /srv / /srv/www/ /var/log/app.log",
    ),
    Format(_PLACE, "$^", f"/|/?{_RELATIVE}", "docs/notes.txt /srv/www a/b/"),
    Format("char|ch|letter|fill", r"(?:single|one) char", r"[ -~]", "a - * x 0 Z"),
    Format(
        "phone",
        r"phone number",
        r"\+?\(?\d[\d ().-]{5,}\d",
        "555-010-0199 5550100123 (555)010-0142",
    ),
    Format(
        "digits|card|pin|zip",
        r"string of digits|digit string|card number",
        r"\d+",
        "1234 4111111111111111 007 90210 5",
    ),
)


class Pattern:
    """Texts in which each three neighbouring tokens are of kinds that were seen side by side."""

    def __init__(self, texts: Sequence[str], words: Iterable[str], is_any_case: bool) -> None:
        """`words` may stand where the texts have a unit, as in `90s`."""
        self._is_any_case = is_any_case
        tokens = [TOKEN.findall(text) for text in texts]
        self._units = {b for row in tokens for a, b in pairwise(row) if a.isdigit() and b.isalpha()}
        self._units |= {word for word in words if self._units and word.isalpha()}
        skeletons = {self._skeleton(row) for row in tokens}
        self._runs = {run for skeleton in skeletons for run in _threes(skeleton)}
        self._has_padding = any(re.fullmatch(r"0\d+", token) for row in tokens for token in row)
        is_list = not self._has_padding and any(re.search(r"[,;&|/\n]", text) for text in texts)
        repeats = self._units or is_list
        self._has_sixties = not any(_PAST_SIXTY.search(text) for text in texts)
        self._skeletons = set() if repeats or len(skeletons) > 2 else skeletons
        # Codes keep their widths, and quantities do not.
        widths = [set(map(len, column)) for column in zip(*tokens, strict=False)]
        self._widths = {
            at: len(token)
            for row in tokens * (len(self._skeletons) == 1)
            for at, token in enumerate(row)
            if len(widths[at]) == 1
            and (token.isupper() or re.fullmatch(r"0\d+|\d{3,}", token) or _follows(row, at))
        }
        # A word that always stands in its place is a keyword, as in `bytes=0-99`.
        found: dict[tuple[str, str], list[str]] = {}
        for row in tokens:
            for place, word in self._words(row):
                found.setdefault(place, []).append(word)
        self._keywords = {
            place: seen[0]
            for place, seen in found.items()
            if len(set(seen)) == 1
            and place != ("start", "end")
            and (len(seen) > 1 or (len(seen[0]) > 2 and place[0] == "start"))
        }

    def _skeleton(self, tokens: Sequence[str]) -> tuple[str, ...]:
        def kind(token: str) -> str:
            if token.isalpha():
                is_unit = token in self._units or (
                    self._is_any_case and token.lower() in self._units
                )
                case = "A" if token.isupper() else "a" if token.islower() else "Aa"
                return "unit" if is_unit else "a" if self._is_any_case else case
            return "0" if token.isdigit() else token

        return "start", *map(kind, tokens), "end"

    def _words(self, tokens: Sequence[str]) -> Iterator[tuple[tuple[str, str], str]]:
        """Each with the kinds of token on its sides."""
        kinds = self._skeleton(tokens)
        for at, token in enumerate(tokens):
            if kinds[at + 1] in ("a", "A", "Aa"):
                yield (kinds[at], kinds[at + 2]), token.lower()

    def matches(self, text: str) -> bool:
        tokens = TOKEN.findall(text)
        if any(self._keywords.get(place, word) != word for place, word in self._words(tokens)):
            return False
        skeleton = self._skeleton(tokens)
        if not self._has_padding and any(re.fullmatch(r"0\d+", token) for token in tokens):
            return False
        if self._has_sixties and _PAST_SIXTY.search(text):
            return False
        if not self._skeletons:
            return self._runs.issuperset(_threes(skeleton))
        widths = self._widths.items()
        return skeleton in self._skeletons and all(len(tokens[at]) == n for at, n in widths)


def _threes(kinds: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    return zip(kinds, kinds[1:], kinds[2:], strict=False)


def _follows(tokens: Sequence[str], at: int) -> bool:
    """Whether it is like the minutes of a time or the cents of a price."""
    return at > 1 and tokens[at].isdigit() and tokens[at - 1] in ":." and len(tokens[at]) == 2
