"""Find the function in what a model wrote. Fences, prose and cut-off code stay behind."""

import ast
import re
from dataclasses import dataclass, replace

from candor.core.target import Rejected
from candor.core.text import indentation, with_lf
from candor.languages.fences import CUT_OFF, LONGEST_REPLY, TOO_LONG, fenced_blocks
from candor.languages.python.syntax.escapes import spelled_out
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import (
    FOUR_SPACES,
    FUNCTIONS,
    own_names,
    parse_indented,
    reindent,
    try_parse,
    used_names,
)

_ASSIGNED = r"(?:, \w+)*(?:: [\w.]+(?:\[[^=]*\])?)? = "
_CODE_START = re.compile(
    r"[ \t]*(?:(?:async )?def |class \w+[(:]|@\w|import \w|from \S+ import |try:$"
    rf"|\w+{_ASSIGNED}(?:.*[\[({{,\"'\\]$|(?!(?=.*[.:]$).*\w \w)))"
)
_MOST_PROSE_LINES = 30


@dataclass(frozen=True)
class Reply:
    """A body at no indentation, and the other top-level statements that came with it."""

    body: str
    others: tuple[str, ...] = ()
    # How many of the others stand above the function.
    above: int = 0
    decorators: tuple[str, ...] = ()
    # What the class around it defines.
    members: frozenset[str] = frozenset()


def code_blocks(text: str) -> list[tuple[str, bool]]:
    """Each block's code, with whether it was closed."""
    text = with_lf(text)
    if _is_bare_code(text):
        return [(text, False)]
    return fenced_blocks(text)


def read_reply(text: str, header: Header, cut_off: bool) -> Reply | Rejected:
    if len(text) > LONGEST_REPLY:
        return TOO_LONG
    blocks = code_blocks(text)
    definition = re.compile(rf"^[ \t\f]*(?:async )?def {re.escape(header.name)}\b", re.MULTILINE)
    defining = [block for block in blocks if definition.search(block[0])]
    verdict: Reply | Rejected = Rejected("holds no code")
    for code, closed in defining or blocks[:1]:
        if cut_off and not closed:
            return CUT_OFF
        verdict = _from_module(code, header) if defining else _from_body(code, header)
        if isinstance(verdict, Reply):
            earlier = _statements_of(blocks[: blocks.index((code, closed))], defining)
            others, above = (*earlier, *verdict.others), len(earlier) + verdict.above
            return replace(verdict, others=others, above=above)
    return verdict


def _statements_of(blocks: list[tuple[str, bool]], but: list[tuple[str, bool]]) -> list[str]:
    """Imports and helpers may come in a block of their own."""
    codes = (spelled_out(block[0]) for block in blocks if block not in but)
    trees = ((try_parse(code), code.split("\n")) for code in codes)
    return [_text_of([node], lines) for tree, lines in trees if tree for node in tree.body]


def read_continuation(text: str, indent: str, header: Header) -> Reply | Rejected:
    """`text` follows a docstring, or a signature that has none."""
    names = ", ".join(parameter.name for parameter in header.parameters)
    text = with_lf(text)
    rest = text.partition("\n")[2] if text.lstrip(" ").startswith("#") else text
    return _from_module(f"{indent}def {header.name}({names}):{rest or text}", header)


def _is_bare_code(text: str) -> bool:
    """Then any fences in it are inside its strings."""
    return parse_indented(text) is not None


def _from_body(code: str, header: Header) -> Reply | Rejected:
    lines = spelled_out(code).strip("\n").split("\n")
    for first in range(min(len(lines), _MOST_PROSE_LINES)):
        for last in range(len(lines), max(first, len(lines) - _MOST_PROSE_LINES), -1):
            body = "\n".join(lines[first:last])
            if (tree := parse_indented(body)) and _does_something(tree):
                return read_continuation(
                    "\n" + reindent(body, FOUR_SPACES, FOUR_SPACES), "", header
                )
            if not _is_prose(lines[last - 1]):
                break
        if not _is_prose(lines[first]):
            break
    return Rejected(f"holds no valid code for {header.name}")


def _is_prose(line: str) -> bool:
    is_sentence = re.match(r"[A-Z][\w']*[,!.:]?(?: [\w`'(]|$)", line)
    is_constant = re.match(rf"[A-Z][A-Z_\d]*{_ASSIGNED}", line)
    return not line.strip() or bool(is_sentence and not is_constant and not try_parse(line))


def _does_something(tree: ast.Module) -> bool:
    """Definitions of other functions are not a body."""
    statements = (node for node in tree.body if not isinstance(node, (*FUNCTIONS, ast.ClassDef)))
    return any(
        isinstance(node, ast.Return | ast.Yield | ast.Assign | ast.AugAssign | ast.Raise | ast.Call)
        for statement in statements
        for node in ast.walk(statement)
    )


