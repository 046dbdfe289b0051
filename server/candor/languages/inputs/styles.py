"""Which strings belong at one place: one of a few words, a format, any word, or any text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from candor.languages.inputs import names
from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.formats import FORMATS, TOKEN, Format, Pattern
from candor.languages.inputs.values import (
    PLAUSIBLE,
    PROBABLE,
    RULED_OUT,
    UNUSUAL,
    Doubt,
    distinct,
    parts_of,
)

SENTENCES = (
    *("The quick brown fox", "hello world", "Hello, World!", "one two two", "it's 5 o'clock"),
    *("a", "Tea", "well-known fact", "Stop. Go on.", "order 66 of 120", "NASA and the moon"),
    *("snake_case", "camelCase", "a b c"),
)
_FREE = re.compile(
    r"s|text|txt|str|string|title|sentence|message|msg|body|comment|description|content|password"
    r"|paragraph|phrase|note|subject|query|caption|bio|post|input|raw|line|cell|chunk|typed|value"
)
# These lie beside a value in some format, and are not in it themselves.
_ASIDE = re.compile(r"key|sep|separator|delimiter|prefix|suffix|value|label|unit|name|default")
_PARSES = r"pars(?:e|ing)|\bform(?:at)?\b|written|such as|\blike [\"'`]|e\.g\.|separated"
_MALFORMED = (
    r"malformed|ill-formed|invalid|not (?:a )?valid|unparse?able|can(?:not|'t) be (?:parsed|read)"
    r"|(?:any|every)thing else|any other|garbage|junk|(?:does ?n[o']t|not) (?:match|look|parse)"
    r"|is ?n[o']t (?:an? |one |in )|\bbad\b|unrecogni|unknown|unsupported"
)
_OTHERS = r"other|else|missing|not (?:in|found|listed)"
_BLANKS = r"white ?space|\bspaces?\b|\bstrip|\btrim|blank"
_CASE = r"case|capital|upper|lower"
_UNICODE = r"accent|unicode|diacritic|emoji|non-ascii|utf-?8|umlaut"
_WORD = re.compile(r"[^\W\d_]{3,}")
_OPTION = re.compile(r"\w[\w /-]*")
_ALTERNATIVES = re.compile(r"\w+(?:, \w+)*(?:(?:/|,? or )\w+)+")
_UNIT = re.compile(r"\b(?!(?:a[nst]?|b[ey]|i[fnst]|o[fnr]|[dnst]o|up)\b)[a-zA-Z]{1,2}\b(?=[,/) ])")
_TURN_TO_RESULT = re.compile(r"->|=>|\b(?:into|becomes|gives|returns?|as|to)\b(?<!such as)", re.I)
_MARKS = {
    "comma": ",", "colon": ":", "semicolon": ";", "dash": "-", "hyphen": "-", "underscore": "_",
    "slash": "/", "backslash": "\\", "dot": ".", "period": ".", "quote": '"', "apostrophe": "'",
    "tab": "\t", "newline": "\n", "space": " ", "digit": "7", "punctuation": "!", "hash": "#",
    "pipe": "|", "plus": "+", "minus": "-", "percent": "%", "bracket": "[", "parenthese": "(",
}  # fmt: skip
# Text with more pairs of neighbours than this that no sample has is a jumble.
_MOST_NEW_PAIRS = 3


class Style:
    def __init__(self, evidence: Evidence, wrapper: str) -> None:
        """`wrapper` is the class that is built from the text, if any."""
        self._evidence, self._wrapper = evidence, wrapper
        prose, says = evidence.context.prose, evidence.says
        self._noun = names.singular("".join(names.words_of(wrapper or evidence.name)[-1:]))
        self._is_free = bool(_FREE.fullmatch(self._noun))
        self._is_part = evidence.is_item or len(evidence.names) > 1
        # What is said of spaces and emptiness is seldom said of a mapping's keys.
        is_plain = self._is_part and self._noun == "key" and not says(r"\bkeys?\b")
        self._has_blanks, self._is_any_case = says(_BLANKS) and not is_plain, says(_CASE)
        self._is_foreign = says(_UNICODE) or not "".join(evidence.seen).isascii()
        self._is_open = not wrapper and (evidence.context.judges or says(_MALFORMED))
        self._has_empty = says(r"(?<!non-)(?<!non)empty|blank") and not is_plain
        self.quoted = [text for s in prose.about(evidence.names) for text in prose.quoted(s.text)]
        # Characters that the documentation calls for.
        self.marks = [_MARKS[stem] for stem in sorted(names.stems_of(prose.text) & _MARKS.keys())]
        self.marks += ["\n"] * (says(r"\blines\b|paragraph") and self._noun != "line")
        self.marks += re.findall(r"(?<!\S)[#@$%&*=|/](?![^\s,.])", prose.text)
        self.marks += ["é", "ü", "ñ"] * self._is_foreign
        self._lengths = [] if evidence.is_item else evidence.lengths()
        cases = {"lower": str.lower, "upper": str.upper}
        claimed = (cases[claim.kind] for claim in evidence.claims("lower", "upper"))
        self.case = next((c for c in claimed if all(c(t) == t for t in evidence.seen)), None)
        self.matches: Callable[[str], bool] | None = None
        self.is_word = False
        self.samples = distinct(self._learn())
        self._characters = {
            *"".join(evidence.values),
            *"".join([*self.quoted, *self.marks]) * (not is_plain),
        }
        self._pairs = {pair for text in self.samples for pair in _neighbours(text)}

    def _learn(self) -> list[str]:
        """Sets what a valid text is like, and returns some."""
        evidence = self._evidence
        known = [text for text in evidence.values if text.strip()]
        shown = [text for text in evidence.seen if text.strip()] or known
        if options := [] if self._wrapper else distinct(self._options(shown)):
            self._is_open |= evidence.says(_OTHERS)
            self.matches = options.__contains__
            return options
        if found := self._format(shown):
            # A format's pattern is narrower than real values are, so those that hold one count.
            shown = [text for text in [*known, *self.quoted] if found.is_most_of(text)]
            self.matches = lambda text: found.matches(text) or text in shown
            return [*shown, *found.samples.split()]
        parses = evidence.says(_PARSES) or "parse" in evidence.context.declaration.name.lower()
        told = self._told()
        shown = shown or told * parses
        if 2 * sum(map(_is_coded, shown)) > len(shown) and (parses or not self._is_free):
            samples = [*filter(_is_coded, shown), *evidence.seen]
            marks = set(re.findall(r"[\W_]", "".join(samples)))
            leads = {TOKEN.findall(text)[0] for text in samples if text[:1].isalpha()}
            samples += [
                t for t in [*known, *told] if _is_coded(t) and (not marks or marks & set(t))
            ]
            samples += [t for t in self.quoted if _is_coded(t) and TOKEN.findall(t)[0] in leads]
            words = [*self.quoted, *_UNIT.findall(evidence.context.prose.text)]
            self.matches = Pattern(distinct(samples), words, self._is_any_case).matches
            return samples
        is_spaced = self._is_free or any(" " in text.strip() for text in shown)
        is_told = not (shown or self._is_part) and evidence.says(r"\bwords\b|sentence|\bsplit")
        self.is_word = not (is_spaced or is_told)
        if not self.is_word:
            return [*known, *told, *SENTENCES]
        words = names.sample_words(evidence.name)
        return known + (
            words if self._is_any_case else [w if w.isupper() else w.lower() for w in words]
        )

    def _told(self) -> list[str]:
        """Values that the documentation shows, before it turns to the result."""
        prose = self._evidence.context.prose
        inputs = (_TURN_TO_RESULT.split(s.text)[0] for s in prose.about(self._evidence.names))
        return [t for text in inputs for t in prose.quoted(text) if len(t) > 2 and _is_coded(t)]

    def _options(self, shown: Sequence[str]) -> Iterator[str]:
        """A table's keys, or words that are listed, if the known values are among them."""
        evidence = self._evidence
        for listed, is_named in self._lists():
            options = [
                o for o in listed if type(o) is str and not evidence.context.prose.is_name(o)
            ]
            if len(options) > 1 and all(map(_OPTION.fullmatch, options)):
                folded = {option.lower() for option in options}
                hits = sum(text.strip().lower() in folded for text in shown)
                is_sole = is_named and not (evidence.seen or self._is_free)
                if is_sole or 2 * hits >= len(shown) > 0:
                    yield from (*options, *evidence.seen)

    def _lists(self) -> Iterator[tuple[Sequence[object], bool]]:
        """Each with whether it is said to be for this place."""
        evidence, prose, name = self._evidence, self._evidence.context.prose, self._evidence.name
        for title, table in evidence.context.declaration.constants.items():
            is_named = not names.stems_of(title).isdisjoint(names.stems_of(name))
            is_named |= any(
                title in s.text and name in prose.named_in(s.text) for s in prose.sentences
            )
            yield list(table) if isinstance(table, dict) else parts_of(table), is_named
        for text, topic in prose.about(evidence.names):
            subject = prose.named_in(re.split("[\"']", text)[0])[-1:]
            yield prose.quoted(text), name in (topic, *subject)
            yield from (
                (re.split(r",? or |, |/", one), False) for one in _ALTERNATIVES.findall(text)
            )
        yield self.quoted, False

    def _format(self, shown: Sequence[str]) -> Format | None:
        evidence = self._evidence

        def merit(one: Format) -> tuple[bool, bool, bool]:
            is_named, is_told = bool(re.fullmatch(one.named, self._noun)), evidence.says(one.told)
            return is_named and is_told, is_told and not _is_loose(one), is_named

        for one in sorted(FORMATS, key=merit, reverse=True):
            is_named, hits = merit(one)[2], sum(one.matches(text.strip()) for text in shown)
            is_told = evidence.says(one.told) and not (_is_loose(one) and self._is_free)
            if not shown:
                is_held = _ASIDE.fullmatch(self._noun) or evidence.says(
                    r"\b(?:in|from) (?:\w+ )?`?text"
                )
                if is_named or (is_told and not is_held):
                    return one
            elif is_named or is_told or not _is_loose(one):
                is_lenient = self._is_open or not evidence.seen
                if hits * (1 + is_lenient) >= len(shown):
                    return one
        return None

    def doubt(self, text: str) -> Doubt | None:
        name = self._evidence.title
        if text in self._evidence.seen:
            return None
        if not all(claim.low <= len(text) <= claim.high for claim in self._lengths):
            return Doubt(f"{name} of another length" if text else f"empty {name}", RULED_OUT)
        if not all(map(self._is_plain, set(text))):
            return Doubt(f"rare characters in {name}", UNUSUAL)
        if self.case and self.case(text) != text:
            return Doubt(f"{name} in another case", RULED_OUT)
        if not text:
            is_key = self.is_word and (self._is_part or self._noun.startswith(("sep", "delim")))
            is_odd = is_key or (self.matches and not self._is_open)
            return Doubt(
                f"empty {name}", PROBABLE if self._has_empty else UNUSUAL if is_odd else PLAUSIBLE
            )
        if not self.matches:
            return self._doubt_of_free(text)
        bare = re.sub(r" *([^\w ]) *", r"\1", text.strip()) if self._has_blanks else text
        if bare and any(
            map(self.matches, [text, bare, *[bare.lower(), bare.upper()] * self._is_any_case])
        ):
            return self._doubt_of_words(text)
        is_tidy = len(_neighbours(text) - self._pairs) < _MOST_NEW_PAIRS
        return Doubt(f"malformed {name}", PLAUSIBLE if self._is_open and is_tidy else UNUSUAL)

    def _is_plain(self, character: str) -> bool:
        if character in "\n\t":
            return character in self._characters or (character == "\t" and self._has_blanks)
        is_known = character.isascii() or self._is_foreign
        return (
            is_known and character.isprintable()
        ) or character in self._evidence.context.prose.text

    def _doubt_of_free(self, text: str) -> Doubt | None:
        name, known = self._evidence.title, self._evidence.values
        new_pairs = len(_neighbours(text) - self._pairs)
        if re.search(r"\A | \Z|  ", text) and not self._has_blanks:
            return Doubt(f"stray spaces in {name}", UNUSUAL if self.is_word else PLAUSIBLE)
        if self.is_word and (self._noun in ("key", "name") or not self._is_open):
            chance = UNUSUAL if known or self._is_part else PLAUSIBLE
            if set(re.findall(r"[\W_]", text.strip())) - self._characters:
                return Doubt(f"punctuation in {name}", chance)
            if not (
                self._is_any_case or text == text.lower() or any(map(str.isupper, self._characters))
            ):
                return Doubt(f"capitals in {name}", UNUSUAL if self._is_part else PLAUSIBLE)
        if new_pairs:
            return Doubt(
                f"odd text in {name}", PROBABLE if new_pairs <= _MOST_NEW_PAIRS else UNUSUAL
            )
        return self._doubt_of_words(text)

    def _doubt_of_words(self, text: str) -> Doubt | None:
        """Where plain words would do as well, they make the better question."""
        context = self._evidence.context
        known = " ".join([*self.samples, *context.texts, context.prose.text])
        words = set(_WORD.findall(text))
        if (
            not self._is_any_case
            and self.matches
            and any(w not in known and w.lower() in known for w in words)
        ):
            return Doubt(f"capitals in {self._evidence.title}", PLAUSIBLE)
        if {word.lower() for word in words} - set(_WORD.findall(known.lower())):
            return Doubt(f"made-up words in {self._evidence.title}", PLAUSIBLE)
        return None


def _neighbours(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["start", *re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text)), "end"]))


def _is_loose(one: Format) -> bool:
    """It takes almost any word, so that a match says little."""
    return one.matches("a") or one.matches("1234567")


def _is_coded(text: str) -> bool:
    """Whether it is neither a word nor a run of words."""
    if re.search(r"[^\W\d]{2},? [^\W\d]{2}", text):
        return bool(re.search(r"\w[=|]\w|\A[\[\d]\S*[-:]\d", text))
    return bool(re.search(r"\d|\w[^\w\s'-]+ ?\w|\A[A-Z]{2,4}\Z", text))
