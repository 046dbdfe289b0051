"""Draw and vary the strings at one place, a token at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from candor.languages.inputs.evidence import Evidence
from candor.languages.inputs.formats import TOKEN
from candor.languages.inputs.forms import Dice, Form, shortened
from candor.languages.inputs.styles import SENTENCES, Style
from candor.languages.inputs.values import LIKELY, Doubt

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
        super().__init__(evidence := evidence.only(str))
        self._style = Style(evidence, wrapper)
        self._samples, self._doubt = self._style.samples, cache(self._style.doubt)

    def doubts(self, text: str) -> list[Doubt]:
        return list(filter(None, [self._doubt(text)]))

    @property
    def _pieces(self) -> list[str]:
        return [*self._evidence.context.texts, *self._style.marks]

    def draw(self, dice: Dice) -> str:
        text = dice.choice(self._samples)
        for _ in range(3 * (dice.random() < 0.3)):
            if not self._doubt(other := self.varied(text, dice, ())):
                return other
        return self._style.case(text) if self._style.case else text

    def edges(self, text: str) -> list[str]:
        plain = ["", text[:1], text.upper(), text.lower(), text.title(), f" {text} ", " ", text * 2]
        plain += [text.replace(" ", "  ", 1), text[:-1], *self._samples[:10]]
        return plain + [placed for piece in self._pieces for placed in _placed(piece, text)]

    def varied(self, text: str, dice: Dice, nearby: Sequence[Any]) -> str:
        """Few changes keep to a format, so it has several tries."""
        for _ in range(4):
            other = self._changed(text, dice, nearby)
            if other != text and all(doubt.chance >= LIKELY for doubt in self.doubts(other)):
                break
        return other

    def _changed(self, text: str, dice: Dice, nearby: Sequence[Any]) -> str:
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
                        dice.choice(_joints(text, self._style.marks)),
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
        words = [word for word in (*others, *self._pieces, *self._style.quoted) if word.isalpha()]
        cased = [token.upper(), token.lower(), token.title(), token[:1], token + token[-1]]
        return dice.choice(dice.choice([cased, words or cased, words or cased]))

    def resized(self, text: str, length: int, dice: Dice) -> list[str]:
        filler = (
            (text or "a")
            if self._style.is_word or self._style.matches
            else f"{text} {SENTENCES[0]} "
        )
        longer = (filler.lstrip() * (length + 1))[:length]
        bare = text.strip()
        ends = bare[: (length + 1) // 2] + bare[len(bare) - length // 2 :]
        return [
            re.sub(r"\s\Z", "s", longer),
            text[:1] * (length - len(text)) + text[-length:],
            ends,
        ]

    def shifted(self, text: str, gap: float) -> list[str]:
        others = []
        for found in list(re.finditer(r"[0-9]{1,9}", text))[:4]:
            # The digits may be hours where the code counts minutes, or dollars for cents.
            steps = {round(sign * gap / unit) for unit in (1, 60, 100, 3600) for sign in (1, -1)}
            for number in sorted(int(found[0]) + step for step in (steps - {0}) | {1, -1}):
                others.append(
                    f"{text[: found.start()]}{number:0{len(found[0])}}{text[found.end() :]}"
                )
        return [other for other in others if not self._doubt(other)]

    def smaller(self, text: str) -> list[str]:
        words = text.split(" ")
        return [*map(" ".join, shortened(words)), *map("".join, shortened(TOKEN.findall(text)))]

    def traits(self, text: str) -> Iterator[object]:
        yield from (shape for shape, pattern in _SHAPES.items() if re.search(pattern, text))
        for piece in self._pieces:
            if piece in text:
                yield piece, text.startswith(piece), text.endswith(piece)
        if self._style.matches and text in self._samples:
            yield "sample", text


def _joints(text: str, marks: Sequence[str]) -> list[str]:
    return [*re.findall(r"[,;&|/\n ]+", text), *marks] or [" "]


def _placed(piece: str, text: str) -> list[str]:
    """Alone, at each end, and in place of the last part that is like it."""
    head, mark, _ = text.rpartition(piece[0])
    word = re.sub(r"[^\W_]+(?=[\W_]*\Z)", lambda _: piece, text, count=1)
    return [head + piece if mark and len(piece) > 1 else word, piece, text + piece, piece + text]
