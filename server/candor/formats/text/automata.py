"""Patterns and ranges as deterministic automata. A symbol is a character or a group's mark."""

from collections import defaultdict
from collections.abc import Collection, Generator, Mapping, Set
from itertools import count, product
from typing import Any

from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

from candor.formats.text.positions import START, Positions

_MOST_STATES = 4000

type Steps = Mapping[Any, Mapping[str, Set[Any]]]


class TooManyStatesError(Exception):
    pass


def _determinised(steps: Steps, symbols: Collection[str], start: Any, finals: Set[Any]) -> DFA:
    visits = count()

    class Bounded(NFA):
        """A short pattern can need exponentially many states, and the library sets no limit."""

        def _iterate_through_symbol_path_pairs(self, current_states: Set[Any]) -> Generator[Any]:
            if next(visits) > _MOST_STATES:
                raise TooManyStatesError
            return super()._iterate_through_symbol_path_pairs(current_states)

    return DFA.from_nfa(
        Bounded(
            states=set(steps),
            input_symbols=set(symbols),
            transitions=steps,
            initial_state=start,
            final_states=finals,
        )
    )


def automaton_of(positions: Positions, characters: Collection[str]) -> DFA:
    members = positions.members(characters)
    steps = {position: defaultdict[str, set[int]](set) for position in range(len(members))}
    for position, following in positions.follow.items():
        for other in following:
            for symbol in members[other]:
                steps[position][symbol].add(other)
    symbols = set(characters).union(*members[1:])
    return _determinised(steps, symbols, START, positions.finals)


def with_range(automaton: DFA, group: str, least: int, most: int) -> DFA:
    """Without the words in which that group's number is outside the range."""
    low, high = (str(bound).lstrip("0") for bound in (least, most))
    outside, symbols = (-1, 0, 0), automaton.input_symbols
    steps = {outside: dict.fromkeys(symbols, outside) | {f"<{group}": (0, 0, 0)}}
    # The digits read since the leading zeros, and how they compare with each bound's first ones.
    for state in product(range(len(high) + 1), (-1, 0, 1), (-1, 0, 1)):
        read, to_low, to_high = state
        steps[state] = {mark: state for mark in symbols if len(mark) > 1 and mark != f">{group}"}
        for digit in "0123456789" if read < len(high) else "":
            steps[state][digit] = (
                read + 1,
                to_low or _order(digit, low[read : read + 1]),
                to_high or _order(digit, high[read]),
            )
        if not read:
            steps[state]["0"] = state
        if (len(low), 0) <= (read, to_low) and (read, to_high) <= (len(high), 0):
            steps[state][f">{group}"] = outside
    return automaton & DFA(
        states=set(steps),
        input_symbols=symbols,
        transitions=steps,
        initial_state=outside,
        final_states={outside},
        allow_partial=True,
    )


def _order(a: str, b: str) -> int:
    return (a > b) - (a < b)


def relabelled(automaton: DFA, groups: Mapping[str, str]) -> DFA:
    """Those groups' marks get new names, and all other marks go."""
    marks = {end + old: end + new for old, new in groups.items() for end in "<>"}
    steps = {state: defaultdict[str, set[Any]](set) for state in automaton.states}
    for state, row in automaton.transitions.items():
        for symbol, after in row.items():
            steps[state][symbol if len(symbol) == 1 else marks.get(symbol, "")].add(after)
    symbols = {symbol for symbol in automaton.input_symbols if len(symbol) == 1}
    return _determinised(
        steps, {*symbols, *marks.values()}, automaton.initial_state, automaton.final_states
    )


def prefixes(automaton: DFA, order: Collection[str]) -> dict[Any, str]:
    """The shortest text that leads to each state, shortest first, preferring early symbols."""
    found = {automaton.initial_state: ""}
    for state in (queue := list(found)):
        for symbol in order:
            after = automaton.transitions[state].get(symbol)
            if after is not None and after not in found:
                found[after] = found[state] + symbol
                queue.append(after)
    return found


def suffixes(automaton: DFA, order: Collection[str]) -> dict[Any, str]:
    """The shortest text that leads from each state to acceptance, where there is one."""
    before = defaultdict(list)
    for symbol in order:
        for state, row in automaton.transitions.items():
            before[row.get(symbol)].append((symbol, state))
    found = dict.fromkeys(automaton.final_states, "")
    for state in (queue := list(found)):
        for symbol, earlier in before[state]:
            if earlier not in found:
                found[earlier] = symbol + found[state]
                queue.append(earlier)
    return found


def shortest(automaton: DFA, order: Collection[str]) -> str | None:
    """Among its words without their marks."""
    plain = relabelled(automaton, {})
    texts = prefixes(plain, order).items()
    return next((text for state, text in texts if state in plain.final_states), None)
