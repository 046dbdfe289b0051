"""tree-sitter, with offsets that count characters."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from tree_sitter import Language, Node, Parser

from candor.core.text import Span

Dialect = Literal["jsx", "typescript", "tsx"]

FUNCTIONS = {"arrow_function", "function_expression", "generator_function"}
DECLARATIONS = {"function_declaration", "generator_function_declaration"}
VARIABLES = {"lexical_declaration", "variable_declaration"}
# The field that holds what each kind of node declares.
_BINDERS = {
    **dict.fromkeys((*FUNCTIONS, *DECLARATIONS, "variable_declarator", "class"), "name"),
    **dict.fromkeys(
        ("class_declaration", "abstract_class_declaration", "enum_declaration"), "name"
    ),
    **dict.fromkeys(("interface_declaration", "type_alias_declaration", "internal_module"), "name"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
}


@cache
def _language(dialect: Dialect) -> Language:
    import tree_sitter_javascript
    import tree_sitter_typescript

    grammars = {
        "jsx": tree_sitter_javascript.language,
        "typescript": tree_sitter_typescript.language_typescript,
        "tsx": tree_sitter_typescript.language_tsx,
    }
    return Language(grammars[dialect]())


class Tree:
    def __init__(self, text: str, dialect: Dialect = "typescript") -> None:
        self.text = text
        # One byte for each character, so that a node's offsets are the text's.
        plain = re.sub(r"[^\x01-\x7f]", lambda found: " " if found[0].isspace() else "x", text)
        self.root = Parser(_language(dialect)).parse(plain.encode()).root_node

    def of(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte] if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.of(node.child_by_field_name(name))

    def declared(self, node: Node) -> set[str]:
        """In any scope inside it."""
        names: set[str] = set()
        for part in walk(node):
            if part.type in _BINDERS:
                names.update(self.bound_by(part.child_by_field_name(_BINDERS[part.type])))
            elif part.type in ("formal_parameters", "import_clause"):
                names.update(self.bound_by(part))
            elif part.type == "for_in_statement" and part.child_by_field_name("kind"):
                names.update(self.bound_by(part.child_by_field_name("left")))
        return names

    def bound_by(self, pattern: Node | None) -> Iterator[str]:
        pending = [pattern] if pattern else []
        while pending:
            node = pending.pop()
            if node.type in (
                "identifier",
                "type_identifier",
                "shorthand_property_identifier_pattern",
            ):
                yield self.of(node)
            elif node.type != "type_annotation":
                own = (node.child_by_field_name(name) for name in ("pattern", "left", "alias"))
                pending += (
                    [part] if (part := next(filter(None, own), None)) else node.named_children[::-1]
                )

    def used(self, node: Node) -> set[str]:
        kinds = ("identifier", "shorthand_property_identifier")
        parts = (
            p for p in walk(node) if p.type in kinds and not (p.parent and "jsx" in p.parent.type)
        )
        return set(map(self.of, parts))


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (part := pending.pop())
        pending += part.named_children[::-1]


def span_of(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def code_in(node: Node) -> list[Node]:
    return [
        child for child in node.named_children if child.type not in ("comment", "empty_statement")
    ]


def parse_expression(text: str) -> tuple[Tree, Node] | None:
    tree = Tree(f"({text}\n)")
    statements = code_in(tree.root)
    wrapper = (
        statements[0].named_children[0]
        if len(statements) == 1 and statements[0].named_children
        else None
    )
    if tree.root.has_error or not wrapper or span_of(wrapper) != (0, len(tree.text)):
        return None
    inside = code_in(wrapper) if wrapper.type == "parenthesized_expression" else []
    return (tree, inside[0]) if inside and inside[0].type != "sequence_expression" else None


def without_remarks(code: str, dialect: Dialect) -> str:
    """Without comments, blank lines and indentation. Other line ends may end a statement."""
    tree = Tree(code, dialect)
    if (
        tree.root.has_error
        and not (member := Tree(f"class _ {{{code}\n}}", dialect)).root.has_error
    ):
        tree = member
    parts, done, pending = [], 0, [tree.root]
    while pending:
        node = pending.pop()
        if node.child_count and node.type not in ("string", "template_string", "regex"):
            pending += node.children[::-1]
        elif node.type != "comment":
            gap = tree.text[done : node.start_byte]
            parts += ["\n" if "\n" in gap else " ", tree.of(node)]
            done = node.end_byte
    return "".join(parts[1:])


def words_in(text: str) -> set[str]:
    return set(re.findall(r"(?:[^\W\d]|\$)[\w$]*", text))
