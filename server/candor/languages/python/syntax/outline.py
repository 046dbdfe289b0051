"""The functions and top-level statements of a file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from candor.core.errors import InputError
from candor.core.target import Source, State, Target
from candor.core.text import LARGEST_FILE, Lines, Span, indentation, line_end, line_start
from candor.languages.python.syntax.parsing import parse, span_of
from candor.languages.python.syntax.stubs import Surroundings, classify, is_placeholder

DEEPEST_NESTING = 100

_HOLDERS = {
    *("block", "if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"),
    *("finally_clause", "with_statement", "for_statement", "while_statement", "match_statement"),
    *("case_clause", "decorated_definition"),
}
_PATTERNS = {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"}
_IMPORTS = {"import_statement", "import_from_statement", "future_import_statement"}
_FOLLOWING_COMMENTS = re.compile(r"(?:\n[ \t]*)*\n([ \t]*)#.*")


@dataclass(frozen=True)
class Definition:
    """A target with what only Python needs to know of it."""

    target: Target
    node: Node
    # The classes and functions around it, outermost first.
    ancestors: tuple[Node, ...]
    statements: tuple[Node, ...]


@dataclass(frozen=True)
class Statement:
    span: Span
    node: Node
    names: tuple[str, ...]

    @property
    def is_import(self) -> bool:
        return self.node.type in _IMPORTS


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child
    return child


def with_decorators(node: Node) -> Node:
    return node.parent if node.parent and node.parent.type == "decorated_definition" else node


def undecorated(node: Node) -> Node:
    return node.child_by_field_name("definition") or node


def code_in(block: Node) -> list[Node]:
    return [child for child in block.named_children if not child.is_extra]


def docstring_of(node: Node) -> Node | None:
    """Of a module, or of a definition's block."""
    first = next((child for child in node.named_children if not child.is_extra), None)
    if first and first.type == "expression_statement" and first.named_child_count == 1:
        literal = first.named_children[0]
        inner = code_in(literal)[0] if literal.type == "parenthesized_expression" else literal
        if inner.type in ("string", "concatenated_string"):
            return literal
    return None


def signature_of(node: Node) -> Span:
    colon = next(child for child in node.children if child.type == ":")
    return Span(node.start_byte, colon.end_byte)


@lru_cache(maxsize=16)
def outline_of(text: str) -> Outline:
    return Outline(text)


