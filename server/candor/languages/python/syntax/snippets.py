"""Small operations on pieces of Python source."""

import ast
import io
import re
import symtable
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from textwrap import indent

from candor.core.text import indentation

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
FOUR_SPACES = "    "
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)

# Invalid escapes in users' and models' code are not ours to report.
warnings.filterwarnings("ignore", module="<unknown>")


def try_parse(source: str) -> ast.Module | None:
    try:
        return ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def parse_indented(source: str) -> ast.Module | None:
    """Line numbers come out one too high."""
    first = next((line for line in source.split("\n") if line.strip()[:1] not in ("", "#")), "")
    return try_parse(("if 1:\n" if indentation(first) else "\n") + source)


def is_same_code(one: str, other: str) -> bool:
    first, second = parse_indented(one), parse_indented(other)
    return bool(first and second and ast.dump(first) == ast.dump(second))


def without_remarks(code: str) -> str:
    """Spelled afresh, with no comment or docstring. What does not parse stays as it is."""
    if not (tree := parse_indented(code)):
        return code
    for node in ast.walk(tree):
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(tree)


def renamed_dump(tree: ast.AST, kept: set[str]) -> str:
    """A dump that is blind to local names, annotations and idle statements."""
    own, numbers = bound_names(tree) - kept, dict[str, str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            own.discard(node.name.partition(".")[0])

    class Plain(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | None:
            is_idle = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if is_idle or isinstance(node, ast.Pass):
                return None
            if isinstance(node, ast.AnnAssign) and node.value:
                node = ast.Assign([node.target], node.value)
            for field in ("id", "arg", "name", "asname"):
                if (name := getattr(node, field, None)) in own and not isinstance(
                    node, ast.keyword
                ):
                    setattr(node, field, numbers.setdefault(name, f"#{len(numbers)}"))
            return self.generic_visit(node)

    return ast.dump(Plain().visit(tree) or tree)


def parse_expression(source: str) -> ast.expr | None:
    tree = try_parse(source.strip())
    only = tree.body[0] if tree and len(tree.body) == 1 else None
    return only.value if isinstance(only, ast.Expr) else None


def bound_names(tree: ast.AST) -> set[str]:
    """The names that any scope inside `tree` binds."""
    return _bound_by(ast.walk(tree))


def own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """The nodes in the scope of `tree`. A scope inside it counts as one node."""
    pending = list(ast.iter_child_nodes(tree))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
        elif isinstance(node, _COMPREHENSIONS):
            pending += (part.target for part in ast.walk(node) if isinstance(part, ast.NamedExpr))


def own_names(tree: ast.AST) -> set[str]:
    """The names that `tree` binds in its own scope."""
    return _bound_by(own_nodes(tree))


def _bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif name := getattr(node, "name", None) or getattr(node, "rest", None):
            names.add(name)
    return names


def used_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def global_names(tree: ast.AST) -> set[str]:
    return {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}


def free_names(tree: ast.AST) -> set[str]:
    """The names that `tree` would take from the module, as the body of a function."""
    inside = indent(ast.unparse(tree) or "pass", " ")
    try:
        pending = symtable.symtable(f"async def _():\n{inside}", "<unknown>", "exec").get_children()
    except SyntaxError:
        # Its `nonlocal` or `import *` cannot stand there.
        return used_names(tree) - bound_names(tree)
    names = set()
    for table in pending:
        pending += table.get_children()
        names |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    # The annotation of a local variable is never evaluated, but a reader needs its names.
    hints = (node.annotation for node in ast.walk(tree) if isinstance(node, ast.AnnAssign))
    return (names & used_names(tree)) | (set().union(*map(used_names, hints)) - bound_names(tree))


def convert_indentation(text: str, old_unit: str, new_unit: str) -> str:
    """Line by line, for text that need not parse."""
    run = re.compile(f"^(?:{re.escape(old_unit)})+", re.MULTILINE)
    return run.sub(lambda found: new_unit * (len(found[0]) // len(old_unit)), text)


def reindent(code: str, base: str, unit: str) -> str:
    """Indent valid code with `base` and one `unit` a level. The inside of strings is kept."""
    lines = code.split("\n")
    depths, in_strings = _layout(code)
    least = min(depths.values(), default=0)
    old_base = min((indentation(lines[row]) for row in depths), key=len, default="")
    deeper = (indentation(lines[row]) for row, depth in depths.items() if depth == least + 1)
    old_unit = next(deeper, "")[len(old_base) :] or ("\t" if "\t" in old_base else FOUR_SPACES)
    result = []
    for row, line in enumerate(lines):
        if row in in_strings:
            result.append(line)
        elif not line.strip():
            result.append("")
        elif row in depths:
            result.append(base + unit * (depths[row] - least) + line.lstrip(" \t"))
        else:
            rest = line[len(old_base) :] if line.startswith(old_base) else line.lstrip(" \t")
            result.append(base + convert_indentation(rest, old_unit, unit))
    return "\n".join(result)


def _layout(code: str) -> tuple[dict[int, int], set[int]]:
    """The depth of each line that starts a statement, and the lines that start in a string."""
    depths: dict[int, int] = {}
    in_strings: set[int] = set()
    depth, starting, openings = 0, True, []
    for token in tokenize.generate_tokens(io.StringIO(code + "\n").readline):
        if token.type in (tokenize.INDENT, tokenize.DEDENT):
            depth += 1 if token.type == tokenize.INDENT else -1
        elif token.type == tokenize.NEWLINE:
            starting = True
        elif token.type not in (tokenize.NL, tokenize.COMMENT, tokenize.ENDMARKER):
            if starting:
                depths[token.start[0] - 1], starting = depth, False
            in_strings.update(range(token.start[0], token.end[0]))
            # From Python 3.12, a string with fields comes in pieces.
            if tokenize.tok_name[token.type].endswith("STRING_START"):
                openings.append(token.start[0])
            elif tokenize.tok_name[token.type].endswith("STRING_END"):
                in_strings.update(range(openings.pop(), token.end[0]))
    return depths, in_strings
