"""All that is known of the values at one place in a call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from candor.core.text import words_in
from candor.languages.inputs.claims import Claim, Claims, Kind
from candor.languages.inputs.hints import Declaration
from candor.languages.inputs.prose import Prose


@dataclass
class Context:
    """What holds for the whole function."""

    declaration: Declaration
    prose: Prose
    claims: Claims
    # It is meant to tell good input from bad.
    judges: bool
    # Of the documentation and the bodies, so they grow.
    numbers: list[int | float] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Evidence:
    context: Context
    # Of the parameter or field, after those of what it lies in.
    names: tuple[str, ...]
    # The user's values, which are valid, and a model's, which mostly are.
    seen: Sequence[Any] = ()
    guessed: Sequence[Any] = ()
    # It lies in the collection that bears its name.
    is_item: bool = False

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def title(self) -> str:
        return self.name or "argument"

    @property
    def values(self) -> list[Any]:
        return [*self.seen, *self.guessed]

    def mapped(self, parts: Callable[[Any], Iterable[Any]], name: str = "") -> Evidence:
        """For a part of these values: a field if it has a `name`, or else an item."""
        seen, guessed = ([p for v in some for p in parts(v)] for some in (self.seen, self.guessed))
        return Evidence(self.context, self.names + (name,) * bool(name), seen, guessed, not name)

    def only(self, *types: type) -> Evidence:
        seen, guessed = (
            [v for v in some if type(v) in types] for some in (self.seen, self.guessed)
        )
        return replace(self, seen=seen, guessed=guessed)

    def bears_out(self, holds: Callable[[Any], object]) -> bool:
        """One value of the user's refutes a reading, and so do most of a model's."""
        against = sum(not holds(value) for value in self.guessed)
        return all(map(holds, self.seen)) and (against < 3 or 3 * against < 2 * len(self.guessed))

    def says(self, pattern: str) -> bool:
        return self.context.prose.says(pattern, self.names)

    def claims(self, *kinds: Kind) -> Iterator[Claim]:
        for claim in self.context.claims.all:
            is_own = self.name in claim.subjects or not claim.subjects
            # Numbers are spoken of by what holds them, too.
            is_held = claim.kind == "range" and not claim.subjects.isdisjoint(self.names)
            if claim.kind in kinds and (is_own or is_held):
                yield claim

    def lengths(self) -> list[Claim]:
        claims = self.claims("length")
        return [c for c in claims if all(c.low <= len(value) <= c.high for value in self.seen)]

    @property
    def is_under_contract(self) -> bool:
        """A precondition says what is valid, so that nothing need be guessed."""
        conditions = " ".join(self.context.declaration.preconditions)
        return not words_in(conditions).isdisjoint(self.names)
