"""The language of a file or of an editor's document."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import Example, Source
from candor.core.text import Edit, apply_edits
from candor.languages.base import Function, Language
from candor.languages.javascript.language import JavaScript
from candor.languages.python.language import Python

BY_EDITOR_NAME: dict[str, Language] = {
    "python": Python(),
    "javascript": JavaScript("JavaScript", "jsx"),
    "javascriptreact": JavaScript("JavaScript", "jsx"),
    "typescript": JavaScript("TypeScript", "typescript"),
    "typescriptreact": JavaScript("TypeScript", "tsx"),
}
BY_SUFFIX = {
    ".py": "python",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "typescriptreact",
}
# Any other file may be a Python script.
_OTHERS = (
    "c cc cpp cs dart ex go h hpp hs java jl kt lua m md php pl r rb rs scala sh sql swift zig"
)


def unsupported(language: str) -> InputError:
    return InputError(
        f"The language {language} is not supported. Candor knows Python, JavaScript and TypeScript."
    )


def only_python(function: Function) -> InputError:
    return InputError(f"That is not supported for {function.language}, only for Python.")


def language_of(path: Path | None) -> Language:
    suffix = path.suffix.lower() if path else ""
    if suffix[1:] in _OTHERS.split():
        raise unsupported(f"of {suffix} files")
    return BY_EDITOR_NAME[BY_SUFFIX.get(suffix, "python")]


def open_function(
    source: Source, key: tuple[str, int], borrowed: Sequence[Example] = ()
) -> Function:
    language = language_of(source.path)
    target = next(target for target in language.targets(source.text) if target.key == key)
    return language.open(source, target, borrowed=borrowed)


def reopened(function: Function, edits: Sequence[Edit]) -> Function:
    text = apply_edits(function.source.text, edits)
    return open_function(replace(function.source, text=text), function.target.key)
