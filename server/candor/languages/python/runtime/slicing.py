"""Which top-level statements of a script a function can do without."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence

from candor.core.text import words_in
from candor.languages.python.syntax.snippets import FUNCTIONS, bound_names, try_parse

_WORK = (ast.Call, ast.For, ast.While, ast.With, ast.Await)
_IMPORTS = (ast.Import, ast.ImportFrom)


class Script:
    """Judged by names alone, so it keeps too much rather than too little."""

    def __init__(self, pieces: Sequence[tuple[int, str]]) -> None:
        self._words = {line: words_in(text) for line, text in pieces}
        self._work: set[int] = set()
        # For each name, the statements that bind it, and those that may change what it holds.
        self._binders: dict[str, list[int]] = defaultdict(list)
        self._users: dict[str, list[int]] = defaultdict(list)
        self._functions: set[str] = set()
        self._callers: dict[str, list[str]] = defaultdict(list)
        for line, text in pieces:
            tree = try_parse(text)
            for statement in tree.body if tree else ():
                self._note(line, statement)

    def _note(self, line: int, statement: ast.stmt) -> None:
        words = self._words[line]
        if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            self._binders[statement.name].append(line)
            for word in words:
                self._callers[word].append(statement.name)
            if not isinstance(statement, ast.ClassDef):
                self._functions.add(statement.name)
            # A decorator or a base class may register it somewhere.
            hooks = [*statement.decorator_list, *getattr(statement, "bases", ())]
            words = words_in(" ".join(map(ast.unparse, hooks)))
        else:
            for name in bound_names(statement):
                self._binders[name].append(line)
            if isinstance(statement, _IMPORTS):
                return
            if any(isinstance(node, _WORK) for node in ast.walk(statement)):
                self._work.add(line)
        for word in words:
            self._users[word].append(line)

    def needless(self, words: Iterable[str]) -> frozenset[int]:
        """The lines of the statements that do work which code with these `words` never sees."""
        pending, needed, lines = list(words), set[str](), set[int]()
        reaching: set[str] = set()
        while pending:
            name = pending.pop()
            if name in needed or name not in self._binders:
                continue
            needed.add(name)
            found = list(self._binders[name])
            ways = [] if name in self._functions else [name]
            while ways:
                if (way := ways.pop()) not in reaching:
                    reaching.add(way)
                    found += self._users.get(way, ())
                    ways += self._callers.get(way, ())
            for line in set(found) - lines:
                lines.add(line)
                pending += self._words[line]
        return frozenset(self._work - lines)
