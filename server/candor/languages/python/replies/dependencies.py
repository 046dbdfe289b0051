"""The definitions, in this file and others, that a function rests on."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import Candidate, Source, Target
from candor.core.text import words_in
from candor.languages.python.syntax.modules import Modules, import_statements
from candor.languages.python.syntax.outline import Outline, Statement, earlier_cells, outline_of

_MOST_REEXPORTS = 3


def dependencies(source: Source, target: Target, head: str, own: Candidate) -> frozenset[str]:
    """Found by name, so it may hold too much. What the candidate brings itself is left out."""
    outline, start = outline_of(source.text), target.signature.start
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in (*earlier_cells(source), outline):
        for statement in file.statements:
            if file is not outline or not statement.span.holds(start):
                for name in statement.names:
                    by_name[name].append(statement.span.of(file.text))
    owner = target.name.rpartition(".")[0]
    for sibling in outline.targets:
        if owner and sibling.name == f"{owner}.{sibling.short_name}" and sibling != target:
            by_name[sibling.short_name].append(sibling.span.of(source.text))
    pending = words_in("\n".join([head, own.body, *own.helpers, "__init__"]))
    names, texts = set[str](), set[str]()
    while pending:
        names.add(name := pending.pop())
        for text in by_name.get(name, ()):
            if not text.startswith(("import ", "from ")):
                texts.add(text)
                pending |= words_in(text) - names
    texts |= {found.span.of(file.text) for _, file, found in imported_definitions(source, names)}
    return frozenset(map(_squeezed, texts)) - set(map(_squeezed, own.helpers))


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def imported_definitions(
    source: Source, names: set[str]
) -> Iterator[tuple[Path, Outline, Statement]]:
    """Where the project defines those of `names` that the file imports, or takes from a module."""
    modules = Modules(source)
    for node in import_statements("\n".join([*source.preamble, source.text])):
        base = modules.absolute(node, modules.name) if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if (alias.asname or alias.name).partition(".")[0] not in names:
                continue
            if base:
                yield from _definition(modules, base, alias.name, _MOST_REEXPORTS)
            if module := modules.find(f"{base}.{alias.name}".lstrip(".")):
                file = _outline_or_empty(module.text)
                wanted = (s for s in file.statements if not s.is_import and names & set(s.names))
                yield from ((module.path, file, statement) for statement in wanted)


def _outline_or_empty(text: str) -> Outline:
    """Another file's faults are not this one's."""
    try:
        _ = outline_of(text).statements, outline_of(text).targets
    except InputError, RecursionError:
        return outline_of("")
    return outline_of(text)


def _definition(
    modules: Modules, origin: str, name: str, hops: int
) -> Iterator[tuple[Path, Outline, Statement]]:
    module = modules.find(origin)
    if module is None or not hops:
        return
    file = _outline_or_empty(module.text)
    statement = next((s for s in file.statements if name in s.names), None)
    if statement and not statement.is_import:
        yield module.path, file, statement
    elif statement:
        for node in import_statements(statement.span.of(file.text)):
            for alias in node.names:
                if isinstance(node, ast.ImportFrom) and (alias.asname or alias.name) == name:
                    yield from _definition(
                        modules, modules.absolute(node, origin), alias.name, hops - 1
                    )