def _from_module(code: str, header: Header) -> Reply | Rejected:
    code = spelled_out(code)
    lines = code.split("\n")
    if not parse_indented(code):
        lines = lines[next((at for at, line in enumerate(lines) if _CODE_START.match(line)), 0) :]
    lines = ["if 1:" if indentation(next(filter(str.strip, lines), "")) else "", *lines]
    for _ in range(_MOST_PROSE_LINES):
        try:
            tree = ast.parse("\n".join(lines))
        except SyntaxError as error:
            row = min(error.lineno or 1, len(lines)) - 1
            if not _is_prose(lines[row]) or not lines[row].strip():
                return Rejected(f"is not valid Python ({error.msg})")
            lines[row] = ""
        except ValueError, RecursionError, MemoryError:
            break
        else:
            return _extract(tree, lines, header)
    return Rejected("is not valid Python")


def _extract(tree: ast.Module, lines: list[str], header: Header) -> Reply | Rejected:
    named = [n for n in ast.walk(tree) if isinstance(n, FUNCTIONS) and n.name == header.name]
    written = [node for node in named if _real_statements(node, header.name)]
    if not written:
        return Rejected("has an empty body" if named else f"does not define {header.name}")
    top = tree.body[0].body if lines[0] and isinstance(tree.body[0], ast.If) else tree.body
    # As in Python, a later definition replaces an earlier one.
    function = next((node for node in reversed(written) if node in top), written[0])
    at = next(at for at, node in enumerate(top) if function in ast.walk(node))
    holders = (n for n in ast.walk(top[at]) if isinstance(n, ast.stmt) and n is not function)
    around = [node for node in holders if function in ast.walk(node)]
    imports = [
        part
        for node in around
        for part in ast.iter_child_nodes(node)
        if isinstance(part, ast.Import | ast.ImportFrom)
    ]
    others = [*top[:at], *imports, *top[at + 1 :]]
    body = _aliases(function, header) + _body_of(function, lines)
    if extra := _extra_parameters(function, header):
        return Rejected(f"needs the parameter {min(extra)}, which {header.name} does not have")
    return Reply(
        body,
        tuple(_text_of([node], lines) for node in others if node not in named),
        at + len(imports) - sum(node in named for node in top[:at]),
        tuple(map(ast.unparse, function.decorator_list)),
        frozenset(n for c in around if isinstance(c, ast.ClassDef) for n in own_names(c)),
    )


def _extra_parameters(function: ast.FunctionDef | ast.AsyncFunctionDef, header: Header) -> set[str]:
    """Parameters that the body uses, and that neither the user's signature nor an alias has."""
    supplied = own_names(ast.parse(_aliases(function, header)))
    supplied |= {parameter.name for parameter in header.parameters}
    return (own_names(function.args) - supplied) & used_names(ast.Module(function.body, []))


def _real_statements(function: ast.FunctionDef | ast.AsyncFunctionDef, name: str) -> bool:
    """A repeated signature as the whole body is not one; the function inside it is."""
    return any(
        not isinstance(node, ast.Pass | ast.Import | ast.ImportFrom)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        and not (isinstance(node, ast.Raise) and "NotImplemented" in ast.unparse(node))
        and not (isinstance(node, FUNCTIONS) and node.name == name)
        for node in function.body
    )


def _text_of(statements: list[ast.stmt], lines: list[str], above: int | None = None) -> str:
    """As they were typed, with the comments below line `above`; or else spelled anew."""
    opening = [statements[0], *getattr(statements[0], "decorator_list", [])]
    first = min(part.lineno for part in opening) - 1
    while above is not None and first > above and lines[first - 1].strip()[:1] in ("", "#"):
        first -= 1
    text = "\n".join(lines[first : statements[-1].end_lineno])
    if parse_indented(text):
        text = reindent(text, "", FOUR_SPACES).strip("\n")
        # It must mean the same at another indentation too.
        moved = try_parse("if 1:\n" + reindent(text, "\t", "\t"))
        meant = ast.Module([ast.If(ast.Constant(1), statements, [])], [])
        if moved and try_parse(text) and ast.dump(moved) == ast.dump(meant):
            return text
    return "\n".join(map(ast.unparse, statements))


def _body_of(function: ast.FunctionDef | ast.AsyncFunctionDef, lines: list[str]) -> str:
    has_docstring = ast.get_docstring(function, clean=False) is not None
    above = (function.body[0].end_lineno or 0) if has_docstring else function.lineno
    return _text_of(function.body[has_docstring:], lines, above)


def _aliases(function: ast.FunctionDef | ast.AsyncFunctionDef, header: Header) -> str:
    """The user's signature stays, so a reply that renamed parameters gets them by those names."""
    theirs = [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
    ours = [p.name for p in header.parameters if not p.stars and not p.keyword_only]
    if len(theirs) != len(ours) or set(theirs) == set(ours):
        return ""
    new, old = zip(*((a, b) for a, b in zip(theirs, ours, strict=True) if a != b), strict=True)
    return f"{', '.join(new)} = {', '.join(old)}\n"
