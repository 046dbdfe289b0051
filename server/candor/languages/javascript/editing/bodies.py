"""A candidate as the body of a JavaScript or TypeScript function."""

from textwrap import dedent

from candor.core.target import (
    Candidate,
)
from candor.core.text import (
    Edit,
)
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.replies import reading
from candor.languages.javascript.replies.context import surroundings
from candor.languages.javascript.syntax.parsing import (
    Tree,
    walk,
)

_NAMED = ("property_identifier", "number", "string")
_LAYOUT = ("parenthesized_expression", "(", ")", ";", ",", '"', "'")
_BINDS = {
    "variable_declarator": ("name",),
    "function_declaration": ("name", "parameters"),
    "arrow_function": ("parameter", "parameters"),
    "for_in_statement": ("left",),
}


class JavaScriptBodies:
    placeholder = 'throw new Error("not implemented");'

    def __init__(self, parsed: ParsedFunction) -> None:
        self._parsed = parsed

    def draft_start(self, cursor: int) -> int:
        return cursor

    def as_written(self) -> Candidate | None:
        is_whole = not self._parsed.definition.node.has_error
        return (
            Candidate(reading.body_of(self._parsed.outline, self._parsed.definition))
            if is_whole
            else None
        )

    def dependencies(self, candidate: Candidate | None) -> frozenset[str]:
        nodes = surroundings(
            self._parsed.outline,
            self._parsed.definition,
            self._parsed.head + (candidate.body if candidate else ""),
        )
        own = (
            self._parsed.outline.tree.of(node) for node in nodes if node.type != "import_statement"
        )
        imported = (
            text
            for path, text in self._parsed.loaded_texts().items()
            if path != self._parsed.source.path
        )
        return frozenset([*own, *imported])

    def structure(self, candidate: Candidate) -> list[str]:
        tree = Tree(candidate.body, self._parsed.dialect)
        nodes = (node for node in walk(tree.root) if node.type != "comment")
        return [
            tree.of(node)[:20] if node.type in _NAMED else tree.field(node, "operator") or node.type
            for node in nodes
        ]

    def fingerprint(self, candidate: Candidate) -> str:
        tree, numbers = Tree(candidate.body, self._parsed.dialect), dict[str, str]()
        nodes = [node for node in walk(tree.root) if node.type != "comment"]
        binders = (node.child_by_field_name(f) for node in nodes for f in _BINDS.get(node.type, ()))
        own = {name for node in binders if node for name in tree.bound_by(node)}
        parts = []
        for node in (n for n in nodes if n.type not in _LAYOUT):
            text = node.type + tree.field(node, "operator") if node.child_count else tree.of(node)
            is_own = node.type == "identifier" and text in own
            parts.append(numbers.setdefault(text, f"#{len(numbers)}") if is_own else text)
        return repr([*sorted(candidate.imports), *parts])

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        return self._parsed.splicer.body_edits(candidate)

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        return self._parsed.splicer.top_edits(candidate)

    def edits(self, candidate: Candidate) -> list[Edit]:
        return self.top_edits(candidate) + self.body_edits(candidate)

    def self_contained(self, candidate: Candidate) -> Candidate:
        """An import cannot stand in a body; accepting the suggestion adds it."""
        return Candidate(candidate.body)

    def render(self, candidate: Candidate) -> str:
        function = self._parsed.spliced(candidate)
        function = function if "`" in candidate.body else dedent(function)
        return "\n\n".join(filter(None, ["\n".join(candidate.imports), function])) + "\n"
