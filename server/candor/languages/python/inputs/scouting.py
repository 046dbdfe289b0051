"""Find inputs by trying them, where types and examples do not say what is valid."""

import json
import re
from collections.abc import Sequence
from itertools import islice

from candor.core.text import words_in
from candor.languages.inputs.domain import some_values
from candor.languages.inputs.hints import ANY
from candor.languages.inputs.values import interleaved
from candor.languages.python.inputs import notation
from candor.languages.python.inputs.calls import Callee
from candor.languages.python.inputs.instances import Effort, Instances, LookUp
from candor.languages.python.inputs.searching import InputSearch
from candor.languages.python.inputs.shapes import Shape, hint_of, is_well_known
from candor.languages.python.inputs.usages import Usages
from candor.languages.sessions import ENOUGH_RESULTS

_TRIES = 120

_TEXTS = (
    *("a", "Hello world", "1.2.3", "42", "", "name", "a,b", "key=value", "a/b.txt", "red"),
    *("https://example.com/a?b=c", "me@example.com", "2024-01-15", "one\ntwo\n", "utf-8"),
    *("a\tb", "# *Title*", "../a", " a ", "<b>x</b>"),
)
_INTEGERS = ("1", "0", "2", "3", "5", "10", "-1", "100")
# What an argument of no known type most often is.
_ANYTHING = (
    *("2", "'abc'", "[3, 1, 2]", "0", "{'a': 1, 'b': 2}", "['b', 'a']", "1.5", "(1, 2)", "None"),
    *("True", "lambda x, *_: x", "1", "lambda *_: True", "[(1, 2), (2, 3)]", "[[1, 2], [3, 4]]"),
    *("5", "b'abc'", "{1, 2}", "[]", "int", "iter([1, 2, 3])", "io.StringIO('a\\nb\\n')"),
    *("{0: 1, 1: 0, 2: 1, 3: 0}", "[{'name': 'a', 'id': 1}, {'name': 'b', 'id': 2}]"),
)
# An answer makes these part of a doctest, which must not write over a file of the user's.
_FILES = {
    "candor_lines.txt": "one two\n\nthree\n",
    "candor_numbers.txt": "3\n1\n2\n",
    "candor_record.json": '{"name": "a", "size": 2}',
    "candor_items.json": "[3, 1, 2]",
    "candor_table.csv": "name,size\na,2\nb,5\n",
    "candor_settings.ini": "[main]\nsize = 2\n",
}
_NAMES_A_FILE = re.compile(r"path|file|^(?:fn|fname|src|source)$")


class InputFinder:
    def __init__(
        self, search: InputSearch, look_up: LookUp, usages: Usages, bodies: Sequence[str], seed: int
    ) -> None:
        """The `bodies` on trial lend their constants and the classes that they name."""
        self._search, self._usages, self._seed = search, usages, seed
        named = look_up("classes_among", sorted(words_in(" ".join(bodies)))) or []
        self._instances = Instances(search, look_up, usages, self._values, named)
        constants = [constant for body in bodies for constant in notation.constants(body)]
        self._drawn: dict[str, list[str]] = {}
        words = [constant for constant in constants if isinstance(constant, str)][:8]
        self._words = list(map(repr, words))
        joined = ["".join(words), *(f"{word}a{word}" for word in words)]
        mentions = interleaved([self._words, list(map(repr, joined))])
        self._texts = interleaved([list(map(repr, _TEXTS)), mentions, usages.texts()[:15]])
        numbers = [str(n + step) for n in constants if type(n) is int for step in (0, 1)]
        self._integers = list(dict.fromkeys([*_INTEGERS, *numbers]))
        for name, text in _FILES.items():
            search.prepare(repr(name), [f"_ = Path({name!r}).write_text({text!r})"])

    def calls(self, callee: Callee) -> list[str]:
        """Calls that returned, those with a new outcome first."""
        search, found = self._search, list[str]()
        for effort in Effort:
            self._instances.start_over(effort)
            found = search.working([*found, *self._calls(callee)], reaching=True)
            results = {search.outcome(source).result for source in found}
            if len(results) >= ENOUGH_RESULTS or search.is_spent:
                break
        return list(map(search.whole, found))

    def _calls(self, callee: Callee) -> list[str]:
        receivers = self._values(callee.receiver, "self")
        sites = self._usages.call_sites(callee.header.name)
        known = [callee.spell(receiver, inside) for inside in sites for receiver in receivers[:2]]
        pools = [self._values(p["shape"], p["name"]) for p in callee.parameters]
        held = self._instances.texts_in(receivers)
        for at, parameter in enumerate(callee.parameters):
            if parameter["shape"]["kind"] in ("str", "any"):
                pools[at] = interleaved([pools[at], held])
        return known + self._search.calls(
            callee.spell, receivers, callee.parameters, pools, _TRIES, True
        )

    def _values(self, shape: Shape, name: str) -> list[str]:
        kind = shape["kind"]
        files = list(map(repr, _FILES)) if _NAMES_A_FILE.search(name) else []
        if kind == "any":
            return self._anything(name, files)
        if kind == "str":
            return interleaved([files, self._texts])
        if kind in ("int", "choice"):
            return list(shape.get("options", self._integers))
        if kind == "union":
            return interleaved([self._values(item, name) for item in shape["items"]])
        if _is_class(shape):
            # Only where any object might do: agreement on the wrong type would prove nothing.
            is_open = name != "self" and ("origin" not in shape or shape["is_protocol"])
            return self._instances.of(shape["name"]) or (
                self._anything(name, files) if is_open else []
            )
        lists = [
            self._instances.lists_of(i["name"]) for i in shape.get("items", ()) if _is_class(i)
        ]
        if shape.get("origin") == "pathlib.Path":
            lists = [[f"{shape['name']}({file!r})" for file in _FILES]]
        constants = list(filter(str.isupper, self._assigned(name)))
        return interleaved([constants, *lists, self._built(self._settled(shape, name), name)])

    def _anything(self, name: str, files: list[str]) -> list[str]:
        guessed = list(map(notation.spell, some_values(ANY, name, notation, self._seed)))[:4]
        likely = [
            files,
            self._instances.likely(),
            self._assigned(name) + guessed,
            list(_ANYTHING[:12]),
        ]
        values = interleaved([*likely, self._words]) + list(_ANYTHING[12:])
        # `open` takes a number for a descriptor, which nobody means by a path.
        return [value for value in values if not (files and re.fullmatch(r"\d+|True", value))]

    def _assigned(self, name: str) -> list[str]:
        return self._search.working(islice(self._usages.assigned(re.escape(name)), 40))[:8]

    def _built(self, shape: Shape, name: str) -> list[str]:
        key = json.dumps(shape)
        if key not in self._drawn:
            values = some_values(hint_of(shape), name, notation, self._seed)
            self._drawn[key] = list(map(notation.spell, values))
        return self._drawn[key]

    def _settled(self, shape: Shape, name: str) -> Shape:
        """A container, with a choice of values that can be built in place of each class."""
        if _is_class(shape):
            return {"kind": "choice", "options": self._values(shape, name)[:8]}
        return shape | {"items": [self._settled(item, name) for item in shape.get("items", ())]}


def _is_class(shape: Shape) -> bool:
    return shape["kind"] in ("object", "unknown") and not is_well_known(shape)
