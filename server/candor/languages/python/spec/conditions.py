"""Read contracts and a model's postconditions, and propose postconditions from templates."""

import ast
import re
from collections.abc import Callable, Iterator
from itertools import permutations
from textwrap import dedent

from candor.core.target import Contract, Example, Probe
from candor.core.text import indentation, words_in
from candor.languages.python.spec.examples import open_brackets
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import free_names, parse_expression, try_parse

_RESULT = {"result", "__return__", "_"}
_OLD = {"old", "__old__"}
_LONGEST = 120
_MOST_PARAMETERS = 4
_CLAUSE = re.compile(r"\s*(pre|post)(?:\[[^\]]*\])?::?\s*(.*)")
_LOOKS_LIKE_CODE = re.compile(r"[<>=]|\w[(\[]")
_DECORATORS = {"require": "pre", "pre": "pre", "ensure": "post", "post": "post"}
_HAS_EFFECTS = re.compile(
    r"\b(?:pop\w*|append|extend|sort|reverse|remove|clear|add|update|insert|next|print|open)\(|:="
)

_OF_RESULT = (
    *("result > 0", "result >= 0", "0 <= result <= 1", "list(result) == sorted(result)"),
    *("list(result) == sorted(result, reverse=True)", "len(set(result)) == len(result)"),
    *("result == result.lower()", "result == result.upper()", "result == result.strip()"),
)
_OF_ONE = (
    *("sorted(result) == sorted({p})", "set(result) == set({p})", "set(result) <= set({p})"),
    *("len(result) == len({p})", "len(result) <= len({p})", "len(result) >= len({p})"),
    *("min({p}) <= result <= max({p})", "not {p} or min({p}) <= result <= max({p})"),
    *("result in {p}", "{p} in result", "0 <= result < len({p})", "0 <= result <= len({p})"),
    *("result == {p}", "result <= {p}", "result >= {p}"),
    *("len(result) == {p}", "len(result) <= {p}"),
    *("{p} % result == 0", "result % {p} == 0", "{p}.startswith(result)", "result.startswith({p})"),
    *("all(x in {p} for x in result)", "sum(result) == {p}", "sum(result) == sum({p})"),
)
_OF_TWO = ("{p} <= result <= {q}", "len(result) == len({p}) + len({q})")


def read_contracts(
    lines: list[tuple[int, str]], decorators: str, header: Header, is_defined: Callable[[str], bool]
) -> tuple[list[Contract], list[tuple[Example, str]]]:
    """The contracts that can be checked, and those that cannot, with why. Prose is neither."""
    contracts, unusable = list(_decorated(decorators)), []
    own = {parameter.name for parameter in header.parameters}
    for number, kind, text in _clauses(lines):
        node = parse_expression(text := text.replace("\N{NO-BREAK SPACE}", " "))
        local = own | (_RESULT | _OLD if kind == "post" else set())
        names = free_names(node) if node else words_in(text)
        # With a parameter of that name, the line describes the parameter.
        if kind in own or names.isdisjoint(local) or not (node or _LOOKS_LIKE_CODE.search(text)):
            continue
        example = Example(Probe(text), f"{kind}: {text}", "broken", line=number)
        if node is None:
            unusable.append((example, "it is not a Python expression"))
        elif unknown := sorted(name for name in names - local if not is_defined(name)):
            unusable.append((example, f"it uses the undefined name {unknown[0]!r}"))
        else:
            spelled = ast.get_source_segment(text, node) or text
            contracts.append(Contract("pre" if kind == "pre" else "post", spelled))
    return contracts, unusable


def _clauses(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """As in PEP 316: one expression after the colon, or an indented block of them."""
    kind, depth, is_block, pending, first = "", 0, False, "", 0
    for number, line in lines:
        if clause := _CLAUSE.match(line):
            if pending:
                yield first, kind, pending
            kind, depth, pending, line = clause[1], len(indentation(line)), "", clause[2]
            is_block = not line.strip()
        elif not (pending or (is_block and len(indentation(line)) > depth)):
            is_block = False
            continue
        first = first if pending else number
        pending = f"{pending} {line.strip()}".strip()
        if open_brackets(pending) <= 0 or not line.strip():
            yield first, kind, pending
            pending = ""
    if pending:
        yield first, kind, pending


def _decorated(decorators: str) -> Iterator[Contract]:
    tree = try_parse(dedent(decorators).rstrip() + "\ndef f(): pass")
    for call in getattr(tree.body[0], "decorator_list", ()) if tree else ():
        if isinstance(call, ast.Call) and call.args:
            *library, name = ast.unparse(call.func).split(".")
            check = call.args[0]
            is_lambda = isinstance(check, ast.Lambda)
            if name in _DECORATORS and (library in (["icontract"], ["deal"]) or is_lambda):
                text = ast.unparse(getattr(check, "body", check))
                yield Contract("pre" if _DECORATORS[name] == "pre" else "post", text, True)


def read_conditions(text: str, header: Header) -> list[str]:
    """Assertions about the result that neither call the function nor change anything."""
    own = {parameter.name for parameter in header.parameters}

    def is_usable(spelled: str) -> bool:
        node = parse_expression(spelled)
        calls_itself = header.name in words_in(spelled) - own
        is_harmless = not calls_itself and not _HAS_EFFECTS.search(spelled)
        is_harmless &= not isinstance(node, ast.Name)
        return bool(node and is_harmless and "result" in free_names(node) - own)

    lines = re.findall(r"^\s*(?:assert|return) (.*)", text, re.MULTILINE)
    parts = (part for line in lines for part in _conjuncts(f"assert {line}"))
    return [part for part in parts if len(part) <= _LONGEST and is_usable(part)]


def _conjuncts(assertion: str) -> list[str]:
    tree = try_parse(assertion)
    if not tree or not isinstance(tree.body[0], ast.Assert):
        return []
    test = tree.body[0].test
    parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    return [ast.get_source_segment(assertion, part) or "" for part in parts]


def templates(header: Header) -> list[str]:
    """After Daikon. Most make no sense for the types at hand, and fail at once."""
    names = [p.name for p in header.parameters if not p.stars][:_MOST_PARAMETERS]
    if "result" in names:
        return []
    return [
        *(template.format(p=p, q=q) for template in _OF_TWO for p, q in permutations(names, 2)),
        *(template.format(p=name) for template in _OF_ONE for name in names),
        *_OF_RESULT,
    ]
