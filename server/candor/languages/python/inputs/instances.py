"""Ways to build objects of the project's classes, and to bring them into other states."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from candor.core.value import Node, Value, pairs_of
from candor.languages.inputs.values import interleaved
from candor.languages.python.inputs.searching import InputSearch, Spell
from candor.languages.python.inputs.shapes import Shape
from candor.languages.python.inputs.usages import Usages

_MOST_CLASSES = 24
_MOST_INSTANCES = 16
_DEEPEST = 3
_TRIES = 30
_MOST_PARTS = 400

LookUp = Callable[[str, object], Any]


class Effort(IntEnum):
    # Constructors, and what examples and tests build.
    PLAIN = 0
    # Also subclasses, factories, classes with the attributes that were missed, and method calls.
    WIDE = 1
    # Also assignments to public fields.
    DEEP = 2


class Instances:
    def __init__(
        self,
        search: InputSearch,
        look_up: LookUp,
        usages: Usages,
        values: Callable[[Shape, str], list[str]],
        named: list[str],
    ) -> None:
        """`named` are the classes that the code on trial mentions."""
        self._named = named
        self._search, self._usages, self._values = search, usages, values
        self._look_up, self._about = look_up, cache(lambda name: look_up("about", name))
        self._depth = 0
        self.start_over(Effort.PLAIN)

    def start_over(self, effort: Effort) -> None:
        self._effort = effort
        self._found: dict[str, list[str]] = {}
        self._lists: dict[str, list[str]] = {}
        self._missing = sorted(self._search.missing)
        self._likely: list[str] | None = None

    def likely(self) -> list[str]:
        """Objects for an argument with no hint."""
        if self._likely is None:
            fitting = self._look_up("classes_with", self._missing) or []
            self._likely = self._named + (fitting or self._look_up("classes_with", []) or [])
        if self._depth > 1:
            return []
        return interleaved([self.of(name)[: 6 if self._missing else 2] for name in self._likely])

    def lists_of(self, name: str) -> list[str]:
        self.of(name)
        return self._lists.get(name, [])

    def of(self, name: str) -> list[str]:
        has_room = len(self._found) < _MOST_CLASSES and self._depth <= _DEEPEST
        if name not in self._found and has_room and (about := self._about(name)):
            self._found[name] = []
            self._depth += 1
            # Stored before it is changed, for methods that take another of its kind.
            self._found[name] = built = self._built(name, about)
            if built and self._effort > Effort.PLAIN and self._depth <= 2:
                self._found[name] = interleaved([self._changed(built, about), built])
            self._depth -= 1
        return self._found.get(name, [])[:_MOST_INSTANCES]

    def _built(self, name: str, about: dict[str, Any]) -> list[str]:
        shape, label = about["shape"], about["label"]
        sites = [f"{name}({inside})" for inside in self._usages.call_sites(label)]
        groups = [self._seen.get(label, []), self._search.working(sites), about["instances"][:4]]
        if shape["kind"] == "object":
            groups.append(self._called("{}({})".format, [name], shape["parameters"]))
        if not any(groups) or (self._effort > Effort.PLAIN and self._depth <= 2):
            groups += [self._made(name, maker) for maker in about["makers"]]
            groups += [self.of(subclass) for subclass in about["subclasses"]]
        found = self._search.working(interleaved(list(map(self._best, groups))))
        if self._effort == Effort.PLAIN:
            return found
        # A tree's nodes are reached from its root.
        found = self._best(found)
        parts = (part for source in found for part in self._parts(source))
        inner = [at for at, value in parts if isinstance(value, Node) and value.label == label]
        reached = self._search.working(inner[: 4 * _TRIES])
        return interleaved([found, self._best(reached)])

    def _best(self, sources: list[str]) -> list[str]:
        """The simplest, and with more effort also those that hold the most."""
        known = filter(self._search.has_run, sources[: 4 * _TRIES] if self._effort else ())
        fullest = sorted(known, key=lambda source: -len(list(self._parts(source))))
        return list(dict.fromkeys(interleaved([sources, fullest])))[:_MOST_INSTANCES]

    def _parts(self, source: str) -> Iterator[tuple[str, Value]]:
        return islice(_parts(source, self._search.outcome(source).value), 1, _MOST_PARTS)

    def texts_in(self, sources: list[str]) -> list[str]:
        """The keys and names that these objects hold, which their methods may be asked for."""
        known = (source for source in sources[:4] if self._search.has_run(source))
        values = (value for source in known for _, value in self._parts(source))
        keys = (key for value in values for key in _keys(value))
        return list(dict.fromkeys(repr(key) for key in keys if len(key) < 30))[:_MOST_INSTANCES]

    def _called(self, spell: Spell, receivers: list[str], parameters: list[Shape]) -> list[str]:
        pools = [self._values(p["shape"], p["name"]) for p in parameters] if receivers else []
        tries = _TRIES * (3 if self._effort and self._depth == 1 else 1)
        return self._search.calls(spell, receivers, parameters, pools, tries) if receivers else []

    def _made(self, name: str, maker: dict[str, Any]) -> list[str]:
        if maker["owner"]:
            spell = f"{{}}.{maker['name']}({{}})".format
            made = self._called(spell, self.of(maker["owner"]), maker["parameters"])
        else:
            made = self._called("{}({})".format, [maker["name"]], maker["parameters"])
        if not maker["gives_list"]:
            return [source for source in made if self._search.outcome(source).value is not None]
        self._lists.setdefault(name, []).extend(made := self._best(made))
        return [f"{source}[{at}]" for source in made[:4] for at in (0, 1, 2)]

    @cached_property
    def _seen(self) -> dict[str, list[str]]:
        """What the examples and tests build, by the name of its class."""
        calls = (text for text in self._usages.assigned(r"\w+") if text.endswith(")"))
        seen: dict[str, list[str]] = {}
        for source in self._search.working(islice((c for c in calls if "self." not in c), 200)):
            if isinstance(value := self._search.outcome(source).value, Node):
                seen.setdefault(value.label, []).append(source)
        return seen

    def _changed(self, built: list[str], about: dict[str, Any]) -> list[str]:
        """Objects after a few steps, each of which is known to change one."""
        search, random = self._search, self._search.random
        steps: list[str] = []
        for method in about["methods"]:
            pools = [self._values(p["shape"], p["name"]) for p in method["parameters"]]
            spell = f"{{}}.{method['name']}({{}})".format
            steps += search.combine(spell, [""], method["parameters"], pools, 6)
        if self._effort == Effort.DEEP:
            steps += self._assignments(built[0])

        after = partial(search.variable, about["label"])
        starts = [(random.choice(built[:4]), step) for step in steps]
        trials = {after(base, [step]): (base, step) for base, step in starts}
        singles = [
            name
            for name in search.working(trials)
            if search.outcome(name).value != search.outcome(trials[name][0]).value
        ]
        useful, chains = [trials[name][1] for name in singles], []
        for name in random.choices(singles, k=_TRIES) if singles else ():
            base, step = trials[name]
            chains.append(after(base, [step, *random.choices(useful, k=random.randint(1, 3))]))
        return interleaved([search.working(chains), singles])

    def _assignments(self, source: str) -> list[str]:
        return [
            f".{field} = {other}"
            for field, now in pairs_of(self._search.outcome(source).value, "object")
            if str(field).isidentifier()
            and str(field)[0] != "_"
            and not isinstance(now, Node | None)
            for other in self._values({"kind": type(now).__name__}, str(field))[:3]
        ]


def _keys(value: Value) -> list[str]:
    keys = [value, *(key for key, _ in pairs_of(value, "map"))]
    return [key for key in keys if isinstance(key, str)]


def _parts(place: str, value: Value) -> Iterator[tuple[str, Value]]:
    """It, and all that its fields and lists hold, each with an expression that reaches it."""
    yield place, value
    for field, child in pairs_of(value, "object"):
        yield from _parts(f"{place}.{field}", child)
    items = value.children[:3] if isinstance(value, Node) and value.tag == "list" else ()
    for at, child in enumerate(items):
        yield from _parts(f"{place}[{at}]", child)
