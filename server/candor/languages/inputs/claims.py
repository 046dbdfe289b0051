"""What documentation takes for granted of the inputs.

"A positive count" rules inputs out. "Sum the positive numbers" and "raises unless it is positive"
say what happens on both sides, so they rule out nothing.
"""

import re
from collections.abc import Iterator
from math import inf, nextafter
from typing import Literal, NamedTuple

from candor.languages.inputs.prose import ERROR, NUMBER_WORDS, Prose, Sentence, number_of

type Kind = Literal[
    "range", "length", "rising", "falling", "unique", "apart", "lower", "upper", "odd", "even"
]


class Claim(NamedTuple):
    kind: Kind
    low: float = -inf
    high: float = inf
    # Empty if it names none.
    subjects: frozenset[str] = frozenset()
    # It may be about the result instead, so it takes an example that bears it out.
    is_weak: bool = False
    # The field in "sorted by date".
    key: str = ""


ABOVE_ZERO = nextafter(0, 1)
_ADJECTIVES = {
    r"non-?\s?negative|unsigned|(?:never|not(?: be)?) negative|zero or (?:more|positive)": Claim(
        "range", 0
    ),
    r"(?<!non-)(?<!or )positive(?! or)|natural(?= number)": Claim("range", ABOVE_ZERO),
    r"non-?\s?empty|(?:never|not(?: be)?) empty|non-?blank": Claim("length", 1),
    r"descending|falling|decreasing|(?:newest|latest|highest|largest|best) first"
    r"|high(?:est)? to low": Claim("falling"),
    r"(?<!un)sorted|ascending|rising|increasing|chronological|ordered(?= by)|in (?:time|date) order"
    r"|(?:oldest|earliest|lowest|smallest) first|low(?:est)? to high": Claim("rising"),
    r"strictly(?= (?:asc|desc|in|de)\w+ing)|unique|distinct|all different"
    r"|(?:no|without) (?:duplicate|repeat)s": Claim("unique"),
    r"non-?overlapping|disjoint|(?:do ?n[o']t|never) overlap\w*": Claim("apart"),
    "odd": Claim("odd"),
    r"even(?! (?:if|when|though|beyond))": Claim("even"),
    r"lower-?\s?case": Claim("lower"),
    r"upper-?\s?case": Claim("upper"),
}
_N = rf"(-?\d+(?:\.\d+)?|{'|'.join(NUMBER_WORDS)})\b%?"
# Which ends the numbers stand for, and whether those are left out.
_BOUNDS = {
    rf"(?:between|from|in(?: the range)?) \[?{_N}(?: and | to |, |-|\.\.){_N}": "both",
    rf"(?<![\w.-]){_N}(?: to | through | ?[-\u2013] ?|\.\.){_N}(?![-.]\d)": "both",
    rf"(?:at least|no (?:less|fewer) than|>=|≥|(?:starts?|count\w*) (?:at|from)) ?{_N}": "low",
    rf"\b{_N}(?: or (?:more|greater|higher|above|up)|-based)": "low",
    rf"(?:at most|no more than|<=|≤) ?{_N}": "high",
    rf"(?:(?<!no )(?:greater|more) than|above|(?<![-=])>) ?{_N}": "above",
    rf"(?:(?<!no )less than|below|<) ?{_N}": "below",
    rf"exactly {_N}": "exact",
}
_LENGTH = re.compile(r"\b(\w+)\.length\b|\b(?:len\(|(?:length|size) of (?:the )?`?)(\w+)\)?")
_COMPARED = re.compile(r"(?=\b(\w+)`? ?(<=?|>=?|≤|≥) ?`?(\w+))")
_COMPARED_IN_WORDS = re.compile(
    r"(\w+)`? (?:is |comes |must be )?(?:always )?(?:(?:never|not|no) "
    r"(?:(?P<at_most>after|later|greater|more|above|exceeds?|larger)|before|earlier|less|below)"
    r"|(?P<up_to>at most|on or before)|at least|on or after)(?: than)? (?:the )?`?(\w+)"
)
_UP_TO = re.compile(r"(?:from|between) \d+ (?:to|and) `?(\w+)")
_CONDITION = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|whether|until|except|only|once|otherwise|else|which|whose"
    r"|that (?:are|is|ha)\w*|so that|make sure|ensure|check\w*)\b"
)
_COPULA = re.compile(
    r"(?i)(?:\b(?:is|are|be|being|comes?|arrives?|has|have|holds?|contains?|runs?|goes)"
    r"(?: (?:always|all|both|already|assumed|given|guaranteed|strictly"
    r"|to be|in|an?|the|[\w-]+ and))*"
    r"|\balready|\()\s*$"
)
_PHRASE = re.compile(
    r"(?i)(?:\b(?:an?|two|given|takes|from|in|into|(?:list|array|sequence|tuple|set|pair)s? of|our)"
    r"(?: (?:already|strictly|non-?empty,?|sorted,?))*)[ -]$"
)
_RESULT = re.compile(
    r"(?i)(?:^|\b(?:return|give|yield|produce|build|make)\w* |\b(?:as|to) )(?:an?|two) "
    r"(?:(?:new|list|array|of|sorted) )*$|\b(?:result|output|answer|returned|back)\b"
)
_INPUT = re.compile(r"(?i)\b(?:inputs?|both|all|they|arguments?|list|array|assum\w+)\b")
_COUNTED = re.compile(r" (?:char|letter|digit|item|element|entr|value|point|number|long|row)")
_OBLIGATION = re.compile(r"(?i)\b(?:must|should|needs?|ha(?:s|ve) to|valid)\b")


