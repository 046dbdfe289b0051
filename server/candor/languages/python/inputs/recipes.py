"""From the shapes that the guest reports to source code that builds such values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

import platformdirs
from hypothesis import HealthCheck, Phase, Verbosity, configuration, given, seed, settings
from hypothesis import strategies as st

from candor.core.errors import CannotRunError

Shape = dict[str, Any]
Recipe = st.SearchStrategy[str]

# Hypothesis would otherwise keep its caches in the user's working folder.
configuration.set_hypothesis_home_dir(platformdirs.user_cache_path("candor") / "hypothesis")

_WORDS = ("a", "b", "ab", "Hello", "world", "the", "A", "x1", "42", "level", "é", "end.", "to_do")
_SCALARS = {
    "bool": ("False", "True"),
    "int": tuple(map(str, (1, 2, 3, 4, 5, 0, 6, 7, 8, 9, 10, 12, 15, 21, -1, -2, -7))),
    "float": tuple(map(str, (1.0, 2.0, 0.5, 3.0, 1.5, 2.25, 4.0, 0.0, 7.75, 10.0, -1.0, -2.5))),
    "complex": ("1j", "(2+1j)", "0j", "(-1-2j)"),
    "bytes": ("b'a'", "b'abc'", "b''", "b'hello world'", "b'\\x00\\xff'"),
}
# Arguments for well-known classes, whose signatures do not say what is valid.
_ARGUMENTS = {
    "builtins.bytearray": ("b'abc'", "b''", "b'\\x00\\xff'"),
    "builtins.range": ("3", "0", "2, 9, 2"),
    "decimal.Decimal": ("'1'", "'2.50'", "'0'", "'19.99'", "'-3.125'"),
    "fractions.Fraction": ("1, 2", "3", "0", "-7, 4"),
    "datetime.date": ("2024, 1, 15", "2024, 2, 29", "2023, 12, 31", "2021, 7, 4"),
    "datetime.datetime": ("2024, 1, 15, 9, 30", "2024, 2, 29", "2023, 12, 31, 23, 59, 59"),
    "datetime.time": ("9, 30", "0, 0", "23, 59, 59"),
    "datetime.timedelta": ("seconds=90", "0", "days=2, hours=3", "minutes=-5"),
    "numpy.ndarray": ("[1.0, 2.0, 4.0]", "[3, -1, 0, 3]", "[2.5]", "[[1.0, 2.0], [3.0, 5.0]]"),
    "pandas.DataFrame": ("{'a': [3, 1, 2], 'b': [0.5, 1.5, 2.0]}", "{'a': [1], 'b': ['x']}"),
    "pandas.Series": ("[3, 1, 2]", "[0.5, None, 2.0]", "['a', 'b', 'a']"),
    "pathlib.Path": ("'a.txt'", "'src/main.py'", "'docs'", "'a/b.tar.gz'"),
    "re.Pattern": ("'a+'", "'[a-z]'", "'^x$'"),
    "uuid.UUID": ("int=1", "int=2**100"),
}
# Whole expressions, for classes that are not built by calling them.
_STAND_INS = {
    **dict.fromkeys(
        ("typing.IO", "typing.TextIO", "io.TextIOBase", "_io.StringIO", "_io.TextIOWrapper"),
        ("io.StringIO('one\\ntwo 2\\n')", "io.StringIO('a,b\\n1,2\\n')", "io.StringIO()"),
    ),
    **dict.fromkeys(
        ("typing.BinaryIO", "io.BufferedIOBase", "_io.BytesIO"),
        ("io.BytesIO(b'one\\ntwo\\n')", "io.BytesIO(b'\\x00\\xff')", "io.BytesIO()"),
    ),
    **dict.fromkeys(
        ("builtins.BaseException", "builtins.Exception"), ("ValueError('bad')", "KeyError('a')")
    ),
    "os.PathLike": ("Path('a.txt')", "Path('src/main.py')"),
    "sqlite3.Connection": ("sqlite3.connect(':memory:')",),
    "sqlite3.Cursor": ("sqlite3.connect(':memory:').cursor()",),
}
_EMPTY = {"list": "[]", "set": "set()", "dict": "{}", "tuple": "()", "str": "''"}
_COLLECTIONS = ("list", "set", "frozenset", "tuple", "dict", "iterator")
# Each collection multiplies the size of a freely drawn value, so a deeper one is drawn sparsely.
_MOST_COLLECTIONS, _MOST_LEVELS = 3, 9
# Of a sparse value. Once it has enough parts, its other collections are empty.
_MOST_EXTRA_ITEMS, _ENOUGH_PARTS = 6, 100
_NAMED_LIKE = {
    "str": r"s|\w*(?:str|string|text|word|name|line|sentence|path|key|prefix|suffix|char|url)\d?",
    "dict": r"d|\w*(?:dict|mapping|counts)\d?",
    "list": r"\w*(?:[^s]s|list|lst|arr|array|seq|data)\d?",
}


def is_well_known(shape: Shape) -> bool:
    return shape.get("origin") in _ARGUMENTS or shape.get("origin") in _STAND_INS


def guess_shape(name: str) -> Shape:
    """For a parameter that nothing else describes."""
    kinds = (kind for kind, pattern in _NAMED_LIKE.items() if re.fullmatch(pattern, name))
    kind = next(kinds, "int")
    of_text = kind == "list" and re.fullmatch(_NAMED_LIKE["str"], name.removesuffix("s"))
    return {"kind": kind, "items": [{"kind": "str"}] if of_text else []}


def is_vague(shape: Shape) -> bool:
    if shape["kind"] in ("list", "set", "tuple", "dict", "iterator") and not shape.get("items"):
        return True
    return shape["kind"] == "any" or any(map(is_vague, shape.get("items", ())))


def recipe(shape: Shape) -> Recipe:
    """Raises `CannotRunError` for a type that cannot be built."""
    kind, items = shape["kind"], shape.get("items") or []
    if options := _options(shape):
        return st.sampled_from(options)
    if kind == "str":
        return st.lists(st.sampled_from(_WORDS), min_size=1, max_size=4).map(" ".join).map(repr)
    if _is_deep(shape, _MOST_COLLECTIONS, _MOST_LEVELS):
        _Sparse(0).value(shape)  # If it cannot be built, that is raised here.
        return st.integers(0, 2**32).map(lambda number: _Sparse(number).value(shape))
    if kind == "union":
        options_built = []
        for item in items:
            with suppress(CannotRunError):
                options_built.append(recipe(item))
        return st.one_of(options_built or recipe(items[0]))
    if kind == "callable":
        constant = recipe(items[0]).map("lambda *_: {}".format)
        return st.just("lambda x, *_: x") | constant
    if kind == "wrapped":
        return recipe(items[0]).map(lambda inside: f"{shape['name']}({inside})")
    if kind == "row":
        return st.tuples(*map(recipe, items)).map(lambda parts: _collection("tuple", parts))
    if kind == "record":
        pairs = [recipe(v).map(f"{key!r}: ".__add__) for key, v in shape["fields"].items()]
        return st.tuples(*pairs).map(lambda parts: _collection("dict", parts))
    if kind == "object":
        return arguments(shape["parameters"]).map(lambda inside: f"{shape['name']}({inside})")
    return st.lists(_element(kind, items), min_size=1, max_size=6).map(
        lambda parts: _collection(kind, parts)
    )


def _options(shape: Shape) -> Sequence[str]:
    """All the values of a shape that has no parts to draw."""
    kind = "int" if shape["kind"] == "any" else shape["kind"]
    if kind == "choice" and not shape["options"]:
        raise CannotRunError("there is no known way to build one of its arguments")
    if kind in _SCALARS or kind == "choice":
        return _SCALARS.get(kind) or list(shape["options"])
    if shape.get("origin") in _STAND_INS:
        return _STAND_INS[shape["origin"]]
    if is_well_known(shape):
        return [f"{shape['name']}({text})" for text in _ARGUMENTS[shape["origin"]]]
    if kind == "unknown":
        raise CannotRunError(f"there is no known way to build a {shape['name']}")
    return ()


def _is_deep(shape: Shape, collections: int, levels: int) -> bool:
    collections -= shape["kind"] in _COLLECTIONS
    parameters = (parameter["shape"] for parameter in shape.get("parameters", ()))
    parts = [*shape.get("items", ()), *shape.get("fields", {}).values(), *parameters]
    return min(collections, levels) < 0 or any(_is_deep(p, collections, levels - 1) for p in parts)


class _Sparse:
    """One value that grows no faster than its hint: all but a few collections hold one item."""

    def __init__(self, number: int) -> None:
        self._random, self._extra_items = Random(number), _MOST_EXTRA_ITEMS
        self._parts = 0

    def value(self, shape: Shape) -> str:
        kind, items = shape["kind"], shape.get("items") or []
        self._parts += 1
        if options := tuple(map(repr, _WORDS)) if kind == "str" else _options(shape):
            return self._random.choice(options)
        if kind == "union":
            *others, last = self._random.sample(items, len(items))
            for item in others:
                with suppress(CannotRunError):
                    return self.value(item)
            return self.value(last)
        if kind == "callable":
            return f"lambda *_: {self.value(items[0])}"
        if kind == "wrapped":
            return f"{shape['name']}({self.value(items[0])})"
        if kind == "row":
            return _collection("tuple", list(map(self.value, items)))
        if kind == "record":
            pairs = shape["fields"].items()
            return _collection("dict", [f"{key!r}: {self.value(item)}" for key, item in pairs])
        if kind == "object":
            values = list(map(self._argument, shape["parameters"]))
            return f"{shape['name']}({spell_arguments(shape['parameters'], values)})"
        extra = min(self._extra_items, self._random.choice([0, 0, 1, 2]))
        self._extra_items -= extra
        parts, size = _parts_of(kind, items), range((1 + extra) * (self._parts < _ENOUGH_PARTS))
        with suppress(CannotRunError):
            return _collection(kind, [": ".join(map(self.value, parts)) for _ in size])
        return _collection(kind, [])

    def _argument(self, parameter: Shape) -> str:
        shape, is_untyped = parameter["shape"], parameter["shape"]["kind"] == "any"
        if not parameter["optional"]:
            return self.value(guess_shape(parameter["name"]) if is_untyped else shape)
        with suppress(CannotRunError):
            return "" if is_untyped or self._random.random() < 0.5 else self.value(shape)
        return ""


def can_build(shape: Shape) -> bool:
    try:
        recipe(shape)
    except CannotRunError:
        return False
    return True


def arguments(parameters: Sequence[Shape]) -> Recipe:
    """What goes between a call's parentheses."""
    parts = []
    # A call that sets a dozen options is hard to read, and seldom valid.
    omissions = [True] * max(1, sum(parameter["optional"] for parameter in parameters) - 2)
    for parameter in parameters:
        shape = parameter["shape"]
        if parameter["optional"] and (shape["kind"] == "any" or not can_build(shape)):
            parts.append(st.just(""))
        else:
            built = recipe(guess_shape(parameter["name"]) if shape["kind"] == "any" else shape)
            is_omitted = st.sampled_from([*omissions * parameter["optional"], False])
            parts.append(st.builds(lambda omit, value: "" if omit else value, is_omitted, built))
    return st.tuples(*parts).map(lambda values: spell_arguments(parameters, values))


