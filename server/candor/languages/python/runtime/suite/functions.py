"""A file's functions as the map of tests knows them: by name, and by what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from candor.core.errors import InputError
from candor.core.target import Target
from candor.core.text import Span
from candor.languages.python.runtime.suite.snapshot import digest_of
from candor.languages.python.syntax.idle import is_idle
from candor.languages.python.syntax.outline import outline_of

# Stands for all of a file that is no function's body.
REST = ""


@dataclass(frozen=True)
class Functions:
    # By the first line and the name of their code.
    names: dict[tuple[int, str], str] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    stubs: frozenset[str] = frozenset()


def key_of(file: str, target: Target) -> str:
    return f"{file}::{target.name}" + f"#{target.ordinal}" * bool(target.ordinal)


def file_of(key: str) -> str:
    return key.partition("::")[0]


def name_of(key: str) -> str:
    return key.partition("::")[2].partition("#")[0]


@lru_cache(maxsize=1024)
def functions_in(file: str, text: str) -> Functions:
    try:
        outline = outline_of(text)
    except InputError, RecursionError:
        return Functions(digests={REST: digest_of(text)})
    targets = {key_of(file, target): target for target in outline.targets}
    digests = {
        key: _digest_apart(text, target.span, outline.targets, at)
        for at, (key, target) in enumerate(targets.items(), 1)
    }
    return Functions(
        {(outline.line_number(t.span.start), t.short_name): key for key, t in targets.items()},
        digests | {REST: _digest_apart(text, Span(0, len(text)), outline.targets, 0)},
        frozenset(
            key
            for key, target in targets.items()
            if target.state == "stub" and not is_idle(outline, target)
        ),
    )


def _digest_apart(text: str, span: Span, targets: Sequence[Target], first: int) -> str:
    """Of a span, without the bodies of the `targets` in it, from the `first` on."""
    parts, done = [], span.start
    for at in range(first, len(targets)):
        if (target := targets[at]).span.start >= span.end:
            break
        if target.span.start >= done:
            parts.append(text[done : target.signature.end])
            done = target.span.end
    return digest_of("".join([*parts, text[done : span.end]]))


def changed_between(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
