"""Turn an example told in words, such as "a mask of 24 gives 255.255.255.0", into a call."""

import ast
import re
from collections.abc import Iterator, Sequence

from candor.core.target import Contract, Example, Probe
from candor.languages.phrases import INVALID_MARK
from candor.languages.python.spec.examples import call_end, prompt_blocks
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import parse_expression

_MOST = 4
_LONGEST_TEXT = 5000
_SENTENCE_END = re.compile(r"\n\s*\n(?!\s*Output)|[.;]\s+(?=[A-Za-z])|\n(?=\s*(?:For|Input|[-*] ))")
_VERB = re.compile(
    r"\b(?:gives?|yields?|becomes?|produces?|returns?|results? in|maps to|turns into)\b"
    r"|\b(?:output|result|answer)(?: (?:should|will|would|must) be| is|:)|=?=>|->|→",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*'|`+[^`\n]+`+|[\[({]|(?:True|False|None)\b"""
    r"|-?\d(?:[\w.:/-]*\w)?)"
)
# These speak of a range of inputs, or of a property of one.
_GENERAL = re.compile(r"\b(?:if|when|unless|than|above|below|between|least|most|not)\b|[<>%]", re.I)


def plain_words(lines: list[tuple[int, str]], contracts: Sequence[Contract]) -> str:
    """The documentation without its doctests, its contracts and the calls that it rules out."""
    taken = {at for block in prompt_blocks(lines) for at in block}
    marks = [INVALID_MARK, *(contract.expression for contract in contracts)]
    texts = (text for at, (_, text) in enumerate(lines) if at not in taken)
    return "\n".join(text for text in texts if not any(mark in text for mark in marks))


def prose_examples(lines: list[tuple[int, str]], header: Header) -> list[Example]:
    """Guesses: they guard nothing until the user has confirmed them."""
    if header.binding != "function":
        return []
    text = "\n".join(line for _, line in lines)[:_LONGEST_TEXT]
    prose = re.sub(r"(?m)^\s*>>>.*(?:\n\s*\S.*)*", "", text)
    sentences = (" ".join(part.split()) for part in _SENTENCE_END.split(prose))
    found = (_example(words, header) for words in sentences if f"{header.name}(" not in words)
    return [example for example in found if example][:_MOST]


def _example(sentence: str, header: Header) -> Example | None:
    verb = next((v for v in _VERB.finditer(sentence) if any(_values(sentence[: v.start()]))), None)
    if verb is None or _GENERAL.search(_VALUE.sub("", sentence[: verb.start()])):
        return None
    given, results = list(_values(sentence[: verb.start()])), list(_values(sentence[verb.end() :]))
    required = sum(not (parameter.default or parameter.stars) for parameter in header.parameters)
    if not results or not required <= len(given) <= len(header.parameters):
        return None
    order = {parameter.name: at for at, parameter in enumerate(header.parameters)}
    if all(label in order for label, _ in given):
        given.sort(key=lambda pair: order[pair[0]])
    arguments = [
        f"{parameter.name}=" * parameter.keyword_only + _spelled(value, parameter.annotation)
        for parameter, (_, value) in zip(header.parameters, given, strict=False)
    ]
    want = _spelled(results[0][1], header.returns)
    return Example(Probe(f"{header.name}({', '.join(arguments)})", want), sentence, "prose", want)


def _values(text: str) -> Iterator[tuple[str, str]]:
    """Each value, with the name before it, as in `n = 3` and `a width of 3`."""
    at = 0
    while found := _VALUE.search(text, at):
        is_bracket = found[0] in "[({"
        at = (call_end(text, found.start()) if is_bracket else None) or found.end()
        value = text[found.start() : at].strip("`")
        is_name = found[0][0] == "`" and value.isidentifier() and _literal(value) is None
        if not is_name and (not is_bracket or _literal(value)):
            label = re.search(r"(\w+)(?: ?[=:]| of| is)? ?\Z", text[: found.start()][-60:])
            yield label[1] if label else "", value


def _literal(text: str) -> str | None:
    try:
        return repr(ast.literal_eval(parse_expression(text) or ""))
    except ValueError, TypeError, SyntaxError, RecursionError:
        return None


def _spelled(value: str, annotation: str) -> str:
    is_text = annotation == "str" and value[0] not in "\"'"
    return repr(value) if is_text else _literal(value) or repr(value)