class Outline:
    def __init__(self, text: str) -> None:
        if len(text) > LARGEST_FILE:
            raise InputError(
                f"The file has more than {LARGEST_FILE:,} characters. Move the function to a "
                "smaller one."
            )
        self.text = text
        try:
            syntax = parse(text)
        except RecursionError:
            raise _too_deep() from None
        self.root, self.broken = syntax.root, syntax.broken

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    def line_number(self, offset: int) -> int:
        return self.lines.position(offset)[0] + 1

    def source_of(self, node: Node | None) -> str:
        return span_of(node).of(self.text) if node else ""

    def name_of(self, node: Node) -> str:
        return self.source_of(node.child_by_field_name("name"))

    @property
    def first_error_line(self) -> int | None:
        return self.line_number(self.broken[0].start) if self.broken else None

    @cached_property
    def definitions(self) -> dict[tuple[str, int], Definition]:
        found = list(self._functions(self.root, (), 0))
        overridden = {
            (base, self.name_of(node))
            for node, ancestors in found
            if ancestors
            for base in re.findall(r"\w+", self.bases_of(ancestors[-1]))
        }
        seen: Counter[str] = Counter()
        definitions = {}
        for node, ancestors in found:
            name = ".".join(self.name_of(part) for part in (*ancestors, node))
            parent = self.name_of(ancestors[-1]) if ancestors else ""
            is_overridden = (parent, self.name_of(node)) in overridden
            definition = self._definition(node, ancestors, name, seen[name], is_overridden)
            definitions[definition.target.key] = definition
            seen[name] += 1
        return definitions

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        return tuple(definition.target for definition in self.definitions.values())

    @cached_property
    def stub_starts(self) -> set[int]:
        return {target.signature.start for target in self.targets if target.state == "stub"}

    @cached_property
    def statements(self) -> list[Statement]:
        return [
            Statement(span_of(node), node, tuple(self.bound_names(node)))
            for node in code_in(self.root)
        ]

    def bound_names(self, node: Node) -> Iterator[str]:
        """The names that a statement binds in its own scope."""
        if node.type in ("function_definition", "class_definition"):
            yield self.name_of(node)
        elif node.type in _IMPORTS:
            for name in node.children_by_field_name("name"):
                alias = name.child_by_field_name("alias") or name
                yield self.source_of(alias).partition(".")[0]
        elif node.type in ("assignment", "for_statement", "type_alias_statement"):
            yield from self._pattern_names(field(node, "left"))
        if node.type in _HOLDERS or node.type in ("expression_statement", "assignment"):
            for child in node.named_children:
                yield from self.bound_names(child)

    def _pattern_names(self, node: Node) -> Iterator[str]:
        if node.type in ("identifier", "type"):
            yield self.source_of(node).partition("[")[0]
        elif node.type in _PATTERNS:
            for child in node.named_children:
                yield from self._pattern_names(child)

    def bases_of(self, node: Node) -> str:
        return self.source_of(node.child_by_field_name("superclasses"))

    def _functions(
        self, holder: Node, ancestors: tuple[Node, ...], depth: int
    ) -> Iterator[tuple[Node, tuple[Node, ...]]]:
        if depth > 3 * DEEPEST_NESTING:
            raise _too_deep()
        for node in holder.named_children:
            kind = node.type
            if kind == "function_definition":
                yield node, ancestors
            if kind in ("function_definition", "class_definition"):
                yield from self._functions(field(node, "body"), (*ancestors, node), depth + 3)
            elif kind in _HOLDERS:
                yield from self._functions(node, ancestors, depth + 1)

    def _definition(
        self, node: Node, ancestors: tuple[Node, ...], name: str, ordinal: int, overridden: bool
    ) -> Definition:
        text, block = self.text, field(node, "body")
        docstring = docstring_of(block)
        statements = tuple(code_in(block)[bool(docstring) :])
        signature = signature_of(node)
        head_end = docstring.end_byte if docstring else signature.end
        end = self._end(node, statements[-1].end_byte if statements else head_end)
        start = with_decorators(node).start_byte
        parent = ancestors[-1] if ancestors and ancestors[-1].type == "class_definition" else None
        state: State = "written"
        if all(is_placeholder(statement, text) for statement in statements):
            state = classify(
                Surroundings(
                    name=self.name_of(node),
                    decorators=text[start : node.start_byte],
                    returns=self.source_of(node.child_by_field_name("return_type")),
                    docstring=self.source_of(docstring),
                    body=text[head_end:end],
                    bases=self.bases_of(parent) if parent else None,
                    owner=self.name_of(parent) if parent else "",
                    overridden=overridden,
                )
            )
        target = Target(
            name=name,
            state=state,
            span=Span(line_start(text, start), end),
            name_span=span_of(field(node, "name")),
            signature=signature,
            docstring=span_of(docstring) if docstring else None,
            body=Span(head_end, end),
            ordinal=ordinal,
        )
        return Definition(target, node, ancestors, statements)

    def _end(self, node: Node, last_code: int) -> int:
        """Comments below the last statement belong to the function if they are indented."""
        own = len(indentation(self.text[line_start(self.text, node.start_byte) : node.start_byte]))
        end = line_end(self.text, last_code)
        while (more := _FOLLOWING_COMMENTS.match(self.text, end)) and len(more[1]) > own:
            end = more.end()
        return end


def _too_deep() -> InputError:
    return InputError(f"The file nests more than {DEEPEST_NESTING} blocks deep. Flatten it.")


def earlier_cells(source: Source) -> list[Outline]:
    """Without IPython's magics."""
    cells = (re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", cell) for cell in source.preamble)
    return list(map(outline_of, cells))
