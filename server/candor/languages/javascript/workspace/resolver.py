"""Where imports lead.

Deno resolves those that are not relative: packages, `tsconfig` paths and `#imports`. It sees the
 project's settings, and of each source file only the names that it imports.
"""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from candor.core.errors import CannotRunError
from candor.core.progress import ProgressMonitor
from candor.languages.javascript.syntax.parsing import Dialect
from candor.languages.javascript.workspace.layout import (
    SETTINGS,
    Workspace,
    is_installed,
    made_place,
    package_of,
    place,
)
from candor.project.loaded import note_loaded
from candor.sandbox.confinement import Confinement
from candor.sandbox.deno import module_graph
from candor.sandbox.selftest import native_confinement

DIALECTS: dict[str, Dialect] = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "jsx"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
}
_NAMED = re.compile(r"""\b(?:from|import|(?:import|require)\s*\()\s*(["'])([^"'\s./][^"'\s]*)\1""")
_MOST_KEPT = 32

type _Imports = Mapping[tuple[Path, str], Path]
_known: dict[object, _Imports] = {}


class Resolver:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._by_package: dict[Path, _Imports] = {}
        self._found: dict[tuple[Path, str], Path | None] = {}

    def resolve(self, importer: Path, specifier: str) -> Path | None:
        """A file of the project, or of an installed package."""
        if (importer, specifier) not in self._found:
            find = self._relative if specifier.startswith(".") else self._by_name
            self._found[importer, specifier] = find(importer, specifier)
        return self._found[importer, specifier]

    def _relative(self, importer: Path, specifier: str) -> Path | None:
        """An imported module counts even if it is ignored, as generated code is. Data does not."""
        workspace = self.workspace
        for spelled in places(importer, specifier):
            path = Path(os.path.realpath(spelled))
            if path.suffix in DIALECTS and (text := workspace.text(path)) is not None:
                note_loaded(workspace.source.path, {spelled: text})
                return path
        named = os.path.realpath(importer.parent / specifier)
        data = (p for p in map(Path, (named, f"{named}.json")) if p.suffix == ".json")
        return next((path for path in data if path.is_file() and path in workspace.files), None)

    def _by_name(self, importer: Path, specifier: str) -> Path | None:
        if not (self.workspace.package or self.workspace.package_folders):
            return None
        home = package_of(importer) or importer.parent
        if specifier not in self._named(importer) or importer not in self.workspace.files:
            # A candidate's own import, or one in an ignored file.
            return self._imports(home, {importer: [specifier]}).get((importer, specifier))
        if home not in self._by_package:
            self._by_package[home] = self._imports(home, {})
        return self._by_package[home].get((importer, specifier))

    def _named(self, path: Path) -> list[str]:
        return [found[2] for found in _NAMED.finditer(self.workspace.text(path) or "")]

    def _imports(self, home: Path, named: Mapping[Path, list[str]]) -> _Imports:
        workspace = self.workspace
        files = workspace.files | set(filter(None, [workspace.source.path]))
        if not named:
            own = (p for p in files if p.suffix in DIALECTS and p.is_relative_to(home))
            named = {path: names for path in own if (names := self._named(path))}
        texts = {p: "" for p in files if p.suffix in (*DIALECTS, ".json")}
        texts |= {p: workspace.text(p) or "" for p in files if _is_settings(p)}
        texts |= {path: _importing(names) for path, names in named.items()}
        if home / "jsconfig.json" in texts:
            texts.setdefault(home / "tsconfig.json", texts[home / "jsconfig.json"])
        texts[home / "deno.json"] = "{}"
        changed = (folder.stat().st_mtime_ns for folder in workspace.package_folders)
        key = frozenset(texts.items()), *changed
        if key not in _known:
            if len(_known) > _MOST_KEPT:
                _known.clear()
            _known[key] = self._asked(home, texts, list(named))
        return _known[key]

    def _asked(self, home: Path, texts: Mapping[Path, str], importers: list[Path]) -> _Imports:
        with tempfile.TemporaryDirectory(prefix="candor-imports-") as name:
            base = Path(name).resolve()
            for path, text in texts.items():
                made_place(base, path).write_text(text, "utf-8")
            if (confinement := _confinement()) != "none":
                self.workspace.link_packages(base)
            entry = place(base, home / ".candor.mjs")
            entry.write_text(_importing([place(base, path).as_uri() for path in importers]))
            readable = [base, *self.workspace.installed]
            graph = module_graph(confinement, entry, place(base, home / "deno.json"), readable)
            real = {place(base, path): path for path in texts}
            found = {}
            for (importer, specifier), ends in graph.items():
                ends = [end.resolve() for end in ends]
                # TypeScript tries `paths` before packages.
                own = [real[e] for e in ends if e in real and not e.name.endswith(".d.ts")]
                packaged = [end for end in ends[:1] if is_installed(end) and end not in real]
                declared = [real[end] for end in ends if end in real]
                if importer in real and (best := own or packaged or declared):
                    found[real[importer], specifier] = best[-1]
            return found


def places(importer: Path, specifier: str) -> list[Path]:
    """Where a module with a relative name may be, the likeliest first."""
    named = importer.parent / specifier
    stem = named.with_suffix("") if named.suffix in DIALECTS else named
    guesses = (Path(f"{base}{suffix}") for base in (stem, named / "index") for suffix in DIALECTS)
    return [path for path in (named, *guesses, Path(f"{stem}.d.ts")) if path.suffix in DIALECTS]


def _confinement() -> Confinement:
    try:
        return native_confinement(ProgressMonitor())
    except CannotRunError:
        return "none"


def _is_settings(path: Path) -> bool:
    """A `tsconfig.json` may extend a file of any name."""
    return bool(SETTINGS.fullmatch(path.name) or re.search(r"(?:config|base)\.json$", path.name))


def _importing(specifiers: list[str]) -> str:
    return "".join(f"import {json.dumps(specifier)};\n" for specifier in sorted(set(specifiers)))
