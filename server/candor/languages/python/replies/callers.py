"""One place where the project calls a function."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from textwrap import dedent

from tree_sitter import Node

from candor.core.errors import InputError
from candor.core.target import Source, Target
from candor.core.text import Span, line_start
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.outline import Outline, outline_of, signature_of
from candor.project.layout import project_root, read_source

_MOST_FILES, _MOST_PARSED = 200, 3
_LONGEST = 240


def call_site(
    source: Source, target: Target, header: Header, may_show: Callable[[Path], bool]
) -> str:
    """From its own file, or else a neighbour that names its module or class. May be empty."""
    if header.spelled.endswith("__"):
        return ""
    is_method = bool(header.owner) and header.spelled != header.owner
    module = source.path.stem.replace("__init__", source.path.parent.name) if source.path else ""
    name = re.escape(header.spelled)
    # Another object's method of the same name would mislead.
    inside = rf"\b(?:self|cls|{re.escape(header.owner)})\.{name}\(" if is_method else ""
    receiver = rf"(?i:{re.escape(header.owner.strip('_'))})(?:\([^()\n]*\))?" if is_method else ""
    outside = rf"{receiver}\.{name}\(" if is_method else rf"(?<![\w.]){name}\("
    outline = outline_of(source.text)
    holders = outline.definitions[target.key].ancestors[-1:] if is_method else ()
    for node in holders:
        if found := _shortest(outline, inside, Span(node.start_byte, node.end_byte), target.span):
            return found
    if found := _shortest(outline, outside, Span(0, len(source.text)), target.span):
        return found
    outside += "" if is_method else rf"|\b{re.escape(module)}\.{name}\("
    linked = re.escape(header.owner or module)
    texts = (
        text
        for path in _neighbours(source.path)
        if header.spelled in (text := source.unsaved.get(path) or read_source(path) or "")
        if re.search(outside, text) and re.search(rf"\b{linked}\b", text) and may_show(path)
        if not re.search(rf"(?m)^(?:async )?(?:def|class) {name}\b", text)
    )
    for text in islice(texts, _MOST_PARSED):
        try:
            if found := _shortest(outline_of(text), outside, Span(0, len(text)), Span(-1, -1)):
                return found
        except InputError, RecursionError:
            continue
    return ""


def _shortest(file: Outline, call: str, within: Span, own: Span) -> str:
    """Of those that use the result, if any does."""
    found = []
    for match in re.compile(call).finditer(file.text, *within):
        node = file.root.descendant_for_byte_range(match.end() - 1, match.end())
        arguments = node and node.parent
        if arguments and arguments.type == "argument_list" and not own.holds(match.start()):
            text = _statement(file, arguments)
            found += [text] * (0 < len(text) <= _LONGEST)
    return min(
        found, key=lambda text: (not re.search(r"= |^(?:if|for) ", text), len(text)), default=""
    )


def _statement(file: Outline, node: Node) -> str:
    """Only the first clause of one that has a block."""
    while node.parent and not node.type.endswith(("_statement", "_definition", "elif_clause")):
        node = node.parent
    if node.type.endswith("_definition"):
        return ""
    has_block = any(child.type == ":" for child in node.children)
    end = signature_of(node).end if has_block else node.end_byte
    return dedent(file.text[line_start(file.text, node.start_byte) : end])


def _neighbours(path: Path | None) -> Iterator[Path]:
    """A file outside any project may lie among things that have nothing to do with it."""
    folders: list[Path] = []
    for folder in path.parents if path else ():
        if not (folder / "__init__.py").exists():
            folders += [folder] * bool(not folders and path and project_root(path))
            break
        folders.append(folder)
    patterns = ("*.py", "*/*.py")
    files = (f for folder in folders for p in patterns for f in sorted(folder.glob(p)))
    unique = dict.fromkeys(islice(files, _MOST_FILES))
    return (f for f in unique if f != path and not re.match(r"test_|.*_test\.py", f.name))
