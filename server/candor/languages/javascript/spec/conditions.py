"""Read a model's postconditions, and propose others from templates."""

import re
from itertools import permutations

from candor.languages.javascript.syntax.header import Header
from candor.languages.javascript.syntax.parsing import parse_expression, words_in

_LONGEST, _MOST_PARAMETERS = 120, 4
_STATED = re.compile(r"^\s*(?:return |(?:console\.)?assert\b)(.*?);?\s*$", re.MULTILINE)
_HAS_EFFECTS = re.compile(
    r"\.(?:pop|push|shift|unshift|splice|sort|reverse|fill|add|set|delete)\(|[^=!<>]=[^=>]|\+\+|--"
)
# JavaScript compares almost anything without complaint, so each template names its types.
_OF_RESULT = (
    "typeof result === 'number' && result >= 0",
    "result.every((x, i) => i === 0 || result[i - 1] <= x)",
    "new Set(result).size === result.length",
    *(f"result === result.{method}()" for method in ("toLowerCase", "toUpperCase", "trim")),
)
_OF_ONE = (
    *(
        "result.length - {p}.length === 0",
        "result.length <= {p}.length",
        "result.length >= {p}.length",
    ),
    *("result.every((x) => {p}.includes(x))", "{p}.includes(result)", "result.length === {p}"),
    "{p}.length === 0 || (Math.min(...{p}) <= result && result <= Math.max(...{p}))",
    *("Math.min(result, {p}) === result", "Math.max(result, {p}) === result"),
)
_OF_TWO = (
    "Math.max({p}, Math.min(result, {q})) === result",
    "result.length === {p}.length + {q}.length",
)


def read_conditions(text: str, header: Header) -> list[str]:
    found = []
    for stated in _STATED.findall(text):
        if parsed := parse_expression(stated) or parse_expression(f"check{stated}"):
            tree, node = parsed
            is_wrapped = (
                node.type == "parenthesized_expression" or tree.field(node, "function") == "check"
            )
            inside = node.child_by_field_name("arguments") or node
            found += [
                tree.of(part) for part in (inside.named_children[:1] if is_wrapped else [node])
            ]
    return [
        condition
        for condition in found
        if len(condition) <= _LONGEST and not _HAS_EFFECTS.search(condition)
        if "result" in words_in(condition) and header.name not in words_in(condition)
    ]


def templates(header: Header) -> list[str]:
    names = [] if "result" in header.names else header.names[:_MOST_PARAMETERS]
    return [
        *(template.format(p=p, q=q) for template in _OF_TWO for p, q in permutations(names, 2)),
        *(template.format(p=name) for template in _OF_ONE for name in names),
        *(_OF_RESULT if names else ()),
    ]
