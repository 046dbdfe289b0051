"""JavaScript's side of `References`."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from candor.core.target import Source
from candor.languages.javascript.syntax.outline import outline_of
from candor.languages.javascript.syntax.parsing import VARIABLES, Tree, walk, words_in
from candor.languages.javascript.workspace.layout import (
    Workspace,
    is_installed,
    package_of,
    read_source,
)
from candor.languages.javascript.workspace.resolver import DIALECTS, Resolver, places
from candor.languages.references import Dotted

_NAMED_IMPORT = re.compile(r"import \{ (\S+) as \S+ \} from ")
_SPECIFIER = re.compile(r"""(?:\bfrom\s*|\b(?:require|import)\(\s*)(["'])([^"'\n]+)\1""")


class JavaScriptReferences:
    def __init__(self, deleted: Collection[Path]) -> None:
        """An import of a `deleted` file still leads to it."""
        self._deleted = deleted
        self._resolvers: dict[Path | None, Resolver] = {}

    def bindings(self, path: Path, text: str) -> dict[str, list[str]]:
        """What a file exports from others is under `*`."""
        outline, found = outline_of(text, DIALECTS[path.suffix]), defaultdict[str, list[str]](list)
        tree, variables, binding = outline.tree, set[str](), set()
        for name, nodes in outline.binders.items():
            binding |= set(nodes)
            for node in (node for node in nodes if node.type != "import_statement"):
                found[name].append(tree.of(node))
                if (node.child_by_field_name("declaration") or node).type in VARIABLES:
                    variables.add(name)
        for node in outline.statements:
            code, origin = tree.of(node), tree.field(node, "source")
            if node.type == "import_statement":
                for part in walk(node):
                    if part.type == "import_specifier":
                        name = tree.field(part, "alias") or tree.field(part, "name")
                        own = tree.field(part, "name")
                        found[name].append(f"import {{ {own} as {name} }} from {origin}")
                    elif (
                        part.type == "identifier"
                        and part.parent
                        and part.parent.type != "import_specifier"
                    ):
                        found[tree.of(part)].append(f"import * as {tree.of(part)} from {origin}")
            elif origin:
                found["*"].append(code)
            elif re.match(r"export default\b|module\.exports\b|exports\.", code):
                # Only an import of the whole module reaches it.
                found["default"].append(code)
            elif node not in binding and node.type != "export_statement":
                for name in variables & words_in(code):
                    found[name].append(code)
            for name, alias in re.findall(r"([\w$]+) as ([\w$]+)", code * (node not in binding)):
                if node.type == "export_statement":
                    found[alias].append(
                        f"import {{ {name} as {alias} }} from {origin}" if origin else name
                    )
        return dict(found)

    def free_names(self, path: Path, code: str) -> set[str]:
        """It errs towards too many: only what the function's outermost scope binds is left out."""
        for text in (code, f"class _ {{{code}}}", f"const {code}"):
            if not (tree := Tree(text, DIALECTS[path.suffix])).root.has_error:
                break
        own = next((n for n in walk(tree.root) if n.child_by_field_name("parameters")), None)
        if tree.root.has_error or not (own and (body := own.child_by_field_name("body"))):
            return set(words_in(code))
        variables = (
            v for n in body.named_children if n.type in VARIABLES for v in n.named_children
        )
        patterns = [own.child_by_field_name("parameters")]
        patterns += (variable.child_by_field_name("name") for variable in variables)
        names = {tree.of(n) for n in walk(own) if n.type.endswith("identifier")}
        outside = text[: own.start_byte] + " " + text[own.end_byte :]
        return names.difference(*map(tree.bound_by, patterns)) | words_in(outside)

    def origins(self, path: Path, code: str, name: Dotted) -> Iterator[tuple[Path, Dotted]]:
        for _, specifier in _SPECIFIER.findall(code):
            if origin := self._origin(path, specifier):
                if named := _NAMED_IMPORT.match(code):
                    yield origin, (named[1],)
                else:
                    yield origin, name[:1] if re.match(r"export\s*[*{]", code) else ()

    def _origin(self, path: Path, specifier: str) -> Path | None:
        if specifier.startswith("."):
            real = (Path(os.path.realpath(place)) for place in places(path, specifier))
            return next((p for p in real if p in self._deleted or os.path.isfile(p)), None)
        fresh = Resolver(Workspace(Source(read_source(path) or "", path)))
        found = self._resolvers.setdefault(package_of(path), fresh).resolve(path, specifier)
        return found if found and found.suffix in DIALECTS and not is_installed(found) else None
