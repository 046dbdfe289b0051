"""What a parameter's or a field's name suggests. Examples and documentation outrank it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from math import inf

from candor.languages.inputs.hints import Hint


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RANGES = {
    name: bounds
    for names, bounds in {
        "percent pct percentage percentile": (0, 100),
        "ratio probability fraction alpha opacity": (0, 1),
        "month": (1, 12),
        "day": (1, 31),
        "quarter": (1, 4),
        "weekday": (0, 6),
        "hour": (0, 23),
        "minute second": (0, 59),
        "year": (1900, 2100),
        "port": (1, 65535),
        "red green blue rgb byte octet": (0, 255),
        "lat latitude": (-90, 90),
        "lon lng longitude": (-180, 180),
        "rating stars": (0, 5),
    }.items()
    for name in names.split()
}
_AT_LEAST_ONE = _words(
    """size width height step stride per page parts pieces people ways batch chunk window divisor
    denominator base columns cols capacity every period interval factor multiple workers shards
    buckets bins servings speed nights installments rank"""
)
_SIGNED = _words(
    """a b c d i j k m n v w x y z xs ys dx dy value val num number int integer item element elem
    data arr array lst list seq sequence delta diff difference change offset shift temp temperature
    celsius fahrenheit degree angle balance point coord coordinate vector vec matrix grid row low
    high lo hi lower upper left right first second other target reading sample serie"""
)
_MEASURED = _words(
    """price amount cost rate ratio weight kg km distance temp temperature celsius fahrenheit lat
    latitude lon lng longitude factor fraction probability alpha opacity dollar"""
)
_TEXT = _words(
    """s str string text txt word name line sentence path key prefix suffix char ch url title label
    message msg email phone slug tag sep separator delimiter filename file ext extension code token
    password username user host domain query template pattern version unit currency status role
    category body comment description content header sku color colour address ip mac date time
    raw spec subject city country lang language kind type mode paragraph phrase term note author"""
)
_MAPPING = _words(
    """d dict mapping map counts config settings options opts params headers defaults overrides
    record stock inventory env table lookup obj"""
)
_SEQUENCE = _words("list lst arr array seq sequence data history queue stack cart")
# Plurals that name one number.
_UNITS = _words(
    """seconds secs minutes mins hours days weeks months years cents dollars bytes ms millis bits
    times places decimals digits retries attempts nights meters miles grams degrees percent parts
    columns cols pages stars servings"""
)
_NUMERIC = {*_RANGES, *_AT_LEAST_ONE, *_UNITS, *_MEASURED} | _words(
    "n k x y count total qty quantity age score limit length index id num number balance priority"
)
_FLAG = re.compile(r"(?:is|has|with|use|allow|keep|ignore|include|should)_|strict$|reverse$")
_ORDERED = (
    "low high", "lo hi", "lower upper", "min max", "minimum maximum", "start end", "start stop",
    "begin end", "start finish", "since until", "open close", "opens closes", "floor ceiling",
    "earlier later", "checkin checkout", "arrival departure", "born today", "birth today",
    "done total", "part whole", "used total", "current total", "updated now", "times now",
    "last now", "first last", "tokens capacity", "completed total",
)  # fmt: skip
_SPANS = _words("range interval span bound window period slot booking meeting shift")
_SAMPLES = {
    "name user username author owner customer player member": "ann bob Cy dana Eve",
    "tag label category topic group kind type": "news sale Tech home misc",
    "item product sku fruit": "pen tea mug apple Lamp",
    "status state": "open done failed pending",
    "role": "admin editor viewer",
    "currency": "USD EUR GBP",
    "country": "US DE FR",
    "city": "Oslo Lima Rome",
    "key field column": "id name size color",
    "ext extension": ".txt .py .csv",
}


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def singular(word: str) -> str:
    return re.sub(r"(?<=\w\w)ies$", "y", word).removesuffix("s" * (word[-2:] != "ss")) or word


def stems_of(name: str) -> frozenset[str]:
    return frozenset(map(singular, words_of(name)))


def usual_range(name: str, is_item: bool) -> tuple[float, float]:
    """Most quantities that have a name of their own are never negative."""
    words = words_of(name)
    last = singular(words[-1]) if words and is_item else "".join(words[-1:])
    if "per" not in words and (last in _RANGES or {"percent", "pct"} & set(words[:1])):
        return _RANGES.get(last) or _RANGES["percent"]
    if not is_item and (last in _AT_LEAST_ONE or words[:1] in (("per",), ("page",))):
        return 1, inf
    is_count = len(words) > 1 and words[0] in ("n", "num", "number", "max", "min")
    return (-inf, inf) if singular(last) in _SIGNED and not is_count else (0, inf)


def is_signed(name: str) -> bool:
    return not stems_of(name).isdisjoint(("delta", "diff", "change", "offset", "shift", "balance"))


def is_measured(name: str) -> bool:
    """Whether it is as often a fraction as a whole number."""
    return not _MEASURED.isdisjoint(stems_of(name)) and "cents" not in words_of(name)


def guessed_hint(name: str, is_item: bool, is_text_likelier: bool) -> Hint:
    last = "".join(words_of(name)[-1:])
    if is_item:
        last = singular(last)
    elif _FLAG.match("_".join(words_of(name))):
        return Hint("bool")
    elif last in _MAPPING:
        return Hint("dict")
    elif last in _SEQUENCE or (singular(last) != last and last not in _UNITS | _TEXT):
        return Hint("list")
    is_number = last in _NUMERIC or singular(last) in _NUMERIC
    return Hint("str" if last in _TEXT or (is_text_likelier and not is_number) else "int")


def sample_words(name: str) -> list[str]:
    stems = stems_of(name)
    fitting = (words for names, words in _SAMPLES.items() if not stems.isdisjoint(names.split()))
    return next(fitting, "red fox Blue tea a").split()


def ordered_pairs(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Such as `start_day` and `end_day`."""
    for one, other in permutations(names, 2):
        words, others = (
            set(words_of(re.sub(r"(?i)check_?(in|out)", lambda m: f"check{m[1].lower()}", name)))
            for name in (one, other)
        )
        if f"{''.join(sorted(words - others))} {''.join(sorted(others - words))}" in _ORDERED:
            yield one, other


def is_span(name: str) -> bool:
    return not _SPANS.isdisjoint(stems_of(name))
