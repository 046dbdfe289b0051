"""A file and the project's modules that it imports, as text that the guest can load."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from candor.core.errors import CannotRunError
from candor.core.text import Edit, apply_edits
from candor.languages.javascript.syntax.imports import Import, Linkage, linkage_of
from candor.languages.javascript.syntax.parsing import Dialect
from candor.languages.javascript.workspace.layout import is_installed
from candor.languages.javascript.workspace.resolver import DIALECTS, Resolver

MOST_MODULES = 1000
_DEEPEST = 200
# It stands where a module's address goes, once that is known.
LINK = re.compile(r'"candor-module-(\d+)"')
_REQUIRE = re.compile(r"""\brequire\(\s*(["'])([^"'\n]*)\1\s*\)""")
_DYNAMIC = re.compile(r"""(?<=\bimport\()\s*(["'])([^"'\n]*)\1(?=\s*\))""")
# Those of Node's that people import without the prefix.
_BUILT_IN = re.compile(
    r"(?:assert|async_hooks|buffer|child_process|crypto|events|fs|https?|module|net|os|path"
    r"|perf_hooks|process|querystring|readline|stream|string_decoder|timers|tty|url|util|zlib)"
    r"(?:/\w+)?"
)
# Like a bundler, and unlike Deno, it finds the names that a CommonJS package exports by running it.
_BRIDGE = """import * as whole from {url}; export * from {url};
export default whole.default?.__esModule && whole.default.default || whole.default;
const __exports = new Proxy({{}}, {{ get: (_, name) => whole[name] ?? whole.default?.[name] }});"""


@dataclass
class Module:
    path: Path | None
    dialect: Dialect
    linkage: Linkage
    text: str = ""
    # The number of each of the project's modules that it requires.
    required: dict[str, int] = field(default_factory=dict)
    # It stands between the project and a package.
    is_bridge: bool = False


class Modules:
    """The file itself is the first. What cannot be had is left out, and its names noted."""

    def __init__(
        self,
        resolver: Resolver,
        text: str,
        dialect: Dialect,
        offered: Mapping[str, Path] = frozendict(),
        refused: Mapping[str, str] | None = None,
    ) -> None:
        """The guest also gets each `offered` name from its file.

        A package is left out if its address is `refused`, and all are if that is None.
        """
        self._resolver, self._refused = resolver, refused
        self.entries: list[Module] = []
        # Their numbers, each after those that it needs.
        self.order: list[int] = []
        self.texts: dict[Path, str] = {}
        self.packages: list[str] = []
        self.unavailable: dict[str, str] = {}
        self._numbers: dict[Path | None, int] = {}
        self._wanted = defaultdict[int, set[str]](set)
        self._add(resolver.workspace.source.path, text, dialect, 0)
        self.offering = {name: self._number(path, 0) for name, path in offered.items()}
        for number, module in enumerate(self.entries):
            module.text += self._ending(number, module)

    @property
    def importers(self) -> list[int]:
        """Those that import the file itself, and so close a circle."""
        return [at for at, one in enumerate(self.entries) if at and "0" in LINK.findall(one.text)]

    def _add(self, path: Path | None, text: str, dialect: Dialect, depth: int) -> int:
        if len(self.entries) > MOST_MODULES or depth > _DEEPEST:
            raise CannotRunError(
                f"it imports more than {MOST_MODULES:,} project modules, or too deeply"
            )
        number = self._numbers[path] = len(self.entries)
        self.texts |= {path: text} if path else {}
        if path and number and path.suffix == ".json":
            text = f"module.exports = JSON.parse({json.dumps(text)});"
        self.entries.append(module := Module(path, dialect, linkage := linkage_of(text, dialect)))
        edits = [self._adapted(path, one, depth) for one in linkage.imports]
        edits += [Edit(span, ";") for span in linkage.work if not number]
        for found in _REQUIRE.finditer(text):
            if (end := self._find(path, found[2])) and not is_installed(end):
                module.required[found[2]] = self._number(end, depth)
        text = _DYNAMIC.sub(
            lambda found: self._address(path, found[2], depth) or found[0], apply_edits(text, edits)
        )
        shims = ", ".join(sorted(linkage.shims))
        module.text = f"const {{ {shims} }} = __candor.commonJs({number}, import.meta);"
        for name in sorted(linkage.assigned) if path and path.suffix != ".mjs" else ():
            module.text += f"var {name} = globalThis.{name};"
        module.text += re.sub(r"\A#!", "//", text)
        self.order.append(number)
        return number

    def _adapted(self, importer: Path | None, one: Import, depth: int) -> Edit:
        if one.is_type_only:
            # Inputs are made from it, so results rest on it.
            if (end := self._find(importer, one.specifier)) and not is_installed(end):
                self._number(end, depth)
            return Edit(one.statement, ";")
        if address := self._address(importer, one.specifier, depth):
            if linked := LINK.fullmatch(address):
                self._wanted[int(linked[1])] |= {name for _, name in one.names} - {"*", "default"}
            return Edit(one.origin, address + ' with { type: "json" }' * address.endswith('.json"'))
        end = self._find(importer, one.specifier)
        fault = (self._refused or {}).get(end.as_uri() if end else "")
        why = (
            f"fails to load in the sandbox ({fault})" if fault else "is out of the sandbox's reach"
        )
        for name, _ in () if one.is_export else one.names:
            self.unavailable[name] = f"it needs {one.specifier}, which {why}"
        return Edit(one.statement, ";")

    def _address(self, importer: Path | None, specifier: str, depth: int) -> str:
        """As a string literal. Empty if it cannot be had."""
        if specifier.startswith("node:") or _BUILT_IN.fullmatch(specifier):
            return json.dumps(f"node:{specifier.removeprefix('node:')}")
        if not (end := self._find(importer, specifier)):
            return ""
        if not is_installed(end):
            return f'"candor-module-{self._number(end, depth)}"'
        is_code = end.suffix in (".js", ".mjs", ".cjs", ".json")
        if self._refused is None or end.as_uri() in self._refused or not is_code:
            return ""
        self.packages.append(end.as_uri())
        if end.suffix in (".mjs", ".json"):
            return json.dumps(end.as_uri())
        if end not in self._numbers:
            self._numbers[end] = len(self.entries)
            text = _BRIDGE.format(url=json.dumps(end.as_uri()))
            self.entries.append(Module(None, "jsx", linkage_of("", "jsx"), text, is_bridge=True))
        return f'"candor-module-{self._numbers[end]}"'

    def _find(self, importer: Path | None, specifier: str) -> Path | None:
        is_built_in = specifier.startswith("node:") or _BUILT_IN.fullmatch(specifier)
        return self._resolver.resolve(importer, specifier) if importer and not is_built_in else None

    def _number(self, path: Path, depth: int) -> int:
        if path in self._numbers:
            return self._numbers[path]
        text = self._resolver.workspace.text(path) or ""
        return self._add(path, text, DIALECTS.get(path.suffix, "jsx"), depth + 1)

    def _ending(self, number: int, module: Module) -> str:
        """Exports that only a compiler would have made needless, or a bundler have added."""
        linkage, wanted = module.linkage, sorted(self._wanted[number])
        lines = [
            "",
            *(f"export const {name} = undefined;" for name in wanted if name in linkage.types),
        ]
        if linkage.is_common_js:
            whole = f"__candor.commonJs({number}, import.meta).module.exports"
            lines.append(f"const __exports = {whole}; export default __exports;")
        for at, name in enumerate(wanted if linkage.is_common_js or module.is_bridge else ()):
            lines.append(
                f"const __{at} = __exports[{json.dumps(name)}]; export {{ __{at} as {name} }};"
            )
        offered = (name for name, owner in self.offering.items() if owner == number)
        return "\n;".join(
            [*lines, *(f"__candor.offer({{ {name} }})" for name in offered), "export {};"]
        )
