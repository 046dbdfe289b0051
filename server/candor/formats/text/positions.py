"""A pattern's position automaton (Glushkov), which keeps count of the ways to take each step."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

# Only the parser of `re` itself can say what a pattern means to `re`.
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

import networkx

from candor.formats.base import FormatError

START = 0
_MOST_POSITIONS, _MOST_PAIRS = 3000, 200_000
# A larger count is read as "any number", and from `_LOOPING` on it backtracks like one.
_LARGEST_COUNT, _LOOPING = 300, 8
# In the order in which they are preferred for an input. Controls come last.
_READABLE = "abcdef1234567890" + string.ascii_letters + string.punctuation + " é\n"
_LEAVES = ("LITERAL", "NOT_LITERAL", "ANY", "IN", "CATEGORY")


class _Part(NamedTuple):
    """In how many ways it matches nothing, begins at each position, and ends at each."""

    empty: int
    first: Counter[int]
    last: Counter[int]


_NOTHING = _Part(1, Counter(), Counter())


def _times(ways: Counter[int], factor: int) -> Counter[int]:
    return Counter({position: min(2, n * factor) for position, n in ways.items() if factor})


@lru_cache(maxsize=256)
def _tree(pattern: str) -> Any:
    return _parser.parse(pattern, re.ASCII)


class Positions:
    """It accepts at least what the pattern does, and no more unless `inexact` says why."""

    def __init__(
        self, pattern: str, *, only: str = "", marked: bool = False, looping: bool = False
    ) -> None:
        """With `only`, just that group. `marked` adds positions at each named group's ends."""
        tree = _tree(pattern)
        self._names = {number: name for name, number in tree.state.groupdict.items()}
        self._marked, self._looping = marked, looping
        self._groups: dict[int, tuple[Any, int]] = {}
        self._repeats = self._choices = 0
        self._inside: tuple[str, ...] = ()
        # What each position reads: one character of a class, or a mark such as "<year".
        self.labels: list[re.Pattern[str] | str] = [""]
        self._classes: dict[str, re.Pattern[str]] = {}
        # The named groups around each position.
        self._owners: list[tuple[str, ...]] = [()]
        self.follow: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self.characters = {*_READABLE, *map(chr, range(128))}
        self.repeated: set[str] = set()
        self.optional: set[str] = set()
        # Whether some group can be either empty or absent.
        self._is_vague = self._repeats_nothing = False
        self.inexact = ""
        whole = self._sequence(tree, tree.state.flags, True, True)
        if only:
            whole = self._sequence(*self._groups[tree.state.groupdict[only]])
        self.follow[START] = whole.first
        self.finals = {*whole.last, *[START] * bool(whole.empty)}

    def _add(self, label: re.Pattern[str] | str) -> _Part:
        if len(self.labels) > _MOST_POSITIONS:
            raise FormatError(f"it spells out over {_MOST_POSITIONS:,} characters")
        self.labels.append(label)
        self._owners.append(self._inside)
        only = Counter([len(self.labels) - 1])
        return _Part(0, only, only)

    def _link(self, before: _Part, after: _Part) -> None:
        for position, ways in before.last.items():
            self.follow[position].update(_times(after.first, ways))

    def _joined(self, a: _Part, b: _Part) -> _Part:
        self._link(a, b)
        first, last = a.first + _times(b.first, a.empty), b.last + _times(a.last, b.empty)
        return _Part(min(2, a.empty * b.empty), first, last)

    def _sequence(self, nodes: Any, flags: int, begins: bool = False, ends: bool = False) -> _Part:
        parts = [
            self._node(str(kind), node, flags, begins and not at, ends and at == len(nodes) - 1)
            for at, (kind, node) in enumerate(nodes)
        ]
        return reduce(self._joined, parts, _NOTHING)

    def _node(self, kind: str, node: Any, flags: int, begins: bool, ends: bool) -> _Part:
        """`begins` and `ends` say whether nothing can stand before it, and after it."""
        if kind in _LEAVES:
            return self._add(self._class(kind, node, flags))
        if kind == "BRANCH":
            return self._either(node[1], flags, begins, ends)
        if kind == "SUBPATTERN":
            number, added, removed, inner = node
            return self._group(number, inner, (flags | added) & ~removed, begins, ends)
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            return self._repeat(node[0], node[1], node[2], flags)
        if kind == "AT" and (
            (begins and "BEGINNING" in str(node)) or (ends and "AT_END" in str(node))
        ):
            return _NOTHING
        return self._loosened(kind, node, flags)

    def _loosened(self, kind: str, node: Any, flags: int) -> _Part:
        part, what = _NOTHING, "an anchor inside it" if kind == "AT" else "a look-around"
        if kind == "GROUPREF":
            was_marked, self._marked = self._marked, False
            part, what = self._sequence(*self._groups[node]), "a back-reference"
            self._marked = was_marked
        elif kind == "GROUPREF_EXISTS":
            part, what = self._either([node[1], node[2] or []], flags), "a conditional group"
        elif kind == "ATOMIC_GROUP":
            part, what = self._sequence(node, flags), "an atomic group"
        elif kind == "POSSESSIVE_REPEAT":
            part, what = self._repeat(node[0], node[1], node[2], flags), "a possessive repeat"
        elif kind in ("ASSERT", "ASSERT_NOT"):
            # A dead end: it accepts nothing more, but its backtracking is seen.
            inner = self._sequence(node[1], flags)
            part = _Part(1, inner.first, Counter())
        self.inexact = self.inexact or f"it has {what}"
        return part

    def _class(self, kind: str, node: Any, flags: int) -> re.Pattern[str]:
        if flags & re.UNICODE:
            self.inexact = self.inexact or "it has Unicode classes"
            flags &= ~re.ASCII
        if (key := f"{kind} {node} {flags}") not in self._classes:
            leaf = _parser.SubPattern(_parser.State(), [(getattr(_parser, kind), node)])
            self._classes[key] = _compiler.compile(leaf, flags)
            # Past ASCII, a class can change only at a code point that it names.
            named = (int(number) for number in re.findall(r"\d+", str(node)))
            near = (code + step for code in named for step in (-1, 0, 1))
            self.characters |= {chr(code) for code in near if 128 <= code <= 0x10FFFF}
        return self._classes[key]

    def _either(
        self, branches: Iterable[Any], flags: int, begins: bool = False, ends: bool = False
    ) -> _Part:
        self._choices += 1
        parts = [self._sequence(branch, flags, begins, ends) for branch in branches]
        self._choices -= 1
        first, last = (sum(ways, Counter[int]()) for ways in list(zip(*parts, strict=True))[1:])
        return _Part(min(2, sum(part.empty for part in parts)), first, last)

    def _group(self, number: int, inner: Any, flags: int, begins: bool, ends: bool) -> _Part:
        self._groups[number] = inner, flags
        if not (name := self._names.get(number)):
            return self._sequence(inner, flags, begins, ends)
        self._inside += (name,)
        part = self._sequence(inner, flags, begins, ends)
        self._inside = self._inside[:-1]
        self._is_vague |= bool(part.empty and self._choices)
        if self._choices:
            self.optional.add(name)
        if self._repeats:
            self.repeated.add(name)
        elif self._marked:
            return reduce(self._joined, [self._add(f"<{name}"), part, self._add(f">{name}")])
        return part

    def _repeat(self, least: int, most: int, inner: Any, flags: int) -> _Part:
        is_counted = most != _parser.MAXREPEAT
        is_loop = self._looping and not self._repeats and most >= _LOOPING
        if (most if is_counted else least) > _LARGEST_COUNT:
            self.inexact, is_loop = self.inexact or f"it has a count over {_LARGEST_COUNT}", True
        if is_loop:
            least = min(least, 1)
        is_open = is_loop or not is_counted
        self._repeats += most > 1
        self._choices += not least
        copies = [self._sequence(inner, flags) for _ in range(max(least, 1) if is_open else most)]
        self._repeats -= most > 1
        self._choices -= not least
        if is_open:
            self._link(copies[-1], copies[-1])
            self._repeats_nothing |= is_counted and bool(copies[-1].empty)
        tail = _NOTHING
        for copy in reversed(copies[least:]):
            tail = self._joined(copy, tail)
            tail = tail._replace(empty=min(2, tail.empty + 1))
        return reduce(self._joined, [*copies[:least], tail])

    def members(self, characters: Iterable[str]) -> list[frozenset[str]]:
        """For each position, those of the characters that it reads, or else its mark."""
        read = {
            label: frozenset([label] if isinstance(label, str) else filter(label.match, characters))
            for label in set(self.labels)
        }
        return [read[label] for label in self.labels]

    def _pairs(self) -> networkx.DiGraph:
        """The positions where two readings of one text can stand at once."""
        members, graph, pending = (
            self.members(self.characters),
            networkx.DiGraph(),
            [(START, START)],
        )
        graph.add_node(pending[0])
        tried = 0
        while pending:
            pair = pending.pop()
            if (
                tried := tried + len(self.follow[pair[0]]) * len(self.follow[pair[1]])
            ) > _MOST_PAIRS:
                raise FormatError("it is too intricate to be checked for backtracking")
            for a in self.follow[pair[0]]:
                for b in self.follow[pair[1]]:
                    if not members[a].isdisjoint(members[b]):
                        pending += [(a, b)] * ((a, b) not in graph)
                        graph.add_edge(pair, (a, b))
        return graph

    def is_exponential(self) -> bool:
        """Whether one text leads from a position back to it in two ways. It needs `looping`."""
        for cycle in networkx.strongly_connected_components(self._pairs()):
            same = {a for a, b in cycle if a == b}
            doubled = (self.follow[a][b] > 1 for a in same for b in same & self.follow[a].keys())
            if same and (len(same) < len(cycle) or any(doubled)):
                return True
        return self._repeats_nothing

    def is_ambiguous(self) -> bool:
        """Whether some text may be divided among the named groups in two ways."""
        graph = self._pairs()
        ends = [pair for pair in graph if self.finals.issuperset(pair)]
        graph.add_edges_from((pair, "end") for pair in ends)
        useful = networkx.ancestors(graph, "end") if ends else ()
        return self._is_vague or any(self._owners[a] != self._owners[b] for a, b in useful)


def can_backtrack_exponentially(pattern: str) -> bool:
    return Positions(pattern, looping=True).is_exponential()


def alphabet(machines: Sequence[Positions], splits_digits: bool) -> dict[str, list[str]]:
    """Classes of characters that no position tells apart, each under its most readable one."""
    characters = sorted(
        {character for machine in machines for character in machine.characters},
        key=lambda character: (character not in _READABLE, _READABLE.find(character), character),
    )
    sets = {members for machine in machines for members in machine.members(characters)}
    sets |= set(map(frozenset, string.digits * splits_digits))
    classes = defaultdict(list)
    for character in characters:
        classes[tuple(character in members for members in sets)].append(character)
    return {members[0]: members for members in classes.values()}
