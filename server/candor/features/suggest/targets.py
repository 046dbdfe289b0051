"""Choose the functions to write, and read the candidates that a user hands in."""

import difflib
import json
import sys
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import Target
from candor.languages.base import Language
from candor.project.files import LARGEST_BYTES, read_bytes

MOST_CANDIDATES = 1000


def choose_targets(language: Language, text: str, name: str | None, force: bool) -> list[Target]:
    """The named function, or every stub."""
    targets = language.targets(text)
    if name is None:
        stubs = [target for target in targets if target.state == "stub"]
        if not stubs:
            raise InputError(
                f"The file has no stub{_error_hint(language, text)}. Write a signature and a "
                "docstring with no body, or name a function with --function and --force."
            )
        return stubs
    named = [t for t in targets if t.name == name] or [t for t in targets if t.is_named(name)]
    if not named:
        close = difflib.get_close_matches(name, [target.name for target in targets])
        hint = f"Did you mean {' or '.join(close)}?" if close else "Name one as f or Class.method."
        raise InputError(f"The file has no function {name}{_error_hint(language, text)}. {hint}")
    if len(names := sorted({target.name for target in named})) > 1:
        raise InputError(f"{name} could be {' or '.join(names)}. Give the full name.")
    preference = ("stub", "hook", "written", "declaration")
    target = min(reversed(named), key=lambda target: preference.index(target.state))
    if target.state == "written" and not force:
        raise InputError(f"{name} already has a body. Add --force to replace it.")
    if target.state == "declaration" and not force:
        raise InputError(f"{name} is a declaration, not a stub. Add --force to give it a body.")
    return [target]


def read_candidates(path: Path) -> list[str]:
    """`-` stands for standard input."""
    name, data = ("Standard input", _piped()) if path == Path("-") else (path, read_bytes(path))
    wanted = "It should be a JSON list of strings, each a whole function definition."
    try:
        entries = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). {wanted}") from error
    if not entries or not isinstance(entries, list) or not all(isinstance(e, str) for e in entries):
        raise InputError(f"{name} holds no list of candidates. {wanted}")
    if len(entries) > MOST_CANDIDATES:
        raise InputError(f"{name} has more than {MOST_CANDIDATES:,} candidates. Give fewer.")
    return entries


def _piped() -> bytes:
    data = sys.stdin.buffer.read(LARGEST_BYTES + 1) if sys.stdin else b""
    if len(data) > LARGEST_BYTES:
        raise InputError(f"Standard input holds more than {LARGEST_BYTES // 10**6} MB. Give less.")
    return data


def _error_hint(language: Language, text: str) -> str:
    line = language.first_error_line(text)
    return f" (line {line} has a syntax error, which may hide it)" if line else ""
