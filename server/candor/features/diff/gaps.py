"""Where two outcomes of one call differ, as far as a caller could tell."""

import math
import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from candor.core.table import Outcome
from candor.core.text import contrasted, shorten
from candor.core.value import RELATIVE_TOLERANCE, Node, Value, pairs_of, same

# Rounding alone can turn a zero into this much.
_NEAR_ZERO = 1e-12
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}")
_PRIVATE = re.compile(r"\.(_\w*)")
_ABSENT = Node("opaque", "absent", ())
_COLLECTIONS = ("list", "tuple", "set", "map", "iterator")
_SHORT = 100

# No argument can have such a name.
RESULT, PRINTED = "the result", "the output"
type Route = tuple[str, ...]


class Gap(NamedTuple):
    # `RESULT`, `PRINTED`, an argument or a file, and then the steps into it.
    route: Route
    before: Value
    after: Value
    # Both values at the start of the route.
    wholes: tuple[Value, Value] = (None, None)

    @property
    def pattern(self) -> Route:
        """The same for every item of a list."""
        return tuple(re.sub(r"^\[\d+\]$", "[]", step) for step in self.route)


@dataclass(frozen=True)
class Lens:
    """How to look at two versions."""

    # The old name of each parameter that has a new one.
    parameters: Mapping[str, str] = frozendict()
    # The words that both versions' files hold. Any other private field is one version's own.
    shared: Container[str] = ()

    def gaps(self, old: Outcome, new: Outcome) -> list[Gap]:
        return [gap for gap in self._gaps(old, new) if not self._is_layout(gap)]

    def is_blind(self, old: Outcome, new: Outcome) -> bool:
        """Whether all that the call does is to private state that has been laid out anew."""
        return old.value is None and any(map(self._is_layout, self._gaps(old, new)))

    def _gaps(self, old: Outcome, new: Outcome) -> Iterator[Gap]:
        if old.kind != "returned" or new.kind != "returned":
            if not _fail_alike(old, new):
                yield Gap((RESULT,), _failure(old), _failure(new))
            return
        places = {RESULT: (old.value, new.value), PRINTED: (old.printed, new.printed)}
        olds = {change.place: change for change in old.changed}
        news = {self._old_place(change.place): change for change in new.changed}
        for place, change in (news | olds).items():
            before, after = (s[place].after if place in s else change.before for s in (olds, news))
            places[place] = before, after
        for place, wholes in places.items():
            yield from (gap._replace(wholes=wholes) for gap in _between((place,), *wholes))

    def _old_place(self, place: str) -> str:
        return re.sub(r"^[\w$]+", lambda name: self.parameters.get(name[0], name[0]), place)

    def _is_layout(self, gap: Gap) -> bool:
        """A private field that only one version has, or that holds another type."""
        fields = _PRIVATE.findall("".join(step for step in gap.route if "(" not in step))
        is_retyped = any(isinstance(value, Node) for value in gap[1:3]) and (
            None not in gap[1:3] and _sort_of(gap.before) != _sort_of(gap.after)
        )
        return bool(fields) and (is_retyped or any(f not in self.shared for f in fields))


def _sort_of(value: Value) -> object:
    return value[:2] if isinstance(value, Node) and value.tag == "object" else _tag(value)


def _tag(value: Value) -> str:
    return value.tag if isinstance(value, Node) else ""


def _fail_alike(old: Outcome, new: Outcome) -> bool:
    """Which error comes by accident, and in what words, is nobody's intent."""
    if old.kind != "raised" or new.kind != "raised":
        return old.kind == new.kind
    if old.deliberate and new.deliberate:
        return _ADDRESS.sub("", old.message) == _ADDRESS.sub("", new.message)
    return old.exception[:1] == new.exception[:1] or not (old.deliberate or new.deliberate)


def _failure(outcome: Outcome) -> str:
    if outcome.effects:
        return f"tries to {outcome.effects[0].detail}"
    if outcome.kind == "raised":
        return f"raises {outcome.message}"
    return "" if outcome.kind == "returned" else outcome.message or "does not finish in time"


def _between(route: Route, old: Value, new: Value) -> Iterator[Gap]:
    if same(old, new):
        return
    parts = _parts(old, new) if isinstance(old, Node) and isinstance(new, Node) else []
    for step, before, after in parts:
        yield from _between((*route, step), before, after)
    if not (parts or _is_as_good(old, new)):
        yield Gap(route, old, new)


def _parts(old: Node, new: Node) -> list[tuple[str, Value, Value]]:
    """Empty unless they line up."""
    if old.tag != new.tag:
        return []
    if old.tag == "object" and old.label == new.label:
        olds, news = ({p[0]: p[1] for p in pairs_of(side, "object")} for side in (old, new))
        return [(f".{n}", olds.get(n, _ABSENT), news.get(n, _ABSENT)) for n in olds | news]
    if old.tag == "map":
        olds, news = ({p[0]: p[1] for p in pairs_of(side, "map")} for side in (old, new))
        keys = olds if olds.keys() == news.keys() else ()
        return [(f"[{key!r}]" if not _tag(key) else "[…]", olds[key], news[key]) for key in keys]
    is_row = old.tag in (*_COLLECTIONS, "generator") or (old[:2] == new[:2] and old.tag == "parts")
    if not is_row or len(old.children) != len(new.children):
        return []
    # A tuple's places each have their own meaning.
    step = "[{}] " if old.tag == "tuple" else "[{}]"
    pairs = zip(old.children, new.children, strict=True)
    return [(step.format(at), *pair) for at, pair in enumerate(pairs)]


def _is_as_good(old: Value, new: Value) -> bool:
    if isinstance(old, int | float) and isinstance(new, int | float):
        is_rounded = float in (type(old), type(new)) and max(abs(old), abs(new)) < 2**1000
        return is_rounded and math.isclose(old, new, rel_tol=RELATIVE_TOLERANCE, abs_tol=_NEAR_ZERO)
    if isinstance(old, str) and isinstance(new, str):
        return _ADDRESS.sub("", old) == _ADDRESS.sub("", new)
    # A function may be as good as any object, but not as plain data.
    tags = {_tag(old), _tag(new)}
    return "opaque" in tags and _ABSENT not in (old, new) and tags <= {"opaque", "object", "text"}


def told(old: Outcome, new: Outcome, gap: Gap, show: Callable[[Value], str]) -> tuple[str, str]:
    """Both outcomes in words that show the gap."""
    if old.kind != "returned" or new.kind != "returned":
        before, after = (_failure(outcome) or show(outcome.value) for outcome in (old, new))
        return contrasted(before, after, 200)
    route, texts = gap.route[:1], list(map(show, gap.wholes))
    if max(map(len, texts)) > _SHORT or texts[0] == texts[1]:
        route, texts = gap.route, [show(gap.before), show(gap.after)]
    if texts[0] == texts[1] and isinstance(gap.before, Node) and isinstance(gap.after, Node):
        texts = [f"{len(side.children)} items long" for side in (gap.before, gap.after)]
    before, after = contrasted(texts[0], texts[1])
    steps = shorten("".join(step.rstrip() for step in route[1:]))
    if route[0] == RESULT:
        return (f"{before} at {steps}", f"{after} at {steps}") if steps else (before, after)
    result = shorten(show(new.value), 40)
    verb = "prints" if route[0] == PRINTED else f"then {shorten(route[0])}{steps} is"
    return f"{result} (and {verb} {before})", f"{result} (and {verb} {after})"