def spell_arguments(parameters: Sequence[Shape], values: Sequence[str]) -> str:
    """An empty value leaves its parameter out, so those after it go by keyword."""
    spelled, by_keyword = [], False
    for parameter, value in zip(parameters, values, strict=True):
        by_keyword |= parameter["keyword"] or not value
        if value and not (by_keyword and value[0] == "*"):
            spelled.append(f"{parameter['name']}={value}" if by_keyword else value)
    return ", ".join(spelled)


def boundaries(shape: Shape) -> list[str]:
    """Empty, one, duplicates, zero and negative, as far as they apply."""
    kind, items = shape["kind"], shape.get("items") or []
    if kind in ("int", "float"):
        return [repr({"int": int, "float": float}[kind](number)) for number in (0, 1, -1, 2)]
    if kind == "str":
        return ["''", "'a'", "'aa'", "' '"]
    if kind == "union":
        return [text for item in items for text in boundaries(item)]
    if kind == "choice":
        return list(shape["options"][:3])
    if kind not in _EMPTY:
        return []
    elements = boundaries(items[0] if items else {"kind": "int"})
    if kind == "dict" or len(elements) < 4:
        return [_EMPTY[kind]]
    zero, one, negative, two = elements[:4]
    contents = [[], [one], [one, one], [one, two], [two, negative, zero]]
    return [_collection(kind, parts) for parts in contents]


