"""Find inputs by trying them, where types and examples do not say what is valid."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random

from candor.core.errors import CannotRunError
from candor.core.table import Outcome
from candor.languages.python import recipes
from candor.languages.python.calls import Callee
from candor.languages.python.examples import call_end
from candor.languages.python.recipes import Shape, interleaved
from candor.languages.python.snippets import parse_expression

_TRIES = 120
_MOST_CLASSES = 16
_MOST_INSTANCES = 8
_MOST_CALL_SITES = 30
_LONGEST_SOURCE = 400

_TEXTS = (
    *("a", "Hello world", "1.2.3", "42", "", "name", "a,b", "key=value", "a/b.txt", "red"),
    *("https://example.com/a?b=c", "me@example.com", "2024-01-15", "one\ntwo\n", "utf-8"),
)
# What an argument of no known type most often is.
_ANYTHING = (
    *("2", "'abc'", "[3, 1, 2]", "0", "{'a': 1, 'b': 2}", "['b', 'a']", "1.5", "(1, 2)", "None"),
    *("True", "lambda x, *_: x", "lambda *_: True", "[(1, 2), (2, 3)]", "[[1, 2], [3, 4]]", "5"),
    *("b'abc'", "{1, 2}", "[]", "int", "iter([1, 2, 3])", "io.StringIO('a\\nb\\n')", "1"),
)

Attempt = Callable[[list[str]], dict[str, Outcome]]


class Scout:
    def __init__(self, attempt: Attempt, lore: str, familiar: Sequence[Shape], seed: int) -> None:
        """`lore` is text that may show real calls; `familiar` are the classes of the module."""
        self._attempt, self._lore, self._familiar = attempt, lore, familiar
        self._random, self._seed = Random(seed), seed
        self._options: dict[str, list[str]] = {}
        self._instances: dict[str, list[str]] = {}
        quoted = re.findall(r"""[(,=] ?('[^'\\\n]{1,40}'|"[^"\\\n]{1,40}")[,)]""", lore)
        self._texts = interleaved([list(map(repr, _TEXTS)), list(dict.fromkeys(quoted))[:15]])

    def calls(self, callee: Callee) -> list[str]:
        """Calls that returned, those with a new outcome first."""
        receivers = self._values(callee.receiver, "self") if callee.header.owner else [""]
        if callee.header.binding in ("method", "property"):
            # Whatever the examples build may be one; a call on anything else will not reach it.
            receivers = interleaved([receivers, self._assigned(r"\w+", r"(?=[\w.]+\()")])
        sites = self._call_sites(callee.header.name)
        known = [callee.spell(receiver, inside) for inside in sites for receiver in receivers[:2]]
        return self._search(callee.spell, receivers, callee.parameters, known, reaching=True)

    def _search(
        self,
        spell: Callable[[str, str], str],
        receivers: list[str],
        parameters: list[Shape],
        known: list[str],
        reaching: bool = False,
    ) -> list[str]:
        """Try combinations at random, then vary those that worked, one place at a time."""
        pools = [receivers, *(self._values(p["shape"], p["name"]) for p in parameters)]
        optional = [False, *(parameter["optional"] for parameter in parameters)]
        if not all(pool or may_omit for pool, may_omit in zip(pools, optional, strict=True)):
            pools = []
        tried: dict[str, list[str]] = {source: [] for source in known}
        worked: dict[str, Outcome] = {}
        for _ in range(2):
            bases = [tried[source] for source in worked if tried[source]]
            done = set(tried) - set(known)
            for _ in range(_TRIES if pools else 0):
                values = [self._pick(*pair) for pair in zip(pools, optional, strict=True)]
                if bases:
                    at, base = self._random.randrange(len(pools)), self._random.choice(bases)
                    values = [*base[:at], self._pick(pools[at], False), *base[at + 1 :]]
                source = spell(values[0], recipes.spell_arguments(parameters, values[1:]))
                tried.setdefault(source, values)
            fresh = [s for s in tried if s not in done and len(s) <= _LONGEST_SOURCE]
            outcomes = self._attempt(fresh).items() if fresh else ()
            returned = ((s, o) for s, o in outcomes if o.kind == "returned")
            worked |= {s: o for s, o in returned if o.reached or not reaching}
            known = []
        by_outcome: dict[object, list[str]] = {}
        for source, outcome in worked.items():
            by_outcome.setdefault((outcome.value, outcome.changed), []).append(source)
        return interleaved(list(by_outcome.values()))

    def _pick(self, pool: list[str], may_omit: bool) -> str:
        """The likelier values come first in a pool."""
        if not pool or (may_omit and self._random.random() < 0.75):
            return ""
        return pool[int(len(pool) * self._random.random() ** 2)]

    def _values(self, shape: Shape, name: str) -> list[str]:
        if shape["kind"] == "any":
            guessed = self._values(recipes.guess_shape(name), name)[:5]
            guessed = self._assigned(re.escape(name), "[^\n#]") + guessed
            own = interleaved([self._of_class(kind)[:2] for kind in self._familiar])
            return interleaved([guessed, list(_ANYTHING[:12]), own]) + list(_ANYTHING[12:])
        if shape["kind"] == "str":
            return self._texts
        if shape["kind"] == "choice":
            return list(shape["options"])
        if shape["kind"] == "union":
            return interleaved([self._values(item, name) for item in shape["items"]])
        if shape["kind"] in ("object", "unknown") and not recipes.is_well_known(shape):
            # Only where any object might do: agreement on the wrong type would prove nothing.
            is_open = name != "self" and ("origin" not in shape or shape["is_protocol"])
            return self._of_class(shape) or list(_ANYTHING) * is_open
        key = json.dumps(shape)
        if key not in self._options:
            self._options[key] = []
            with suppress(CannotRunError):
                settled = self._settled(shape, name)
                drawn = recipes.draw(recipes.recipe(settled), 10, self._seed)
                self._options[key] = drawn[::-1] + recipes.boundaries(settled)[:1]
        return self._options[key]

    def _settled(self, shape: Shape, name: str) -> Shape:
        """A container, with a choice of values that can be built in place of each class."""
        if shape["kind"] in ("object", "unknown") and not recipes.is_well_known(shape):
            return {"kind": "choice", "options": self._values(shape, name)[:_MOST_INSTANCES]}
        return shape | {"items": [self._settled(item, name) for item in shape.get("items", ())]}

    def _of_class(self, shape: Shape) -> list[str]:
        name = shape["name"]
        if name not in self._instances and len(self._instances) < _MOST_CLASSES:
            self._instances[name] = []
            sites = [f"{name}({inside})" for inside in self._call_sites(name.rpartition(".")[2])]
            receivers = [name] if shape["kind"] == "object" else []
            found = self._search("{}({})".format, receivers, shape.get("parameters", []), sites)
            found += shape.get("instances", [])
            for way in shape.get("ways", ()):
                if len(found) < 2:
                    found += self._of_class(way)
            self._instances[name] = found[:_MOST_INSTANCES]
        return self._instances.get(name, [])

    def _assigned(self, variable: str, start: str) -> list[str]:
        """What examples and tests put in such a variable, where that needs nothing else."""
        pattern = rf"(?:>>> |^    ){variable} = (?={start})(.{{1,120}})$"
        if pattern not in self._options:
            texts = dict.fromkeys(re.findall(pattern, self._lore, re.MULTILINE))
            sources = [ast.unparse(node) for node in map(parse_expression, texts) if node]
            outcomes = self._attempt(sources[:_TRIES]).items() if sources else ()
            built = [source for source, outcome in outcomes if outcome.kind == "returned"]
            self._options[pattern] = built[:_MOST_INSTANCES]
        return self._options[pattern]

    def _call_sites(self, name: str) -> list[str]:
        """What stands between the parentheses. Those that need local variables will just fail."""
        sites: dict[str, None] = {}
        for found in re.finditer(rf"(?<!def )(?<!class )\b{re.escape(name)}\(", self._lore):
            text = self._lore[found.end() - 1 : found.end() + _LONGEST_SOURCE]
            if (end := call_end(text, 0)) and parse_expression(f"f{text[:end]}"):
                sites[" ".join(re.sub(r"#.*", "", text[1 : end - 1]).split())] = None
            if len(sites) == _MOST_CALL_SITES:
                break
        return list(sites)
