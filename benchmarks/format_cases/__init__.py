"""The thirty formats, each as a module of its own."""

import ast
import doctest
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from candor.core.target import Candidate, Source
from candor.core.text import apply_edits
from candor.languages.base import Function
from candor.languages.python.language import Python

_FORMAT = re.compile(r"^    format:.*\n(?:        .*\n)*\n", re.MULTILINE)
_CHARACTERS = "0123456789" * 3 + "abcdefgABCDEFGxXrwWMP" + ".,:-+/_=# \né"


@dataclass(frozen=True)
class Refused:
    why: str
    is_value_error: bool = True


def outcome(parser: Callable[[Any], Any], given: str | bytes) -> Any:
    try:
        return parser(given)
    except Exception as error:
        return Refused(str(error) or type(error).__name__, isinstance(error, ValueError))


def alike(a: Any, b: Any) -> bool:
    if isinstance(a, Refused) and isinstance(b, Refused):
        return a.is_value_error == b.is_value_error
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def opened(text: str) -> Function:
    return Python().open(Source(text), Python().targets(text)[-1])


@dataclass(frozen=True)
class Case:
    name: str
    is_binary: bool
    # Every third is for tuning.
    is_held_out: bool
    # With its format and its body.
    text: str

    @property
    def stub(self) -> str:
        """Only the words and the example."""
        head = self.text[: opened(self.text).target.body.start]
        return (
            _FORMAT.sub("", head).replace("import struct\n", "").replace("import re\n", "") + "\n"
        )

    def loaded(self, text: str) -> Callable[[Any], Any]:
        """Only for this folder's code and what is compiled from it. A model's needs the sandbox."""
        exec(text, names := {"__name__": __name__})
        return names[self.name]

    def saved(self, candidate: Candidate) -> str:
        return apply_edits(self.text, opened(self.text).bodies.edits(candidate))

    @cached_property
    def compiled(self) -> Callable[[Any], Any]:
        return self.loaded(self.saved(opened(self.text).formats.stated.parser))

    @cached_property
    def solved(self) -> list[Any]:
        probes = opened(self.text).formats.stated.probes
        return [ast.parse(probe.source, mode="eval").body.args[0].value for probe in probes]

    def mutations(self, number: int) -> Iterator[Any]:
        """A random walk from its example among the inputs that its own parser accepts."""
        parser, rng = self.loaded(self.text), random.Random(self.name)
        call = ast.parse(doctest.DocTestParser().get_examples(parser.__doc__)[0].source)
        accepted = [next(n.value for n in ast.walk(call) if isinstance(n, ast.Constant))]
        for _ in range(number):
            given = rng.choice(accepted)
            for _ in range(rng.choice((1, 1, 2, 3))):
                given = _mutated(given, rng)
            yield given
            if (result := outcome(parser, given)) and not isinstance(result, Refused):
                accepted.append(given)


def _mutated(given: Any, rng: random.Random) -> Any:
    at = rng.randrange(len(given) + 1)
    if isinstance(given, str):
        new = rng.choice(_CHARACTERS)
    else:
        old = given[at] if at < len(given) else 0
        choices = old ^ 1 << rng.randrange(8), old + 1, old - 1, 0, rng.randrange(256)
        new = bytes([rng.choice(choices) % 256])
    changed = given[:at] + new + given[at + 1 :]
    others = given[:at] + new + given[at:], given[:at] + given[at + 1 :], given[:at]
    return rng.choice([changed] * 4 + [*others, given + new * rng.randint(1, 4)])


def cases() -> Iterator[Case]:
    for kind in ("text", "binary"):
        text = Path(__file__).with_name(f"{kind}.py").read_text()
        nodes = ast.parse(text).body
        imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        for at, node in enumerate(functions):
            classes = [n for n in nodes if getattr(n, "name", "") == ast.unparse(node.returns)]
            parts = [ast.get_source_segment(text, part) for part in (*classes, node)]
            whole = "\n\n\n".join(["\n".join(imports), *parts]) + "\n"
            yield Case(node.name, kind == "binary", at % 3 != 0, whole)
