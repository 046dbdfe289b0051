"""A file's functions as the map of tests knows them: by name, and by what they say."""

from dataclasses import dataclass, field
from functools import lru_cache

from candor.core.errors import InputError
from candor.core.target import Target
from candor.core.text import Edit, Span, apply_edits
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
    bodies: list[Span] = []
    for target in targets.values():
        if not (bodies and bodies[-1].holds(target.span.start)):
            bodies.append(Span(target.signature.end, target.span.end))
    rest = apply_edits(text, [Edit(body, "") for body in bodies])
    return Functions(
        {(outline.line_number(t.span.start), t.short_name): key for key, t in targets.items()},
        {key: digest_of(t.span.of(text)) for key, t in targets.items()} | {REST: digest_of(rest)},
        frozenset(
            key
            for key, target in targets.items()
            if target.state == "stub" and not is_idle(outline, target)
        ),
    )


def changed_between(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
