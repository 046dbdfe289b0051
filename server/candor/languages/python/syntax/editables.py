"""Projects that are installed in editable mode, read from their records without running them."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from candor.languages.python.syntax.snippets import parse_expression
from candor.project.layout import is_installed

_MAPPING = re.compile(r"^MAPPING\b[^=]*= (\{.*\})$", re.MULTILINE)


@dataclass(frozen=True)
class Editables:
    # Folders that a .pth file puts on the path.
    roots: list[Path] = field(default_factory=list)
    # Where setuptools' import hook finds each top-level name, without `.py`.
    places: dict[str, Path] = field(default_factory=dict)


def find_editables(libraries: Iterable[Path]) -> Editables:
    found = Editables()
    for site in (site for library in libraries for site in library.glob("python3*/*-packages")):
        for record in sorted(site.glob("*.pth")):
            lines = record.read_text("utf-8-sig", "replace").splitlines()
            folders = (site / line.strip() for line in lines if re.match(r"(?!#|import\s)\S", line))
            found.roots.extend(f for f in map(Path.resolve, folders) if not is_installed(f))
        for hook in site.glob("__editable__*finder.py"):
            mapping = _MAPPING.search(hook.read_text("utf-8", "replace"))
            node = parse_expression(mapping[1]) if mapping else None
            for name, place in (
                zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
            ):
                if isinstance(name, ast.Constant) and isinstance(place, ast.Constant):
                    found.places[str(name.value)] = Path(str(place.value))
    return found
