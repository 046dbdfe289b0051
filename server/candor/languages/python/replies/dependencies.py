"""The definitions, in this file and others, that a function rests on."""

import ast
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import Candidate, Source, Target
from candor.core.text import Edit, apply_edits, words_in
from candor.languages.python.syntax.modules import Modules, import_statements
from candor.languages.python.syntax.outline import Outline, Statement, earlier_cells, outline_of
from candor.languages.python.syntax.references import PythonReferences
from candor.languages.python.syntax.snippets import FUNCTIONS, parse_indented
from candor.languages.references import Dotted, dotted_names

_MOST_REEXPORTS = 3
# The nearest ones. They are looked at again after every edit.
_MOST_FILES = 64


def dependencies(source: Source, target: Target, head: str, own: Candidate) -> frozenset[str]:
    """Found by name, so it may hold too much. What the candidate brings itself is left out."""
    here = source.path or Path()
    references = PythonReferences({**source.unsaved, here: source.text})
    around, members = _surroundings(source, target)
    files: dict[Path, Mapping[str, Sequence[str]]] = {here: _own_bindings(source, target)}
    pending, seen, found = deque[tuple[Path, Dotted]](), set[tuple[Path, Dotted]](), set[str]()

    def follow_import(path: Path, code: str, name: Dotted) -> None:
        if source.path and "import" in code:
            pending.extend(references.origins(path, code, name))

    def follow(path: Path, code: str) -> None:
        for name in sorted(dotted_names(code)):
            pending.append((path, name))
            follow_import(path, code, name)
        if path == here:
            pending.extend((path, (f".{word}",)) for word in words_in(code) & members.keys())

    implicit = " ".join(name for name in members if name.endswith("__"))
    follow(here, "\n".join([head, around, implicit, *own.imports, *own.helpers, own.body]))
    while pending:
        path, name = pending.popleft()
        if (path, name) in seen or (path not in files and len(files) >= _MOST_FILES):
            continue
        seen.add((path, name))
        if path not in files:
            files[path] = _bindings(references.text_of(path))
        if not name:
            pending.extend((path, (key,)) for key in files[path])
            continue
        codes = members.get(name[0][1:]) if name[0][0] == "." else files[path].get(name[0])
        for code in codes or files[path].get("*", ()):
            if code.startswith(("import ", "from ")):
                follow_import(path, code, name)
            else:
                found.add(_meaning(code))
                if (path, (code,)) not in seen:
                    seen.add((path, (code,)))
                    follow(path, _meaning(code))
    brought = _bindings("\n".join(own.helpers)).values()
    return frozenset({around, *found} - {_meaning(code) for codes in brought for code in codes})


def _own_bindings(source: Source, target: Target) -> dict[str, list[str]]:
    """With a notebook's earlier cells, and without the statement that holds the function."""
    outline, found = outline_of(source.text), defaultdict[str, list[str]](list)
    holder = _holder(outline, target).span.of(source.text)
    for file in (*earlier_cells(source), outline):
        for name, codes in PythonReferences.bindings(Path(), file.text).items():
            found[name] += [code for code in codes if code != holder]
    return dict(found)


def _holder(outline: Outline, target: Target) -> Statement:
    return next(s for s in outline.statements if s.span.holds(target.signature.start))


def _surroundings(source: Source, target: Target) -> tuple[str, dict[str, list[str]]]:
    """The class or function around it without its members, and the other members by name."""
    outline, owner = outline_of(source.text), target.name.rpartition(".")[0]
    if not owner:
        return "", {}
    holder, members = _holder(outline, target).span, defaultdict[str, list[str]](list)
    inside = [
        one
        for one in outline.targets
        if one.name == f"{owner}.{one.short_name}" and holder.holds(one.signature.start)
    ]
    for one in inside:
        members[one.short_name] += [one.span.of(source.text)] * (one != target)
    end = max(holder.end, inside[-1].span.end)
    shell = apply_edits(source.text[:end], [Edit(one.span, "") for one in inside])[holder.start :]
    return _meaning(shell.rstrip()), dict(members)


@lru_cache(maxsize=4 * _MOST_FILES)
def _bindings(text: str) -> Mapping[str, Sequence[str]]:
    return PythonReferences.bindings(Path(), _outline_or_empty(text).text)


@lru_cache(maxsize=4096)
def _meaning(code: str) -> str:
    """The same for code that differs only in layout, comments and docstrings."""
    tree = parse_indented(code)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    try:
        return ast.unparse(tree) if tree else code
    except RecursionError:
        return code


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