class Claims:
    def __init__(self, prose: Prose, gives_many: bool, judges: bool) -> None:
        """It `gives_many` if its result may have an order; it `judges` if it checks its input."""
        self._prose, self._gives_many, self._judges = prose, gives_many, judges
        said = [s for s in prose.sentences if s.topic not in ("return", "raise")]
        self._said = [sentence for sentence in said if not self._is_rule(sentence)]
        found = (c for s in self._said for c in (*self._adjectives(s), *self._bounds(s)))
        self.all = [claim for claim in found if not self._is_enforced(claim)]

    def _is_rule(self, sentence: Sentence) -> bool:
        is_checked = self._judges or self._prose.errors
        return bool(
            ERROR.search(sentence.text) or (is_checked and _OBLIGATION.search(sentence.text))
        )

    def _is_enforced(self, claim: Claim) -> bool:
        """An error is promised for inputs that break it, so they are valid."""
        cues = {"range": r"negative|positive|zero|\d|range|less|below", "length": r"empty|fewer"}
        cue = cues.get(claim.kind, "sort|order|duplicate|unique|repeat|overlap")
        for sentence in self._prose.errors:
            named = self._prose.named_in(sentence.text)
            is_about_it = not (named and claim.subjects) or not claim.subjects.isdisjoint(named)
            if is_about_it and (
                re.search(cue, sentence.text) or re.match(".{0,40}otherwise", sentence.text, re.I)
            ):
                return True
        return False

    def _adjectives(self, sentence: Sentence) -> Iterator[Claim]:
        text, named_in = sentence.text, self._prose.named_in
        is_falling = False
        for pattern, claim in _ADJECTIVES.items():
            for found in re.finditer(rf"(?i)\b(?:{pattern})\b", text):
                before, after = text[: found.start()], text[found.end() :]
                if _is_conditional(before) or (is_falling and claim.kind == "rising"):
                    continue
                is_falling |= claim.kind == "falling"
                key = re.match(r"(?: \w+)? by (?:the |their )?\W?(\w+)", after)
                claim = claim._replace(key=key[1] if key else "")
                is_order = claim.kind in ("rising", "falling")
                subjects = self._subjects(before, sentence)
                is_said_of_input = subjects is not None and _COPULA.search(before)
                noun = named_in(" ".join(re.split(r"[,.;()]| (?:by|in|of) ", after)[0].split()[:2]))
                if _RESULT.search(before) and not (sentence.topic or is_said_of_input):
                    continue
                if sentence.topic or is_said_of_input:
                    yield claim._replace(subjects=subjects or frozenset())
                elif _PHRASE.search(before) and not after.startswith(" order"):
                    yield claim._replace(subjects=frozenset(noun))
                elif noun and claim.kind == "range" and self._is_single(noun[0], after):
                    yield claim._replace(subjects=frozenset(noun[:1]))
                elif is_order:
                    yield claim._replace(is_weak=self._gives_many)
                elif before.endswith(", ") and claim.kind in ("range", "length") and subjects:
                    yield claim._replace(subjects=subjects)

    @staticmethod
    def _is_single(name: str, after: str) -> bool:
        return not name.endswith("s") and bool(re.match(rf" `?{re.escape(name)}\b", after))

    def _subjects(self, before: str, sentence: Sentence) -> frozenset[str] | None:
        """What the last few words name. None if that seems to be no input."""
        clause = re.split(r"[,:(] (?=\w+ (?:is|are)\b)|\bwhere\b", _COPULA.sub("", before))[-1]
        words = clause.replace(",", " ").split()
        start = max(0, len(words) - 3)
        while start > 0 and "and" in words[start : start + 2]:
            start = max(0, start - 2)
        named = self._prose.named_in(near := " ".join(words[start:]))
        if sentence.topic:
            return frozenset([sentence.topic, *named])
        if named and not re.search(r"\b(?:result|output)", near):
            return frozenset(named if " and " in near else named[-1:])
        return frozenset() if _INPUT.search(near) else None

    def _bounds(self, sentence: Sentence) -> Iterator[Claim]:
        text = sentence.text
        for pattern, ends in _BOUNDS.items():
            for found in re.finditer(pattern, text, re.IGNORECASE):
                before, after = text[: found.start()], text[found.end() :]
                if _is_conditional(before):
                    continue
                low, high = _interval(ends, list(map(number_of, found.groups())))
                subjects = self._subjects(before, sentence)
                noun = self._prose.named_in(" ".join(after.split()[:1]))
                is_length = _COUNTED.match(after) or (noun and noun[0].endswith("s"))
                claim = Claim(
                    "length" if is_length else "range", low, high, subjects or frozenset()
                )
                # What follows a rule's bound is the rule: "over 50 ships free".
                is_closed = bool(is_length or re.match(r"\W*(?:$|[,)]|and\b|inclusive)", after))
                is_direct = subjects and self._prose.named_in("".join(before.split()[-1:]))
                is_attached = _COPULA.search(before) or before.endswith(", ") or is_direct
                is_closed |= bool(is_direct) and found[0][0] in "<>≤≥"
                if subjects is None and before.endswith("(") and self._prose.has_one_name:
                    subjects = frozenset()
                if low > high:
                    continue
                if found[0].endswith("-based") and noun:
                    yield Claim("range", low, subjects=frozenset(noun))
                elif (sentence.topic or (subjects is not None and is_attached)) and is_closed:
                    yield claim
                elif is_length and high == inf and re.search(r"\b(?:of|given|takes) $", before):
                    yield claim._replace(subjects=frozenset(noun))

    def orders(self) -> Iterator[tuple[str, str, bool]]:
        """Pairs of names, the lesser first, and whether they must differ."""
        for sentence in self._said:
            text = _CONDITION.split(sentence.text)[0]
            text = _LENGTH.sub(lambda found: length_of(found[1] or found[2]), text)
            for found in _UP_TO.finditer(text):
                for subject in self._subjects(text[: found.start()], sentence) or ():
                    yield subject, found[1], False
            for left, sign, right in _COMPARED.findall(text):
                pair = (left, right) if sign[0] in "<≤" else (right, left)
                yield *pair, sign in "<>"
            for found in _COMPARED_IN_WORDS.finditer(text):
                left, right = found[1], found[4]
                yield (
                    (left, right, False)
                    if found["at_most"] or found["up_to"]
                    else (right, left, False)
                )


def length_of(name: str) -> str:
    """As `orders` names it."""
    return f"length_of_{name}"


def _is_conditional(before: str) -> bool:
    """A remark in brackets holds whatever the sentence around it says."""
    return bool(_CONDITION.search(before)) and not before.endswith("(")


def _interval(ends: str, numbers: list[int | float]) -> tuple[float, float]:
    first = numbers[0]
    return {
        "both": (first, numbers[-1]),
        "exact": (first, first),
        "low": (first, inf),
        "high": (-inf, first),
        "above": (nextafter(first, inf), inf),
        "below": (-inf, nextafter(first, -inf)),
    }[ends]
