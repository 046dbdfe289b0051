"""Work out which imports and helpers a body needs, and where they can safely go."""

import ast
import builtins
import sys
from collections.abc import Iterator
from functools import cached_property

from candor.core.target import Candidate
from candor.languages.python.known_names import KNOWN_IMPORTS
from candor.languages.python.outline import Definition, Outline, field
from candor.languages.python.replies import Reply
from candor.languages.python.snippets import (
    FUNCTIONS,
    bound_names,
    free_names,
    try_parse,
    used_names,
    words_in,
)


def single_imports(node: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with a statement for that name alone."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            one: ast.stmt = ast.Import([alias])
            if isinstance(node, ast.ImportFrom):
                one = ast.ImportFrom(node.module, [alias], node.level)
            yield (alias.asname or alias.name).partition(".")[0], ast.unparse(one)


def defined_by(helper: str) -> set[str]:
    node = ast.parse(helper).body[0]
    return {node.name} if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else bound_names(node)


def _module_of(statement: str) -> str:
    return statement.split()[1].partition(".")[0]


class Scope:
    """The names that a function can already see."""

    def __init__(self, outline: Outline, earlier: list[Outline], definition: Definition) -> None:
        self._outline, self._definition = outline, definition
        self._files = [*earlier, outline]
        self.names = {name for file in self._files for s in file.statements for name in s.names}
        start = definition.target.span.start
        later = {name for s in outline.statements if s.span.end > start for name in s.names}
        sooner = {name for s in outline.statements if s.span.end <= start for name in s.names}
        self._defined_later = later - sooner
        self._local: set[str] = set()
        for node in (*definition.ancestors, definition.node):
            if node.type == "function_definition":
                for parameter in field(node, "parameters").named_children:
                    spelled = outline.source_of(parameter).replace("=", ":").partition(":")[0]
                    self._local |= words_in(spelled)
                if node != definition.node:
                    self._local.update(outline.bound_names(field(node, "body")))

    @cached_property
    def _imports(self) -> set[str]:
        sources = (s.span.of(f.text) for f in self._files for s in f.statements if s.is_import)
        trees = filter(None, map(try_parse, sources))
        return {text for tree in trees for node in tree.body for _, text in single_imports(node)}

    @cached_property
    def _has_star_import(self) -> bool:
        return any(statement.endswith("*") for statement in self._imports)

    def knows(self, name: str) -> bool:
        """Whether an example or a contract may use it."""
        is_standard = name in KNOWN_IMPORTS or hasattr(builtins, name)
        return is_standard or name in self.names or self._has_star_import

    @cached_property
    def signature_imports(self) -> tuple[str, ...]:
        """For names such as `Optional` that the signature uses and the file forgot."""
        target = self._definition.target
        tree = try_parse(target.signature.of(self._outline.text) + " pass")
        missing = used_names(tree) - self.names - self._local if tree else set()
        known = [] if self._has_star_import else sorted(missing & KNOWN_IMPORTS.keys())
        return tuple(KNOWN_IMPORTS[name] for name in known)

    def complete(self, reply: Reply) -> Candidate:
        body, offered = self._hoisted(reply.body)
        helpers: dict[str, str] = {}
        for text in reply.others:
            for node in ast.parse(text).body:
                offered |= dict(single_imports(node))
                if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Assign, ast.AnnAssign)):
                    helpers |= dict.fromkeys(defined_by(text), text)
        needed = free_names(ast.parse(body)) - self._local
        taken: set[str] = set()
        while more := {helpers[n] for n in (needed - self.names) & helpers.keys()} - taken:
            taken |= more
            needed |= {name for text in more for name in free_names(ast.parse(text))}
        kept = [text for text in dict.fromkeys(helpers.values()) if text in taken]
        top, inside = self.imports_for(needed - helpers.keys(), offered)
        shadowing = not needed.isdisjoint(helpers.keys() & vars(builtins).keys())
        if inside or shadowing or any(map(self._needs_later_names, kept)):
            body, kept = "\n".join([*inside, *(f"{text}\n" for text in kept), body]), []
        return Candidate(body, top, tuple(kept))

    def still_missing(self, candidate: Candidate) -> Candidate:
        """The file may have gained some of its imports and helpers since it was drawn."""
        imports = tuple(line for line in candidate.imports if line not in self._imports)
        helpers = (h for h in candidate.helpers if self.names.isdisjoint(defined_by(h)))
        return Candidate(candidate.body, imports, tuple(helpers))

    def imports_for(
        self, needed: set[str], offered: dict[str, str]
    ) -> tuple[tuple[str, ...], list[str]]:
        """Those for the top of the file, and those that would change a name's meaning there."""
        top, inside = set(self.signature_imports), []
        for name in sorted(needed - self._local):
            is_taken = name in self.names or name in vars(builtins)
            maybe_starred = self._has_star_import and name in self._outline.text
            if name not in offered:
                if name in KNOWN_IMPORTS and not is_taken and not maybe_starred:
                    top.add(KNOWN_IMPORTS[name])
            elif offered[name] not in self._imports:
                if is_taken or maybe_starred:
                    inside.append(offered[name])
                else:
                    top.add(offered[name])
        return tuple(sorted(top, key=lambda text: (text.startswith("from"), text))), inside

    def _hoisted(self, body: str) -> tuple[str, dict[str, str]]:
        """Leading standard-library imports move out; others may be there to break a cycle."""
        lines, offered = body.split("\n"), dict[str, str]()
        statements = ast.parse(body).body
        for at, node in enumerate(statements[:-1], 1):
            following = statements[at]
            found = dict(single_imports(node))
            standard = all(_module_of(text) in sys.stdlib_module_names for text in found.values())
            clashes = found.keys() & (self._local | bound_names(ast.Module(statements[at:], [])))
            if not found or not standard or clashes or following.lineno == node.end_lineno:
                break
            offered |= found
            for row in range(node.lineno - 1, node.end_lineno or 0):
                lines[row] = "\0"
        return "\n".join(line for line in lines if line != "\0").strip("\n"), offered

    def _needs_later_names(self, helper: str) -> bool:
        """Helpers go above the function, where such a name would not exist yet."""
        node = ast.parse(helper).body[0]
        if isinstance(node, FUNCTIONS):
            node.body = []
        return not used_names(node).isdisjoint(self._defined_later)