def draw(strategy: Recipe, count: int, number: int) -> list[str]:
    drawn: list[str] = []

    @seed(number)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(source: str) -> None:
        drawn.append(source)

    collect()
    return drawn


def _parts_of(kind: str, items: list[Shape]) -> list[Shape]:
    """Of one element: a dictionary's has two."""
    if kind != "dict":
        return items[:1] or [{"kind": "any"}]
    return items if len(items) == 2 else [{"kind": "str"}, {"kind": "any"}]


def _element(kind: str, items: list[Shape]) -> Recipe:
    if kind != "dict":
        return recipe(*_parts_of(kind, items))
    key, value = _parts_of(kind, items)
    keys = st.sampled_from(_WORDS).map(repr) if key["kind"] == "str" else recipe(key)
    return st.tuples(keys, recipe(value)).map(": ".join)


def _collection(kind: str, parts: Sequence[str]) -> str:
    inside = ", ".join(parts)
    if not parts and kind in _EMPTY:
        return _EMPTY[kind]
    spellings = {
        "tuple": f"({inside}{',' * (len(parts) == 1)})",
        "set": f"{{{inside}}}",
        "dict": f"{{{inside}}}",
        "frozenset": f"frozenset({{{inside}}})",
        "iterator": f"iter([{inside}])",
    }
    return spellings.get(kind, f"[{inside}]")
