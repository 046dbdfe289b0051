"""What the code around a function shows of real calls and real values."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from candor.core.target import Source
from candor.languages.python.spec.examples import call_end
from candor.languages.python.syntax.snippets import parse_expression
from candor.project.ignored import is_ignored
from candor.project.layout import read_source
from candor.project.loaded import note_loaded

_MOST_BYTES = 600_000
_MOST_FILES = 200
_MOST_CALL_SITES = 30
_LONGEST_CALL = 400
_ASSIGNMENT = re.compile(r"(?:>>> |^ {4,8}|^)(\w+) = ([^\n#]{1,120})$", re.MULTILINE)
_KEYWORD = re.compile(r"\b([a-z]\w*)=(_?[A-Z][A-Z_\d]+)[,)]")
_QUOTED = re.compile(r"""[(,=] ?('[^'\\\n]{1,40}'|"[^"\\\n]{1,40}")[,)]""")


class Usages:
    def __init__(self, source: Source, tests: Sequence[str]) -> None:
        text = "\n".join([source.text, *tests, *_neighbours(source.path)])
        # A probe knows the module's own short names for packages, and not its neighbours'.
        aliases = {
            alias: package
            for package, alias in reversed(re.findall(r"import (\w+) as (\w+)", text))
            if f"import {package} as {alias}" not in source.text
        }
        self._text = re.sub(
            r"(?<![\w.])\w+(?=\.)", lambda name: aliases.get(name[0], name[0]), text
        )

    def texts(self) -> list[str]:
        """Strings that are passed as arguments."""
        return list(dict.fromkeys(found[1] for found in islice(_QUOTED.finditer(self._text), 100)))

    @cached_property
    def _assignments(self) -> list[tuple[str, str]]:
        found = _ASSIGNMENT.findall(self._text) + _KEYWORD.findall(self._text)
        return list(dict.fromkeys(found))

    def assigned(self, variable: str) -> Iterator[str]:
        """What variables or keywords of such a name are given. Much of it will just fail."""
        texts = (text for name, text in self._assignments if re.fullmatch(variable, name))
        return (ast.unparse(node) for node in map(parse_expression, texts) if node)

    def call_sites(self, name: str) -> list[str]:
        """What stands between the parentheses."""
        sites: dict[str, None] = {}
        for found in re.finditer(rf"{re.escape(name)}\(", self._text):
            before = self._text[max(0, found.start() - 6) : found.start()]
            text = self._text[found.end() - 1 : found.end() + _LONGEST_CALL]
            end = not re.search(r"(?:def |class |\w)$", before) and call_end(text, 0)
            if end and (call := parse_expression(f"f{text[:end]}")):
                sites[ast.unparse(call)[2:-1]] = None
            if len(sites) == _MOST_CALL_SITES:
                break
        return list(sites)


def _neighbours(path: Path | None) -> Iterator[str]:
    """The modules of its package, nearest first: there its callers are likeliest to be."""
    if path is None:
        return
    packages = []
    for folder in path.parents:
        if not (folder / "__init__.py").exists():
            break
        packages += [folder, folder / "tests"]
    room = _MOST_BYTES
    for file in islice(
        (f for folder in packages for f in sorted(folder.glob("*.py"))), _MOST_FILES
    ):
        if room > 0 and file != path and not is_ignored(file, path):
            text = read_source(file) or ""
            room -= len(text)
            note_loaded(path, {file: text})
            yield text
