"""The knowledge subgraph around a function (Villuri, Shaik and Doboli, arXiv 2609.04570)."""

import ast
import json
import re
from collections.abc import Iterable, Iterator

from candor.core.target import Candidate
from candor.core.text import apply_edits, shorten, words_in
from candor.languages.base import Function
from candor.languages.python.syntax.snippets import FUNCTIONS, try_parse

_MOST_ROUTINES, _MOST_CONSTRAINTS, _MOST_EDGES = 6, 3, 16
# Enough for a value to get round a loop through a few variables.
_PASSES = 3
_RULE = re.compile(r"\b(?:must|never|only|cannot|at most|at least)\b")
_MUTATORS = {"append", "extend", "add", "update", "pop", "remove", "clear", "insert", "sort"}
# By whether data flows to the function, and from it.
_DEPENDENCIES = {
    (False, False): "independent",
    (True, False): "sender",
    (False, True): "receiver",
    (True, True): "cross-coupled",
}

Edge = tuple[str, str, str]
Routine = ast.FunctionDef | ast.AsyncFunctionDef


def knowledge_graph(function: Function, body: Candidate, traced: Iterable[tuple[str, str]]) -> str:
    """As JSON. Empty if the function stands alone."""
    tree = try_parse(apply_edits(function.source.text, function.bodies.edits(body)))
    routines = {n.name: n for n in ast.walk(tree) if isinstance(n, FUNCTIONS)} if tree else {}
    own = function.target.short_name
    if own not in routines:
        return ""
    edges = {edge for routine in routines.values() for edge in _edges(routine, routines)}
    edges |= {(a, "calls", b) for a, b in traced if a in routines and b in routines}
    callers = {a for a, kind, b in edges if kind == "calls" and b == own}
    # What its callers, and theirs, also call runs beside it.
    callers |= {a for a, kind, b in edges if kind == "calls" and b in callers}
    beside = {b for a, kind, b in edges if kind == "calls" and a in callers}
    flows = {(a, b) for a, kind, b in edges if kind == "feeds"}
    flows |= {(b, a) for a, kind, b in edges if kind == "calls"}
    readers = [(a, b) for a, kind, b in edges if kind == "reads"]
    shared = {
        (writer, reader, field)
        for writer, kind, field in edges
        if kind == "writes"
        for reader, read in readers
        if read == field and own in (writer, reader) and writer != reader
    }
    flows |= {(writer, reader) for writer, reader, _ in shared}
    mentioned = words_in(function.prompting.head)
    classes = {
        name: _DEPENDENCIES[(name, own) in flows, (own, name) in flows]
        for name in routines
        if name != own and (name in beside | mentioned or {(name, own), (own, name)} & flows)
    }
    near = sorted(classes, key=lambda name: classes[name] == "independent")[:_MOST_ROUTINES]
    fields = sorted({field for a, b, field in shared if {a, b} <= {own, *near}})
    nodes = [{"id": own, "type": "target"}]
    nodes += [{"id": name, "type": "routine", "dependency": classes[name]} for name in near]
    nodes += [{"id": field, "type": "state"} for field in fields]
    shown = {node["id"] for node in nodes}
    kept = sorted(edge for edge in edges if {edge[0], edge[2]} <= shown and edge[0] != edge[2])
    kept = [edge for edge in kept if own in edge or edge[1] == "writes"][:_MOST_EDGES]
    rules = [(name, rule) for name in near for rule in _constraints(routines[name])]
    for name, rule in rules[:_MOST_CONSTRAINTS]:
        nodes.append({"id": rule, "type": "constraint", "of": name})
    return json.dumps({"nodes": nodes, "edges": kept}, separators=(",", ":")) if near else ""


def _constraints(routine: Routine) -> Iterator[str]:
    sentences = re.split(r"(?<=\.)\s+", " ".join((ast.get_docstring(routine) or "").split()))
    return (shorten(sentence) for sentence in sentences if _RULE.search(sentence))


def _edges(routine: Routine, routines: dict[str, Routine]) -> Iterator[Edge]:
    """Judged by names alone, whatever the order of the statements."""
    name, nodes = routine.name, list(ast.walk(routine))
    # The routines from whose results each variable may derive.
    origins: dict[str, set[str]] = {}

    def sources(node: ast.AST) -> set[str]:
        names = [_called(part) or getattr(part, "id", "") for part in ast.walk(node)]
        return {n for n in names if n in routines}.union(*(origins.get(n, ()) for n in names))

    assignments = [n for n in nodes if isinstance(n, ast.Assign | ast.AugAssign | ast.For)]
    for step in assignments * _PASSES:
        found = sources(step.iter if isinstance(step, ast.For) else step.value)
        for place in step.targets if isinstance(step, ast.Assign) else [step.target]:
            for part in ast.walk(place):
                if isinstance(part, ast.Name):
                    origins.setdefault(part.id, set()).update(found)
                if field := getattr(part, "attr", None):
                    # What a routine chose, or computed, is changed on its account.
                    yield from ((source, "writes", field) for source in found | sources(part))
    for node in nodes:
        if isinstance(node, ast.Call) and (callee := _called(node)) in routines:
            yield name, "calls", callee
            given = set[str]().union(*map(sources, [*node.args, *node.keywords]))
            yield from ((source, "feeds", callee) for source in given)
        elif isinstance(node, ast.Attribute):
            yield name, "reads" if isinstance(node.ctx, ast.Load) else "writes", node.attr
            if node.attr in _MUTATORS and isinstance(node.value, ast.Attribute):
                yield name, "writes", node.value.attr
        elif isinstance(node, ast.Global):
            yield from ((name, "writes", variable) for variable in node.names)
        elif isinstance(node, ast.Name) and node.id not in routines:
            yield name, "reads", node.id
    # What a docstring names, a better body may well read.
    words = words_in(ast.get_docstring(routine) or "") - routines.keys()
    yield from ((name, "reads", word) for word in words)


def _called(node: ast.AST) -> str:
    callee = node.func if isinstance(node, ast.Call) else None
    return str(getattr(callee, "id", "") or getattr(callee, "attr", ""))
