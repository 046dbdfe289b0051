"""A file and the project's modules that it imports, as text that the guest can load."""

import json
import os
import re
from pathlib import Path
from typing import Any

from tree_sitter import Node

from candor.core.errors import CannotRunError
from candor.core.target import ABSENT, Source
from candor.core.text import LARGEST_FILE, Edit, apply_edits, with_lf
from candor.languages.javascript.syntax.outline import Outline, outline_of
from candor.languages.javascript.syntax.parsing import Dialect, code_in, span_of, words_in
from candor.project.loaded import note_loaded

DIALECTS: dict[str, Dialect] = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "jsx"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
}
MOST_MODULES = 1000
_DEEPEST = 200
_MEDIA = {"jsx": "text/jsx", "typescript": "text/typescript", "tsx": "text/tsx"}
_REQUIRE = re.compile(r"""\brequire\(\s*(["'])(\.[^"'\n]*)\1\s*\)""")
# Those of Node's that people import without the prefix.
_BUILT_IN = {
    "assert",
    "buffer",
    "crypto",
    "events",
    "fs",
    "os",
    "path",
    "querystring",
    "stream",
    "url",
    "util",
}


class Modules:
    """Each comes after those that it needs. What cannot be had is left out, and its names noted."""

    def __init__(self, source: Source, outline: Outline) -> None:
        self._source = source
        self.entries: list[dict[str, Any]] = []
        self.texts: dict[Path, str] = {}
        self.unavailable: dict[str, str] = {}
        self._numbers: dict[Path | None, int | None] = {}
        self._add(source.path, outline, 0)

    def _add(self, path: Path | None, outline: Outline, depth: int) -> None:
        if len(self._numbers) > MOST_MODULES or depth > _DEEPEST:
            raise CannotRunError(
                f"it imports more than {MOST_MODULES:,} project modules, or too deeply"
            )
        self._numbers[path] = None
        self.texts |= {path: outline.text} if path else {}
        edits = [
            edit
            for node in outline.statements
            for edit in self._adapted(path, outline, node, depth)
        ]
        required = {
            found[2]: self._number(path, found[2], depth)
            for found in _REQUIRE.finditer(outline.text)
        }
        shims = words_in(outline.text) & {"module", "exports", "require"} - outline.binders.keys()
        prelude = (
            f"const {{ {', '.join(sorted(shims))} }} = __candor.commonJs({len(self.entries)});"
        )
        text = re.sub(r"\A#!", "//", apply_edits(outline.text, edits))
        self._numbers[path] = len(self.entries)
        self.entries.append(
            {"text": prelude + text, "media": _MEDIA[outline.dialect], "required": required}
        )

    def _adapted(self, path: Path | None, outline: Outline, node: Node, depth: int) -> list[Edit]:
        tree, origin = outline.tree, node.child_by_field_name("source")
        if node.type == "expression_statement" and not depth:
            # A script's own calls are not what a function rests on.
            is_work = re.match(r"(?:await )?(?:console\.\w+|[\w$]+)\(", tree.of(node))
            return [Edit(span_of(node), ";")] if is_work else []
        if origin is None or node.type not in ("import_statement", "export_statement"):
            return []
        specifier = tree.of(origin)[1:-1]
        if specifier.startswith("node:") or specifier.partition("/")[0] in _BUILT_IN:
            return [Edit(span_of(origin), json.dumps(f"node:{specifier.removeprefix('node:')}"))]
        if (number := self._number(path, specifier, depth)) is not None:
            return [Edit(span_of(origin), f'"candor-module-{number}"')]
        for clause in (part for part in code_in(node) if part.type == "import_clause"):
            why = f"it needs {specifier}, which is out of the sandbox's reach"
            self.unavailable |= dict.fromkeys(tree.bound_by(clause), why)
        return [Edit(span_of(node), ";")]

    def _number(self, importer: Path | None, specifier: str, depth: int) -> int | None:
        for spelled in places(importer, specifier) if importer else ():
            path = Path(os.path.realpath(spelled))
            if path in self._numbers:
                return self._numbers[path]
            text = self._source.unsaved.get(path, read_source(path))
            if text is not None and text != ABSENT:
                note_loaded(self._source.path, {spelled: text})
                self._add(path, outline_of(text, DIALECTS[spelled.suffix]), depth + 1)
                return self._numbers[path]
        return None


def places(importer: Path, specifier: str) -> list[Path]:
    """Where a module of the project may be, the likeliest first."""
    if not specifier.startswith("."):
        return []
    named = importer.parent / specifier
    stem = named.with_suffix("") if named.suffix in DIALECTS else named
    guesses = (Path(f"{base}{suffix}") for base in (stem, named / "index") for suffix in DIALECTS)
    return [path for path in (named, *guesses) if path.suffix in DIALECTS]


def read_source(path: Path) -> str | None:
    try:
        is_readable = path.is_file() and path.stat().st_size < LARGEST_FILE
        return with_lf(path.read_text("utf-8-sig")) if is_readable else None
    except OSError, ValueError:
        return None
