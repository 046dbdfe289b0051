"""A body with hooks that tell the guest which parts ran, and what they compared."""

from tree_sitter import Node

from candor.languages.javascript.syntax.parsing import Dialect, Tree, code_in

_OPENING = "async function* _() {"
_BLOCKS = ("statement_block", "switch_case", "switch_default")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "===", "!=", "!==")
_SHORT_CIRCUITS = ("&&", "||", "??")


class Watched:
    def __init__(self, body: str, dialect: Dialect, traced: bool) -> None:
        self._traced, self._sites = traced, 0
        self._insertions: list[tuple[int, str]] = []
        # For each line, the mark of the innermost statement that spans it.
        self._owners: dict[int, int] = {}
        self._count = 0
        text = f"{_OPENING}{body}\n}}"
        root = Tree(text, dialect).root
        if not root.has_error and (block := code_in(root)[0].child_by_field_name("body")):
            self._visit(block)
        # At one offset, they go in the order in which they were made.
        for at, new in sorted(self._insertions, key=lambda pair: pair[0])[::-1]:
            text = text[:at] + new + text[at:]
        self.body = text[len(_OPENING) : -2]
        self.marks: list[list[int]] = [[] for _ in range(self._count)]
        for line, mark in self._owners.items():
            self.marks[mark].append(line)

    def _hook(self, statement: Node | None = None) -> str:
        if statement:
            rows = range(statement.start_point.row, statement.end_point.row + 1)
            self._owners |= dict.fromkeys(rows, self._count)
        self._count += 1
        return f"__candor.ran({self._count - 1})"

    def _visit(self, block: Node) -> None:
        pending: list[Node | tuple[int, str]] = [block]
        while pending:
            if isinstance(node := pending.pop(), tuple):
                self._insertions.append(node)
            else:
                pending += [step for part in code_in(node) for step in self._steps(node, part)][
                    ::-1
                ]

    def _steps(self, parent: Node, node: Node) -> list[Node | tuple[int, str]]:
        before, after = self._wrapping(parent, node)
        return [(node.start_byte, before), node, (node.end_byte, after)] if before else [node]

    def _wrapping(self, parent: Node, node: Node) -> tuple[str, str]:
        def is_field(*fields: str) -> bool:
            return any(parent.child_by_field_name(field) == node for field in fields)

        is_statement = node.type.endswith(("_statement", "_declaration"))
        if is_statement and parent.type in _BLOCKS:
            return f"{self._hook(node)};", ""
        is_branch = is_field("consequence", "body") or parent.type == "else_clause"
        if is_statement and is_branch and parent.type != "labeled_statement":
            return f"{{{self._hook(node)};", "}"
        operator = parent.child_by_field_name("operator")
        sign = operator.type if operator and parent.type == "binary_expression" else ""
        is_arm = parent.type == "ternary_expression" and is_field("consequence", "alternative")
        if is_arm or (sign in _SHORT_CIRCUITS and is_field("right")):
            return f"({self._hook()}, ", ")"
        if self._traced and sign in _COMPARISONS and node.type != "private_property_identifier":
            self._sites += is_field("left")
            return f"__candor.{'left' if is_field('left') else 'right'}({self._sites}, ", ")"
        return "", ""
