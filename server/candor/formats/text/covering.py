"""Texts that take each step of an automaton, and that leave it at each state."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from automata.fa.dfa import DFA

from candor.formats.text.automata import prefixes, suffixes
from candor.formats.text.positions import START, Positions

_MOST_TEXTS, _WALKS, _LONGEST_WALK, _SEQUELS = 1200, 24, 400, 3
# What `int`, `strip`, `isalpha` and `$` let through by accident.
_SLIPS = " \n+-_é"


def texts(
    automaton: DFA, classes: Mapping[str, Sequence[str]], bounds: Sequence[str]
) -> tuple[str, ...]:
    """Past `_MOST_TEXTS`, it is a seeded sample of the wrong steps that is left out."""
    before, after, rng = (
        prefixes(automaton, classes),
        suffixes(automaton, classes),
        random.Random(0),
    )
    steps = {
        state: {c: row[c] for c in classes if row.get(c) in after}
        for state in before
        if state in after and (row := automaton.transitions[state]) is not None
    }
    edges = {symbol: _edges(members) for symbol, members in classes.items()}
    # What may follow each symbol elsewhere.
    sequels = {c: sorted({after[row[c]] for row in steps.values() if c in row}) for c in classes}
    right, short, wrong, misplaced = [], [], [], []
    for state, row in steps.items():
        start, rest = before[state], after[state]
        short += [start, start + rest[1:]]
        for symbol, characters in edges.items():
            if symbol in row:
                right += [start + c + after[row[symbol]] for c in characters]
            else:
                wrong += [start + c + rest[cut:] for c in characters for cut in (0, 1)]
                rests = [*sequels[symbol][:_SEQUELS], *(after[other] for other in row.values())]
                misplaced += [start + symbol + other for other in rests]

    def walk() -> Iterator[str]:
        """Varied texts show a field that is cut or placed wrongly."""
        state = automaton.initial_state
        for _ in range(len(after[state]) + rng.randrange(12)):
            if steps[state]:
                symbol = rng.choice(list(steps[state]))
                yield rng.choice([c for c in classes[symbol] if c.isalnum()] or [symbol])
                state = steps[state][symbol]
        yield after[state]

    varied = ["".join(walk()) for _ in range(_WALKS)]
    wrong = list(dict.fromkeys(wrong + misplaced))
    rng.shuffle(wrong)
    mixed = (text for row in zip_longest(varied, bounds) for text in row if text is not None)
    return tuple(dict.fromkeys([*mixed, *short, *right, *wrong]))[:_MOST_TEXTS]


def _edges(members: Sequence[str]) -> list[str]:
    """The first, and those at which a range that is off by one would end."""
    codes = set(map(ord, members))
    ends = (c for c in members if c.isprintable() and not {ord(c) - 1, ord(c) + 1} <= codes)
    return list(dict.fromkeys([members[0], *ends, *(c for c in members if c in _SLIPS)]))


def walks(positions: Positions) -> tuple[str, ...]:
    """For a pattern whose automaton is too large. Each comes whole, and without its end."""
    members, rng, found = positions.members(positions.characters), random.Random(0), []
    for _ in range(_WALKS * 4):
        at, text = START, ""
        while len(text) < _LONGEST_WALK and (at not in positions.finals or rng.random() < 0.7):
            if not (following := [other for other in positions.follow[at] if members[other]]):
                break
            symbol = rng.choice(sorted(members[at := rng.choice(following)]))
            text += symbol * (len(symbol) == 1)
        found += [text, text[:-1]]
    return tuple(dict.fromkeys(found))
