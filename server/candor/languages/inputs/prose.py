"""A function's documentation as sentences, each with the parameters that it speaks of."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from candor.languages.inputs.names import singular, stems_of, words_of

_LONGEST = 6000
_ENTRY = re.compile(
    r"(?:[@:](?:param|arg|argument)\s+(?:\{.*\}\s*)?\[?(?:\w+\.)?(?P<tagged>\w+)\S*\s*-?"
    r"|(?:[-*]\s+)?`*(?P<listed>\w+)`*(?:\s*\([^)]*\))?(?:\s?:|\s+--?\s))\s*"
)
_SECTION = re.compile(r"[@:]?(returns?|yields?|raises?|throws?)(?::|$|(?<=[@:]\w{5})\w*\b)", re.I)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\.)[.!?](?:\s+|$)|;\s+")
_QUOTED = re.compile(r"""(?<!\w)(?:"([^"\n]{1,60})"|'([^'\n]{1,60})'|`+([^`\n]{1,60})`+)(?!\w)""")
_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?<![\d.])\d+(?:[,_]\d{3})*(?:\.\d+)?")
_TUPLE = re.compile(r"(?<!\w)[(\[](\w+(?: \w+){0,2}(?:, \w+(?: \w+){0,2})+)[)\]]")
_DECLARED = re.compile(
    r"\s+(?:self\.|this\.|(?:public|private|readonly) )*(?P<name>\w+)\??\s?[:=]"
    r"(?:.*?\s(?:#|//|/\*+) (?P<remark>.*))?"
)
_COMMENT = re.compile(r"\s+(?:#|//|/\*\*) (.*)")
NUMBER_WORDS = dict(
    zip(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
        range(11),
        strict=True,
    )
)
ERROR = re.compile(r"(?i)\b(?:rais|throw|reject|refus)|(?:error|exception)\b")


class Sentence(NamedTuple):
    text: str
    # The parameter in whose entry it stands, or `return` or `raise` for those sections.
    topic: str = ""


class Prose:
    def __init__(self, text: str, names: Collection[str]) -> None:
        """`names` are those of the parameters, and of the fields of their values."""
        self.text, self._names = text[:_LONGEST], [name for name in names if name]
        self.sentences = [
            Sentence(part, topic)
            for topic, paragraph in self._paragraphs()
            for part in _SENTENCE_END.split(" ".join(paragraph))
            if part.strip()
        ]
        self._subjects = {s: {*self.named_in(s.text), s.topic} & set(names) for s in self.sentences}

    def _paragraphs(self) -> list[tuple[str, list[str]]]:
        paragraphs: list[tuple[str, list[str]]] = [("", [])]
        for line in map(str.strip, self.text.split("\n")):
            entry = _ENTRY.match(line)
            if entry and (name := entry["tagged"] or entry["listed"]) in self._names:
                paragraphs.append((name, [line[entry.end() :]]))
            elif section := _SECTION.match(line):
                is_error = ERROR.match(section[1])
                paragraphs.append(("raise" if is_error else "return", [line]))
            elif not line or re.match(r"[-*•] ", line):
                paragraphs.append(("", [line[2:]]))
            elif line.strip("-"):
                paragraphs[-1][1].append(line)
        return paragraphs

    @property
    def has_one_name(self) -> bool:
        return len(self._names) == 1

    def is_name(self, word: str) -> bool:
        return word in self._names

    def named_in(self, text: str) -> list[str]:
        """In order. `limit` is named by "limits", and `unit_price` by "price"."""
        found = []
        for word in re.findall(r"(?!a [a-z](?!nd b\b))\b[^\W\d]\w*", re.sub(r"\bA\b", "", text)):
            stem = singular(word.lower())
            exact = [name for name in self._names if name.lower() == word.lower()]
            found += exact or [n for n in self._names if len(stem) > 2 and stem in stems_of(n)]
        return found

    def says(self, pattern: str, about: Collection[str] = ()) -> bool:
        """With `about`, sentences that speak only of other names are passed over."""
        return any(re.search(pattern, s.text, re.IGNORECASE) for s in self.about(about))

    def about(self, names: Collection[str]) -> Iterator[Sentence]:
        for sentence, subjects in self._subjects.items():
            is_general = not (names and subjects) or re.match(r"(?i)both|all ", sentence.text)
            if is_general or not subjects.isdisjoint(names):
                yield sentence

    def quoted(self, text: str | None = None) -> list[str]:
        """Without the parameters' own names in backticks."""
        found = (
            (double or single or code.strip("'\""), bool(code))
            for double, single, code in _QUOTED.findall(self.text if text is None else text)
        )
        texts = (text for text, is_code in found if text and not (is_code and text in self._names))
        return list(dict.fromkeys(text.replace("\\n", "\n").replace("\\t", "\t") for text in texts))

    @cached_property
    def numbers(self) -> list[int | float]:
        spelled = (NUMBER_WORDS[word] for word in words_of(self.text) if word in NUMBER_WORDS)
        return [*map(number_of, _NUMBER.findall(self.text)), *spelled]

    def tuples(self, about: Collection[str] = ()) -> list[list[str]]:
        """The names in "(low, high)", those in its own entry first."""
        own = set(self.about(about))
        said = sorted(
            self.sentences, key=lambda s: (s.topic not in about, s.topic == "return", s not in own)
        )
        found = (text for s in said for text in _TUPLE.findall(s.text) if text[0].isalpha())
        return [text.replace(", ", ",").replace(" ", "_").split(",") for text in found]

    @cached_property
    def errors(self) -> list[Sentence]:
        return [s for s in self.sentences if s.topic == "raise" or ERROR.search(s.text)]


def number_of(text: str) -> int | float:
    if text.lower() in NUMBER_WORDS:
        return NUMBER_WORDS[text.lower()]
    return (float if "." in text else int)(text.replace(",", "")[:40])


def remarks(module: str, names: Collection[str]) -> str:
    """Comments beside or above the declarations of those fields, as entries of documentation."""
    entries, above = {}, ""
    for line in module.split("\n"):
        found = _DECLARED.match(line)
        if found and found["name"] in names and (remark := found["remark"] or above):
            entries[found["name"]] = remark.removesuffix("*/")
        comment = _COMMENT.fullmatch(line)
        above = f"{above} {comment[1]}".strip() if comment else ""
    return "".join(f"\n\n{name}: {remark}" for name, remark in entries.items())
