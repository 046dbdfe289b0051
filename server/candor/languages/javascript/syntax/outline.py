"""The functions of a file: declared, assigned to a variable, or members of a class."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from candor.core.errors import InputError
from candor.core.target import State, Target
from candor.core.text import LARGEST_FILE, Span, line_start
from candor.languages.javascript.syntax.parsing import (
    DECLARATIONS,
    FUNCTIONS,
    VARIABLES,
    Dialect,
    Tree,
    code_in,
    span_of,
    walk,
)

_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_PLACEHOLDER = re.compile(
    r"throw\b.*(?:not\W*(?:yet\W*)?implemented|todo|unimplemented)", re.I | re.S
)
_HOOK = re.compile(r"no-?op|on[A-Z]\w*|constructor")


@dataclass(frozen=True)
class Definition:
    target: Target
    # The function itself, and the class that holds it.
    node: Node
    owner: Node | None
    # Its block, or an arrow function's expression.
    body: Node


class Outline:
    def __init__(self, text: str, dialect: Dialect) -> None:
        if len(text) > LARGEST_FILE:
            raise InputError(f"The file has more than {LARGEST_FILE:,} characters. Split it.")
        self.text, self.dialect, self.tree = text, dialect, Tree(text, dialect)
        # A function that is still being typed may lack its closing brace.
        if self.tree.root.has_error and not (closed := Tree(f"{text}\n}}", dialect)).root.has_error:
            self.tree = closed
        self.statements = code_in(self.tree.root)
        self.definitions: dict[tuple[str, int], Definition] = {}
        seen = Counter[str]()
        for statement in self.statements:
            for name, name_node, whole, node, owner in self._functions(statement, statement):
                if body := node.child_by_field_name("body"):
                    target = self._target(name, name_node, whole, body, seen[name])
                    self.definitions[target.key] = Definition(target, node, owner, body)
                    seen[name] += 1

    @property
    def is_whole(self) -> bool:
        return self.tree.text == self.text and not self.tree.root.has_error

    @cached_property
    def first_error_line(self) -> int | None:
        broken = (node for node in walk(self.tree.root) if node.is_error or node.is_missing)
        return next((node.start_point.row + 1 for node in broken), None)

    @cached_property
    def binders(self) -> dict[str, list[Node]]:
        """The top-level statements that declare each name."""
        found: dict[str, list[Node]] = {}
        for statement in self.statements:
            inner = statement.child_by_field_name("declaration") or statement
            patterns = [inner.child_by_field_name("name")]
            if inner.type in VARIABLES:
                patterns = [part.child_by_field_name("name") for part in code_in(inner)]
            elif inner.type == "import_statement":
                patterns = [part for part in inner.named_children if part.type == "import_clause"]
            for name in (name for pattern in patterns for name in self.tree.bound_by(pattern)):
                found.setdefault(name, []).append(statement)
        return found

    def _functions(
        self, node: Node, whole: Node
    ) -> Iterator[tuple[str, Node, Node, Node, Node | None]]:
        name = node.child_by_field_name("name")
        if node.type == "export_statement" or node.type in VARIABLES:
            for part in code_in(node):
                yield from self._functions(part, whole)
        elif name and node.type in DECLARATIONS:
            yield self.tree.of(name), name, whole, node, None
        elif name and name.type == "identifier" and (function := _assigned(node)):
            yield self.tree.of(name), name, whole, function, None
        elif name and node.type in _CLASSES and (members := node.child_by_field_name("body")):
            for member in code_in(members):
                own = member.child_by_field_name("name") or member.child_by_field_name("property")
                function = member if member.type == "method_definition" else _assigned(member)
                if own and function and own.type.endswith("property_identifier"):
                    yield f"{self.tree.of(name)}.{self.tree.of(own)}", own, member, function, node

    def _target(self, name: str, name_node: Node, whole: Node, body: Node, ordinal: int) -> Target:
        text, above = self.text, self._comments_above(whole)
        first = above[0].start_byte if above else whole.start_byte
        start = first if text[line_start(text, first) : first].strip() else line_start(text, first)
        is_doc = above and self.tree.of(above[-1]).startswith("/**")
        inside, state = span_of(body), self._state(name, body, bool(above))
        if body.type == "statement_block":
            closing = closing_brace(body) or body.end_byte
            inside = Span(
                body.start_byte + 1, body.start_byte + len(text[body.start_byte : closing].rstrip())
            )
        return Target(
            name=name,
            state=state,
            span=Span(start, whole.end_byte if whole.end_byte <= len(text) else len(text.rstrip())),
            name_span=span_of(name_node),
            signature=Span(whole.start_byte, inside.start),
            docstring=span_of(above[-1]) if is_doc else None,
            body=inside,
            ordinal=ordinal,
        )

    def _comments_above(self, node: Node) -> list[Node]:
        found: list[Node] = []
        while (before := node.prev_sibling) and before.type in ("comment", "decorator"):
            is_trailing = self.text[
                line_start(self.text, before.start_byte) : before.start_byte
            ].strip()
            if is_trailing or self.text.count("\n", before.end_byte, node.start_byte) > 1:
                break
            found[:0], node = [before] * (before.type == "comment"), before
        return found

    def _state(self, name: str, body: Node, is_documented: bool) -> State:
        statements = code_in(body)
        if body.type != "statement_block" or len(statements) > 1:
            return "written"
        if statements:
            return "stub" if _PLACEHOLDER.match(self.tree.of(statements[0])) else "written"
        is_hook = _HOOK.fullmatch(short := name.rpartition(".")[2])
        return "hook" if is_hook and (short == "constructor" or not is_documented) else "stub"


def _assigned(node: Node) -> Node | None:
    value = node.child_by_field_name("value")
    return value if value and value.type in FUNCTIONS else None


outline_of = lru_cache(maxsize=16)(Outline)


def closing_brace(block: Node) -> int | None:
    """Its offset. The parser puts a comment that follows the brace inside the block."""
    braces = (node for node in block.children if node.type == "}" and not node.is_missing)
    return next((node.start_byte for node in braces), None)
