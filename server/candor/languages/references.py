"""What code refers to, by name alone, so that a change can be followed to its users."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

# A name with the attributes taken from it. With no parts, it stands for a whole module.
Dotted = tuple[str, ...]

_DOTTED = re.compile(r"(?<![\w$])(?<![\w$)\]]\.)(?:[^\W\d]|\$)[\w$]*(?:\??\.[\w$]+){0,8}")


class References(Protocol):
    def bindings(self, path: Path, text: str) -> Mapping[str, Sequence[str]]:
        """The top-level statements that give each name its value, exactly as they are written."""

    def free_names(self, path: Path, code: str) -> set[str]:
        """The names that a function takes from its file."""

    def origins(self, path: Path, code: str, name: Dotted) -> Iterable[tuple[Path, Dotted]]:
        """Where the imports in `code`, a part of that file, take a name from."""


def dotted_names(code: str) -> set[Dotted]:
    return {tuple(re.split(r"\??\.", name)) for name in _DOTTED.findall(code)}
