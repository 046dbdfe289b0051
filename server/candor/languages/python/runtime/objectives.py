"""Take an objective out of the code that a model and its candidates can see."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from candor.core.errors import InputError
from candor.core.objective import Objective
from candor.core.target import Source, Target
from candor.core.text import Edit, apply_edits, words_in
from candor.languages.python.syntax.outline import Statement, outline_of
from candor.project.layout import read_source
from candor.project.pytest_settings import pytest_settings
from candor.project.test_index import test_files_in


def text_of(path: Path, source: Source) -> str:
    text = source.text if path == source.path else source.unsaved.get(path) or read_source(path)
    if text is None:
        raise InputError(f"Cannot read {path} as Python. Check the path.")
    return text


def tests_of(objective: Objective) -> list[Path]:
    patterns = pytest_settings(objective.path / "conftest.py").file_patterns
    return test_files_in(objective.path, patterns) if objective.path.is_dir() else [objective.path]


def without_objective(
    source: Source, target: Target, objective: Objective
) -> tuple[Source, set[str]]:
    """With the names that went. What only the objective uses goes too; lines keep their place."""
    if not objective.function:
        if source.path in (tests := tests_of(objective)):
            raise InputError("The tests must be in another file than the function. Move them.")
        return replace(source, unsaved={**source.unsaved, **dict.fromkeys(tests, "")}), set()
    text = text_of(objective.path, source)
    statements = [s for s in outline_of(text).statements if not s.is_import]
    if not any(objective.function in statement.names for statement in statements):
        raise InputError(f"{objective.path} has no top-level function {objective.function}.")
    is_own_file = objective.path == source.path
    if is_own_file and objective.function == target.name.partition(".")[0]:
        raise InputError("A function cannot be its own objective. Name another.")
    others = [s for s in statements if objective.function not in words_in(s.span.of(text))]
    private = reached(statements, text, [objective.function])
    holders = [s for s in statements if is_own_file and s.span.holds(target.signature.start)]
    outside = [s for s in others if s not in private and s.names] if is_own_file else []
    words = words_in(" ".join(s.span.of(text) for s in (*holders, *outside)))
    public = {
        *holders,
        *outside,
        *reached(others, text, words if is_own_file else words_in(source.text)),
    }
    hidden_names = {name for s in statements if s not in public for name in s.names}
    # A statement that binds nothing may fill a table, and is as secret as what it mentions.
    public |= {
        s for s in others if not s.names and hidden_names.isdisjoint(words_in(s.span.of(text)))
    }
    blanks = (
        Edit(s.span, "\n" * s.span.of(text).count("\n")) for s in statements if s not in public
    )
    rest = apply_edits(text, blanks)
    unsaved = {**source.unsaved, objective.path: rest}
    return replace(source, text=rest if is_own_file else source.text, unsaved=unsaved), hidden_names


def reached(statements: list[Statement], text: str, words: Iterable[str]) -> set[Statement]:
    """The statements that bind the words, and in turn the words that they use."""
    binders: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.names:
            binders.setdefault(name, []).append(statement)
    pending, found = list(words), set[Statement]()
    while pending:
        for statement in binders.pop(pending.pop(), ()):
            found.add(statement)
            pending += words_in(statement.span.of(text))
    return found
