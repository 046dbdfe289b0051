"""The strings that belong at one place: one of a few words, a format, a word, or any text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from candor.languages.inputs import names
from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.formats import FORMATS, TOKEN, Format, Pattern
from candor.languages.inputs.forms import Dice, Form, shortened
from candor.languages.inputs.values import (
    PLAUSIBLE,
    PROBABLE,
    RULED_OUT,
    UNUSUAL,
    Doubt,
    distinct,
    parts_of,
)

_SENTENCES = (
    *("hello world", "The quick brown fox", "Hello, World!", "one two two", "it's 5 o'clock"),
    *("a", "Tea", "well-known fact", "Stop. Go on.", "order 66 of 120", "NASA and the moon"),
    *("snake_case", "camelCase", "a b c"),
)
_FREE = re.compile(
    r"s|text|txt|str|string|title|sentence|message|msg|body|comment|description|content|password"
    r"|paragraph|phrase|note|subject|query|heading|caption|bio|post|input|raw|line|source|cell"
)
_PARSES = r"pars(?:e|ing)|\bform(?:at)?\b|written|such as|\blike [\"'`]|e\.g\.|separated"
_MALFORMED = (
    r"malformed|ill-formed|invalid|not (?:a )?valid|unparse?able|can(?:not|'t) be (?:parsed|read)"
    r"|(?:any|every)thing else|any other|garbage|junk|(?:does ?n[o']t|not) (?:match|look|parse|fit)"
    r"|is ?n[o']t (?:an? |one |in )|\bbad\b|unrecogni"
)
_OTHERS = rf"{_MALFORMED}|unknown|other|else|unsupported|missing|not (?:in|found|listed)|default to"
_BLANKS = r"white ?space|\bspaces?\b|\bstrip|\btrim|blank|padd"
_CASE = r"case|capital|upper|lower"
_UNICODE = r"accent|unicode|diacritic|emoji|non-ascii|utf-?8|umlaut"
_MARKS = {
    "comma": ",", "colon": ":", "semicolon": ";", "dash": "-", "hyphen": "-", "underscore": "_",
    "slash": "/", "backslash": "\\", "dot": ".", "period": ".", "quote": '"', "apostrophe": "'",
    "tab": "\t", "line": "\n", "newline": "\n", "space": " ", "digit": "7", "punctuation": "!",
    "hash": "#", "pipe": "|", "plus": "+", "minus": "-", "negative": "-", "percent": "%",
}  # fmt: skip
_SHAPES = {
    "empty": r"\A\Z",
    "blank": r"\A\s+\Z",
    "single": r"\A.\Z",
    "padded": r"\A\s|\s\Z",
    "gap": r"\S\s\s+\S",
    "words": r"\S \S+ \S",
    "lines": r"\n",
    "shouted": r"[A-Z]{2}",
    "capital": r"[A-Z][a-z]",
    "digit": r"\d",
    "mark first": r"\A[^\w\s]",
    "mark last": r"[^\w\s]\Z",
    "marks": r"[^\w\s]{2}",
    "repeat": r"\b(\w+)\b.*\b\1\b",
    "foreign": r"[^\x00-\x7f]",
}


class Texts(Form):
    def __init__(self, evidence: Evidence, wrapper: str = "") -> None:
        """`wrapper` is the class that is built from the text, if any."""
        super().__init__(evidence := evidence.only(str))
        context, says = evidence.context, evidence.says
        self._quoted = [
            t for s in context.prose.about(evidence.names) for t in context.prose.quoted(s.text)
        ]
        self._marks = [
            _MARKS[stem] for stem in sorted(names.stems_of(context.prose.text) & _MARKS.keys())
        ]
        everything = "".join([*evidence.seen, context.prose.text])
        self._is_foreign = says(_UNICODE) or not "".join(evidence.seen).isascii()
        self._foreign = set(everything)
        self._has_blanks, self._is_any_case = says(_BLANKS), says(_CASE)
        self._has_empty = "" in evidence.seen or says(r"(?<!non-)(?<!non)empty|blank")
        self._is_open = not wrapper and (context.judges or says(_MALFORMED))
        self._lengths = [
            claim
            for claim in evidence.claims("length")
            if not evidence.is_item
            and all(claim.low <= len(t) <= claim.high for t in evidence.seen)
        ]
        cases = {"lower": str.lower, "upper": str.upper}
        claimed = (cases[claim.kind] for claim in evidence.claims("lower", "upper"))
        self._case = next((c for c in claimed if all(c(t) == t for t in evidence.seen)), None)
        self._matches: Callable[[str], bool] | None = None
        self._is_word = False
        self._samples = distinct(self._learn(wrapper))
        self._judged: dict[str, list[Doubt]] = {}

    def _learn(self, wrapper: str) -> list[str]:
        """Sets what a valid text is like, and returns some."""
        evidence = self._evidence
        known = [text for text in evidence.values if text.strip()]
        if options := [] if wrapper else self._options():
            self._is_open = evidence.context.judges or evidence.says(_OTHERS)
            self._matches = options.__contains__
            return options
        if found := self._format(wrapper):
            told = [text for text in self._quoted if found.matches(text)]
            self._matches = found.matches
            return [*filter(found.matches, known), *told, *found.samples.split()]
        words = names.words_of(evidence.name)
        is_free = bool(words and _FREE.fullmatch(names.singular(words[-1])))
        parses = evidence.says(_PARSES) or "parse" in evidence.context.declaration.name.lower()
        told = self._told() if parses else []
        shown = [text for text in evidence.seen if text.strip()] or known or told
        if 2 * sum(map(_is_coded, shown)) > len(shown) and (parses or not is_free):
            marks = set(re.findall(r"[\W_]", "".join(shown)))
            alike = [t for t in [*known, *told] if _is_coded(t) and (not marks or marks & set(t))]
            samples = [*evidence.seen, *alike]
            units = [
                *self._quoted,
                *re.findall(r"\b[a-zA-Z]{1,2}\b(?=[,/) ])", evidence.context.prose.text),
            ]
            self._matches = Pattern(samples, set(units) - _SHORT_WORDS, self._is_any_case).matches
            return samples
        is_spaced = any(" " in text.strip() for text in shown)
        self._is_word = not (is_free or is_spaced) and (
            bool(shown)
            or evidence.is_item
            or len(evidence.names) > 1
            or not evidence.says(r"\bwords\b|sentence")
        )
        return [
            *known,
            *told,
            *(names.sample_words(evidence.name) if self._is_word else _SENTENCES),
        ]

    def _told(self) -> list[str]:
        """Values that the documentation shows, before it turns to the result."""
        prose = self._evidence.context.prose
        inputs = (
            re.split(r"->|=>|\b(?:into|becomes|gives|returns?|as|to)\b(?<!such as)", s.text)[0]
            for s in prose.about(self._evidence.names)
        )
        return [t for text in inputs for t in prose.quoted(text) if len(t) > 2 and _is_coded(t)]

    def _options(self) -> list[str]:
        """A table's keys, or words that are listed in quotes, if known values are among them."""
        evidence, prose = self._evidence, self._evidence.context.prose
        lists = []
        for name, table in evidence.context.declaration.constants.items():
            is_named = not names.stems_of(name).isdisjoint(names.stems_of(evidence.name)) or any(
                name in s.text and evidence.name in prose.named_in(s.text) for s in prose.sentences
            )
            lists.append((list(table if isinstance(table, dict) else parts_of(table)), is_named))
        for sentence in prose.about(evidence.names):
            is_named = evidence.name in (
                sentence.topic,
                *prose.named_in(re.split("[\"']", sentence.text)[0])[-1:],
            )
            lists.append((prose.quoted(sentence.text), is_named))
        lists.append((self._quoted, False))
        fitting = []
        for options, is_named in lists:
            if len(options) > 1 and all(
                type(o) is str and re.fullmatch(r"\w[\w /-]*", o) for o in options
            ):
                folded = {option.lower() for option in options}
                hits = [
                    text.strip().lower() in folded for text in evidence.seen or evidence.guessed
                ]
                is_free = _FREE.fullmatch(names.singular(evidence.name))
                if 2 * sum(hits) >= len(hits) > 0 or (is_named and not (evidence.seen or is_free)):
                    fitting.append([*options, *evidence.seen])
        return distinct(option for options in fitting for option in options)

    def _format(self, wrapper: str) -> Format | None:
        evidence = self._evidence
        words = [names.singular(word) for word in names.words_of(wrapper or evidence.name)]
        last = "".join(words[-1:])
        is_free = _FREE.fullmatch(last)
        shown = [text.strip() for text in evidence.seen or evidence.guessed if text.strip()]

        def merit(one: Format) -> tuple[bool, bool]:
            is_named = bool(re.fullmatch(one.named, last))
            return is_named and evidence.says(one.told), is_named or evidence.says(one.told)

        for one in sorted(FORMATS, key=merit, reverse=True):
            is_named, hits = re.fullmatch(one.named, last), sum(map(one.matches, shown))
            # These take almost any word, so that a match says little.
            is_loose = one.matches("a") or one.matches("1234567")
            is_borne_out = (
                hits == len(shown)
                if evidence.seen and not self._is_open
                else 2 * hits >= len(shown)
            )
            if (
                shown
                and is_borne_out
                and (merit(one)[1] or not is_loose)
                and (is_named or not (is_loose and is_free))
            ):
                return one
            is_told = (
                evidence.says(one.told)
                and not (is_loose and is_free)
                and last not in ("key", "sep", "prefix", "suffix", "value", "label", "unit")
            )
            if not shown and (
                is_named or (is_told and not evidence.says(r"\b(?:in|from) (?:the |a )?`?text"))
            ):
                return one
        return None

    def doubts(self, text: str) -> list[Doubt]:
        if text not in self._judged:
            self._judged[text] = list(self._doubts(text))
        return self._judged[text]

    def _doubts(self, text: str) -> Iterator[Doubt]:
        name = self._evidence.title
        if text in self._evidence.seen:
            return
        if not all(claim.low <= len(text) <= claim.high for claim in self._lengths):
            yield Doubt(f"{name} of another length" if text else f"empty {name}", RULED_OUT)
        elif not all(
            c.isascii() or c in self._foreign or (self._is_foreign and c.isprintable())
            for c in text
        ) or re.search(r"[^\S\n\t ]|[\0-\x08\x0e-\x1f\x7f]", text):
            yield Doubt(f"rare characters in {name}", UNUSUAL)
        elif self._case and self._case(text) != text:
            yield Doubt(f"{name} in another case", RULED_OUT)
        elif not text:
            is_coded = self._matches and not self._is_open
            is_odd = is_coded or (
                self._is_word
                and (
                    self._evidence.is_item
                    or len(self._evidence.names) > 1
                    or re.match("sep|delim", name)
                )
            )
            yield Doubt(
                f"empty {name}", PROBABLE if self._has_empty else UNUSUAL if is_odd else PLAUSIBLE
            )
        elif self._matches:
            bare = re.sub(r" *([^\w ]) *", r"\1", text.strip()) if self._has_blanks else text
            forms = [text, bare, *([bare.lower(), bare.upper()] * self._is_any_case)]
            if not any(map(self._matches, forms)):
                yield Doubt(f"malformed {name}", PLAUSIBLE if self._is_open else UNUSUAL)
        else:
            yield from self._doubts_of_free(text)

    def _doubts_of_free(self, text: str) -> Iterator[Doubt]:
        evidence, name = self._evidence, self._evidence.title
        shown = {*"".join([*evidence.values, *self._quoted, *self._marks])}
        if set(text) & {"\n", "\t"} - shown and not ("\t" in text and self._has_blanks):
            yield Doubt(f"line breaks or tabs in {name}", UNUSUAL)
        elif re.search(r"\A\s|\s\Z|\s\s", text) and not self._has_blanks:
            yield Doubt(f"stray spaces in {name}", UNUSUAL if self._is_word else PLAUSIBLE)
        elif self._is_word and set(re.findall(r"[\W_]", text)) - shown and not self._is_open:
            yield Doubt(f"punctuation in {name}", UNUSUAL if evidence.values else PLAUSIBLE)

    @property
    def _pieces(self) -> list[str]:
        foreign = ["é", "ü", "ñ"] * self._is_foreign
        return [*self._evidence.context.texts, *self._marks, *foreign]

    def draw(self, dice: Dice) -> str:
        text = dice.choice(self._samples)
        for _ in range(3 * (dice.random() < 0.3)):
            if not self.doubts(other := self.varied(text, dice, ())):
                return other
        return self._case(text) if self._case else text

    def edges(self, text: str) -> list[str]:
        plain = ["", text[:1], text.upper(), text.lower(), text.title(), f" {text} ", " ", text * 2]
        plain += [text.replace(" ", "  ", 1), text[:-1], *self._samples[:10]]
        return plain + [placed for piece in self._pieces for placed in _placed(piece, text)]

    def varied(self, text: str, dice: Dice, nearby: Sequence[Any]) -> str:
        nearby = [other for other in nearby if isinstance(other, str)]
        roll, tokens = dice.random(), TOKEN.findall(text)
        if roll < 0.2 and nearby:
            other = dice.choice(nearby)
            part = dice.choice([other, *TOKEN.findall(other), other[:2], other[-2:]])
            return dice.choice(
                [other, other, other.swapcase(), part, text + other, f"{other} {text}"]
            )
        if roll < 0.3 or not tokens:
            return dice.choice(self._samples)
        at, end = sorted(dice.choices(range(len(tokens) + 1), k=2))
        others = TOKEN.findall(dice.choice(self._samples))
        if roll < 0.5:
            tokens = dice.choice(
                [
                    tokens[:at] + tokens[end:],
                    tokens[:end] + tokens[at:],
                    tokens[:at] + others[dice.randint(0, len(others)) :],
                    [
                        *tokens,
                        dice.choice(_joints(text, self._marks)),
                        *dice.choice([others, tokens]),
                    ],
                ]
            )
        elif roll < 0.7:
            tokens.insert(
                dice.choice([0, at, len(tokens)]),
                dice.choice([*self._pieces, *self._pieces, " ", "-", ".", "2"]),
            )
        else:
            at = dice.choice([n for n, token in enumerate(tokens) if token.isalnum()] or [0])
            tokens[at] = self._token(tokens[at], dice, others + tokens)
        return "".join(tokens)

    def _token(self, token: str, dice: Dice, others: list[str]) -> str:
        if token.isascii() and token.isdigit() and len(token) < 20:
            marks = [int(abs(n)) + step for n in self._evidence.context.numbers for step in (0, -1)]
            number = int(token)
            near = [0, 1, number + 1, number - 1, number * 10, dice.randrange(10 ** len(token))]
            text = str(abs(dice.choice(dice.choice([near, marks or near]))))
            return text.zfill(len(token)) if dice.random() < 0.5 else text
        words = [word for word in (*others, *self._pieces, *self._quoted) if word.isalpha()]
        cased = [token.upper(), token.lower(), token.title(), token[:1], token + token[-1]]
        return dice.choice(dice.choice([cased, words or cased, words or cased]))

    def resized(self, text: str, length: int, dice: Dice) -> list[str]:
        filler = (text or "a") if self._is_word or self._matches else f"{text} {_SENTENCES[1]} "
        longer = (filler.lstrip() * (length + 1))[:length]
        return [re.sub(r"\s\Z", "s", longer), text[:1] * (length - len(text)) + text[-length:]]

    def smaller(self, text: str) -> list[str]:
        words = text.split(" ")
        return [*map(" ".join, shortened(words)), *map("".join, shortened(TOKEN.findall(text)))]

    def traits(self, text: str) -> Iterator[object]:
        yield from (shape for shape, pattern in _SHAPES.items() if re.search(pattern, text))
        for piece in self._pieces:
            if piece in text:
                yield piece, text.startswith(piece), text.endswith(piece)
        if self._matches and text in self._samples:
            yield "sample", text


_SHORT_WORDS = {
    "a",
    "an",
    "as",
    "at",
    "be",
    "by",
    "if",
    "in",
    "is",
    "it",
    "of",
    "on",
    "or",
    "so",
    "to",
    "no",
    "do",
    "up",
}


def _is_coded(text: str) -> bool:
    """Whether it is neither a word nor a run of words."""
    if re.search(r"[^\W\d]{2},? [^\W\d]{2}", text):
        return bool(re.search(r"\w[=|]\w|\A[\[\d]\S*[-:]\d", text))
    return bool(re.search(r"\d|\w[^\w\s'-]+ ?\w", text))


def _joints(text: str, marks: Sequence[str]) -> list[str]:
    return [*re.findall(r"[,;&|/\n ]+", text), *marks] or [" "]


def _placed(piece: str, text: str) -> list[str]:
    """Alone, at each end, and in place of the last part that is like it."""
    head, mark, _ = text.rpartition(piece[0])
    word = re.sub(r"[^\W_]+(?=[\W_]*\Z)", lambda _: piece, text, count=1)
    return [head + piece if mark and len(piece) > 1 else word, piece, text + piece, piece + text]
