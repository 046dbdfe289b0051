"""What a run of test files showed. The guest that tells it is not trusted."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from candor.core.text import shorten

# Stands for a file's top level and hooks, where a test's number would be.
OUTSIDE = -1
_REFUSED = re.compile(r"\bE(?:PERM|ACCES|AI_AGAIN|MFILE|FBIG|NOMEM)\b.*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_CALL, _MOST_CALLS = 400, 12


@dataclass
class Result:
    name: str
    # Empty if it passed.
    failure: str = ""
    # What the sandbox kept from it, which may be why it failed.
    hindrance: str = ""


@dataclass
class FileResult:
    tests: list[Result] = field(default_factory=list)
    # A failure outside its tests.
    failure: str = ""
    hindrance: str = ""
    is_finished: bool = False
    seconds: float = 0
    # For each function, the numbers of the tests that ran it.
    reach: dict[str, set[int]] = field(default_factory=dict)
    # For each function, some of its arguments, spelled.
    calls: dict[str, list[str]] = field(default_factory=dict)
    loaded: set[str] = field(default_factory=set)

    @property
    def has_failed(self) -> bool:
        """In a way for which the sandbox is not to blame."""
        return self.is_finished and any(one.failure and not one.hindrance for one in self.parts)

    @property
    def parts(self) -> list[Result]:
        """What happened outside its tests, then each test."""
        return [Result("", self.failure, self.hindrance), *self.tests]


class Log:
    """Reads the guest's lines. Each mark is a function's name, or a file's."""

    def __init__(self, root: str, marks: Sequence[str], files: Mapping[str, object]) -> None:
        """`root` is the copy's, and `files` holds the names of the project's."""
        self._root, self._marks, self._files = root, marks, files
        self._results = defaultdict[str, FileResult](FileResult)
        self._places: dict[str, tuple[str, str]] = {}
        self._reached = defaultdict[tuple[str, str], set[str]](set)
        self._hindered: dict[tuple[str, str], str] = {}
        # Loaded for no test file, as settings are.
        self.shared: set[str] = set()

    def add(self, line: bytes) -> None:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            match record := json.loads(line):
                case [str(key), int(number), *arguments]:
                    self._mark(self._places[key], self._marks[number], arguments)
                case {"key": str(key), "file": str(file), "test": str(test)}:
                    self._places[key] = self._name(file), test
                case {"key": str(key), "hindrance": str(what)}:
                    self._hindered.setdefault(self._places[key], self._said(what))
                case {"file": str(file), "failure": str(failure)} if self._name(file):
                    result = self._results[self._name(file)]
                    result.failure = result.failure or self._said(failure)
                    result.seconds += float(record.get("seconds", 0))
                    result.tests += [
                        Result(str(n), self._said(f)) for n, f in record.get("tests", ())
                    ]
                    result.is_finished = True

    @property
    def is_testing(self) -> bool:
        """Whether a test file that has not ended has run some marked function."""
        return any(not self._results[file].is_finished for file, _ in self._reached)

    def results(self) -> dict[str, FileResult]:
        numbers = {}
        for file, result in self._results.items():
            # Tests of one name cannot be told apart, so a failure stands for them all.
            ordered = sorted(result.tests, key=lambda test: bool(test.failure))
            result.tests = sorted({t.name: t for t in ordered}.values(), key=lambda t: t.name)
            result.hindrance = self._hindered.get((file, "")) or _refusal(result.failure)
            for number, test in enumerate(result.tests):
                numbers[file, test.name] = number
                own = self._hindered.get((file, test.name)) or _refusal(test.failure)
                test.hindrance = own or result.hindrance
        for place, functions in self._reached.items():
            for function in functions:
                reach = self._results[place[0]].reach
                reach.setdefault(function, set()).add(numbers.get(place, OUTSIDE))
        return dict(self._results)

    def _mark(self, place: tuple[str, str], mark: str, arguments: list[object]) -> None:
        if not place[0]:
            self.shared |= {mark} & self._files.keys()
        elif mark in self._files:
            self._results[place[0]].loaded.add(mark)
        else:
            self._reached[place].add(mark)
            calls = self._results[place[0]].calls.setdefault(mark, [])
            for spelled in map(str, arguments):
                if (
                    len(spelled) < _LONGEST_CALL
                    and len(calls) < _MOST_CALLS
                    and spelled not in calls
                ):
                    calls.append(spelled)

    def _name(self, file: str) -> str:
        name = file.removeprefix(f"{self._root}/")
        return name if name in self._files else ""

    def _said(self, message: object) -> str:
        return in_brief(str(message), self._root)


def in_brief(message: str, root: str) -> str:
    """On one line, without a stack or the copy's place."""
    text = re.split(r"\n\s+at |\n\s*>? *\d+ \|", _COLOUR.sub("", message))[0]
    return shorten(" ".join(text.replace(f"{root}/", "").split()).rstrip("."), 300)


def _refusal(failure: str) -> str:
    found = _REFUSED.search(failure)
    return f"the sandbox refused it something ({shorten(found[0])})" if found else ""
